// What the result of a job means for the run and its branch.
import { takeCarriedWork } from './carry-over.ts';
import { apply } from './effects.ts';
import type { BranchJobResult, JobResult } from './job-results.ts';
import { mergedCommitsOf, noteNotRejected, noteRewritten, noteTakenOff } from './rebuilding.ts';
import type { Rebuilt } from './rebuilt.ts';
import { asHalted, asHaltedByFullDisk, isSetAside, withNote, withRunStatus, withTestCounts } from './run-transitions.ts';
import type { Run, RunContext } from './run.ts';
import type { Task } from './task.ts';

const BRANCH_RESULTS = [
  'checked-out',
  'moved',
  'unfit',
  'verified',
  'carried',
  'landed',
  'not-landed',
  'disk-full',
  'tidied',
  'removed',
  'not-rejected',
] satisfies BranchJobResult['kind'][];

export const isAboutBranch = (result: JobResult): result is BranchJobResult =>
  BRANCH_RESULTS.some((kind) => kind === result.kind);

/** A revision that adds no commit leaves the task with those that it had. */
function asMerged(task: Task, commit: string | undefined): Task {
  if (!task.run) return task;
  const earlier = mergedCommitsOf(task);
  const added = commit && { merged: commit, mergedBefore: earlier.length > 0 ? earlier : undefined };
  const changes = commit ? task.changes : (task.run.mergedChanges ?? task.changes);
  return { ...task, changes, run: { ...task.run, ...added, mergedChanges: undefined } };
}

function takeRemoval(
  context: RunContext,
  run: Run,
  commit: string,
  { from, start = run.start, rewritten, removal }: Rebuilt,
): Run {
  noteRewritten(context, run, rewritten);
  if (removal) noteTakenOff(context, run, removal);
  // An earlier commit of the branch has passed in its time, unless someone else made it or the run began with a failing check.
  const isTipChecked = removal?.isChecked || (run.isTipChecked && from === run.tip && !run.mayStartFailing);
  return { ...run, tip: commit, start, isTipChecked, isTipFailing: false, landing: undefined };
}

/** Ends the task whose work is now on the branch, and with it each row of failures that this disproves. */
function takeLanded(context: RunContext, run: Run): Run {
  const { task: id = '', commit = run.tip, rebuilt } = run.landing ?? {};
  const task = context.records.task(id);
  if (task) apply(context, asMerged(task, commit === run.tip ? undefined : commit), { kind: 'landed', run: run.id });
  noteRewritten(context, run, rebuilt?.rewritten ?? []);
  const isOver = ({ cli }: Run['failures'][number]): boolean =>
    !isSetAside(run, cli) && [undefined, task?.run?.cli, run.review?.cli].includes(cli);
  return {
    ...run,
    tip: commit,
    start: rebuilt?.start ?? run.start,
    isTipFailing: false,
    landing: undefined,
    absentTasks: run.absentTasks?.filter((each) => each !== id),
    failures: run.failures.filter((streak) => !isOver(streak)),
  };
}

/** Returns the run as it is after the result. */
export function runAfter(context: RunContext, run: Run, result: BranchJobResult): Run {
  const { now } = context;
  switch (result.kind) {
    case 'disk-full':
      return asHaltedByFullDisk(run, now);
    case 'checked-out':
      return asHalted({ ...run, landing: undefined }, 'branch', result, now);
    case 'unfit':
      return asHalted({ ...run, isTipChecked: false }, 'check-fails', result.fact, now);
    case 'moved': {
      // Commits that someone has added are checked and built on. Any other move is for the person to judge.
      const fact = { ...result, from: run.tip };
      const noted = withNote({ ...run, landing: undefined, isTipChecked: false }, fact);
      return result.rescue === undefined ? noted : asHalted(noted, 'branch', fact, now);
    }
    case 'carried':
      return {
        ...run,
        start: result.tip,
        tip: result.tip,
        carryOver: run.carryOver && { ...run.carryOver, outcome: result.outcome },
      };
    case 'verified': {
      const { place } = result;
      const hasPassed = result.result.outcome === 'passed';
      const rebuilt = takeCarriedWork(context, run, result.rescue);
      const started = run.status === 'starting' ? { ...withRunStatus(rebuilt, 'running', now), start: place.commit } : rebuilt;
      const checked = { ...started, tip: place.commit, isTipChecked: true, isTipFailing: !hasPassed, absentTasks: undefined };
      return hasPassed
        ? withTestCounts(checked, place.commit, result.result)
        : withNote(checked, { kind: 'failed-at-start', place });
    }
    case 'landed':
      return run.landing?.rebuilt?.removal
        ? takeRemoval(context, run, run.landing.commit, run.landing.rebuilt)
        : takeLanded(context, run);
    case 'removed':
      return { ...run, landing: { task: result.task, commit: result.commit, rebuilt: result.rebuilt } };
    case 'not-rejected':
      noteNotRejected(context.records, result.task, result.obstacle);
      return { ...run, landing: run.landing?.task === result.task ? undefined : run.landing };
    case 'not-landed':
      return { ...run, landing: undefined };
    case 'tidied': {
      const noted = result.lost ? withNote(run, { kind: 'moved', from: run.tip, ...result.lost }) : run;
      return { ...noted, hasMergeWorktree: false };
    }
  }
}
