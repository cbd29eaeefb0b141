// What the result of a check, a review or a merge means for a task of a run.
import { withTaskReported } from '../agent/transitions/work.ts';
import { checkFailureText, refusalText } from '../messages/prompts.ts';
import { failTask, holderOf } from '../tasks/abandoning.ts';
import { attemptCountOf, sendBack } from '../tasks/checks.ts';
import type { CheckResult, Task } from '../tasks/task.ts';
import { withLastAttempt, withStatus } from '../tasks/transitions.ts';
import { counted, oneLine } from '../text.ts';
import { type Conflict, conflictAdvice, pathsOf } from '../worktrees/conflicts.ts';
import { type StrandedWork, strandedWords, type Withheld } from '../worktrees/kept.ts';
import type { Run, RunContext, RunTask } from './run.ts';
import { isSetAside } from './transitions.ts';

type Refusal = 'conflict' | 'review' | 'stuck';

const listed = (paths: readonly string[]): string => oneLine(paths.join(', '), 120);

export function hasAttemptLeft(context: Pick<RunContext, 'policy'>, task: Task): boolean {
  const { attempt, limit } = attemptCountOf(context, task);
  return attempt < limit;
}

function failAfterAttempts(context: RunContext, task: Task, cause: Refusal | 'check-failed', why: string): void {
  const attempts = counted(attemptCountOf(context, task).attempt, 'attempt');
  failTask(context, task, cause, `it was not merged after ${attempts}. ${why.replace(/\.$/, '')}`);
}

export const queueForMerge = ({ records, now }: RunContext, task: Task): void =>
  records.putTask(withStatus(task, 'merging', now));

/** Sends a task back to its agent, or fails it after its last attempt. `why` is for the person. */
export function refuse(context: RunContext, before: Task, cause: Refusal, words: { why: string; toAgent: string }): void {
  const task = withLastAttempt(before, { refusal: words.why });
  if (hasAttemptLeft(context, task))
    sendBack(context, task, refusalText(task, words.toAgent, attemptCountOf(context, task), context.paths));
  else failAfterAttempts(context, task, cause, words.why);
}

export function takeConflict(context: RunContext, run: Run, task: RunTask, conflicts: readonly Conflict[]): void {
  refuse(context, task, 'conflict', {
    why: `It conflicts with other work on ${run.branch}, in ${listed(pathsOf(conflicts))}.`,
    toAgent: `It has a merge conflict with other tasks' work, which is now in your folder too. ${conflictAdvice(conflicts, listed)}`,
  });
}

export function takeUnresolvedConflicts(context: RunContext, task: RunTask, conflicts: readonly Conflict[]): void {
  const what = conflicts.every(({ kind }) => kind === 'markers') ? 'The markers of a conflict are' : 'A merge conflict is';
  const why = `${what} still in ${listed(pathsOf(conflicts))}.`;
  refuse(context, task, 'conflict', { why, toAgent: `${why} ${conflictAdvice(conflicts, listed)}` });
}

export function takeWithheldFiles(context: RunContext, task: RunTask, files: readonly Withheld[]): void {
  const secrets = files.filter((file) => file.why === 'secret');
  const links = files.filter(({ why }) => why === 'link');
  const names = (some: readonly Withheld[]): string => listed(some.map(({ path }) => path));
  const sources = listed([...new Set(secrets.map(({ source }) => source))]);
  const sentences = [
    secrets.length > 0 && `${names(secrets)} has a value from ${sources}, which must never be committed.`,
    links.length > 0 && `${names(links)} is a link that leads out of the repository, and would not work in another clone.`,
  ];
  const why = sentences.filter(Boolean).join(' ');
  const remedies = [
    secrets.length > 0 && 'Put a placeholder there.',
    links.length > 0 && 'Link by a relative path, or copy the file.',
  ];
  refuse(context, task, 'stuck', { why, toAgent: [why, ...remedies].filter(Boolean).join(' ') });
}

/** Only a person can push another repository's commits, so the agent gets no further attempt. */
export function takeStrandedWork(context: RunContext, task: RunTask, stranded: StrandedWork, folder: string): void {
  failTask(context, task, 'stuck', `it cannot be merged, because ${strandedWords(stranded)}. That work is kept in ${folder}`);
}

/** The check ran on the run's branch before, so one that cannot run now counts as the task's failure. */
function takeFailedCheck(context: RunContext, task: Task, result: CheckResult, circumstance?: string): void {
  if (hasAttemptLeft(context, task))
    return sendBack(context, task, checkFailureText(task, result, attemptCountOf(context, task), context.paths, circumstance));
  const what = `"${oneLine(result.command, 100)}" ${result.summary}`;
  failAfterAttempts(context, task, 'check-failed', task.attempts.at(-1)?.refusal ?? what);
}

/** Takes the result of the check in the task's own worktree. A task that is to be reviewed stays `checking` until then. */
export function takeOwnCheck(context: RunContext, run: Run, before: RunTask, result: CheckResult): void {
  const task = withLastAttempt(before, { check: result });
  if (result.outcome !== 'passed') takeFailedCheck(context, task, result);
  else if (run.review) context.records.putTask(task);
  else queueForMerge(context, task);
}

/** `isAlone` means that the branch has had no other work since the task began. */
export function takeFailureWhenMerged(context: RunContext, run: Run, task: RunTask, result: CheckResult, isAlone: boolean): void {
  const where = isAlone ? 'in a fresh checkout' : `together with the other work on ${run.branch}`;
  const refusal = `It passes in its own worktree, but ${where} "${oneLine(result.command, 100)}" ${result.summary}.`;
  const circumstance = isAlone
    ? 'That was in a fresh checkout of your work, which has no file that git ignores.'
    : "That was together with other tasks' work, which is now in your folder too.";
  takeFailedCheck(context, withLastAttempt(task, { check: result, refusal }), result, circumstance);
}

/** Ends a task whose work is on the run's branch. That is so even if a person has cancelled it at the last moment. */
export function takeMerged(context: RunContext, run: Run, task: Task, merged: string | undefined): void {
  const { records, now } = context;
  const holder = holderOf(records, task);
  if (holder) records.putAgent(withTaskReported(holder));
  records.putTask({ ...withStatus(task, 'done', now), run: task.run && { ...task.run, merged } });
  const isOver = ({ cli }: Run['failures'][number]): boolean =>
    !isSetAside(run, cli) && [undefined, task.run?.cli, run.review?.cli].includes(cli);
  records.putRun({
    ...run,
    tip: merged ?? run.tip,
    landing: undefined,
    failures: run.failures.filter((streak) => !isOver(streak)),
  });
}
