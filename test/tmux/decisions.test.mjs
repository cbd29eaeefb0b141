// Deciding on finished work, as a person does it through `tx`.
import assert from 'node:assert/strict';
import { Night, WORK } from '../support/night.mjs';
import { freePort } from '../support/redis.mjs';
import { until } from '../support/until.mjs';
import { STEADY, World } from '../support/world.mjs';

describe('deciding on finished work', () => {
  World.each({ config: STEADY });

  it("rejects, restores and revises a run's tasks after its end, which no agent can", async function () {
    const { world } = this;
    const night = await Night.open(world, {
      one: [WORK, 'echo again > again.txt; tx done'],
      two: ['echo two >> one.txt; tx done'],
    });
    await night.add('one', 'two');
    await night.start('--agents', '1');
    await night.run();
    for (const command of [
      ['reject', 'one'],
      ['restore', 'one'],
      ['revise', 'one', 'More'],
    ])
      await world.refused(['task', ...command], 1, /Only a person can/, { env: { TX_AGENT: 'some/agent' } });
    await world.git('switch', '-q', 'night');
    await world.refused(['task', 'reject', 'one'], 1, /night is checked out in/);
    await world.git('switch', '-q', 'main');

    assert.match(
      await world.tx('task', 'reject', 'one'),
      /off night.*kept on tx\/.*\ntwo: Task two is held.*conflicts without task one/,
    );
    assert.deepEqual([await night.merged(), (await night.tasks()).one.status], [[], 'rejected']);
    await world.refused(['task', 'wait', 'one'], 1, /rejected/);
    assert.match(await world.tx('task', 'restore', 'one'), /^one: done, verified and merged.*\ntwo: done/);

    await world.tx('task', 'revise', 'one', { input: `Add again.txt.\n${'Keep it short. '.repeat(70)}\nThat is all.` });
    await world.tx('task', 'wait', 'one');
    assert.match(
      night.heard('one')[1],
      /Revise the work on "Do one": «Add again\.txt\. ⏎ Keep.* ⏎ That is all\.».*done --task one/,
    );
    assert.deepEqual([await night.merged(), await night.failingCommits()], [['one', 'two'], []]);
    assert.ok((await night.filesOn('night~1')).includes('again.txt'));
  });

  it('serves a task that was done by day in a worktree, also through the port', async function () {
    const { world } = this;
    const night = await Night.open(world, { solo: [WORK, 'echo again > again.txt; tx done'] });
    const port = await freePort();
    const server = await world.serve(['--port', String(port)], { TX_API_TOKEN: 'token' });
    await until(() => server.output.includes('The API is at'), 'the port');
    const call = (path, body) =>
      fetch(`http://127.0.0.1:${port}${path}`, {
        headers: { authorization: 'Bearer token' },
        ...(body && { method: 'POST', body: JSON.stringify(body) }),
      });
    await world.spawn('day', 'solo', '--worktree');
    await world.tx('task', 'add', '--id', 'job', '--to', 'day/solo', 'Do it');
    await world.tx('task', 'wait', 'job');
    assert.match(await world.tx('task', 'reject', 'job'), /Its files stay as they are in the worktree/);
    assert.equal((await (await call('/api/tasks/job')).json()).status, 'rejected');
    assert.match(await (await call('/metrics')).text(), /^tx_tasks_rejected_total 1$/m);
    assert.match(await world.tx('task', 'restore', 'job'), /job: done/);
    assert.equal((await call('/api/tasks/job/revise', { text: 'Add again.txt', check: { command: 'true' } })).status, 400);
    assert.equal((await call('/api/tasks/job/revise', { text: 'Add again.txt' })).status, 200);
    await world.tx('task', 'wait', 'job');
    assert.match(night.heard('solo')[1], /«Add again\.txt»/);
    const { sinceRevision, filesChanged } = JSON.parse(await world.tx('task', 'show', 'job', '--json'));
    const since = await world.git('diff', '--name-only', sinceRevision.before, sinceRevision.after);
    assert.deepEqual([since.trim(), filesChanged], ['again.txt', 2]);
  });
});
