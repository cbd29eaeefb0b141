// Carries out a person's decision on a task's finished work, in the run that it belongs to.
import { setTimeout as delay } from 'node:timers/promises';
import { UserError } from '../core/errors.ts';
import { revisionFileText } from '../core/work/decision-words.ts';
import {
  needsItsRun,
  refuseRejecting,
  refuseRestoring,
  refuseRevising,
  rejectTask,
  restoreTask,
  reviseTask,
} from '../core/work/decisions.ts';
import { acceptTask, refuseAccepting } from '../core/work/holds.ts';
import type { DecisionSettings } from '../core/work/requests.ts';
import { hasRunWorktree, isInRun } from '../core/work/run.ts';
import { isDone, type Task, unknownTask } from '../core/work/task.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { keepOwnText, textOf } from '../storage/own-texts.ts';
import { updateArchivedTasks } from '../storage/run-archive.ts';
import { wholeTextOf } from '../storage/task-archive.ts';
import { randomHex } from '../system/files.ts';
import { bringBackRunOf, movableTipFor } from './reopening.ts';

type Decision = 'accept' | 'reject' | 'restore' | 'revise';
type DecidingDeps = Pick<Runtime, 'workspace' | 'records' | 'config' | 'messageContext'>;

const POLL_MS = 50;
const PUT_AWAY_WAIT_MS = 45_000;

/** Returns the task as it is now, or throws if the decision cannot be made about it. */
function decidable({ records }: DecidingDeps, decision: Decision, id: string, settings: DecisionSettings): Task {
  const task = records.task(id);
  if (!task) throw unknownTask(id);
  if (decision === 'accept') refuseAccepting(records, task);
  else if (decision === 'revise') refuseRevising(task, settings);
  else (decision === 'reject' ? refuseRejecting : refuseRestoring)(task);
  return task;
}

/** A task that has just ended is still being put away, and so is a run that has just been stopped. */
async function untilPutAway({ records }: DecidingDeps, id: string): Promise<void> {
  const isBusy = (): boolean => {
    const task = records.task(id);
    const run = records.run();
    return (
      (task !== undefined && hasRunWorktree(task) && !isInRun(task)) || (run?.limit === 'stopped' && run.status === 'running')
    );
  };
  for (const end = performance.now() + PUT_AWAY_WAIT_MS; isBusy(); await delay(POLL_MS))
    if (performance.now() > end)
      throw new UserError(
        'refused',
        `Task ${id} or its run is still being put away.`,
        '"tx run status" shows it. Try again in a moment.',
      );
}

function keepRevision({ workspace, records, config }: DecidingDeps, task: Task, text: string): string {
  const limit = config.policy.maxMessageBytes;
  const earlier = task.revision
    ? textOf(workspace, { file: task.revision.file, headline: task.text }, limit)
    : wholeTextOf(workspace, records, task, limit);
  return keepOwnText(workspace, `revision-${task.id}-${randomHex(3)}`, revisionFileText(earlier, text));
}

export async function decide(
  deps: DecidingDeps,
  decision: Decision,
  id: string,
  settings: DecisionSettings = {},
): Promise<{ text: string }> {
  const { workspace, records, messageContext } = deps;
  const isMerged = isDone(decidable(deps, decision, id, settings));
  // Accepting merged work changes nothing, and the job that rejects it waits by itself.
  if (!isMerged || decision === 'revise') await untilPutAway(deps, id);
  const asked = decidable(deps, decision, id, settings);
  const runBefore = records.run();
  const found = needsItsRun(decision, asked) ? await movableTipFor(workspace, records, asked) : undefined;
  // Another decision may have come while git was answering. Nothing waits from here on.
  const task = decidable(deps, decision, id, settings);
  const tip = records.run()?.tip === runBefore?.tip ? found : undefined;
  const { text = '' } = settings;
  const file = decision === 'revise' ? keepRevision(deps, task, text) : '';
  if (needsItsRun(decision, task)) bringBackRunOf(workspace, records, task, { tip, ownSettings: decision === 'revise' });
  const perform = { accept: acceptTask, reject: rejectTask, restore: restoreTask, revise: reviseTask }[decision];
  const result = perform({ ...messageContext(), records }, task, { ...settings, text, file });
  updateArchivedTasks(workspace, records);
  return result;
}
