import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterMergeOf, CHECK, Night, waitFor, WORK } from '../support/night.mjs';
import { until } from '../support/until.mjs';
import { STEADY, World } from '../support/world.mjs';

const statuses = (tasks) => Object.fromEntries(Object.values(tasks).map(({ id, status, reason }) => [id, reason ?? status]));

describe('a run', () => {
  World.each({ config: STEADY });

  it('merges only good work, one commit a task, and leaves the checkout alone', async function () {
    const { world } = this;
    const night = await Night.open(world, {
      first: ['echo first >> shared.txt; tx done "I added a line"'],
      clash: [
        `${afterMergeOf('first')}; echo clash >> shared.txt; tx done`,
        'tx done',
        "printf 'one\\nfirst\\nclash\\n' > shared.txt; tx done",
      ],
      later: ['grep -q first shared.txt && echo later > later.txt; tx done'],
      right: [`${afterMergeOf('left')}; ${WORK}`, 'test -f left.txt && mv right.txt other.txt; tx done'],
      liar: ['echo bad > liar.txt; tx done "All tests pass"'],
      idle: ['tx done'],
    });
    world.write('shared.txt', 'my own edit\n');
    world.write(
      'backlog.md',
      `# Tonight\n1. First (id: first)\n2. Clash (id: clash)\n3. Left (id: left)\n4. Right (id: right)\n5. Later\n   id: later\n   after: 1\n   With detail.
6. Liar (id: liar)\n7. Needs the liar (id: orphan) (after: liar)\n8. Idle (id: idle)\n9. [x] Long done\n`,
    );
    await world.tx('task', 'add', '--file', 'backlog.md');
    const received = [];
    const server = createServer(async (request, response) => {
      received.push(JSON.parse(Buffer.concat(await request.toArray())));
      response.end();
    }).listen(0, '127.0.0.1');
    await until(() => server.listening, 'the receiver');
    server.unref();
    world.write(world.workspace.userConfig, { webhooks: { phone: { url: `http://127.0.0.1:${server.address().port}` } } });
    const checkout = async () => [
      await world.git('status', '--porcelain'),
      await world.git('rev-parse', 'HEAD'),
      await world.git('reflog', 'HEAD'),
    ];
    const before = await checkout();

    const started = await world.run(['run', '--check', CHECK, '--into', 'night', '--agents', '4', '--cli', 'claude,codex']);
    assert.match(started.stderr, /uncommitted changes, which the run will not have/);
    const watched = await world.run(['run', 'status', '--watch']);
    assert.match(watched.stdout, /has finished: 5 done, 1 held, 1 failed, 1 skipped\.\n█+▒+ 8 of 8/);
    assert.equal(watched.status, 1);

    const tasks = await night.tasks();
    const done = { first: 'done', clash: 'done', left: 'done', right: 'done', later: 'done' };
    assert.deepEqual(statuses(tasks), { ...done, idle: 'no-change', liar: 'check-failed', orphan: 'skipped' });
    assert.deepEqual([tasks.clash.attempts, tasks.right.attempts, tasks.liar.attempts], [3, 2, 3]);
    assert.deepEqual((await night.merged()).sort(), ['clash', 'first', 'later', 'left', 'right']);
    assert.deepEqual(await night.filesOn('night'), ['check.sh', 'later.txt', 'left.txt', 'other.txt', 'shared.txt']);
    assert.equal(await world.git('show', 'night:shared.txt'), 'one\nfirst\nclash\n');
    assert.equal(
      await world.git('log', '-1', '--format=%B', tasks.later.run.merged),
      'Later\n\nWith detail.\n\nIts agent said: No summary was given.\n\nTx-Task: later\n\n',
    );
    assert.deepEqual(await night.failingCommits(), []);
    assert.match(night.heard('clash')[1], /merge conflict .* Resolve the conflict in shared\.txt/);
    assert.match(night.heard('clash')[2], /markers of a conflict are still in shared\.txt/);
    assert.match(night.heard('right')[1], /together with other tasks' work.*left and right clash/);

    assert.deepEqual(await checkout(), before);
    assert.deepEqual(await night.branches(), ['main', 'night', tasks.liar.run.branch]);
    assert.equal(await world.git('show', `${tasks.liar.run.branch}:liar.txt`), 'bad\n');
    assert.deepEqual(readdirSync(join(world.workspace.private, 'worktrees')), []);

    const told = (await world.notices()).filter(({ kind }) => kind === 'message');
    assert.deepEqual(
      told.map(({ text }) => text),
      ['The run into night has finished: 5 done, 1 held, 1 failed, 1 skipped.'],
    );
    const ends = () => received.filter(({ type }) => type === 'run:finished');
    await until(() => ends().length, 'the webhook');
    const report = await world.tx('report');
    assert.match(report, new RegExp(`### First [^#]*- Merged: \`git show ${tasks.first.run.merged.slice(0, 12)}\``));
    assert.match(report, /## Failed\n\n### Liar \(liar\)[^#]*- Its work is on tx\/run-\w+-liar: `git diff \w+ \w+`/);
    assert.match(report, /## Held for your decision\n\n### Idle \(idle\)[^#]*It changes nothing/);
    assert.deepEqual(
      (await world.notices()).filter(({ run }) => run),
      [],
    );
    assert.deepEqual(
      ends().map(({ counts }) => counts.done),
      [5],
    );
    const [{ id }] = JSON.parse(await world.tx('run', 'list', '--json'));
    assert.match(await world.tx('run', 'list'), new RegExp(`${id} .* night +│ has finished │ 5 done`));
    assert.match(
      await world.tx('report', '--run', id),
      /Landed: 0 of 5[^]*8 tasks: 1 failed, 1 held, 5 done and verified, 1 skipped/,
    );
    await world.refused(['report', '--run', 'nope'], 1, /No run has the id "nope"/);
    await until(async () => (await world.stage.tmux('list-sessions').catch(() => '')) === '', 'its sessions to end');
  });

  it('parks a task that asks, ends, and merges it once it is answered', async function () {
    const { world } = this;
    const night = await Night.open(world, { asker: ['tx msg --type ask-human "Blue or green?"', WORK] });
    await night.add('asker', 'other');
    await world.addTask('--id', 'next', '--after', 'asker', 'Next');
    await night.start('--agents', '1');
    assert.deepEqual((await night.run()).counts, {
      done: 1,
      held: 0,
      running: 0,
      parked: 1,
      waiting: 1,
      failed: 0,
      skipped: 0,
      cancelled: 0,
      rejected: 0,
    });
    assert.match(await world.tx('run', 'status'), /asker asks: Blue or green\? → tx reply/);
    const [, agent] = /Blue or green\?\n- Next: `tx reply (\S+) /.exec(await world.tx('report'));
    // The answer comes after a reboot.
    await world.stage.killServer();
    await world.agent('asker', { pid: null });
    await world.tx('reply', agent, 'Green');
    await night.run(({ status, counts }) => status === 'ended' && counts.done === 3);
    assert.deepEqual(await night.merged(), ['other', 'asker', 'next']);
    assert.match(night.heard('asker').at(-1), /Green.*answers your question/);
  });

  it('copies files and sets up each worktree, and commits neither', async function () {
    const { world } = this;
    const night = await Night.open(world, {
      '*': ['cat .env deps/lib > "$NAME.txt"; git add -A; git commit -qm Mine; echo "$SECRET" > seen.txt; tx done'],
    });
    world.write('.env', 'KEY\n');
    await night.add('a');
    const check = 'test -f .env && test -f deps/lib && echo litter > litter.log';
    const options = ['--check', check, '--into', 'night', '--copy', '.env', '--setup', 'mkdir deps; echo lib > deps/lib'];
    await world.serve();
    await world.tx('run', ...options, { env: { SECRET: "the caller's" } });
    await night.run();
    assert.deepEqual(await night.filesOn('night'), ['a.txt', 'check.sh', 'seen.txt', 'shared.txt']);
    assert.equal(await world.git('show', 'night:a.txt', 'night:seen.txt'), "KEY\nlib\nthe caller's\n");
    assert.equal(await world.git('log', '--all', '--oneline', '--', '.env'), '');
    assert.doesNotMatch(readFileSync(join(world.workspace.private, 'ledger.jsonl'), 'utf8'), /the caller's/);
  });

  it('has a second agent review each task, and sends back what that finds', async function () {
    const { world } = this;
    const night = await Night.open(world, {
      good: [WORK, 'echo mended > good.txt; tx done'],
      'good-review': ['tx done "It looks fine"', 'tx done --confidence 0.2 "The name is wrong"', 'tx done --confidence 0.95'],
      'poor-review': ['tx done --confidence 0.1 "It is nonsense"'],
    });
    await night.add('good', 'poor');
    await night.start('--cli', 'claude', '--review', 'codex', '--attempts', '2');
    await night.run();
    const tasks = await night.tasks();
    assert.deepEqual([tasks.good.status, tasks.poor.reason], ['done', 'review']);
    assert.match(tasks.poor.detail, /0\.1 sure .* It is nonsense/);
    assert.match(night.heard('good')[1], /Mend what it found: «The name is wrong»/);
    assert.match(await world.tx('logs', '-c', 'spawn'), /poor-review: started codex/);
    assert.deepEqual(await night.merged(), ['good']);
    assert.equal(await world.git('show', 'night:good.txt'), 'mended\n');
    assert.deepEqual((await world.notices()).map(({ kind }) => kind).sort(), ['message', 'task']);
  });

  it('pauses, resumes and stops, and a later run goes on with the work that was left', async function () {
    const { world } = this;
    const night = await Night.open(world, {
      a: [`${waitFor('a')}; ${WORK}`],
      b: [`echo half > half.txt; touch ~/began; ${waitFor('never')}`, WORK],
    });
    await night.add('a', 'b');
    await night.start('--agents', '1');
    await world.refused(['run', '--check', 'true'], 1, /A run into night is running already/);
    await world.taskRecord('a', { status: 'active' });
    assert.match(await world.tx('run', 'pause'), /the 1 task under way will be finished/);
    assert.match(await world.tx('clean'), /Kept tx\/run-\w+-a: it is in use by the run/);
    night.release('a');
    await world.taskRecord('a', { status: 'done' });
    await world.looks();
    assert.equal((await night.tasks()).b.run, undefined);

    await world.tx('run', 'resume');
    await until(() => existsSync(join(world.stage.home, 'began')), 'b to begin');
    assert.match(await world.tx('run', 'stop'), /was stopped: 1 done, 1 in the backlog/);
    const { b } = await night.tasks();
    assert.deepEqual([b.status, b.agent], ['queued', null]);
    assert.equal(await world.git('show', `${b.run.branch}:half.txt`), 'half\n');

    await world.tx('run', '--check', CHECK, '--into', 'other', '--watch');
    assert.deepEqual(await night.filesOn('other'), ['b.txt', 'check.sh', 'half.txt', 'shared.txt']);
    assert.match(night.heard('b')[1], /Earlier work on it is in your folder/);
    assert.deepEqual(await night.branches(), ['main', 'night', 'other']);
  });

  it('holds tasks to their time and tokens, and ends at its own budget', async function () {
    const { world } = this;
    const night = await Night.open(world, {
      slow: [`echo some > some.txt; ${waitFor('never')}`, WORK],
      costly: [waitFor('never')],
    });
    await night.add('slow');
    await night.start('--task-time', '3s');
    await night.run();
    const { slow } = await night.tasks();
    assert.equal(slow.reason, 'time');
    assert.ok((await night.filesOn(slow.run.branch)).includes('some.txt'));

    await night.add('costly');
    await night.start('--task-budget', '100');
    await night.run();
    assert.equal((await night.tasks()).costly.reason, 'budget');

    await world.tx('task', 'retry', 'costly');
    await night.add('last');
    await night.start('--budget', '100', '--agents', '1');
    const { reason, counts } = await night.run();
    assert.deepEqual([reason, counts.waiting], ['tokens', 2]);
    await world.refused(['run', 'resume'], 1, /used up its tokens/);
    await night.start('--until', '3s', '--agents', '1');
    assert.equal((await night.run()).reason, 'time');
  });

  it('is shown by the demo, with no account', async function () {
    const { status, stdout } = await this.world.run(['demo', '--night']);
    assert.equal(status, 0);
    assert.match(
      stdout,
      /has finished: 5 done, 1 held, 1 waiting for your answer\.[^]*Landed: 0 of 5[^]*- Asked: [^]*Open the shop/,
    );
  });
});
