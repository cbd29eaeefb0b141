import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { landedByDay } from '../../src/landing/by-day.ts';
import { Night, WORK } from '../support/night.mjs';
import { STEADY, World } from '../support/world.mjs';

describe('tx land', () => {
  World.each({ config: STEADY });

  it('lands a night, after which the next is a bare tx run', async function () {
    const { world } = this;
    const night = await Night.open(world, { '*': [WORK] });
    await night.add('a', 'b');
    await night.start('--agents', '1', '--until', '8h');
    await night.run();
    await world.git('commit', '-q', '--allow-empty', '-m', 'Mine');
    await world.refused(['land'], 1, /Add --yes/);
    const byAgent = await world.run(['land', '--yes'], { env: { TX_AGENT: 'core/a' } });
    assert.match(byAgent.stderr, /Only a person can land work/);
    assert.match(await world.tx('land', 'a', '--yes', '--subject', 'a=My words'), /My words\nLanded 1 commit on main/);
    assert.match(await world.tx('run', 'list'), /1 of 2/);

    await night.add('c');
    const { status, stderr } = await world.run(['run']);
    assert.equal(status, 0, stderr);
    assert.match(stderr, /As in the last run: --check 'sh check\.sh' --into night --agents 1 --until 8h [^]*carried over: b\n/);
    await night.run();
    assert.match(await world.tx('land', '--yes', '--clean'), /Landed 2 commits on main[^]*Removed night/);
    assert.deepEqual([await night.merged('main'), await night.branches()], [['a', 'b', 'c'], ['main']]);
    assert.match(await world.tx('land', '--yes'), /already landed/);
  });

  it('lands a task whose work lies uncommitted in a worktree', async function () {
    const { world } = this;
    const night = await Night.open(world, { '*': [WORK] }, { '.gitignore': 'made\n' });
    const { sessionName } = await world.spawn('core', 'a', '--worktree', '--cli', 'claude', '--setup', 'touch made');
    const id = await world.addTask('--id', 'day', '--to', 'a', '--check', 'test -f made && test -f a.txt', 'Write a.txt');
    await world.taskRecord(id, { status: 'done', isMeasured: true });
    await world.git('commit', '-q', '--allow-empty', '-m', 'Mine');
    await world.refused(['land', '--yes'], 1, /tx land day/);
    await world.tx('stop', 'core/a', '--yes');
    assert.match(await world.tx('land', 'day', '--yes'), /Landed 1 commit on main/);
    await world.refused(['land', 'day', '--yes'], 1, /already landed/);
    await world.serve();
    assert.deepEqual([...(await landedByDay(world.client))], [['day', 'main']]);
    await world.git('reset', '-q', '--keep', 'HEAD^');
    assert.deepEqual([...(await landedByDay(world.client))], []);
    assert.match(await world.tx('land', 'day', '--yes', '--clean'), /Removed tx\/core-a/);
    assert.deepEqual(await night.filesOn('main'), ['.gitignore', 'a.txt', 'check.sh', 'shared.txt']);
    assert.equal(existsSync(join(world.workspace.private, 'worktrees', sessionName)), false);
  });
});
