import assert from 'node:assert/strict';
import { chmodSync } from 'node:fs';
import { addEntry, emptyTimeline, parseEntry } from '../../src/core/views/timeline.ts';
import { JournalReader } from '../../src/storage/journal.ts';
import { freePort } from '../support/redis.mjs';
import { STEADY, World } from '../support/world.mjs';

describe('what the cockpit stands on', () => {
  World.each({ config: STEADY });

  it('journals states, tool calls, messages, a nudge that worked, a restart and a reset, across two supervisors', async function () {
    const { world } = this;
    const first = await world.serve();
    const { id, pid } = await world.spawn('m', 'writer');
    await world.task('writer', 'Write the notes');
    await world.notice(/writer has finished/);
    await world.agent('writer', { state: 'ready' });
    first.kill('SIGTERM');
    await first.ended;
    await world.serve();
    process.kill(pid, 'SIGKILL');
    await world.agent('writer', (agent) => agent.state === 'ready' && agent.pid !== pid);
    await world.tx('reset', 'writer');
    await world.looks(1);

    const timeline = emptyTimeline();
    await new JournalReader(world.workspace).read((lines) => lines.forEach((line) => addEntry(timeline, parseEntry(line))));
    const { spans, marks } = timeline.lanes.get(id);
    assert.deepEqual(
      marks.map(({ kind, worked }) => [kind, worked]),
      [
        ['nudge', true],
        ['done', undefined],
        ['restart', undefined],
        ['reset', undefined],
      ],
    );
    assert.deepEqual(
      timeline.arrows.map(({ from, to, type }) => [from, to, type]),
      [
        ['user', id, 'task'],
        [id, 'user', 'task-complete'],
      ],
    );
    const at = spans.findIndex(({ state }) => state === 'distracted');
    assert.deepEqual(
      [spans[at].reason, spans[at].task, spans[at - 1].doing],
      ['dropped-task', 'Write the notes', 'Bash: git log --oneline'],
    );
  });

  it('has tx doctor name each fault with its fix, and start nothing', async function () {
    const { world } = this;
    const program = (name, version) => chmodSync(world.write(`${world.bin}/${name}`, `#!/bin/sh\necho '${version}'\n`), 0o755);
    program('claude', '2.1.400 (Claude Code)');
    program('codex', 'codex-cli 0.45.0');
    assert.match(
      await world.tx('doctor'),
      /✔ tmux +3.*✔ claude +2.1.400.*! codex +0.45.0 is older.*→ Run "npm install -g @openai\/codex".*Everything that is needed is here/s,
    );

    program('tmux', 'tmux 2.9a');
    world.write('.tx/config.json', '{ "state": { "nudge_delay": "soon" } }');
    world.write('meshes/mesh-configs/bad.json', { agents: ['a'], coordinators: ['b'] });
    const { status, stdout } = await world.run(['doctor', '--json'], {
      env: { TX_REDIS_URL: `redis://:hunter2@127.0.0.1:${await freePort()}` },
    });
    const failures = JSON.parse(stdout).filter(({ result }) => result === 'fail');
    assert.deepEqual(
      [status, failures.map(({ name }) => name), failures.every(({ fix }) => fix)],
      [1, ['tmux', 'config', 'meshes', 'Redis'], true],
    );
    assert.deepEqual([stdout.includes('hunter2'), await world.owner()], [false, undefined]);
  });
});
