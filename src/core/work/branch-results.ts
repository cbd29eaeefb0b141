// What the result of a job means for the run and its branch.
import { apply } from './effects.ts';
import type { BranchJobResult, JobResult } from './job-results.ts';
import { asHalted, asHaltedByFullDisk, isSetAside, withNote, withRunStatus, withTestCounts } from './run-transitions.ts';
import type { Run, RunContext } from './run.ts';

const BRANCH_RESULTS = [
  'checked-out',
  'moved',
  'unfit',
  'verified',
  'landed',
  'not-landed',
  'disk-full',
  'tidied',
] satisfies BranchJobResult['kind'][];

export const isAboutBranch = (result: JobResult): result is BranchJobResult =>
  BRANCH_RESULTS.some((kind) => kind === result.kind);

/** Ends the task whose work is now on the branch, and with it each row of failures that this disproves. */
function takeLanded(context: RunContext, run: Run): Run {
  const { task: id = '', commit = run.tip } = run.landing ?? {};
  const task = context.records.task(id);
  const merged = commit === run.tip ? undefined : commit;
  if (task) apply(context, { ...task, run: task.run && { ...task.run, merged } }, { kind: 'landed', run: run.id });
  const isOver = ({ cli }: Run['failures'][number]): boolean =>
    !isSetAside(run, cli) && [undefined, task?.run?.cli, run.review?.cli].includes(cli);
  return {
    ...run,
    tip: commit,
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
    case 'verified': {
      const { place } = result;
      const hasPassed = result.result.outcome === 'passed';
      const started = run.status === 'starting' ? { ...withRunStatus(run, 'running', now), start: place.commit } : run;
      const checked = { ...started, tip: place.commit, isTipChecked: true, isTipFailing: !hasPassed, absentTasks: undefined };
      return hasPassed
        ? withTestCounts(checked, place.commit, result.result)
        : withNote(checked, { kind: 'failed-at-start', place });
    }
    case 'landed':
      return takeLanded(context, run);
    case 'not-landed':
      return { ...run, landing: undefined };
    case 'tidied': {
      const noted = result.lost ? withNote(run, { kind: 'moved', from: run.tip, ...result.lost }) : run;
      return { ...noted, hasMergeWorktree: false };
    }
  }
}
