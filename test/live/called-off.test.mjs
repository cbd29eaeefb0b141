// What becomes of a real CLI's running command when its task is called off, or its agent is stopped.
import assert from 'node:assert/strict';
import claude from '../rig/clis/claude.mjs';
import codex from '../rig/clis/codex.mjs';
import { until } from '../support/until.mjs';
import { STEADY, World } from '../support/world.mjs';

let commands = 0;

/** Returns a long command that no other test runs, and ways to follow its process. */
function longCommand(world) {
  const run = `sleep 100.${process.pid}${(commands += 1)}`;
  const isRunning = async () => (await world.exec('pgrep', ['-xf', run])).status === 0;
  return {
    run,
    isRunning,
    started: () => until(isRunning, `"${run}" to start`),
    ended: () => until(async () => !(await isRunning()), `"${run}" to end`, 20_000),
  };
}

const heardAt = (world, text) => world.heard.findIndex(({ prompt }) => prompt.includes(text));

describe('a command of real Codex', () => {
  World.each({ real: [codex], config: STEADY });

  it('is ended by a cancel, whose notice comes before the next task, and by a budget', async function () {
    const { world } = this;
    const [cancelled, costly] = [longCommand(world), longCommand(world)];
    await world.spawn('m', 'a');
    world.stage.model.plan('First job', [{ run: cancelled.run }]);
    // One response stays within the budget. The second goes past it, and comes only once the command has been seen to run.
    let release;
    const seenRunning = new Promise((resolve) => (release = resolve));
    const secondResponse = () => seenRunning.then(() => ({ run: 'true' }));
    world.stage.model.plan('Second job', [{ run: costly.run, yieldMs: 500 }, secondResponse, { hang: true }]);
    const first = await world.addTask('--to', 'a', 'First job');
    const second = await world.addTask('--to', 'a', 'Second job');
    await cancelled.started();
    const { tokens } = await until(async () => {
      const task = await world.client.call('task', { id: first, measure: true });
      return task.tokens.input > 0 && task;
    }, 'the first response to be counted');
    await world.tx('task', 'retry', second, '--budget', String(Math.round(tokens.input * 1.7)));
    await world.tx('task', 'cancel', first);
    await costly.started();
    release();
    assert.equal(await cancelled.isRunning(), false);
    const notice = heardAt(world, `Task ${first} is cancelled`);
    assert.ok(notice >= 0 && notice < heardAt(world, 'Second job'));
    await world.taskRecord(second, { reason: 'budget' });
    await costly.ended();
  });

  it('is left to the person if ending it would end an earlier one too', async function () {
    const { world } = this;
    const [server, work] = [longCommand(world), longCommand(world)];
    await world.spawn('m', 'a');
    world.stage.model.plan('Start the server', [{ run: server.run, yieldMs: 500 }, { say: 'It runs.' }]);
    world.stage.model.plan('The job', [{ run: work.run }]);
    await world.tx('msg', '--to', 'a', 'Start the server');
    await world.agent('a', { state: 'ready', lastAnswer: 'It runs.' });
    const id = await world.addTask('--to', 'a', 'The job');
    await work.started();
    await world.tx('task', 'cancel', id);
    await world.notice(/A command still runs/);
    assert.equal(await server.isRunning(), true);
  });

  it('is ended by a stop under the shared daemon', async function () {
    const { world } = this;
    const work = longCommand(world);
    await world.serve();
    const pane = await world.stage.agent(codex, 'work', { daemon: true });
    await world.agent('codex', { state: 'ready' });
    world.stage.model.plan('The job', [{ run: work.run }]);
    await pane.submit('The job');
    await work.started();
    await world.agent('codex', { state: 'working' });
    assert.doesNotMatch(await world.tx('stop', '--yes', 'work/codex'), /may go on/);
    await work.ended();
  });
});

describe("real Claude Code's conversation in the background", () => {
  World.each({ real: [claude], config: STEADY });

  it("is ended by a stop, and another's is not", async function () {
    const { world } = this;
    const [own, other] = [longCommand(world), longCommand(world)];
    world.stage.model.plan('Own job', [{ run: own.run }]);
    world.stage.model.plan('Other job', [{ run: other.run }]);
    try {
      await world.spawn('m', 'a');
      await world.message(await world.tx('msg', '--to', 'a', 'Hello'), { delivery: 'delivered' });
      const before = await world.agent('a', ({ state, log }) => state === 'ready' && log);
      const pane = world.paneOf(before);
      await pane.press('Left');
      await pane.waitFor(/describe a task/);
      await world.agent('a', ({ log }) => log !== before.log);
      await pane.press('Escape');
      await world.tx('msg', '--to', 'a', 'Own job');
      await world.exec('claude', ['--bg', 'Other job']);
      await Promise.all([own.started(), other.started()]);
      assert.equal((await world.tx('stop', '--yes', 'a')).includes('may still run'), false);
      await own.ended();
      assert.equal(await other.isRunning(), true);
    } finally {
      await world.exec('claude', ['daemon', 'stop', '--any']);
    }
  });
});
