// Spawned agents on a tmux server that has read a person's own config.
import assert from 'node:assert/strict';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { environmentOf } from '../../src/system/sessions.ts';
import { Tmux } from '../../src/system/tmux.ts';
import { until } from '../support/until.mjs';
import { STEADY, World } from '../support/world.mjs';

const CONFIGS = {
  'destroys unattached sessions': ['set -g destroy-unattached on'],
  'splits each new session': ['set -g destroy-unattached on', 'set-hook -g after-new-session "split-window -hb"'],
  'opens a window, renames the session and types into it': [
    'set-hook -g after-new-session "send-keys hello Enter ; new-window ; rename-session work-#{session_id}"',
  ],
  'has a hook that fails': ['set-hook -g after-new-session "select-window -t :9"', 'set-hook -g session-created "run false"'],
  'has an error': ['set -g no-such-option on', 'source-file /not/there'],
  'opens a session of its own, and has an error': ['new-session -d', 'set -g no-such-option on'],
  'changes numbering, shells, sizes and input': [
    'set -g base-index 1',
    'set -g pane-base-index 1',
    'set -g renumber-windows on',
    'set -g default-command "exit 1"',
    'set -g default-size 20x5',
    'set -g window-size smallest',
    'set -g aggressive-resize on',
    'set -g pane-border-status top',
    'set -g synchronize-panes on',
    'set -g remain-on-exit off',
    'set -g history-limit 0',
    'set -g mode-keys vi',
    'set -s extended-keys on',
  ],
};

/** Leaves no server, so that the next spawn starts one that reads these lines. */
async function configure(world, lines) {
  await world.stage.tmux('kill-server');
  world.write(join(world.stage.home, '.tmux.conf'), `${lines.join('\n')}\n`);
}

async function takesMessage(world, name, text) {
  await world.tx('msg', '--to', name, text);
  await world.prompt(name, new RegExp(text));
}

describe('a tmux config', () => {
  World.each({ config: STEADY });

  for (const [what, lines] of Object.entries(CONFIGS)) {
    it(`that ${what} lets an agent start, take messages, survive a crash and start again`, async function () {
      const { world } = this;
      await configure(world, lines);
      const { pane, pid } = await world.spawn('m', 'a');
      await takesMessage(world, 'a', 'first');
      const marks = await world.stage.tmux('list-panes', '-a', '-F', '#{?@tx_agent,#{pane_id},}');
      assert.equal(marks.trim(), pane);

      process.kill(pid, 'SIGKILL');
      await world.agent('a', (agent) => agent.pid !== pid && agent.pane === pane && agent.state === 'ready');
      await world.tx('stop', 'm');
      await world.spawn('m', 'a');
      await takesMessage(world, 'a', 'second');
    });
  }

  it('that ends the server when nobody is attached is named as the cause', async function () {
    await configure(this.world, ['set -s exit-unattached on']);
    await this.world.refused(['spawn', 'm', 'a'], 1, /"exit-unattached" on.*Take that option out/);
  });

  it('that closes a new session before it can be set up is named as the cause', async function () {
    await configure(this.world, ['set -g destroy-unattached on', 'set-hook -g after-new-session "rename-session work"']);
    await this.world.refused(['spawn', 'm', 'a'], 1, /closed the session.*Look in your tmux config/);
  });

  it('with which a new session would crash the server is named as the cause, and no session is lost', async function () {
    const { world } = this;
    const mine = await world.stage.pane('mine', ['sh', '-i']);
    await world.stage.tmux('set', '-g', 'window-size', 'manual');
    await world.refused(['spawn', 'm', 'a'], 1, /"window-size manual".*window-size latest/);
    assert.equal(await mine.format('#{session_name}'), 'mine');
  });

  it('that restores an empty session with the name of an agent keeps it, and the agent starts beside it', async function () {
    const { world } = this;
    const { sessionName } = await world.spawn('m', 'a');
    await world.stage.tmux('kill-session', '-t', `=${sessionName}`);
    const restored = await world.stage.pane(sessionName, ['sh', '-i']);
    await world.tx('spawn', 'm');
    await world.agent('a', { state: 'ready', sessionName: `${sessionName}-2` });
    await takesMessage(world, 'a', 'again');
    assert.equal(await restored.format('#{session_name} #{pane_dead} #{@tx_agent}'), `${sessionName} 0`);
  });

  it("that covers an unattended agent's pane with a command's output does not hold its messages", async function () {
    const { world } = this;
    const agent = await world.spawn('m', 'a');
    const shown = ['display', '-p', '-t', agent.pane, '#{pane_mode}'];
    assert.equal(await world.stage.tmux('run-shell', '-t', agent.pane, 'echo plugins loaded', ';', ...shown), 'view-mode\n');
    await takesMessage(world, 'a', 'through');
  });
});

describe("a spawned agent's pane", () => {
  World.each({ config: STEADY });

  it('fits each terminal that attaches, and gets its size back when that closes', async function () {
    const { world } = this;
    const agent = await world.spawn('m', 'a');
    const size = () => world.paneOf(agent).format('#{pane_width}x#{pane_height}');
    const becomes = (wanted) => until(async () => (await size()) === wanted, `the size ${wanted}`);
    for (const cols of [106, 90]) {
      const attach = ['env', '-u', 'TMUX', 'tmux', '-S', agent.socket, 'attach', '-t', agent.pane];
      const terminal = await world.stage.pane('terminal', attach, { cols, rows: 11 });
      await becomes(`${cols}x10`);
      await world.looks(2);
      assert.equal(await size(), `${cols}x10`);
      await world.stage.tmux('kill-pane', '-t', terminal.id);
      await becomes('160x48');
    }
    await world.stage.tmux('resize-window', '-t', agent.pane, '-x', '100', '-y', '30');
    await world.looks();
    assert.equal(await size(), '100x30');
  });

  it('is read truly when its folder or its environment has a $ in it', async function () {
    const { world } = this;
    const root = join(world.stage.home, 'pay$day \\$x');
    mkdirSync(root);
    world.moveTo(root);
    await world.stage.pane('mine', ['env', 'claude'], { cwd: root });
    await world.tx('state');
    await world.agent('mine/claude', { state: 'ready' });
    const SECRET = 'a$b \\$c ${d} $1';
    await world.tx('spawn', 'm', 'a', { env: { SECRET } });
    const { socket, pane } = await world.agent('a');
    assert.equal((await environmentOf(new Tmux(socket, world.env), pane)).SECRET, SECRET);
  });
});
