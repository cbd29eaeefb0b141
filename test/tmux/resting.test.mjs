import assert from 'node:assert/strict';
import { PaneList } from '../../src/system/pane-list.ts';
import { listPanes } from '../../src/system/panes.ts';
import { Tmux } from '../../src/system/tmux.ts';
import { Crowd } from '../bench/crowd.mjs';
import { until } from '../support/until.mjs';
import { QUICK, World } from '../support/world.mjs';

describe('agents that are passed over', () => {
  World.each({ config: QUICK });

  it('are listed as tmux has them after each kind of change, and stay the same object without one', async function () {
    const { stage, env } = this.world;
    const [tmux, list] = [new Tmux(stage.socket, env), new PaneList()];
    const [one, two] = [await stage.pane('one', ['cat', '-u']), await stage.pane('two, #{x}', ['cat', '-u'])];
    const read = () => list.read(tmux, Date.now());
    const isStill = async () => {
      const [first, second] = [await read(), await read()];
      return first.every((pane, index) => pane === second[index]);
    };
    for (const change of [
      () => stage.tmux('rename-session', '-t', one.id, 'renamed'),
      () => two.type('drawn').then(() => two.waitFor(/drawn/)),
      () => stage.tmux('respawn-pane', '-k', '-t', one.id, 'cat', '-u'),
      () => stage.tmux('set', '-p', '-t', one.id, '@tx_typed', '1700000000'),
      () => stage.tmux('set', '-p', '-t', one.id, '@tx_agent', 'tag'),
      () => stage.tmux('split-window', '-d', '-t', one.id, 'cat', '-u'),
      () => stage.tmux('kill-pane', '-t', two.id),
      () => stage.tmux('kill-session', '-t', one.id),
    ]) {
      await until(isStill, 'still panes');
      await change();
      const gist = (panes) =>
        panes.map(({ id, pid, session, dead, cursor, viewedAt, upkeep }) => ({
          id,
          pid,
          session,
          dead,
          cursor,
          viewedAt,
          upkeep,
        }));
      assert.deepEqual(gist(await read()), gist(await listPanes(tmux)));
    }
  });

  it('are seen to start a turn and to die, and in the rounds to die without a sign', async function () {
    const { world } = this;
    const crowd = await Crowd.of(world, 60);
    crowd.stop();
    for (const agent of crowd.busy) agent.end();
    await world.stage.pane('wrapped', ['sh', '-c', 'exec 2>/dev/null; claude; exec sleep 600']);
    await world.serve();
    const isStill = ({ state, since }) => state === 'ready' && Date.now() - Date.parse(since) > 13_000;
    await until(async () => (await world.agents()).filter(isStill).length === 61, 'every agent to rest');

    const [claude, codex, victim] = [crowd.idle[1], crowd.idle[0], crowd.idle[2]];
    for (const agent of [claude, codex]) agent.begin();
    process.kill(victim.pid, 'SIGKILL');
    process.kill((await world.agent('wrapped/claude')).pid, 'SIGKILL');
    for (const { id } of [claude, codex]) await world.agent(id, { state: 'working' });
    for (const id of [victim.id, 'wrapped/claude']) await world.agent(id, { reason: 'crashed' });
    assert.equal((await world.agents()).filter(({ state }) => state === 'ready').length, 57);
  });
});
