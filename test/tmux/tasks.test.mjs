import assert from 'node:assert/strict';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Ledger } from '../../src/storage/ledger.ts';
import { useActors, wait, retry } from '../support/coordination.mjs';
import { aTask } from '../support/fixtures.mjs';
import { until } from '../support/until.mjs';
import { STEADY, World } from '../support/world.mjs';

const config = { state: { ...STEADY.state, auto_recovery: false } };
const listed = async (world, ...options) => JSON.parse(await world.tx('task', 'list', '--json', ...options));

describe('tasks', () => {
  World.each({ config });

  it('that are blocked need the person until they are retried, and hold up those that wait for them', async function () {
    const { world } = this;
    const { id: agent } = await world.spawn('m', 'sleeper');
    await world.spawn('m', 'one');
    const first = await world.task('sleeper', 'Migrate');
    const second = await world.addTask('--to', 'one', '--after', first, 'Deploy');
    await world.taskRecord(first, { status: 'active' });
    await world.as(agent, 'done', '--status', 'blocked', 'No database');
    await world.refused(['task', 'wait', second], 1, /skipped\. It waits for task \w+, which has failed/);
    assert.deepEqual(
      (await world.notices()).map(({ kind }) => kind),
      ['task'],
    );
    assert.match(await world.tx('state'), /Task "Migrate" has failed.*No database → tx task show/);
    assert.match(await world.tx('report'), /## Failed\n\n### Migrate[^]*No database[^]*## Skipped/);
    await world.tx('task', 'retry', first, '--to', 'one');
    await world.tx('task', 'wait', second);
    assert.deepEqual(
      (await listed(world)).map(({ status, check }) => [status, check]),
      [
        ['done', null],
        ['done', null],
      ],
    );
  });

  it('have their turn interrupted by a cancel, and their agent is told', async function () {
    const { world } = this;
    await world.spawn('m', 'builder');
    const id = await world.addTask('--to', 'builder', 'Build the checkout');
    await world.agent('builder', ({ doing }) => doing);
    assert.match(await world.tx('cancel', 'builder'), /is cancelled\. The turn of \S+ is interrupted/);
    await world.prompt('builder', new RegExp(`Task ${id} is cancelled`));
    assert.equal(
      JSON.parse(await world.tx('replay', (await world.agent('builder')).log, '--json')).turns[0].outcome,
      'interrupted',
    );
  });

  it('fail past their token budget, and the turn is interrupted', async function () {
    const { world } = this;
    await world.spawn('m', 'builder');
    const id = await world.addTask('--to', 'builder', '--budget', '2k', 'Build the checkout');
    await world.refused(['task', 'wait', id], 1, /past its budget of 2000/);
    const { log } = await world.agent('builder', { state: 'ready' });
    const { turns, tokens } = JSON.parse(await world.tx('replay', log, '--json'));
    assert.deepEqual([turns.map(({ outcome }) => outcome), (await listed(world))[0].tokens], [['interrupted'], tokens]);
  });

  it('that wait for an agent which is stopped do not run at the next spawn, but when the person says so', async function () {
    const { world } = this;
    await world.spawn('m', 'sleeper');
    const ids = [
      await world.task('sleeper', 'First'),
      await world.task('sleeper', 'Second'),
      await world.task('sleeper', 'Third'),
    ];
    await world.taskRecord(ids[0], { status: 'active' });
    assert.match(
      await world.tx('stop', 'sleeper'),
      new RegExp(`2 queued tasks \\(${ids[1]}, ${ids[2]}\\) will not run until you choose`),
    );
    await world.notice(/"Second" needs you.*was stopped before it began/);
    await world.spawn('m', 'sleeper');
    await world.looks();
    assert.deepEqual(await world.prompts('sleeper'), []);
    await world.tx('task', 'cancel', ids[1]);
    await world.tx('task', 'retry', ids[2]);
    await world.prompt('sleeper', /Third/);
    assert.deepEqual(
      (await listed(world)).map(({ status }) => status),
      ['cancelled', 'cancelled', 'active'],
    );
  });

  it('refuse bad input with its remedy, and lose nothing', async function () {
    const { world } = this;
    const first = await world.addTask('First');
    const second = await world.addTask('--after', first, '--id', 'second', {
      input: Buffer.from('\ufeffSecond\r\nin two lines\r\n', 'utf16le'),
    });
    for (const verb of ['show', 'wait', 'retry', 'cancel', 'dismiss'])
      await world.refused(['task', verb, 'nope'], 1, /No task has the id "nope".*tx task list/);
    await world.refused(['task', 'add', ' '], 2, /The task is empty/);
    await world.refused(['task', 'add', '--check', '', 'x'], 2, /The check is empty/);
    await world.refused(['task', 'add', '--to', '../x', 'x'], 1, /No agent or mesh is called/);
    await world.refused(['task', 'add', '--id', 'second', 'x'], 1, /is in use/);
    await world.refused(['task', 'retry', first, '--after', second], 1, /in a circle/);
    await world.refused(['task', 'wait', first, '--timeout', '1s'], 1, /has not ended after 1s\. It is queued, with no agent/);
    const { stderr } = await world.run(['task', 'add', '--after', 'nope'], { input: 'A long brief' });
    assert.equal(readFileSync(/Its text is kept in (.*)/.exec(stderr)[1], 'utf8'), 'A long brief\n');
    assert.equal((await world.run(['report', '--since', 'soon'])).status, 2);
    assert.deepEqual(
      (await listed(world)).map(({ status, after }) => [status, after]),
      [
        ['queued', []],
        ['queued', [first]],
      ],
    );
    assert.equal((await world.taskRecord(second)).text, 'Second\nin two lines');
  });

  it('are still listed, shown, reported and waited for once they are archived', async function () {
    const { world } = this;
    const ledger = await Ledger.open(world.workspace, Date.now());
    ledger.records.putTask(
      aTask('old', { headline: 'Long ago', text: 'Long ago', outcome: 'done', at: Date.now() - 8 * 86_400_000 }),
    );
    ledger.store();
    await until(async () => (await listed(world)).length === 0, 'the task to be archived');
    assert.deepEqual(
      (await listed(world, '--all')).map(({ id }) => id),
      ['old'],
    );
    assert.match(await world.tx('task', 'show', 'old'), /Long ago/);
    assert.deepEqual(
      [/Long ago/.test(await world.tx('report')), /Long ago/.test(await world.tx('report', '--since', '2w'))],
      [false, true],
    );
    await world.spawn('m', 'one');
    await world.tx('task', 'wait', await world.addTask('--to', 'one', '--after', 'old', 'Next'));
  });

  it("are made of a coordinator's retries", async function () {
    const { world } = this;
    await retry(world, 'lead', 'a.js', 'typo');
    for (const options of [['--failed', '--note', 'Too hard'], []]) {
      await wait(world, 'lead');
      await world.tx('coord', 'resolve', 'lead', '--file', 'a.js', ...options);
    }
    assert.deepEqual(
      (await listed(world)).map(({ headline, status, needsYou }) => [headline, status, needsYou]),
      [
        ['Fix a.js. This is attempt 1 of 10.', 'failed', false],
        ['Fix a.js. This is attempt 2 of 10.', 'done', false],
      ],
    );
  });

  it("are made of a review loop's rounds, and its own is done only once the check has passed", async function () {
    const { world } = this;
    useActors(world);
    world.write('meshes/mesh-configs/m.json', {
      agents: ['maker', 'judge'],
      review_loop: { implementers: ['maker'], validators: ['judge'] },
    });
    world.write('maker.json', [0.9, 0.9]);
    world.write('judge.json', [1]);
    await world.tx('spawn', 'm');
    const id = await world.addTask('--to', 'm', '--check', 'echo ran >> runs; [ $(wc -l < runs) -gt 2 ]', 'Add a cart');
    assert.match(await world.tx('task', 'wait', id), /done, check passed/);
    assert.deepEqual(
      (await listed(world)).map(({ parent, attempts, check }) => [parent, attempts, check]),
      [
        [null, 1, { passed: true }],
        [id, 2, { passed: true }],
        [id, 1, null],
      ],
    );
  });

  describe('in the starter mesh with --worktree', () => {
    it("show the reviewer the builder's work and what was first asked, and list the files that each changed", async function () {
      const { world } = this;
      useActors(world);
      await world.git('init');
      for (const name of ['kept.txt', 'gone.txt', 'edited.txt']) world.write(name, name);
      await world.tx('init');
      await world.git('add', '.');
      await world.git('commit', '-m', 'first');
      await world.tx('spawn', 'starter', '--worktree');
      const [builder, reviewer] = [await world.agent('builder'), await world.agent('reviewer')];
      const folderOf = (agent) => world.stage.tmux('display', '-p', '-t', agent.pane, '#{pane_current_path}');
      const folder = (await folderOf(builder)).trim();
      world.write(join(folder, 'earlier.txt'), 'Not of this task');

      const id = await world.addTask('--to', 'starter', '--check', '[ -f "new file.txt" ]', 'Add a discount code');
      await world.taskRecord(id, { status: 'active' });
      world.write(join(folder, 'edited.txt'), 'changed');
      await world.git('-C', folder, 'commit', '-am', 'work');
      world.write(join(folder, 'new file.txt'), 'new');
      rmSync(join(folder, 'gone.txt'));
      const statusBefore = await world.git('-C', folder, 'status', '--short');
      await world.as(builder.id, 'done', 'Built.');
      await world.prompt('reviewer', /Built\. -- From the supervisor: What was first asked for: "Add a discount code"/);
      assert.ok(existsSync(join((await folderOf(reviewer)).trim(), 'new file.txt')));
      await world.tx('task', 'wait', id);
      assert.match(
        await world.tx('task', 'show', id),
        /3 files changed.*\n +modified edited.txt\n +deleted +gone.txt\n +added +new file.txt\n/,
      );
      assert.equal(await world.git('-C', folder, 'status', '--short'), statusBefore);

      await world.as(reviewer.id, 'done', 'Sound.');
      await world.notice(/^Mesh starter-\w+ has finished: Sound/);
      assert.deepEqual(
        (await listed(world)).map(({ filesChanged }) => filesChanged),
        [3, 0],
      );
    });
  });
});
