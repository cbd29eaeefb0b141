// What looking at an agent does to tmux, and what a dead agent's pane does to a person's own client.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { killPane, respawnPane, startSession } from '../../src/system/sessions.ts';
import { readPane } from '../../src/system/panes.ts';
import { Tmux } from '../../src/system/tmux.ts';
import { Pane } from '../rig/stage.mjs';
import { until } from '../support/until.mjs';
import { STEADY, TX, World } from '../support/world.mjs';

const attach = (world, session, id, size) =>
  world.stage.pane(
    session,
    ['env', `TX_ROOT=${world.root}`, 'sh', '-c', '"$@"; echo "status $?"; sleep 60', 'sh', process.execPath, TX, 'attach', id],
    size,
  );

async function ownClient(world, target) {
  const argv = ['env', '-u', 'TMUX', 'tmux', '-S', world.stage.socket, 'attach', '-t', target];
  const terminal = await world.stage.pane('own', argv, { cols: 160, rows: 49 });
  await until(() => world.stage.tmux('list-clients'), 'a client');
  return terminal;
}

describe('tx attach', () => {
  World.each({ config: STEADY });

  it('shows and types into its own agent among several in a session, and changes nothing in tmux', async function () {
    const { world } = this;
    const { stage } = world;
    await world.serve();
    const first = await stage.pane('work', ['claude']);
    await world.agent('work/claude', { state: 'ready' });
    const add = async (command, name) => {
      const id = await stage.tmux(command, '-P', '-F', '#{pane_id}', '-c', world.root, '-t', 'work:', 'env', 'claude');
      await world.agent(name, { state: 'ready' });
      return new Pane(stage, id.trim());
    };
    const beside = await add('split-window', 'claude-2');
    const other = await add('new-window', 'claude-3');
    await stage.tmux(
      'set',
      '-w',
      '-t',
      first.id,
      'synchronize-panes',
      'on',
      ';',
      'set',
      '-w',
      '-t',
      first.id,
      'remain-on-exit',
      'off',
    );
    await ownClient(world, 'work');
    const layout = () => stage.tmux('list-windows', '-t', 'work', '-F', '#{window_active} #{window_layout} #{pane_id}');
    const before = await layout();

    const viewer = await attach(world, 'viewer', 'work/claude', { cols: 60, rows: 6 });
    await viewer.waitFor(/❯[^]*Ctrl/);
    await viewer.submit('Grüße an den ersten');
    await world.prompt('work/claude', /^Grüße an den ersten$/);
    assert.equal(await layout(), before);

    await stage.tmux('kill-pane', '-t', first.id);
    await viewer.type('stray');
    await viewer.waitFor(/has closed[^]*status 0/);
    assert.doesNotMatch((await beside.screen()) + (await other.screen()), /ersten|stray/);
    assert.equal(await stage.tmux('list-buffers'), '');
  });

  it('passes on keys and pastes as they are, scrolls back, and leaves the program running', async function () {
    const { world } = this;
    const { pane } = await world.spawn('m', 'a');
    const viewer = await attach(world, 'viewer', 'm/a', { cols: 60, rows: 8 });
    await viewer.waitFor(/❯/);
    await world.tx('suspend', 'm');
    const echo = String.raw`seq -f 'line %g' 100; printf '\033[?2004h'; stty raw -echo; echo listening; exec cat -v`;
    await world.stage.tmux('respawn-pane', '-k', '-t', pane, 'sh', '-c', echo);
    await viewer.waitFor(/listening/);
    const viewedAt = async () => (await readPane(new Tmux(world.stage.socket, world.env), pane)).pane.viewedAt;
    assert.equal(await viewedAt(), undefined);
    await viewer.press('Up', 'C-c', 'Enter');
    await until(viewedAt, 'the keys to count as having read the answer');
    await world.stage.tmux('set-buffer', 'one\ntwo', ';', 'paste-buffer', '-p', '-t', viewer.id);
    await viewer.waitFor(/\^\[\[A\^C\^M\^\[\[200~one\^Mtwo\^\[\[201~/);
    await viewer.type('\x1b[5;2~'.repeat(20));
    await viewer.waitFor(/^line 1$/m);
    await viewer.press('C-\\');
    await viewer.waitFor(/status 0/);
    assert.equal(await world.paneOf({ pane }).format('#{pane_dead} #{pane_width}x#{pane_height}'), '0 160x48');
  });

  it('shows a dead pane as Peek does, whether it dies before or while it is shown', async function () {
    const { world } = this;
    await world.serve();
    const pane = await world.stage.pane('work', ['sh', '-c', String.raw`printf '\033[?1004h'; exec claude`]);
    const { pid } = await world.agent('work/claude', { state: 'ready' });
    const during = await attach(world, 'during', 'work/claude');
    await during.waitFor(/Ctrl\+\\ leaves/);
    process.kill(pid, 'SIGKILL');
    await during.waitFor(/═══ Screen[^]*status 0/);
    assert.match(await world.tx('attach', 'work/claude'), /═══ Screen/);
    assert.equal(await pane.format('#{pane_dead}'), '1');
  });
});

describe('a dead pane that we keep', () => {
  World.each();

  it("survives a person's own client and paste with no supervisor, keeps its screen, and can be used again", async function () {
    const { world } = this;
    const { stage } = world;
    await stage.tmux('set', '-s', 'focus-events', 'on');
    const tmux = new Tmux(stage.socket, world.env);
    const screenFile = join(stage.root, "it's #1; $last.screen");
    const argv = ['sh', '-c', String.raw`printf '\033[?1049h\033[?1004h\n\nlast words of %s\n' $$; exec cat`];
    const place = await startSession(tmux, { name: 'kept', tag: 'kept', argv, env: {}, screenFile });
    const pane = new Pane(stage, place.pane);
    for (const isWatched of [false, true, false]) {
      const pid = await pane.format('#{pane_pid}');
      await pane.waitFor(new RegExp(`last words of ${pid}`));
      await pane.type('typed');
      await pane.waitFor(/typed/);
      let client = isWatched && (await ownClient(world, 'kept'));
      process.kill(Number(pid), 'SIGKILL');
      await until(async () => (await pane.format('#{pane_dead}')) === '1', 'the pane to die');
      client ||= await ownClient(world, 'kept');
      await stage.tmux('set-buffer', 'text', ';', 'paste-buffer', '-d', '-t', pane.id).catch(() => stage.tmux('delete-buffer'));
      await stage.tmux('new-window', '-t', 'kept:', ';', 'kill-window', '-t', 'kept:');
      await stage.tmux('kill-pane', '-t', client.id);
      await until(async () => (await stage.tmux('list-clients')) === '', 'the client to leave');
      assert.match((await readPane(tmux, pane.id)).screen.lines.join('\n'), new RegExp(`last words of ${pid}`));
      assert.equal(await respawnPane(tmux, place, screenFile), true);
    }
    await killPane(tmux, place);
    assert.equal(await stage.tmux('list-buffers'), '');
  });

  it('takes messages again after a person has respawned it', async function () {
    const { world } = this;
    const first = await world.serve();
    const agent = await world.spawn('m', 'a');
    first.kill();
    await first.ended;
    process.kill(agent.pid, 'SIGKILL');
    await until(async () => (await world.paneOf(agent).format('#{pane_dead}')) === '1', 'the pane to die');
    await world.stage.tmux('respawn-pane', '-t', agent.pane);
    await world.serve();
    await world.message(await world.tx('msg', '--to', 'a', 'Hello'), { delivery: 'delivered' });
  });
});
