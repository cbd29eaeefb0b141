import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Night, WORK } from '../support/night.mjs';
import { STEADY, World } from '../support/world.mjs';

describe("a spawned agent's worktree", () => {
  World.each({ config: STEADY });

  const folderOf = (world, { sessionName }) => join(world.workspace.private, 'worktrees', sessionName);

  it('gets its files and its set-up, from the config only once that is approved', async function () {
    const { world } = this;
    await Night.open(world, {}, { '.gitignore': '.env\nset-up\n' });
    world.write('.env', 'KEY\n');
    world.write('secret.key', 'KEY\n');
    const spawn = ['spawn', 'core', 'a', '--worktree'];
    await world.refused([...spawn, '--copy', 'secret.key'], 1, /secret\.key was not copied .* could commit it/);
    await world.refused([...spawn, '--setup', 'echo no network; exit 1'], 1, /set-up .* has failed: .* \(no network\)/);
    world.write('.tx/config.json', { worktrees: { copy: ['.env'], setup: 'cat .env >> set-up' } });
    await world.refused(spawn, 1, /not approved it: # Copy into each worktree: \.env/);
    assert.match(await world.tx('trust'), /\.env\n +cat \.env >> set-up/);
    const folder = folderOf(world, await world.spawn('core', 'a', '--worktree'));
    assert.equal(readFileSync(join(folder, 'set-up'), 'utf8'), 'KEY\n');
    assert.equal(existsSync(join(folder, 'secret.key')), false);
  });

  it('has its work committed when a task is done, if its CLI cannot commit there', async function () {
    const { world } = this;
    const night = await Night.open(world, { '*': [WORK] });
    for (const cli of ['codex', 'claude']) {
      await world.spawn('core', cli, '--worktree', '--cli', cli);
      await world.taskRecord(await world.addTask('--to', cli, `Write ${cli}.txt`), { status: 'done', isMeasured: true });
    }
    assert.deepEqual(await night.filesOn('tx/core-codex'), ['check.sh', 'codex.txt', 'shared.txt']);
    assert.equal(await world.git('-C', folderOf(world, await world.agent('codex')), 'status', '--porcelain'), '');
    assert.deepEqual(await night.filesOn('tx/core-claude'), ['check.sh', 'shared.txt']);
  });

  it('lies outside the checkout, unless an earlier release has left it there with work in it', async function () {
    const { world } = this;
    await Night.open(world, {}, { '.gitignore': '.ai\n' });
    const earlier = join(world.workspace.shared, 'worktrees/core-old');
    await world.git('worktree', 'add', '-q', '-b', 'tx/core-old', earlier);
    world.write(join(earlier, 'half.txt'), 'half\n');
    const pathOf = async (name) => world.paneOf(await world.spawn('core', name, '--worktree')).format('#{pane_current_path}');
    assert.deepEqual([await pathOf('old'), await pathOf('new')], [earlier, folderOf(world, { sessionName: 'core-new' })]);
    assert.match(await world.tx('stop', 'old'), /is kept: it has uncommitted changes/);
    await world.git('-C', earlier, 'add', '.');
    await world.git('-C', earlier, 'commit', '-qm', 'Half');
    await world.git('merge', '-q', 'tx/core-old');
    assert.match(await world.tx('clean'), /Removed tx\/core-old/);
  });

  it('is removed by tx clean once it is merged or squashed, and never before', async function () {
    const { world } = this;
    const night = await Night.open(world, {});
    const names = ['merged', 'squashed', 'further', 'unmerged', 'dirty', 'busy'];
    for (const name of names) {
      const folder = folderOf(world, await world.spawn('core', name, '--worktree'));
      for (const step of name === 'busy' ? [] : ['one', 'two']) {
        world.write(join(folder, `${name}.txt`), `${step}\n`);
        await world.git('-C', folder, 'add', '.');
        await world.git('-C', folder, 'commit', '-qm', step);
      }
      if (name !== 'busy') await world.tx('stop', name);
    }
    for (const name of ['merged', 'dirty']) await world.git('merge', '-q', '--no-edit', `tx/core-${name}`);
    for (const name of ['squashed', 'further']) {
      await world.git('merge', '-q', '--squash', `tx/core-${name}`);
      await world.git('commit', '-qm', 'Squashed');
    }
    const folder = (name) => folderOf(world, { sessionName: `core-${name}` });
    world.write('squashed.txt', 'changed again on main\n');
    await world.git('commit', '-qam', 'Later');
    world.write(join(folder('further'), 'further.txt'), '  two\n');
    await world.git('-C', folder('further'), 'commit', '-qam', 'Only white space');
    world.write(join(folder('dirty'), 'new.txt'), '');

    assert.match(await world.tx('clean', '--dry-run'), /Would remove tx\/core-merged/);
    assert.deepEqual((await world.tx('clean')).split('\n'), [
      `Kept tx/core-busy: it is in use by core/busy.`,
      'Kept tx/core-dirty: it has uncommitted changes.',
      'Kept tx/core-further: it has unmerged commits.',
      'Removed tx/core-merged: its work is in main.',
      'Removed tx/core-squashed: its work was squashed into main.',
      'Kept tx/core-unmerged: it has unmerged commits.',
    ]);
    assert.deepEqual(
      names.filter((name) => !existsSync(folder(name))),
      ['merged', 'squashed'],
    );
    assert.equal((await night.branches()).length, 5);
  });
});
