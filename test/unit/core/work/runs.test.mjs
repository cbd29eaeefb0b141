import assert from 'node:assert/strict';
import { futureTime } from '../../../../src/cli/option-values.ts';
import { apply } from '../../../../src/core/work/effects.ts';
import { markArrived } from '../../../../src/core/work/protocol.ts';
import { DEFAULT_POLICY } from '../../../../src/core/policy.ts';
import { advanceRun } from '../../../../src/core/work/queue.ts';
import { jobsOf } from '../../../../src/core/work/jobs.ts';
import { takeResult } from '../../../../src/core/work/results.ts';
import { actOnRun, beginRun } from '../../../../src/core/work/run-requests.ts';
import { tasksKeptByRun, withWork } from '../../../../src/core/work/run.ts';
import { advanceTasks } from '../../../../src/core/work/advance.ts';
import { runReportLines } from '../../../../src/core/views/run-report.ts';
import { runView } from '../../../../src/core/views/run-view.ts';
import { taskDetails, taskView } from '../../../../src/core/views/tasks.ts';
import { LedgerTables } from '../../../../src/storage/records.ts';
import { anAgent, aTask, LAUNCH } from '../../../support/fixtures.mjs';

const HOUR_MS = 3_600_000;

let records;
let context;
let isDiskFull;

const RESULTS = {
  locate: { kind: 'located', base: 'c0', conflicts: [] },
  prepare: { kind: 'prepared', folder: 'worktree', conflicts: [] },
  save: { kind: 'saved', folder: 'worktree' },
  close: { kind: 'closed' },
  tidy: { kind: 'tidied' },
};

/** Does at once what the jobs would: it starts agents and delivers their tasks, and puts tasks away. */
function settle() {
  for (let round = 0; round < 8; round += 1) {
    advanceTasks(context);
    for (const delivery of records.deliveries().filter(({ state }) => state === 'queued'))
      markArrived(records, delivery, 'delivered', context.now);
    advanceRun(context, { awakeSince: 0, detailOf: () => undefined, isDiskFull: () => isDiskFull });
    for (const job of jobsOf(records).filter(({ kind }) => RESULTS[kind])) {
      const task = records.task(job.task);
      if (job.kind === 'prepare')
        records.putAgent(anAgent(task.run.agent, { cli: task.run.cli, launch: LAUNCH, state: 'working' }));
      if (job.kind === 'close') records.putTask({ ...task, periods: [] });
      takeResult(context, job, RESULTS[job.kind]);
    }
  }
}

function start(ids, settings) {
  records = new LedgerTables();
  isDiskFull = false;
  context = { records, meshOf: () => undefined, policy: DEFAULT_POLICY, now: 0 };
  for (const id of ids) records.putTask(aTask(id));
  const defaults = { branch: 'night', agents: 1, clis: ['claude'], allow: [], check: { command: 'true' }, taskTimeMs: HOUR_MS };
  beginRun(context, { settings: { ...defaults, ...settings }, start: 'c0' }, { id: 'r' });
  records.putRun({ ...records.run(), status: 'running', isTipChecked: true });
  settle();
}

function show(id, state, reason, more) {
  records.putAgent({ ...records.agent(`run-r/${id}`), state, reason, since: context.now, ...more });
  settle();
}

function wait(ms) {
  context.now += ms;
  settle();
}

const view = (id) => taskView(records.task(id));
const active = () => records.tasks().flatMap(({ id, run }) => (view(id).status === 'active' ? `${id} ${run.cli}` : []));

describe('the decisions of a run', () => {
  it('set a CLI aside after three failures in a row, and pause only when it was the last', () => {
    start(['a', 'b', 'c', 'd', 'e', 'f', 'g', 'h'], { agents: 2, clis: ['claude', 'codex'] });
    for (const id of ['a', 'c', 'd']) show(id, 'error', 'login');
    assert.deepEqual([records.run().status, runView(records.run(), records.tasks()).counts.failed], ['running', 0]);
    assert.deepEqual(active(), ['b codex', 'e codex']);
    assert.match(runView(records.run(), []).notes[0], /claude is not logged in.*No more tasks went to claude/);
    for (const id of ['b', 'e', 'f']) show(id, 'error', 'login');
    assert.equal(records.run().pauseCause, 'failures');
  });

  it('count the failures of a CLI as a row whatever their causes, since its tasks come round again', () => {
    start(['a', 'b', 'c', 'd']);
    show('a', 'error', 'login');
    show('b', 'error', 'start-failed');
    show('c', 'error', 'login');
    assert.deepEqual([records.run().pauseCause, active()], ['failures', []]);
  });

  it('blame no task for what happens to its agent on a full disk, or before the run is resumed', () => {
    start(['a', 'b', 'c'], { agents: 3 });
    isDiskFull = true;
    show('a', 'error', 'start-failed');
    assert.deepEqual([records.run().pauseCause, active()], ['disk-full', ['b claude', 'c claude']]);
    isDiskFull = false;
    show('b', 'error', 'chronic');
    wait(HOUR_MS);
    assert.deepEqual(active(), []);
    actOnRun(context, 'resume');
    settle();
    assert.deepEqual(active(), ['a claude', 'b claude', 'c claude']);
  });

  it('give a person a minute to answer a dialog', () => {
    start(['a']);
    show('a', 'blocked', 'dialog');
    wait(59_000);
    assert.equal(view('a').status, 'active');
    wait(1000);
    assert.deepEqual(records.run().failures, [{ cli: 'claude', kind: 'dialog', tasks: ['a'] }]);
  });

  it("start nothing during a usage limit, which does not count towards a task's time", () => {
    start(['a', 'b']);
    show('a', 'blocked', 'usage-limit');
    wait(5 * HOUR_MS);
    show('a', 'working');
    wait(HOUR_MS - 1);
    assert.deepEqual([records.run().status, active()], ['running', ['a claude']]);
    wait(1);
    assert.deepEqual([view('a').reason, active()], ['time', ['b claude']]);
  });

  it("let a parked task finish after the run's time is up, and start no other", () => {
    start(['a', 'b', 'c'], { endsAt: 1000 });
    show('a', 'blocked', 'question');
    wait(1000);
    assert.deepEqual([records.run().status, view('b').status, active()], ['ended', 'queued', ['a claude']]);
    show('a', 'working');
    assert.deepEqual([records.run().status, active()], ['running', ['a claude']]);
    actOnRun(context, 'stop');
    settle();
    assert.deepEqual([records.run().status, active()], ['ended', []]);
    assert.deepEqual([tasksKeptByRun(records, context.now), tasksKeptByRun(records, 8 * 24 * HOUR_MS)], [['a', 'b'], []]);
  });

  it("leave a coordinator's task alone when its lease is released", () => {
    start(['a'], { agents: 2 });
    const task = aTask('retry-1', { from: 'coord:fix', requester: 'coord:fix' });
    apply(context, task, { kind: 'leased', agent: 'coord:fix', isSent: false });
    apply(context, records.task(task.id), { kind: 'released' });
    settle();
    assert.deepEqual([active(), view(task.id).status, view(task.id).run], [['a claude'], 'queued', undefined]);
    assert.equal(runView(records.run(), records.tasks()).counts.waiting, 0);
  });

  it('refuse an event that cannot happen in its phase', () => {
    start(['a']);
    const verdict = { gate: 'check', outcome: 'passed' };
    assert.throws(() => apply(context, records.task('a'), { kind: 'judged', verdict, rules: {} }), /cannot be "judged"/);
    assert.equal(view('a').status, 'active');
  });

  it("make no link of an agent's words in the report", () => {
    start(['a']);
    const words = 'x\n- `git show abc` [y](command:z) (`b`)';
    const task = {
      ...withWork(records.task('a'), { questions: [words], remarks: [{ kind: 'check-files', paths: [words] }] }),
      headline: '`git show abc` (`b`)',
      denied: [words],
    };
    const lines = runReportLines(runView(records.run(), [task]), [taskDetails(task, '')], 0);
    assert.equal(lines.filter((line) => line.includes('git show')).length, 4);
    assert.deepEqual(
      lines.filter((line) => typeof line !== 'string' || line.includes('\n') || line.replace(/`` .* ``/, '').includes('](')),
      [],
    );
  });
});

describe('--until', () => {
  it('means the next time that the clock shows it', () => {
    for (const text of ['07:00', '7:00', '7am', '7 AM']) {
      const at = futureTime(text);
      assert.deepEqual([new Date(at).getHours(), new Date(at).getMinutes()], [7, 0]);
      assert.ok(at > Date.now() && at <= Date.now() + 25 * HOUR_MS);
    }
    for (const text of ['7', '25:00', '13pm', '2020-01-01', 'soon']) assert.throws(() => futureTime(text), /such as 07:00/);
  });
});
