// What the result of a job means for its task.
import { withBounds } from '../agent/transitions/process.ts';
import { asRepeated } from '../check.ts';
import { withState } from '../messages/message.ts';
import { type Kept, strandedWords, withKept } from '../worktrees/kept.ts';
import { isAboutBranch, runAfter } from './branch-results.ts';
import type { Finding, Verdict } from './candidate.ts';
import { judge } from './checks.ts';
import { apply } from './effects.ts';
import type { JobResult, MovedWork, TaskJobResult } from './job-results.ts';
import type { Job } from './jobs.ts';
import { queuedMergeOf, withMerge } from './merge-queue.ts';
import type { QueuedMerge } from './queued-merge.ts';
import { beginReview } from './run-review.ts';
import { asHalted, failForOutsideCause, withNote, withTestCounts } from './run-transitions.ts';
import {
  boundsOf,
  hasRunWorktree,
  isInRun,
  reviewerOf,
  type Run,
  type RunContext,
  type RunTask,
  startOfWork,
  tasksToReject,
  withWork,
} from './run.ts';
import { step } from './step.ts';
import { candidateOf, isDone, isIn, lastReportOf, type Task, type TaskIn } from './task.ts';

type Result<Kind extends TaskJobResult['kind']> = Extract<TaskJobResult, { kind: Kind }>;

const withMovedWork = <T extends RunTask>(task: T, moved: MovedWork | undefined): T =>
  moved
    ? withWork(task, {
        base: moved.base,
        commit: moved.commit,
        conflicts: moved.conflicts,
        kept: withKept(task.run.kept, ...moved.kept),
      })
    : task;

/** An agent that was found by its pane's tag alone has no bounds in its record, and a restart would leave them out. */
function noteStarted({ records }: RunContext, run: Run, task: RunTask, id: string): void {
  const agent = records.agent(id);
  if (agent) records.putAgent(withBounds(agent, boundsOf(run, task, { mayEdit: id === task.run.agent })));
}

/** What waited for the agents of an earlier attempt must not reach those of the next. */
function noteStopped({ records, now }: RunContext, { run }: RunTask): void {
  for (const delivery of [run.agent, reviewerOf(run)].flatMap((id) => records.pendingFor(id)))
    if (delivery.state !== 'sent') records.putDelivery(withState(delivery, 'discarded', now, 'Its agent has left the run.'));
}

/** A worktree stays if some of its work can be nowhere else. A task that was about to begin again cannot, as that is in its way. */
function keepWorktree(context: RunContext, run: Run, before: RunTask, kept: Extract<Kept, { kind: 'worktree' }>): void {
  const task = withWork(before, { kept: withKept(before.run.kept, kept) });
  const error = `${kept.why.replace(/\.$/, '')}. Take what you need from ${kept.folder}, and delete it.`;
  if (isInRun(task)) failForOutsideCause(context, run, task, { kind: 'git', error });
  else context.records.putTask(task);
}

function takeSaved(context: RunContext, run: Run, before: RunTask, { work, stranded, folder }: Result<'saved'>): void {
  // What an agent wrote after its work was merged or held is no part of the task.
  const unmerged =
    isDone(before) || isIn(before, 'held') || (candidateOf(before)?.wasHeld && isIn(before, 'merging')) ? undefined : work;
  const { base, commit } = unmerged ?? before.run;
  const changes = unmerged?.changes ?? before.changes;
  const { conflicts = before.run.conflicts, kept = [] } = work ?? {};
  const task = withWork({ ...before, changes }, { base, commit, conflicts, kept: withKept(before.run.kept, ...kept) });
  if (stranded) keepWorktree(context, run, task, { kind: 'worktree', folder, why: strandedWords(stranded) });
  // From here on the worktree may be half removed, and must not be taken for the task's work.
  else context.records.putTask(withWork(task, { hasUnsavedWork: undefined, leftOut: undefined }));
}

function takePrepared(context: RunContext, run: Run, task: RunTask & TaskIn<'preparing'>, result: Result<'prepared'>): void {
  const { base, commit } = startOfWork(task, run);
  const work = { base, commit, conflicts: result.conflicts, hasUnsavedWork: true, clockFrom: context.now };
  const revision = task.revision && { start: { base, commit: commit ?? base }, ...task.revision };
  const prepared = {
    ...withWork(task, work),
    revision,
    folder: result.folder,
    changes: { branch: task.run.branch, before: base },
  };
  noteStarted(context, run, task, task.run.agent);
  apply(context, prepared, { kind: 'sent', agent: task.run.agent });
}

function findingsOf({ work, stranded, withheld, folder }: Result<'captured'>): Finding[] {
  return [
    ...(stranded ? [{ gate: 'stranded', work: stranded, folder } as const] : []),
    ...(withheld.length > 0 ? [{ gate: 'withheld', files: withheld } as const] : []),
    ...(work.conflicts.length > 0 ? [{ gate: 'unresolved', conflicts: work.conflicts } as const] : []),
  ];
}

function takeCaptured(context: RunContext, run: Run, before: RunTask & TaskIn<'verifying'>, result: Result<'captured'>): void {
  const { base, commit, changes, kept } = result.work;
  const revision = before.revision && { ...before.revision, before: result.beforeRevision, after: commit };
  const noted = withWork({ ...before, changes, revision }, { base, commit, kept: withKept(before.run.kept, ...kept) });
  const { task } = step(noted, { kind: 'captured', work: { run: run.id, base, commit } }, context.now);
  const verdicts = findingsOf(result).map((finding): Verdict => ({ ...finding, outcome: 'failed', commit }));
  if (verdicts.length > 0 && isIn(task, 'verifying')) judge(context, task, verdicts);
  else context.records.putTask(task);
}

function verdictOn(task: Task, { branch }: Run, { onto, commit, conflicts, checked }: QueuedMerge): Verdict {
  const work = candidateOf(task)?.work;
  if (!checked) return { gate: 'merge', outcome: 'failed', commit: work?.commit, branch, conflicts };
  const { result } = checked;
  return { gate: 'merged-check', outcome: result.outcome, commit, branch, isAlone: work?.base === onto, result };
}

function takeMergeStep(
  context: RunContext,
  run: Run,
  task: RunTask & TaskIn<'merging'>,
  outcome: Result<'stacked' | 'checked-merged' | 'refused' | 'merged'>,
): void {
  const { records } = context;
  if (outcome.kind === 'stacked') {
    const { onto, commit, conflicts } = outcome;
    const candidate = lastReportOf(task)?.id ?? '';
    return records.putRun(withMerge(records, run, { task: task.id, candidate, onto, commit, conflicts }));
  }
  const merge = queuedMergeOf(run, task);
  if (!merge) return;
  if (outcome.kind === 'checked-merged') {
    const isRepeat = merge.checked !== undefined;
    const result = isRepeat ? asRepeated(outcome.result) : outcome.result;
    return records.putRun(withMerge(records, run, { ...merge, checked: { result, ofRun: outcome.ofRun, isRepeat } }));
  }
  const verdict = verdictOn(task, run, merge);
  if (outcome.kind === 'refused') {
    records.putRun({ ...run, merges: run.merges?.filter((each) => each !== merge) });
    return judge(context, withMovedWork(task, outcome.moved), [verdict]);
  }
  judge(context, { ...task, changes: outcome.changes }, [verdict]);
  const { tip = merge.commit, rebuilt } = outcome.folded ?? {};
  const counted = merge.checked ? withTestCounts(run, tip, merge.checked.ofRun ?? merge.checked.result) : run;
  records.putRun({ ...counted, landing: { task: task.id, commit: tip, rebuilt } });
}

function takeClosed(context: RunContext, task: RunTask, { commit, priceUsd, laterWork }: Result<'closed'>): void {
  const { records } = context;
  const hasLaterWork = isDone(task) && commit !== undefined && commit !== task.run.commit;
  const branch = hasLaterWork ? task.run.branch : laterWork;
  const kept = withKept(task.run.kept, branch === undefined ? undefined : { kind: 'after-report', branch });
  noteStopped(context, task);
  // Unless the worktree stays with its work, the next task may get it.
  const [worktree, folder] = task.run.hasUnsavedWork ? [task.run.worktree, task.folder] : [];
  records.putTask(withWork({ ...task, folder }, { commit, kept, priceUsd, worktree, hasWorktree: false }));
  // A night's stopped agents would crowd out the rows that matter. Their tasks' records say where their logs are.
  for (const id of [task.run.agent, reviewerOf(task.run)]) if (records.agent(id)) records.removeAgent(id);
}

/** A fault in one task's worktree fails that task, or leaves the worktree for the person. */
function takeError(context: RunContext, run: Run, task: RunTask, job: Job, { problem, folder }: Result<'error'>): void {
  const kept = { kind: 'worktree', folder, why: problem } as const;
  if (job.kind === 'save') keepWorktree(context, run, task, kept);
  else if (isInRun(task)) failForOutsideCause(context, run, task, { kind: 'git', error: problem });
  else takeClosed(context, withWork(task, { kept: withKept(task.run.kept, kept) }), { kind: 'closed', commit: task.run.commit });
}

function takeResultInRun(context: RunContext, run: Run, task: RunTask, job: Job, result: TaskJobResult): void {
  const { records } = context;
  switch (result.kind) {
    case 'saved':
      return takeSaved(context, run, task, result);
    case 'absent-work': {
      const absentTasks = [...(run.absentTasks ?? []), result.absent.earlier];
      records.putRun(withNote({ ...run, absentTasks }, result));
      return apply(context, task, { kind: 'put-back', why: result });
    }
    case 'waits-for-held':
      records.putRun({
        ...run,
        absentTasks: [...(run.absentTasks ?? []), ...task.after.filter((id) => !isDone(records.task(id)))],
      });
      return apply(context, task, { kind: 'put-back', why: result });
    case 'examined':
      return isIn(task, 'verifying')
        ? judge(context, task, result.verdicts, { needsReview: run.review !== undefined })
        : undefined;
    case 'located':
      noteStopped(context, task);
      // The branch is about to have the other side in place of the task's own, so that must be known to be unresolved first.
      if (isIn(task, 'preparing'))
        apply(context, withWork(task, { conflicts: result.conflicts, worktree: result.worktree }), {
          kind: 'located',
          start: { base: result.base, commit: result.commit },
        });
      return;
    case 'prepared':
      return isIn(task, 'preparing') ? takePrepared(context, run, task, result) : undefined;
    case 'restored':
      noteStarted(context, run, task, result.agent);
      return records.putTask(withWork(task, { restores: task.run.restores + 1 }));
    case 'captured':
      return isIn(task, 'verifying') ? takeCaptured(context, run, task, result) : undefined;
    case 'reviewer-started':
      noteStarted(context, run, task, reviewerOf(task.run));
      return beginReview(context, run, task);
    case 'stacked':
    case 'checked-merged':
    case 'refused':
    case 'merged':
      return isIn(task, 'merging') ? takeMergeStep(context, run, task, result) : undefined;
    case 'closed':
      return takeClosed(context, task, result);
    case 'outside':
      return isInRun(task) ? failForOutsideCause(context, run, task, result.cause) : undefined;
    case 'error':
      return takeError(context, run, task, job, result);
    case 'checked':
    case 'tried':
  }
}

export function takeResult(context: RunContext, job: Job, result: JobResult): void {
  const { records, now } = context;
  const run = records.run();
  const task = records.task(job.task ?? '');
  if (result.kind === 'tried' && task) return records.putTask({ ...task, trials: undefined });
  if (result.kind === 'checked' && task && isIn(task, 'verifying')) {
    const commit = candidateOf(task)?.work?.commit;
    const { changedTests } = result;
    return judge(context, task, [{ gate: 'check', outcome: result.result.outcome, commit, result: result.result, changedTests }]);
  }
  if (!run) return;
  const [rejected] = job.kind === 'remove' || job.kind === 'land' ? tasksToReject(records) : [];
  if (result.kind === 'error' && rejected) {
    const obstacle = { kind: 'problem', problem: result.problem } as const;
    records.putRun(runAfter(context, run, { kind: 'not-rejected', task: rejected.id, obstacle }));
  } else if (isAboutBranch(result)) records.putRun(runAfter(context, run, result));
  else if (task && hasRunWorktree(task)) takeResultInRun(context, run, task, job, result);
  // A fault that concerns the branch would fail every task, and so pauses the run.
  else if (result.kind === 'error') records.putRun(asHalted(run, 'git', { kind: 'problem', problem: result.problem }, now));
}
