import assert from 'node:assert/strict';
import { claude } from '../../../../src/adapters/claude/index.ts';
import { codex } from '../../../../src/adapters/codex/index.ts';
import { answer, call, event, fold, item, result, user } from '../../../support/log-records.mjs';

describe('loops', () => {
  const cycle = (commands, times, output = () => 'same') =>
    Array.from({ length: times }, (_, round) =>
      commands.flatMap((command, index) => [call(`${round}.${index}`, command), result(`${round}.${index}`, output(round))]),
    ).flat();
  for (const [name, records, wanted] of [
    ['one call five times', cycle(['make'], 5), true],
    ['one call four times', cycle(['make'], 4), false],
    ['five calls five times', cycle(['a', 'b', 'c', 'd', 'e'], 5), true],
    ['six calls five times', cycle(['a', 'b', 'c', 'd', 'e', 'f'], 5), false],
    ['results that differ', cycle(['make'], 9, String), false],
    ['polling that sleeps', cycle(['sleep 30', 'gh run list'], 9), false],
    ['a blocking wait', cycle(['tx coord wait'], 9), false],
    ['a loop that was left', [...cycle(['make'], 5), ...cycle(['git diff'], 1)], false],
    ['a loop in an earlier turn', [...cycle(['make'], 4), answer(), user('again'), ...cycle(['make'], 1)], false],
  ]) {
    it(`${name}: ${wanted ? 'a loop' : 'none'}`, () => assert.equal(fold(claude, [user('go'), ...records]).looping, wanted));
  }

  it("are seen through the timings in Codex's results", () => {
    const round = (n) => [
      item('custom_tool_call', { call_id: `c${n}`, name: 'exec', input: 'text(await tools.exec_command({"cmd":"make"}))' }),
      item('custom_tool_call_output', {
        call_id: `c${n}`,
        output: [
          { text: `Wall time 0.${n} seconds` },
          { text: `[{"chunk_id":"0f${n}","wall_time_seconds":1e-${n},"output":"no"}]` },
        ],
      }),
    ];
    assert.equal(fold(codex, [event('task_started'), ...[1, 2, 3, 4, 5].flatMap(round)]).looping, true);
  });
});
