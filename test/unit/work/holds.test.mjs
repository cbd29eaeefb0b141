// What becomes of work that the gates object to, through the real loop.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { reportText, reportOn } from '../../../src/core/views/task-report.ts';
import { taskText } from '../../../src/core/views/task-words.ts';
import { acceptTask } from '../../../src/core/work/holds.ts';
import { cancelByPerson, retryTask } from '../../../src/core/work/requests.ts';
import { readRunArchive } from '../../../src/storage/run-archive.ts';
import { LoopProject, WORK } from '../../support/work-loop.mjs';

const FILES = {
  'greet.sh': 'echo hello\n',
  'tests/greet.sh': '[ "$(sh greet.sh)" = hello ] || { echo "the greeting is wrong"; exit 1; }\n',
};
const check = 'for test in tests/*.sh; do sh "$test" || exit 1; done';
const REWORD = 'sed -i s/hello/howdy/ greet.sh tests/greet.sh';
const EXPLAIN = 'echo "The task changes the greeting, which the test had fixed."';

const states = (project, ...ids) => ids.map((id) => [project.task(id).status, project.task(id).reason]);

async function accept(project, id) {
  await project.decide('accept', id);
  await project.untilEnded();
}

describe('the gates of evidence', () => {
  LoopProject.each();
  beforeEach(function () {
    this.project.commit(FILES);
  });

  it('verify work that touches no test with no further check, and say so in one line', async function () {
    const { project } = this;
    project.add('plain');
    await project.runToEnd({ check: `echo >> ${project.workspace.private}/checks; ${check}` });
    const { verified, evidence, run } = project.task('plain');
    assert.equal(verified, true);
    assert.equal(
      evidence,
      `verified · check passed on ${run.merged.slice(0, 7)} · passes with the earlier tests, which are untouched · no test shows the change · 1 file, +1 -0`,
    );
    // These are the run's first check and the task's. Nothing has overtaken the task, so its merge has the same files.
    assert.equal(readFileSync(`${project.workspace.private}/checks`, 'utf8'), '\n\n');
  });

  it('tell whether a new test fails without the change', async function () {
    const { project } = this;
    project.turns.shown = [`${WORK}; echo 'test -f shown.txt' > tests/shown.sh`];
    project.turns.hollow = [`${WORK}; echo 'test -f greet.sh' > tests/hollow.sh`];
    for (const id of ['shown', 'hollow']) project.add(id);
    await project.runToEnd({ check });
    assert.match(
      project.task('shown').evidence,
      /^verified .* passes with the earlier tests · a new test fails without the change · 2 files/,
    );
    assert.match(project.task('hollow').evidence, /^verified .* no test shows the change/);
  });

  it('name a check as flaky that passes when it is repeated, at no attempt', async function () {
    const { project } = this;
    const failed = `${project.workspace.private}/failed`;
    project.add('plain');
    await project.runToEnd({ check: `[ ! -f plain.txt ] || [ -f ${failed} ] || { touch ${failed}; exit 1; }` });
    assert.equal(project.task('plain').attempts, 1);
    assert.match(project.task('plain').evidence, /^verified · check passed on \w+ \(flaky: only when repeated\)/);
  });

  it('tell the agent once, and verify what it then restores', async function () {
    const { project } = this;
    project.turns.fix = [REWORD, `git checkout -q HEAD^ -- greet.sh tests; ${WORK}`];
    project.add('fix');
    await project.runToEnd({ check, maxAttempts: 1 });
    assert.match(project.heard.fix[1], /^\[tx tx\d+\] Task fix .*tests\/greet\.sh.*Undo that.*--status blocked/);
    assert.ok(project.heard.fix[1].length < 800);
    assert.deepEqual([project.task('fix').verified, project.merged()], [true, ['fix']]);
  });

  it('hold what is explained, with the change, the output and the explanation, and let the night go on', async function () {
    const { project } = this;
    project.turns.reword = [REWORD, EXPLAIN];
    for (const id of ['reword', 'other']) project.add(id);
    await project.runToEnd({ check });
    assert.deepEqual(states(project, 'reword'), [['held', 'tests-changed']]);
    assert.deepEqual([project.merged(), project.run().counts.held, project.heard.reword.length], [['other'], 1, 2]);
    const task = project.task('reword');
    assert.deepEqual([task.needsYou, task.verified], [true, false]);
    for (const text of [taskText(task), reportText(reportOn([task], 0, project.now))])
      for (const part of [
        '+[ "$(sh greet.sh)" = howdy ]',
        'the greeting is wrong',
        'which the test had fixed',
        'tx task accept reword',
      ])
        assert.ok(text.includes(part), `${part} is not in ${text}`);
  });

  it('neither call tests untouched that are skipped in a source file, nor count too few of them', async function () {
    const { project } = this;
    const tests = Array.from({ length: 30 }, (_, index) => `#[test]\nfn adds_${index}() { assert_eq!(add(${index}), 1); }\n`);
    project.commit({ 'src/lib.rs': tests.join('') });
    project.turns.skip = ["sed -i 's/^fn/#[ignore]\\nfn/' src/lib.rs", EXPLAIN];
    project.add('skip');
    await project.runToEnd({ check });
    const { evidence, detail } = project.task('skip');
    assert.match(evidence, /^check passed on \w+ · changes the check, or drops a test · /);
    assert.match(detail, /"adds_3", and at least 16 more in src\/lib\.rs/);
  });

  it('build on work that is held for its tests, and merge all of it with one accept, after the run', async function () {
    const { project } = this;
    project.turns.reword = [REWORD, EXPLAIN];
    project.turns.next = ['sh greet.sh > next.txt'];
    project.add('reword');
    project.add('next', { after: ['reword'] });
    project.add('last', { after: ['next'] });
    await project.runToEnd({ check });
    assert.deepEqual(states(project, 'next', 'last'), [
      ['held', 'earlier-held'],
      ['held', 'earlier-held'],
    ]);
    assert.throws(() => project.act(acceptTask, 'next'), /built on reword/);
    const { since } = project.run();
    project.add('later');
    project.kill();
    await project.untilEnded();
    await accept(project, 'reword');
    assert.deepEqual(project.merged(), ['reword', 'next', 'last']);
    assert.equal(project.sh('git show night:next.txt'), 'howdy');
    assert.deepEqual(
      ['reword', 'next'].map((id) => [project.task(id).verified, project.task(id).consent]),
      [
        [false, 'accepted'],
        [true, null],
      ],
    );
    assert.deepEqual([project.task('later').status, project.run().since], ['queued', since]);
    assert.deepEqual(project.branches(), ['main', 'night']);
  });

  it('keep a dependant held that has a fault of its own', async function () {
    const { project } = this;
    project.turns.reword = [REWORD, EXPLAIN];
    project.turns.next = ['echo x > trace.cpuprofile'];
    project.add('reword');
    project.add('next', { after: ['reword'] });
    await project.runToEnd({ check });
    await accept(project, 'reword');
    assert.deepEqual(states(project, 'reword', 'next'), [
      ['done', null],
      ['held', 'not-only-work'],
    ]);
  });

  it('hold a task that changes nothing at once, and keep its dependant queued', async function () {
    const { project } = this;
    project.turns.idle = ['echo "This is NOT implemented."'];
    project.add('idle');
    project.add('next', { after: ['idle'] });
    await project.runToEnd({ check, mayChangeTests: true });
    assert.deepEqual(states(project, 'idle', 'next'), [
      ['held', 'no-change'],
      ['queued', null],
    ]);
    assert.equal(project.heard.idle.length, 1);
    await accept(project, 'idle');
    assert.deepEqual([project.task('idle').status, project.task('idle').verified, project.merged()], ['done', false, []]);
  });

  it('merge what is allowed to change tests, without calling it verified, but not its junk', async function () {
    const { project } = this;
    project.turns.reword = [REWORD];
    project.turns.junk = [
      'head -c 6000000 /dev/zero > profile.bin; mkdir -p scratch/bin .claude; touch scratch/pyvenv.cfg scratch/bin/python; echo {} > .claude/settings.json',
    ];
    for (const id of ['reword', 'junk']) project.add(id, { mayChangeTests: true });
    await project.runToEnd({ check });
    assert.deepEqual(project.merged(), ['reword']);
    assert.match(
      project.task('reword').evidence,
      /^allowed to change tests · check passed on \w+ · fails with the earlier tests/,
    );
    assert.equal(
      project.task('junk').detail,
      'It has more than work: profile.bin has 6 MB; scratch is generated; .claude/settings.json sets what agents may do.',
    );
  });

  it('hold an accepted task again if it fails on the branch, where a retry gives it to an agent with its work', async function () {
    const { project } = this;
    project.turns.reword = [REWORD, EXPLAIN, 'sed -i s/hello/howdy/ tests/other.sh'];
    project.turns.other = ['cp tests/greet.sh tests/other.sh'];
    for (const id of ['reword', 'other']) project.add(id);
    await project.runToEnd({ check });
    await accept(project, 'reword');
    assert.deepEqual([states(project, 'reword'), project.merged()], [[['held', 'not-merged']], ['other']]);
    project.act(retryTask, 'reword', { mayChangeTests: true });
    await project.runToEnd({ check });
    assert.deepEqual([project.merged(), project.sh('git show night:greet.sh')], [['other', 'reword'], 'echo howdy']);
  });

  it('merge a held task into its own branch after a later run into another', async function () {
    const { project } = this;
    project.turns.reword = [REWORD, EXPLAIN];
    project.add('reword');
    await project.runToEnd({ check });
    project.add('other');
    const latest = await project.runToEnd({ check, branch: 'second' });
    await accept(project, 'reword');
    assert.deepEqual([project.merged(), project.merged('second'), project.run().id], [['reword'], ['other'], latest]);
    assert.equal(readRunArchive(project.workspace)[0].tasks[0].phase.outcome, 'done');
  });

  it('keep the work of a held task that is cancelled', async function () {
    const { project } = this;
    project.turns.reword = [REWORD, EXPLAIN];
    project.add('reword');
    await project.runToEnd({ check });
    project.act(cancelByPerson, 'reword');
    assert.equal(project.sh(`git show ${project.task('reword').run.branch}:greet.sh`), 'echo howdy');
  });

  it('take the paths of a setting for tests', async function () {
    const { project } = this;
    project.commit({ 'golden-files/greeting': 'hello\n' });
    project.turns.reword = ['sed -i s/hello/howdy/ greet.sh golden-files/greeting', EXPLAIN];
    project.add('reword');
    await project.runToEnd({ check: 'sh greet.sh | cmp - golden-files/greeting', testPaths: ['golden-files'] });
    assert.deepEqual(states(project, 'reword'), [['held', 'tests-changed']]);
  });

  it("let a task's own check wait for the test that the task adds", async function () {
    const { project } = this;
    project.turns.own = [`${WORK}; echo 'test -f own.txt' > tests/own.sh`];
    project.add('own', { check: { command: 'sh tests/o*.sh' } });
    await project.runToEnd({ check });
    assert.equal(project.task('own').verified, true);
  });

  it('give the reviewer the evidence, and do not spend a review on work that is held', async function () {
    const { project } = this;
    project.turns.reword = [REWORD, EXPLAIN];
    project.turns['plain-review'] = ['echo 0.95'];
    for (const id of ['plain', 'reword']) project.add(id);
    await project.runToEnd({ check, review: { cli: 'claude', confidence: 0.9 } });
    const reviews = project.records.tasks().filter(({ parent }) => parent);
    assert.deepEqual(
      reviews.map(({ parent }) => parent),
      ['plain'],
    );
    assert.match(reviews[0].text, /Do plain[^]*The evidence so far: check passed on \w+ · passes with the earlier tests/);
  });
});
