// What it means for the tasks of earlier runs that their work has been put on top of the person's branch.
import { apply } from './effects.ts';
import { mergedCommitsOf } from './rebuilding.ts';
import { withNote } from './run-transitions.ts';
import { type CarriedCommit, type Run, type RunContext, type RunTask, withWork } from './run.ts';
import { isDone } from './task.ts';

/** A task that is done, and whose work no longer fits, goes back into the backlog. An agent then goes on from that work. */
function takeOutcome(context: RunContext, task: RunTask, own: readonly CarriedCommit[]): void {
  const copyOf = (commit: string): string | string[] => {
    const found = own.find((each) => each.commit === commit);
    return found ? (found.changes?.after ?? []) : commit;
  };
  // A person may have given the commits other hashes, by a rebase of the run's branch.
  const isKnown = own.every(({ commit }) => mergedCommitsOf(task).includes(commit));
  const commits = (isKnown ? mergedCommitsOf(task) : own.map(({ commit }) => commit)).flatMap(copyOf);
  const moved = withWork(task, { merged: commits.at(-1), mergedBefore: commits.length > 1 ? commits.slice(0, -1) : undefined });
  const why = own.find((each) => each.why)?.why;
  const copied = own.at(-1)?.changes;
  const changes = copied && { ...copied, branch: task.run.branch };
  if (why && isDone(task))
    apply(context, { ...moved, isReviewed: undefined }, { kind: 'put-back', why: { kind: 'not-carried', why } });
  else if (!changes || commits.length > 1) context.records.putTask(moved);
  else context.records.putTask(isDone(task) ? { ...moved, changes } : withWork(moved, { mergedChanges: changes }));
}

/** `rescue` is the branch that keeps the commits which were left out. */
export function takeCarriedWork(context: RunContext, given: Run, rescue = ''): Run {
  const { records } = context;
  const outcome = given.carryOver?.outcome ?? [];
  let run: Run = { ...given, carryOver: undefined };
  for (const { commit, task, why } of outcome)
    if (why) run = withNote(run, { kind: 'not-carried', commit, task, why, isQueued: isDone(records.task(task ?? '')), rescue });
  for (const task of records.tasks()) {
    const own = outcome.filter((each) => each.task === task.id);
    if (task.run && own.length > 0) takeOutcome(context, { ...task, run: task.run }, own);
  }
  return run;
}
