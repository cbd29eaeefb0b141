// A full disk is in meshes.test.mjs, and a hung tmux in owner.test.mjs.
import assert from 'node:assert/strict';
import { appendFileSync, mkdirSync } from 'node:fs';
import { remove } from '../support/remove.mjs';
import { until } from '../support/until.mjs';
import { QUICK, World } from '../support/world.mjs';

/** Runs `tx serve` in namespaces of its own, and returns the way to run a command in them. */
async function serveApart(world, prelude) {
  const { pid } = await world.serve([], {}, ['unshare', '-rm', 'sh', '-ec', `${prelude}; exec "$@"`, 'sh']);
  return async (script) => {
    const { status, stderr } = await world.exec('nsenter', [
      '--preserve-credentials',
      '-U',
      '-m',
      '-t',
      `${pid}`,
      'sh',
      '-ec',
      script,
    ]);
    assert.equal(status, 0, stderr);
  };
}

const problemsEnd = (world) =>
  until(
    async () => (await world.notices()).every(({ kind }) => kind !== 'problem'),
    async () => `the end of ${JSON.stringify(await world.notices())}`,
  );

describe('when the machine lets it down', () => {
  World.each({ config: QUICK });

  it('says that file watches have run out, misses nothing without them, and takes them up again', async function () {
    const { world } = this;
    const limit = '/proc/sys/user/max_inotify_watches';
    const inside = await serveApart(world, `echo 0 > ${limit}`);
    await world.notice(/no file watches left.*max_user_watches/);
    await world.spawn('m', 'quick', '--cli', 'claude');
    const file = world.write('.ai/tx/msgs/note.md', '---\nto: m/quick\n---\n\nFirst\n');
    await world.prompt('quick', /First/);
    appendFileSync(file, 'Second\n');
    await world.prompt('quick', /has more in it now/);
    await inside(`echo 1000 > ${limit}`);
    await problemsEnd(world);
  });

  it('reads a message again that grew while nobody supervised', async function () {
    const { world } = this;
    const first = await world.serve();
    await world.spawn('m', 'quick');
    const file = world.write('.ai/tx/msgs/note.md', '---\nto: m/quick\nmsg-id: note\n---\n\nFirst\n');
    await world.message('note', { delivery: 'delivered' });
    first.kill('SIGTERM');
    await first.ended;
    appendFileSync(file, 'Second\n');
    await world.serve();
    await world.prompt('quick', /has more in it now/);
  });

  it('types nothing while its disk is read-only, says so, and then delivers once', async function () {
    const { world } = this;
    await world.stage.pane('mine', ['claude']);
    const inside = await serveApart(world, 'mount --bind "$HOME" "$HOME"');
    await world.agent('claude', { state: 'ready' });
    // A remount is refused at the moment that a file is open for writing.
    await inside('until mount -o remount,bind,ro "$HOME"; do sleep 0.1; done');
    const id = await world.tx('msg', '--to', 'mine', 'Hello');
    await world.notice(/ledger.*cannot be written \(EROFS/);
    await world.agent('claude', { held: 'disk-error' });
    assert.deepEqual(await world.prompts('claude'), []);
    await inside('mount -o remount,bind,rw "$HOME"');
    await world.message(id, { delivery: 'delivered' });
    await problemsEnd(world);
    assert.equal((await world.prompts('claude')).length, 1);
  });

  it('tells those who watch that the owner is stopped, leaves it the lock, and carries on when it does', async function () {
    const { world } = this;
    const owner = await world.serve();
    await world.spawn('m', 'quick');
    const [second, table] = [world.start(['serve']), world.start(['state', '--watch'])];
    await until(() => second.output.includes('Standing by') && table.output.includes('quick'), 'both to watch');
    owner.kill('SIGSTOP');
    const { status, stdout, stderr } = await world.run(['msg', '--to', 'quick', 'Hello']);
    assert.deepEqual([status, /is stored.*continue or end it/.test(stderr)], [0, true]);
    for (const child of [second, table])
      await until(
        () => /has not answered.*continue or end it/.test(child.output),
        () => `a warning in ${child.output}`,
      );
    const shown = table.output.length;
    owner.kill('SIGCONT');
    await world.message(stdout.trim(), { delivery: 'delivered' });
    await until(() => table.output.includes('ready', shown), 'the table to move again');
    assert.deepEqual([(await world.owner()).pid, (await world.prompts('quick')).length], [owner.pid, 1]);
  });

  it('says that its workspace is gone, does not make it again, and goes on when it is back', async function () {
    const { world } = this;
    const owner = await world.serve();
    await world.spawn('m', 'quick');
    await remove(world.root);
    await until(() => /is gone\. Supervision goes on if/.test(owner.output), 'a warning');
    mkdirSync(world.root);
    await until(async () => (await world.owner())?.pid === owner.pid, 'the owner to come back');
    await world.agent('quick', { state: 'ready' });
    await world.message(await world.tx('msg', '--to', 'quick', 'Hello'), { delivery: 'delivered' });
  });
});
