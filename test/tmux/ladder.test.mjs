import assert from 'node:assert/strict';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { until } from '../support/until.mjs';
import { QUICK, World } from '../support/world.mjs';

const MANUAL = { state: { ...QUICK.state, auto_recovery: false } };
const kindOf = (prompt) => /Reminder|Status request|Task from/.exec(prompt)[0];

describe('the ladder, and what a person can do', () => {
  World.each({ config: QUICK });

  it('spawns, takes a task, shows the squirrel and nudges, with no editor and no tx serve', async function () {
    const { world } = this;
    assert.match(await world.tx('spawn', 'research', 'sleeper'), /^research-[0-9a-f]{6}\/sleeper: Ready/);
    const watch = world.start(['state', '--watch']);
    const id = await world.tx('msg', '--to', 'research/sleeper', '--type', 'task', { input: 'Research AI trends\n' });
    await world.prompt('sleeper', new RegExp(`Reminder: task ${id} \\("Research AI trends"\\)`));
    await until(
      () => /⚡ working.*🐿️ distracted/s.test(watch.output),
      () => `both states in ${watch.output}`,
    );
    assert.match(
      await world.tx('state', 'research', 'sleeper'),
      /Task: +Research AI trends.*Recent transitions:.*ready → working/s,
    );
    assert.match(
      await world.tx('logs', '-c', 'state-manager'),
      /working -> distracted \(dropped-task\).*agent:distracted.*agent:recovered/s,
    );
    assert.equal((await world.owner()).role, 'background');
  });

  it('goes from nudges to status requests to error, and a Nudge clears it', async function () {
    const { world } = this;
    await world.spawn('m', 'sleeper', '--init', 'Write the notes');
    assert.equal((await world.agent('sleeper', { state: 'error', reason: 'chronic' })).distractionCount, 6);
    assert.deepEqual((await world.prompts('sleeper')).map(kindOf), [
      'Task from',
      'Reminder',
      'Reminder',
      'Status request',
      'Status request',
      'Status request',
    ]);
    assert.match((await world.notices())[0].text, /needs you: keeps stopping/);

    world.write('.tx/config.json', MANUAL);
    await world.tx('nudge', 'm', 'sleeper');
    await world.agent('sleeper', { state: 'distracted', distractionCount: 1 });
    assert.equal((await world.prompts('sleeper')).length, 7);
  });

  it('keeps the task, the count, the history and the notice across a killed supervisor', async function () {
    const { world } = this;
    world.write('.tx/config.json', MANUAL);
    const first = await world.serve();
    await world.spawn('m', 'sleeper', '--cli', 'codex', '--init', 'Write the notes');
    await world.agent('sleeper', { state: 'distracted' });
    await world.tx('nudge', 'sleeper');
    await world.spawn('m', 'deployer', '--cli', 'codex', '--init', 'Deploy');
    await world.notice(/waiting for permission/);
    await world.agent('sleeper', { state: 'distracted', distractionCount: 2 });
    const before = await world.agents();
    const [history, notices] = [await world.history('sleeper'), await world.notices()];
    await world.looks(1);
    first.kill('SIGKILL');
    await world.serve();
    assert.deepEqual([await world.agents(), await world.history('sleeper'), await world.notices()], [before, history, notices]);
  });

  it('reloads the config, and rebuilds a state file that is deleted or corrupt', async function () {
    const { world } = this;
    world.write('.tx/config.json', MANUAL);
    const { id } = await world.spawn('m', 'sleeper', '--init', 'Write the notes');
    await world.agent('sleeper', { state: 'distracted' });
    const path = join(world.workspace.stateFiles, `${id.replace('/', '-')}.json`);
    rmSync(path);
    assert.match(await world.tx('spawn', 'm', 'sleeper'), /Already running/);
    assert.equal(JSON.parse(readFileSync(path)).state, 'distracted');

    writeFileSync(path, '{"state": "work');
    const aside = /set aside as (\S+),/.exec((await world.notice(/was corrupt/)).text)[1];
    assert.deepEqual(
      [readFileSync(aside, 'utf8'), JSON.parse(readFileSync(path)).metadata.distractionCount],
      ['{"state": "work', 1],
    );
    assert.equal((await world.prompts('sleeper')).length, 1);
    world.write('.tx/config.json', QUICK);
    await world.prompt('sleeper', /Reminder/);
    assert.equal((await world.exec('cat', ['.ai/tx/.gitignore'])).stdout, '*\n');
  });

  it('finds its own agents and their history again when the ledger is destroyed', async function () {
    const { world } = this;
    const first = await world.serve();
    await world.spawn('m', 'quick', '--init', 'One');
    await world.notice(/has finished/);
    await world.agent('quick', { state: 'ready' });
    await world.looks(1);
    first.kill('SIGKILL');
    await first.ended;
    writeFileSync(join(world.workspace.private, 'ledger.jsonl'), 'rubbish');
    await world.serve();
    await world.notice(/ledger was corrupt/);
    await world.agent('quick', { state: 'ready', spawned: true });
    assert.ok((await world.history('quick')).includes('working'));
    assert.equal((await world.prompts('quick')).length, 1);
  });

  it('resets, suspends, resumes, cancels and stops', async function () {
    const { world } = this;
    world.write('.tx/config.json', MANUAL);
    await world.spawn('m', 'sleeper', '--init', 'Write the notes');
    const before = await world.agent('sleeper', { state: 'distracted' });
    assert.match(await world.tx('reset', 'm', 'sleeper'), /Reset\. Task \w+ will be delivered again/);
    await world.agent('sleeper', ({ log, currentTask }) => log && log !== before.log && currentTask === before.currentTask);
    assert.deepEqual((await world.prompts('sleeper')).map(kindOf), ['Task from']);

    await world.tx('suspend', 'm/sleeper');
    await world.refused(['nudge', 'm/sleeper'], 1, /is suspended\. Resume it first/);
    const id = await world.tx('msg', '--to', 'sleeper', 'Later');
    await world.message(id, { delivery: 'held', reason: 'suspended' });
    await world.tx('resume', 'm');
    await world.message(id, { delivery: 'delivered' });

    await world.tx('cancel', 'm');
    await world.agent('sleeper', { state: 'ready', currentTask: null, distractionCount: 0 });
    await world.refused(['cancel', 'm'], 1, /has no open task/);
    await world.tx('nudge', 'm');
    await world.prompt('sleeper', /Status request: what have you done/);

    await world.tx('stop', 'm');
    await world.agent('sleeper', { state: 'killed' });
    await world.refused(['nudge', 'm'], 1, /is not running\. Start it again: tx spawn/);
    assert.equal(await world.stage.tmux('list-sessions'), '');
  });

  it('gives a working or blocked agent no nudge, and says why', async function () {
    const { world } = this;
    await Promise.all([world.spawn('a', 'builder', '--init', 'Build'), world.spawn('b', 'deployer', '--init', 'Deploy')]);
    await Promise.all([world.agent('builder', { state: 'working' }), world.agent('deployer', { reason: 'permission' })]);
    await world.refused(['nudge', 'builder'], 1, /not nudged, because it is working/);
    await world.refused(['nudge', 'deployer'], 1, /waiting for permission\. Answer it in its terminal/);
    assert.match(await world.tx('explain', 'deployer'), /Waits for a person +permission\s+source: its status file/);
    assert.match(await world.tx('replay', 'b', 'deployer'), /working → blocked \(permission\)$/);
  });

  it('counts no time for which the supervisor itself was asleep', async function () {
    const { world } = this;
    world.write('.tx/config.json', { state: { ...QUICK.state, distraction_threshold: 8000 } });
    const owner = await world.serve();
    await world.spawn('m', 'sleeper', '--init', 'Write the notes');
    await world.agent('sleeper', ({ currentTask }) => currentTask);
    owner.kill('SIGSTOP');
    const wakeAt = Date.now() + 11_000;
    await until(() => Date.now() > wakeAt, 'the sleep to outlast the threshold');
    owner.kill('SIGCONT');
    const { since } = await world.agent('sleeper', { state: 'distracted' });
    assert.ok(Date.parse(since) >= wakeAt + 8000);
  });
});
