// For an agent in each state, this does all that its row in the editor offers, beside two others that must notice nothing.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { contextOf } from '../../src/editor/views/rows.ts';
import { Night, waitFor } from '../support/night.mjs';
import { until } from '../support/until.mjs';
import { QUICK, ROOT, TX, World } from '../support/world.mjs';

const MENU = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8')).contributes.menus['view/item/context'];

function offeredFor(agent) {
  const isOnRow = ({ when }) => new RegExp(/viewItem =~ \/(.*)\/$/.exec(when)?.[1] ?? '^$').test(contextOf(agent));
  return [...new Set(MENU.filter(isOnRow).map(({ command }) => command.replace('txSquirrel.', '')))];
}

/** Opens a terminal on the agent, and closes it again once that shows something. */
async function attach(world, { id }) {
  const command = ['env', '-u', 'TMUX', `TX_TMUX_SOCKET=${world.stage.socket}`, process.execPath, TX, 'attach', id];
  const terminal = await world.stage.pane('terminal', command, { rows: 8 });
  await terminal.waitFor(/\S/);
  await world.stage.tmux('kill-session', '-t', '=terminal');
}

const call =
  (name) =>
  (world, { id }) =>
    world.client.call(name, { target: id });
const act =
  (action) =>
  (world, { id }) =>
    world.client.call('act', { action, target: id, confirmed: true });

/** What each of the editor's commands asks of the supervisor. Those that only read come first, and Stop comes last. */
const COMMANDS = {
  peek: call('peek'),
  explain: call('explain'),
  showMessages: call('mail'),
  showLog: (world) => world.tx('logs'),
  answerPrompt: call('peek'),
  openConfig: () => {},
  openTerminal: attach,
  reply: (world, { id }) => world.run(['reply', id, 'Yes']),
  sendTask: (world, { id }) => world.run(['task', 'add', '--to', id, 'More']),
  spawn: (world, { mesh, name }) => world.run(['spawn', mesh, name]),
  ...Object.fromEntries(
    ['nudge', 'compact', 'dismiss', 'suspend', 'resume', 'restart', 'reset'].map((name) => [name, act(name)]),
  ),
  markDone: act('done'),
  cancelTask: act('cancel'),
  stop: act('stop'),
};

const crash = ({ pid }) => process.kill(pid, 'SIGKILL');

/** Each brings an agent that is ready into a state. `spawned` and `initializing` pass before anything can be clicked. */
const STATES = {
  ready: () => {},
  working: (world, { id }) => world.task(id, 'Work'),
  completing: (world, { id }) => world.task(id, 'Work'),
  distracted: (world, { id }) => world.task(id, 'Work'),
  blocked: (world, { id }) => world.as(id, 'msg', '--type', 'ask-human', 'Blue or green?'),
  suspended: act('suspend'),
  error: (_, agent) => crash(agent),
  killed: act('stop'),
};

describe('every action on the row of an agent', () => {
  World.each({ config: { state: { ...QUICK.state, auto_recovery: false } } });

  for (const [state, bringAbout] of Object.entries(STATES))
    it(`that is ${state} leaves the others unharmed`, async function () {
      const { world } = this;
      const turn = { working: waitFor('never'), completing: `tx done; ${waitFor('never')}` }[state] ?? 'true';
      await Night.open(world, { '*': [turn] });
      await world.spawn('core', 'spawned');
      await world.stage.pane('mine', ['claude']);
      const others = () =>
        Promise.all(
          ['spawned', 'claude'].map(async (name) => {
            const agent = await world.agent(name, { state: 'ready' });
            return [
              agent.pid,
              await world.prompts(name),
              await world.paneOf(agent).format('#{pid} #{window_width}x#{window_height}'),
            ];
          }),
        );
      const before = await others();

      let count = 0;
      let agent;
      const anew = async () => {
        if (agent) await act('stop')(world, agent);
        count += 1;
        const fresh = await world.spawn('core', `a${count}`);
        await bringAbout(world, fresh);
        agent = await world.agent(fresh.id, { state });
      };
      await anew();
      const offered = offeredFor(agent);
      assert.deepEqual(
        offered.filter((command) => !COMMANDS[command]),
        [],
      );
      for (const command of Object.keys(COMMANDS).filter((each) => offered.includes(each))) {
        const latest = await world.agent(agent.id);
        if (contextOf(latest) !== contextOf(agent) || latest.queued > 0) await anew();
        if (command !== 'openTerminal' || agent.hasPane) await COMMANDS[command](world, agent);
        await world.looks(1);
        assert.deepEqual(await others(), before, command);
      }
      await until(async () => (await world.stage.tmux('list-clients')) === '', 'no terminal to be left');
    });
});
