// The job that answers `tx check`. In a run it first installs what the agent has added to the project's dependencies.
import { checkWords } from '../../core/work/verdict-words.ts';
import type { TaskJobResult } from '../../core/work/job-results.ts';
import { isDependencyList, withLockFileUpdated } from '../../core/work/setup-advice.ts';
import type { Task } from '../../core/work/task.ts';
import { changedSinceCapture } from '../../git/capturing.ts';
import { writeTrialResult } from '../../storage/trial-results.ts';
import type { JudgedCommand } from '../../system/shell-command.ts';
import { runSetupOfRun, runTaskChecks } from './commands.ts';
import type { JobDeps, TaskJobContext } from './context.ts';
import { openWorktreeOf } from './worktrees.ts';

/** An agent has only so much room for what a command prints. */
const SHOWN_CHARACTERS = 20_000;

export function answerTrial({ workspace }: JobDeps, { trials = [] }: Task, { result, output }: JudgedCommand): TaskJobResult {
  const shown = output.length > SHOWN_CHARACTERS ? `[The start is left out.]\n${output.slice(-SHOWN_CHARACTERS)}` : output;
  const text = `${shown.trimEnd()}\n\n${checkWords(result)}. This has cost no attempt.`.trimStart();
  writeTrialResult(workspace, trials, { hasPassed: result.outcome === 'passed', text });
  return { kind: 'tried' };
}

/** The agent may be writing files meanwhile, so nothing that happens here is left out of its work, or undone. */
export async function trial(job: TaskJobContext): Promise<TaskJobResult> {
  const { deps, run, task } = job;
  const worktree = await openWorktreeOf(job);
  const needsSetup = run.setup !== undefined && (await changedSinceCapture(worktree)).some(isDependencyList);
  const setup = needsSetup ? await runSetupOfRun(job, worktree, withLockFileUpdated(run.setup ?? '')) : undefined;
  if (setup && setup.result.outcome !== 'passed') return answerTrial(deps, task, setup);
  return answerTrial(deps, task, await deps.checkTurns.take(() => runTaskChecks(job, worktree)));
}
