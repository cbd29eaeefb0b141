import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { paste, settlePaste } from '../../src/system/keys.ts';
import { readPane } from '../../src/system/panes.ts';
import { Tmux } from '../../src/system/tmux.ts';
import { meddle } from '../support/meddle.mjs';
import { until } from '../support/until.mjs';
import { QUICK, World } from '../support/world.mjs';

const meddleWithPastes = (world, script) => meddle(world, 'tmux', 'paste-buffer', script);

describe('the guarded send', () => {
  World.each({ config: QUICK });

  const changes = {
    'a typed character': ['send-keys', 'x'],
    'copy mode': ['copy-mode'],
    'synchronized panes': ['set', '-w', 'synchronize-panes', 'on'],
    'input switched off': ['select-pane', '-d'],
    'another tag': ['set', '-p', '@tx_agent', 'other'],
    'a new process': ['respawn-pane', '-k'],
    'a dead pane': ['send-keys', 'C-d'],
  };
  for (const [name, command] of Object.entries(changes)) {
    it(`is refused by tmux itself after ${name}, and leaves no buffer`, async function () {
      const { stage, env } = this.world;
      const tmux = new Tmux(stage.socket, env);
      const pane = await stage.pane('cat', ['sh', '-c', 'echo up; exec cat']);
      await pane.waitFor(/up/);
      const seen = await until(
        () => readPane(tmux, pane.id).then((read) => read.pane.fingerprint.includes('cat') && read.pane),
        'cat',
      );
      await stage.tmux(...command);
      await until(async () => (await readPane(tmux, pane.id)).pane.fingerprint !== seen.fingerprint, 'the change');
      assert.equal(await paste(tmux, seen, 'secret', 'Enter', 'token'), false);
      assert.deepEqual([(await pane.screen()).includes('secret'), await stage.tmux('list-buffers')], [false, '']);
    });
  }

  it('can tell afterwards whether it happened, and then a late one cannot', async function () {
    const { stage, env } = this.world;
    const tmux = new Tmux(stage.socket, env);
    const { id } = await stage.pane('cat', ['cat', '-']);
    const read = () => until(() => readPane(tmux, id).then(({ pane }) => pane.fingerprint.includes('cat') && pane), 'cat');
    const before = await read();
    assert.deepEqual([await settlePaste(tmux, id, 'late'), await paste(tmux, before, 'a', 'Enter', 'late')], [false, false]);
    assert.deepEqual(
      [await paste(tmux, await read(), 'b', 'Enter', 'prompt'), await settlePaste(tmux, id, 'prompt')],
      [true, true],
    );
  });

  it('keeps a message queued and shows it while tmux fails, then delivers it once', async function () {
    const { world } = this;
    await world.spawn('m', 'quick');
    const restore = await meddleWithPastes(world, 'echo broken >&2; exit 1');
    const id = await world.tx('msg', '--to', 'quick', 'Hello');
    await world.message(id, { delivery: 'held', reason: 'send-failed' });
    assert.match(await world.tx('state'), /1 queued, held: the last attempt failed/);
    restore();
    await world.message(id, { delivery: 'delivered' });
    assert.equal((await world.prompts('quick')).length, 1);
  });

  it('ends in a dead letter after six failures, which Retry delivers', async function () {
    const { world } = this;
    await world.spawn('m', 'quick');
    const restore = await meddleWithPastes(world, 'echo broken >&2; exit 1');
    const id = await world.tx('msg', '--to', 'quick', 'Hello');
    await world.agent('quick', { state: 'error', reason: 'undeliverable' }, 120_000);
    assert.match(await world.tx('msg', '--failed'), /failed: 6 attempts/);
    restore();
    await world.tx('msg', '--retry', id);
    await world.message(id, { delivery: 'delivered' });
    await world.agent('quick', { state: 'ready' });
  });

  it('submits its own text, without pasting again, when the Enter was swallowed', async function () {
    const { world } = this;
    await world.spawn('m', 'quick');
    await meddleWithPastes(world, 'set -- "${@/send-keys -t * Enter ; display/display}"');
    const id = await world.tx('msg', '--to', 'quick', 'Hello');
    await world.message(id, { delivery: 'sent' });
    await world.message(id, { delivery: 'delivered' });
    assert.deepEqual(await world.prompts('quick'), [`[tx ${id}] Message from the user (update): Hello`]);
  });

  it('sends one copy when the receipt takes 30 s', async function () {
    const { world } = this;
    await world.serve();
    // Under a shell that does no job control, so that it stays stopped and in the foreground.
    await world.stage.pane('mine', ['sh', '-c', 'claude; true']);
    const { pid } = await world.agent('mine/claude', { state: 'ready' });
    await meddleWithPastes(
      world,
      `echo >> ${world.root}/pastes; kill -STOP ${pid}; (sleep 30; kill -CONT ${pid}) &>/dev/null </dev/null & :`,
    );
    await world.message(await world.tx('msg', '--to', 'mine', 'Hello'), { delivery: 'delivered' });
    assert.deepEqual([(await world.prompts('mine/claude')).length, readFileSync(join(world.root, 'pastes'), 'utf8')], [1, '\n']);
  });

  for (const [when, script] of Object.entries({ before: 'kill -9 $PPID; exit', after: '"$real" "$@"; kill -9 $PPID; exit' })) {
    it(`delivers once when the owner is killed just ${when} the paste`, async function () {
      const { world } = this;
      const owner = await world.serve();
      await world.spawn('m', 'quick');
      const restore = await meddleWithPastes(world, script);
      world.write('.ai/tx/msgs/one.md', '---\nto: m/quick\nmsg-id: one\n---\nHello\n');
      await owner.ended;
      restore();
      await world.serve();
      await world.message('one', { delivery: 'delivered' });
      await world.looks();
      assert.equal((await world.prompts('quick')).length, 1);
    });
  }

  it('types nothing into the shell behind a suspended agent', async function () {
    const { world } = this;
    await world.serve();
    const pane = await world.stage.pane('mine', ['bash', '--norc']);
    await pane.submit('claude');
    process.kill((await world.agent('mine/claude', { state: 'ready' })).pid, 'SIGSTOP');
    await pane.waitFor(/Stopped/);
    const id = await world.tx('msg', '--to', 'mine', 'Hello; touch pwned');
    await world.message(id, { delivery: 'held', reason: 'process-stopped' });
    assert.equal(existsSync(join(world.root, 'pwned')), false);
  });
});
