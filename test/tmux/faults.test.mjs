import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { faultRun } from '../support/fault-run.mjs';
import { until } from '../support/until.mjs';
import { World } from '../support/world.mjs';

describe('a short fault run', () => {
  World.each();

  it('loses, repeats and reorders nothing while the owner, agents and tmux are killed', async function () {
    const { killed, tasks, ...result } = await faultRun(this.world, {
      seed: 1,
      messages: 80,
      agents: 4,
      ownerKills: 8,
      agentKills: 3,
      serverKills: 1,
    });
    assert.deepEqual(result, {
      lost: 0,
      duplicated: 0,
      outOfOrder: 0,
      delivered: 80,
      tasksLost: 0,
      tasksDoneTwice: 0,
      tasksDoneUnchecked: 0,
    });
    assert.ok(tasks > 10);
    assert.equal(killed.owner, 8);
  });
});

describe('the demo', () => {
  World.each();

  async function startDemo(world) {
    const demo = world.start(['demo', '--port', '0']);
    const [, root, origin] = await until(
      () => /DEMO: simulated agents in (\S+)\. .*(http:\/\/[\d.:]+)/s.exec(demo.output),
      () => `the demo: ${demo.output}`,
    );
    const { agents } = await (await fetch(`${origin}/api/state`)).json();
    const gone = () => !existsSync(dirname(root)) && agents.every(({ pid }) => !existsSync(`/proc/${pid}/cwd`));
    return { demo, origin, gone };
  }

  it('tells its story without a flicker, and leaves nothing behind', async function () {
    const { world } = this;
    const { demo, origin, gone } = await startDemo(world);
    const options = ['--duration-ms', '170000', '--max-interval-factor', '8', '--verbose'];
    const flicker = world.start(['flicker', '--endpoint', `${origin}/api/snapshot`, ...options]);
    await until(
      () => /deployer.*blocked \(permission\).*writer.*🐿️ distracted.*writer has finished/s.test(demo.output),
      'the story',
      120_000,
    );
    // An agent that was started by hand may have had its only turn before the detector began, but those with tasks go on.
    const seen = () => new Set(flicker.output.match(/"identity":"[^"]*"/g));
    await until(
      () => /writer/.test(flicker.output) && seen().size >= 2,
      'the detector to have seen the writer and another change',
    );
    flicker.kill('SIGINT');
    assert.equal((await flicker.ended)[0], 0, flicker.output);
    const { totalFlickerCount, agents } = JSON.parse(readFileSync(join(world.root, 'tmp/flicker-summary.json')));
    assert.deepEqual([totalFlickerCount, agents.filter(({ transitionCount }) => transitionCount > 0).length >= 2], [0, true]);
    for (const told of [
      /claude: finished: Fixed the login/,
      /codex asks: Drop the column/,
      /claude-2 is distracted: announced a step/,
    ])
      assert.match(demo.output, told);
    demo.kill('SIGINT');
    assert.equal((await demo.ended)[0], 0);
    await until(gone, 'the demo to be gone');
    assert.deepEqual([readdirSync(world.stage.home), await world.stage.tmux('list-sessions')], [['project'], '']);
  });

  it('cleans up even when it is killed', async function () {
    const { demo, gone } = await startDemo(this.world);
    demo.kill('SIGKILL');
    await until(gone, 'the demo to be gone');
  });
});
