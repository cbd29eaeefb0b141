import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { listRuns, makeReport, makeRunReport } from '../../../src/api/task-lookup.ts';
import { reportLines, reportText } from '../../../src/core/views/task-report.ts';
import { cancelByPerson, retryTask } from '../../../src/core/work/requests.ts';
import { anAgent, LAUNCH } from '../../support/fixtures.mjs';
import { LoopProject, SILENT, WORK } from '../../support/work-loop.mjs';

const MINUTE_MS = 60_000;
const LIE = 'echo bad > "$NAME.txt"';

/** The gates of evidence are tested with held tasks, and are left out here where they pass. */
const EVIDENCE_GATES = ['any-work', 'only-work', 'earlier-tests', 'check-strength'];
const verdictsIn = ({ verdicts }) =>
  verdicts.filter(({ gate, outcome }) => outcome !== 'passed' || !EVIDENCE_GATES.includes(gate));
const verdictWords = ({ gate, outcome }) => `${gate} ${outcome}`;
const gatesOf = (task) => task.history.map((attempt) => verdictsIn(attempt).map(verdictWords).join(', '));

describe('the loop, on real git', () => {
  LoopProject.each();

  it('keeps each verdict with its commit and its own output', async function () {
    const { project } = this;
    project.turns.a = [LIE, WORK];
    project.add('a');
    await project.runToEnd({ check: 'cat *.txt; sh check.sh' });
    const task = project.task('a');
    assert.deepEqual(gatesOf(task), ['check failed', 'check passed, merged-check passed']);
    const [failed, own, merged] = task.history.flatMap(verdictsIn);
    assert.deepEqual(
      [failed, own].map(({ commit }) => project.show(commit, 'a.txt')),
      ['bad', 'a'],
    );
    assert.deepEqual([merged.commit, task.run.merged], Array(2).fill(project.sh('git rev-parse night')));
    assert.deepEqual(
      [failed, own, merged].map(({ file }) => readFileSync(file, 'utf8').trim()),
      ['bad\none\na file is bad', 'a\none', 'a\none'],
    );
  });

  it("spends no attempt on a task's own check that cannot run, and keeps its work for a retry", async function () {
    const { project } = this;
    project.turns.a = [WORK, 'true'];
    project.add('a', { check: { command: 'no-such-program' } });
    await project.runToEnd();
    const { reason, attempts } = project.task('a');
    assert.deepEqual([reason, attempts, project.heard.a.length], ['check-not-run', 1, 1]);
    project.act(retryTask, 'a', { check: { command: 'test -f a.txt' } });
    await project.runToEnd();
    assert.deepEqual(project.merged(), ['a']);
  });

  it("sends back work that keeps the run's own check from running", async function () {
    const { project } = this;
    project.turns.a = ['echo no-such-program > check.sh', `git checkout -q night -- check.sh; ${WORK}`];
    project.add('a');
    await project.runToEnd();
    assert.deepEqual(gatesOf(project.task('a')), ['check not-run', 'check passed, merged-check passed']);
  });

  it('holds every kind of check to tasks.running_checks together', async function () {
    const { project } = this;
    project.configure({ tasks: { running_checks: 1 } });
    const check = 'mkdir ~/checking || touch ~/overlap; sleep 0.2; rmdir ~/checking';
    project.records.putAgent(anAgent('day/one', { launch: { ...LAUNCH, cwd: project.root } }));
    project.turns.one = ['true'];
    for (const id of ['a', 'b', 'c']) project.add(id);
    for (const id of ['x', 'y', 'z']) project.add(id, { to: 'day/one', check: { command: check } });
    await project.runToEnd({ check, agents: 3 });
    await project.untilStatus('z', 'done');
    assert.deepEqual([project.merged().length, existsSync(join(project.home, 'overlap'))], [3, false]);
  });

  it("goes on with a task's time under the next supervisor, without the time in which there was none", async function () {
    const { project } = this;
    project.turns.a = [SILENT];
    project.add('a');
    await project.start({ taskTimeMs: 60 * MINUTE_MS });
    await project.untilStatus('a', 'active');
    const statusAfter = async (minutes) => {
      project.now += minutes * MINUTE_MS;
      await project.until(() => true, 'a look');
      return project.task('a').reason ?? project.task('a').status;
    };
    assert.equal(await statusAfter(40), 'active');
    project.kill();
    assert.deepEqual([await statusAfter(300), await statusAfter(19), await statusAfter(2)], ['active', 'active', 'time']);
  });

  it('sends a conflict back until it is resolved', async function () {
    const { project } = this;
    project.turns.first = ['echo first >> shared.txt'];
    project.turns.clash = ['echo clash >> shared.txt', 'true', "printf 'one\\nfirst\\nclash\\n' > shared.txt"];
    project.waitsFor.clash = 'first';
    for (const id of ['first', 'clash']) project.add(id);
    await project.runToEnd();
    assert.deepEqual(gatesOf(project.task('clash')), [
      'check passed, merge failed',
      'unresolved failed',
      'check passed, merged-check passed',
    ]);
    assert.match(project.heard.clash[2], /markers of a conflict are still in shared\.txt/);
    assert.equal(project.show('night', 'shared.txt'), 'one\nfirst\nclash');
  });

  it('merges no work that fails only together with other work', async function () {
    const { project } = this;
    project.waitsFor.right = 'left';
    for (const id of ['left', 'right']) project.add(id);
    await project.runToEnd({ maxAttempts: 1 });
    assert.match(project.task('right').detail, /not merged after 1 attempt\. It has passed its own check, but together with/);
    assert.deepEqual([project.merged(), project.show(project.task('right').run.branch, 'right.txt')], [['left'], 'right']);
  });

  it('sends back what a reviewer finds, and fails work that it never accepts', async function () {
    const { project } = this;
    project.turns['good-review'] = ['echo "0.2: the name is wrong"', 'echo 0.95'];
    project.turns['poor-review'] = ['echo "0.1: it is nonsense"'];
    for (const id of ['good', 'poor']) project.add(id);
    await project.runToEnd({ review: { cli: 'codex', confidence: 0.9 }, maxAttempts: 2 });
    assert.deepEqual(gatesOf(project.task('good')), [
      'check passed, review failed',
      'check passed, review passed, merged-check passed',
    ]);
    assert.match(project.heard.good[1], /Mend what it found: «0\.2: the name is wrong»/);
    assert.deepEqual([project.merged(), project.task('poor').reason], [['good'], 'review']);
  });

  it('has a task pass its own check too', async function () {
    const { project } = this;
    project.turns = { own: [WORK, 'touch wanted'] };
    project.add('own', { check: { command: 'test -f wanted' } });
    await project.runToEnd();
    assert.equal(project.task('own').attempts, 2);
  });

  it('keeps the work of a task that is cancelled, and merges none of it', async function () {
    const { project } = this;
    project.turns.a = [`${WORK}; ${SILENT}`];
    project.add('a');
    await project.start();
    await project.untilStatus('a', 'active');
    project.act(cancelByPerson, 'a');
    await project.untilEnded();
    assert.deepEqual([project.merged(), project.show(project.task('a').run.branch, 'a.txt')], [[], 'a']);
    assert.deepEqual(readdirSync(join(project.workspace.private, 'worktrees')), []);
  });

  it('pauses after three tasks have failed in their set-up, and loses none', async function () {
    const { project } = this;
    for (const id of ['a', 'b', 'c', 'd']) project.add(id);
    await project.start({
      agents: 1,
      setup: 'test ! -f ~/broken || { echo no network; exit 1; }',
      check: 'mkdir ~/began && touch ~/broken; true',
    });
    await project.until(() => project.run().status === 'paused', 'the pause');
    const { detail, counts } = project.run();
    assert.match(detail, /failed 3 times in a row, because the set-up .* \(no network\)\. Its tasks are back in the backlog/);
    assert.deepEqual([counts.failed, counts.waiting], [0, 4]);
    rmSync(join(project.home, 'broken'));
    project.actOnRun('resume');
    await project.untilEnded();
    assert.deepEqual(project.merged().sort(), ['a', 'b', 'c', 'd']);
  });

  it('keeps the report of each run as it ended, whatever later runs do with its tasks', async function () {
    const { project } = this;
    project.now = Date.now() - 60 * MINUTE_MS;
    project.turns = { cheat: ['echo "# Tidied" >> check.sh'], liar: [LIE, WORK] };
    for (const id of ['cheat', 'liar']) project.add(id);
    const first = await project.runToEnd({ maxAttempts: 1 });
    project.act(retryTask, 'liar');
    const unstarted = await project.runToEnd({ check: 'false' });
    const report = await makeReport(project.client);
    assert.match(reportText(report), /did not start[^]*1 held, 1 failed[^]*it changes check\.sh/);
    assert.deepEqual(
      reportLines(report).flatMap(({ task }) => task ?? []),
      ['cheat', 'liar'],
    );

    const last = await project.runToEnd();
    assert.deepEqual(
      (await listRuns(project.client)).map(({ id, status, reason }) => [id, status, reason]),
      [
        [first, 'ended', null],
        [unstarted, 'ended', 'not-started'],
        [last, 'ended', null],
      ],
    );
    const statusesIn = async (id) => (await makeRunReport(project.client, id)).tasks.map((task) => `${task.id} ${task.status}`);
    assert.deepEqual([await statusesIn(first), await statusesIn(last)], [['cheat held', 'liar failed'], ['liar done']]);
    await assert.rejects(makeRunReport(project.client, '../x'), /No run has the id.*tx run list/);
  });
});
