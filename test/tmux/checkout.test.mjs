import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { until } from '../support/until.mjs';
import { ROOT, World } from '../support/world.mjs';

const CONFIG = { state: { activity_check_interval: 250, auto_recovery: false } };

describe('a checkout that is lived in', () => {
  World.each({ config: CONFIG });
  beforeEach(async function () {
    await this.world.git('init');
    await this.world.git('commit', '--allow-empty', '-m', 'Begin');
  });

  it('has a task done once though prettier rewrites it, and a waiting text put back after git clean', async function () {
    const { world } = this;
    const { id } = await world.spawn('m', 'quick');
    await world.task(id, 'Rename the *old* totals:\n\n* here\n* there');
    await world.notice(/has finished/);
    const prettier = await world.exec(process.execPath, [join(ROOT, 'node_modules/prettier/bin/prettier.cjs'), '--write', '.']);
    assert.match(prettier.stdout, /-task-user--quick-\w+\.md \d+ms\n/);

    await world.tx('suspend', id);
    const waiting = await world.tx('msg', '--to', id, '1\n2\n3\n4\nThe fifth line');
    await world.whileOwnerIsStopped(() => world.git('clean', '-fdx'));
    await world.tx('resume', id);
    const [, path] = /at (\S+) first/.exec(await world.prompt(id, new RegExp(waiting)));
    assert.match(readFileSync(path, 'utf8'), /The fifth line/);
    assert.equal((await world.prompts(id)).length, 2);
  });

  it("keeps a running mesh's routes through a stash and a change of supervisor, until the mesh is stopped", async function () {
    const { world } = this;
    const path = world.write('meshes/mesh-configs/duo.json', {
      agents: ['sleeper', 'reviewer'],
      routing: { sleeper: { complete: { reviewer: 'It is ready' } } },
    });
    const first = await world.serve();
    await world.tx('spawn', 'duo', '--init', 'Build it');
    const { id } = await world.agent('sleeper', ({ currentTask }) => currentTask);
    await world.git('stash', '-u');
    assert.ok(!existsSync(path));
    first.kill('SIGKILL');
    await first.ended;
    await world.serve();
    await world.notice(/duo\.json has gone.*"tx stop duo"/);
    await world.notice(/config\.json has gone/);
    await world.as(id, 'done', 'Built');
    await world.prompt('reviewer', /Task from duo-\w+\/sleeper: Built/);

    await world.tx('stop', 'duo');
    await until(async () => !(await world.notices()).some(({ text }) => text.includes('duo.json')), 'the notice to go');
  });
});
