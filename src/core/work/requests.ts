// What a person can ask about a task: to add it, to try it again, to cancel it or to dismiss it.
import type { Check } from '../check.ts';
import { UserError } from '../errors.ts';
import { ambiguous, couldExist, isElsewhere, isService, PERSON } from '../messages/address.ts';
import { USABLE_ID } from '../messages/message.ts';
import { findRecipient } from '../messages/recipients.ts';
import { oneLine, plain } from '../text.ts';
import { cancelTask } from './abandoning.ts';
import { apply, withdrawMessages } from './effects.ts';
import { defaultCheckFor } from './queueing.ts';
import { MAY_HAPPEN_IN, newTask } from './step.ts';
import {
  causeOf,
  isDone,
  isIn,
  isServiceOwned,
  statusOf,
  type Task,
  type TaskContext,
  type TaskState,
  unknownTask,
} from './task.ts';

/** What can be chosen when a task is added, and changed when it is retried. */
export interface TaskSettings {
  to?: string;
  after?: string[];
  /** `null` asks for no check, whatever the configs say. */
  check?: { command: string; path?: string } | null;
  checkTimeoutMs?: number;
  maxAttempts?: number;
  tokenBudget?: number;
  mayChangeTests?: boolean;
}

/** Only a revision has a text. */
export type DecisionSettings = TaskSettings & { text?: string };

export interface AddTaskRequest extends TaskSettings {
  id: string;
  text: string;
}

export const TASK_ACTIONS = ['retry', 'cancel', 'dismiss', 'accept', 'reject', 'restore', 'revise'] as const;
export type TaskAction = (typeof TASK_ACTIONS)[number];

/** Returns the full address that a task for `to` goes to. It may name an agent that does not run yet. */
function addressFor(context: TaskContext, to: string): string {
  const found = findRecipient(context.records.agents(), to, undefined, context.meshOf);
  if (found.kind === 'ambiguous') throw ambiguous(to, found.matches);
  if (found.kind === 'agent') return found.agent.id;
  if (found.kind === 'elsewhere' && !isService(to)) return to;
  if (found.kind === 'absent' && (found.declared || couldExist(found.address))) return found.address;
  throw new UserError('not-found', `No agent or mesh is called "${oneLine(to, 80)}".`, 'Check the address with "tx state".');
}

/** Returns a way from `id` back to `start` through the tasks that each waits for, if there is one. */
function pathTo(records: TaskState, start: string, id: string, seen: Set<string>): string[] | undefined {
  if (id === start) return [id];
  if (seen.has(id)) return undefined;
  seen.add(id);
  for (const earlier of records.task(id)?.after ?? []) {
    const path = pathTo(records, start, earlier, seen);
    if (path) return [id, ...path];
  }
  return undefined;
}

function checkAfter(records: TaskState, id: string, after: readonly string[]): void {
  for (const earlier of after) {
    const path = pathTo(records, id, earlier, new Set());
    const problem = `These tasks would wait for each other in a circle: ${[id, ...(path ?? [])].join(' → ')}.`;
    if (path) throw new UserError('refused', problem, 'Leave out one --after.');
    if (!records.task(earlier)) throw unknownTask(earlier);
  }
}

export function checkOf({ check, checkTimeoutMs }: TaskSettings, otherwise: Check | undefined): Check | undefined {
  if (check === null) return undefined;
  if (check && plain(check.command).trim() === '')
    throw new UserError('usage', 'The check is empty.', 'Give a command such as "npm test", or use --no-check.');
  const chosen: Check | undefined = check ? { ...check, source: 'person' } : otherwise;
  return chosen && { ...chosen, timeoutMs: checkTimeoutMs ?? otherwise?.timeoutMs };
}

/** Returns the agent and the other fields that a task has with these settings. */
function fieldsWith(context: TaskContext, task: Task, settings: TaskSettings) {
  const { to, after = task.after, maxAttempts = task.maxAttempts, tokenBudget = task.tokenBudget } = settings;
  const { mayChangeTests = task.mayChangeTests } = settings;
  // A run's agent ends with its task, so the task goes back to the backlog.
  const present = task.owner.kind === 'run' ? undefined : task.agent;
  const agent = to === undefined ? present : addressFor(context, to);
  if (settings.after) checkAfter(context.records, task.id, after);
  const keepsCheck = agent === present || task.check?.source === 'person';
  const check = checkOf(settings, keepsCheck ? task.check : defaultCheckFor(context, agent));
  if (check && agent !== undefined && isElsewhere(agent) && !isService(agent))
    throw new UserError('refused', `A check cannot be run on the machine of ${agent}.`, 'Set a default check there instead.');
  return { agent, after: [...new Set(after)], check, maxAttempts, tokenBudget, mayChangeTests };
}

/** Returns the record of a person's new task, or throws if the request cannot be met. */
export function planTask(context: TaskContext, request: AddTaskRequest, headline: string): Task {
  const { records, now } = context;
  const { id, text } = request;
  if (plain(text).trim() === '') throw new UserError('usage', 'The task is empty.', 'Say what is to be done.');
  if (!USABLE_ID.test(id))
    throw new UserError('usage', `"${oneLine(id, 50)}" cannot name a task.`, 'Use up to 40 letters, digits, "-" and "_".');
  if (records.task(id) ?? records.delivery(id)) throw new UserError('refused', `The id ${id} is in use.`, 'Choose another.');
  const fields = { id, headline, text, from: PERSON, requester: PERSON, check: defaultCheckFor(context, undefined) };
  return newTask({ ...fields, ...fieldsWith(context, newTask(fields, now), request) }, now);
}

export function retryTask(context: TaskContext, before: Task, settings: TaskSettings): { text: string } {
  const { id, requester } = before;
  if (isServiceOwned(before))
    throw new UserError(
      'refused',
      `Task ${id} belongs to ${requester}, which tries again by itself.`,
      '"tx coord status" shows it.',
    );
  if (isDone(before))
    throw new UserError(
      'refused',
      `Task ${id} is done.`,
      `To have its work changed: tx task revise ${id} "what to do differently"`,
    );
  if (before.run?.rejectionOrder !== undefined)
    throw new UserError('refused', `Task ${id} is being rejected.`, 'Wait until it is.');
  const cause = causeOf(before);
  const { agent, ...fields } = fieldsWith(context, before, settings);
  const handOff = before.handOff && cause === 'rounds' ? { ...before.handOff, round: 1 } : before.handOff;
  const task: Task = { ...before, ...fields, handOff };

  // Only the check is tried again, since the agent's report still stands.
  const waitsForCheck = cause === 'check-not-run' || cause === 'check-not-approved';
  if (waitsForCheck && agent === before.agent && isIn(task, ...MAY_HAPPEN_IN['check-retried'])) {
    apply(context, task, { kind: 'check-retried' });
    return { text: task.check ? 'Its check runs again.' : 'It is done, without a check.' };
  }
  if (!isIn(task, ...MAY_HAPPEN_IN.retried) || context.records.delivery(id)?.state === 'sent')
    throw new UserError('refused', `Task ${id} is under way.`, `To start it over, cancel it first: tx task cancel ${id}`);
  apply(context, task, { kind: 'retried', agent });
  return { text: agent === undefined ? 'It is queued in the backlog.' : `It is queued for ${agent}.` };
}

export function cancelByPerson(context: TaskContext, task: Task): { text: string } {
  const { id, agent = '' } = task;
  const status = statusOf(task);
  if (isIn(task, 'ended') && status !== 'skipped') {
    const remedy = status === 'failed' ? `To take it out of Needs You: tx task dismiss ${id}` : '';
    throw new UserError('refused', `Task ${id} has ended: its status is ${status}.`, remedy);
  }
  const isInterrupted = cancelTask(context, task, 'person');
  const isRemote = status === 'active' && isElsewhere(agent) && !isService(agent);
  const sentences = [
    `Task ${id} is cancelled.`,
    isInterrupted && `The turn of ${agent} is interrupted as soon as no dialog or draft is in the way, and it is told.`,
    isRemote && `${agent} works on until it is cancelled on its own machine too.`,
  ];
  return { text: sentences.filter(Boolean).join(' ') };
}

export function dismissTask(context: TaskContext, task: Task): { text: string } {
  if (statusOf(task) !== 'failed') {
    const remedy = !isIn(task, 'ended') ? `To give it up: tx task cancel ${task.id}` : '';
    throw new UserError('refused', `Task ${task.id} has not failed: its status is ${statusOf(task)}.`, remedy);
  }
  withdrawMessages(context, task, 'Its task was dismissed.');
  context.records.putTask({ ...task, dismissed: true });
  return { text: 'Dismissed. It stays failed, and no longer needs you.' };
}
