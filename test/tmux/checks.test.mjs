// The stand-ins claim success whenever they are asked, so here the check alone decides.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { until } from '../support/until.mjs';
import { STEADY, World } from '../support/world.mjs';

const linesOf = (world, name) =>
  existsSync(join(world.root, name)) ? readFileSync(join(world.root, name), 'utf8').split('\n').slice(0, -1) : [];
/** A check in a sandbox has process ids of its own, so its child is known by a name in its command line. */
const isAlive = (name) => spawnSync('pgrep', ['-f', name]).status === 0;
const gone = (name) => until(() => !isAlive(name), `${name} to end`);
/** This check starts a child, notes the child's name, and waits for a file that lets it pass. */
const HANGS = `id=$(mktemp -u child-XXXXXXXX); sh -c 'sleep 600; :' $id & echo $id >> children; until [ -f go ]; do sleep 0.1; done`;
const started = (world, count) =>
  until(() => linesOf(world, 'children').length >= count && linesOf(world, 'children'), `${count} checks to start`);

describe('a check', () => {
  World.each({ config: STEADY });

  it('sends a false claim back with its output, and passes the second', async function () {
    const { world } = this;
    await world.spawn('m', 'one');
    // A failure is repeated once, so it passes at its third run.
    const check = String.raw`echo >> runs; [ $(wc -l < runs) -gt 2 ] || { printf '\033[31mexpected 2,\033[0m got @three\n' >&2; exit 1; }`;
    const id = await world.addTask('--to', 'one', '--check', check, 'Mend the sum');
    assert.equal(await world.tx('task', 'wait', id), `${id}: done, check passed.`);
    const [, path] = /attempt 1 of 3.* exited with 1\. Its output ends: «expected 2, got \(at\)three» All of it is in (\S+)/.exec(
      (await world.prompts('one'))[1],
    );
    assert.equal(readFileSync(path, 'utf8'), 'expected 2, got @three\n');
    const [{ status, attempts, check: result, tokens }] = JSON.parse(await world.tx('task', 'list', '--json'));
    assert.deepEqual([status, attempts, result, tokens.output], ['done', 2, { passed: true }, 80]);
    assert.match(
      await world.tx('task', 'show', id),
      /Text:\n {4}Mend the sum\n\nAttempt 1 [^]*\n {4}expected 2, got @three\n[^]*Attempt 2 [^]* passed/,
    );
    assert.match(await world.tx('report'), /1 done with a passed check[^]*### Mend the sum[^]*2 attempts/);
    assert.deepEqual(
      (await world.history('one')).filter((state) => state.startsWith('distracted')),
      [],
    );
    await world.notice(/has finished, and the check has passed/);
  });

  it('that does not exist is put to the person, who can name another', async function () {
    const { world } = this;
    await world.spawn('m', 'one');
    const id = await world.addTask('--to', 'one', '--check', 'no-such-program', 'Mend the sum');
    await world.refused(['task', 'wait', id], 1, /its check could not run.*no-such-program: not found.*tx task retry/);
    await world.tx('task', 'retry', id, '--check', 'true');
    await world.tx('task', 'wait', id);
    assert.deepEqual([(await world.taskRecord(id)).attempts, (await world.prompts('one')).length], [1, 1]);
  });

  it('is ended with all that it started at its time limit, by a cancel, and when it has passed', async function () {
    const { world } = this;
    await world.spawn('m', 'one');
    const slow = await world.addTask('--to', 'one', '--check', HANGS, '--check-timeout', '3s', '--attempts', '1', 'Slow');
    await world.refused(['task', 'wait', slow], 1, /was ended at its time limit of 3s/);
    const cancelled = await world.addTask('--to', 'one', '--check', HANGS, 'Cancelled');
    // The slow check has been repeated once.
    const [, , third] = await started(world, 3);
    await until(() => isAlive(third), 'the child to run');
    await world.agent('one', { state: 'completing' });
    await world.tx('task', 'cancel', cancelled);
    await gone(third);
    world.write('go', '');
    await world.tx('task', 'wait', await world.addTask('--to', 'one', '--check', HANGS, 'Quick'));
    for (const child of await started(world, 4)) await gone(child);
  });

  it('dies with a supervisor that is killed, and is run again by the next', async function () {
    const { world } = this;
    const owner = await world.serve();
    await world.spawn('m', 'one');
    const id = await world.addTask('--to', 'one', '--check', HANGS, 'Mend the sum');
    const [first] = await started(world, 1);
    owner.kill('SIGKILL');
    await gone(first);
    await world.serve();
    await started(world, 2);
    world.write('go', '');
    assert.equal((await world.taskRecord(id, { status: 'done' })).attempts, 1);
  });

  it('waits its turn when as many run as are allowed', async function () {
    const { world } = this;
    world.write('.tx/config.json', { ...STEADY, tasks: { running_checks: 1 } });
    const ids = [];
    for (const name of ['one', 'two'])
      ids.push(await world.addTask('--to', (await world.spawn('m', name)).id, '--check', HANGS, name));
    for (const id of ids)
      await world.taskRecord(id, ({ status, since }) => status === 'checking' && Date.now() - Date.parse(since) > 2000);
    assert.equal((await started(world, 1)).length, 1);
    world.write('go', '');
    for (const id of ids) await world.tx('task', 'wait', id);
  });

  it('that prints without end is stopped, and leaves a small file', async function () {
    const { world } = this;
    await world.spawn('m', 'one');
    const id = await world.addTask('--to', 'one', '--check', 'echo first; yes endless', '--attempts', '1', 'Print');
    await world.refused(['task', 'wait', id], 1, /printed gigabytes/);
    const { file } = (await world.taskRecord(id)).history[0].check;
    assert.ok(statSync(file).size < 600 * 1024);
    assert.match(readFileSync(file, 'utf8'), /^first\n[^]*bytes are left out[^]*endless/);
  });

  it("from the workspace's config runs only once a person has approved that very text", async function () {
    const { world } = this;
    const configure = (check) =>
      world.write('.tx/config.json', { ...STEADY, tasks: { check: 'touch other-mesh', mesh_checks: { m: check } } });
    configure('touch first');
    const agent = await world.spawn('m', 'one');
    const id = await world.task('one', 'Mend the sum');
    await world.notice(/you have not approved it: touch first/);
    await world.refused(['trust'], 1, /Only a person can approve/, { env: { TX_AGENT: agent.id } });
    await world.refused(['task', 'add', '--check', 'touch theirs', 'x'], 1, /Only a person/, { env: { TX_AGENT: agent.id } });
    await world.looks();
    assert.equal(existsSync(join(world.root, 'first')), false);
    assert.match(await world.tx('trust'), /^ {4}touch first$/m);
    await world.tx('task', 'wait', id);

    configure('touch second');
    await world.looks(1);
    world.write('.ai/tx/msgs/by-hand.md', '---\nto: m/one\ntype: task\nmsg-id: byhand\ncheck: touch theirs\n---\nAgain\n');
    await world.taskRecord('byhand', { reason: 'check-not-approved' });
    await world.looks();
    assert.deepEqual(
      ['first', 'second', 'theirs', 'other-mesh'].filter((name) => existsSync(join(world.root, name))),
      ['first'],
    );
  });
});
