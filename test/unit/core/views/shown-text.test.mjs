import assert from 'node:assert/strict';
import stringWidth from 'string-width';
import { fleetText } from '../../../../src/cli/views/agents.ts';
import { agentView } from '../../../../src/core/views/snapshot.ts';
import { mergeNotices, summarise } from '../../../../src/core/views/summary.ts';
import { badgeFor, rowsOf } from '../../../../src/editor/views/rows.ts';
import { forLabel, forMessage } from '../../../../src/editor/safe-text.ts';
import { anAgent, TASK } from '../../../support/fixtures.mjs';

const view = (id, fields) => agentView(anAgent(id, fields), [], { hasPane: true });
const snapshot = (...agents) => ({ root: '/p', agents, messages: [], notices: [] });
const squirrel = { state: 'distracted', reason: 'dropped-task', task: TASK };

describe('what a person is shown', () => {
  it("keeps the table's columns straight, and an agent's escape sequences out of it", () => {
    const task = { ...TASK, headline: '\x1b]0;title\x07\x1b[2J日本語\nsecond line' };
    const text = fleetText(snapshot(view('m/a', { ...squirrel, task }), view('m/b')), '', 0);
    assert.match(text, /🐿️ distracted.*t1 日本語 second line/);
    assert.doesNotMatch(text, /[\x00-\x09\x0b-\x1f]/);
    assert.equal(
      new Set(
        text
          .split('\n')
          .filter((line) => /^[│┌├└]/.test(line))
          .map((line) => stringWidth(line)),
      ).size,
      1,
    );
  });

  it('breaks command links and icons', () => {
    assert.doesNotMatch(forMessage('[x](command:evil) [y]\x00(command:evil)'), /\]\(/);
    assert.doesNotMatch(forLabel('$(bug)'), /\$\(/);
  });

  it('counts squirrels on the mesh, in a badge that the editor accepts', () => {
    const badge = (count) =>
      badgeFor(rowsOf(snapshot(...Array.from({ length: count }, (_, n) => view(`m/${n}`, squirrel))), false)[0]);
    assert.deepEqual([2, 12, 120].map(badge), ['🐿️2', '12', '99']);
  });

  it('leaves a row as it is while only time and other rows change', () => {
    const looks = (...agents) => rowsOf(snapshot(...agents), false).flatMap((mesh) => [mesh.look, mesh.children[0].look]);
    assert.deepEqual(looks(view('m/a', { lastActivity: 9000 }), view('m/b', squirrel)), looks(view('m/a'), view('m/b')));
  });

  it('sums up by the worst state', () => {
    const agents = [view('m/a', { state: 'working' }), view('m/b', squirrel), view('m/c', { state: 'error' })];
    assert.deepEqual(
      [1, 2, 3].map((count) => Object.values(summarise(agents.slice(0, count), []))),
      [
        ['1 agent, 1 working', 'none'],
        ['1 distracted', 'warning'],
        ['1 in error, 1 distracted', 'error'],
      ],
    );
  });

  it('counts thirty failures in one sentence', () => {
    const notices = Array.from({ length: 30 }, (_, n) => ({ kind: 'error', agent: `m/${n}`, text: '' }));
    assert.equal(mergeNotices(notices), '30 agents need you: m/0, m/1, m/2 and 27 more.');
  });
});
