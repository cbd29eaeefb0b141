// The `tx task` commands.
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { findTask, listTasks } from '../../api/task-lookup.ts';
import { type ItemKind, STANDARD_INPUT } from '../../core/backlog/origin.ts';
import { messageOf, UserError } from '../../core/errors.ts';
import type { Outcome } from '../../core/requests.ts';
import { duration, oneLine } from '../../core/text.ts';
import { itemLines, summaryOf } from '../../core/views/backlog-words.ts';
import { requestRowOf } from '../../core/views/requests.ts';
import { partWords, statusWords, taskRemedy, taskText } from '../../core/views/task-words.ts';
import type { TaskView } from '../../core/views/tasks.ts';
import type { DecisionSettings, TaskAction, TaskSettings } from '../../core/work/requests.ts';
import { isOpenStatus } from '../../core/work/task.ts';
import { readBacklogFile } from '../../storage/backlog-file.ts';
import { keepOwnText } from '../../storage/own-texts.ts';
import { randomHex } from '../../system/files.ts';
import { refuseAgents } from '../caller.ts';
import { isForStdin, readStdin, readText } from '../sending.ts';
import { ask, printJson, printOutcomes, warn, workspaceHere } from '../session.ts';

const POLL_MS = 250;
/** A task can be done a moment before its agent's last turn closes. Waiting for that lets the next command show its whole cost. */
const LAST_TURN_WAIT_MS = 5000;

interface SettingOptions {
  to?: string;
  after?: string[];
  check?: string | false;
  checkTimeout?: number;
  attempts?: number;
  budget?: number;
  mayChangeTests?: boolean;
}

function settingsOf({ to, after, check, checkTimeout, attempts, budget, mayChangeTests }: SettingOptions): TaskSettings {
  if (to?.trim() === '') throw new UserError('usage', 'The agent is empty.', 'Name one, as in --to builder');
  if (after?.includes('')) throw new UserError('usage', 'An --after is empty.', 'Give it the id of a task.');
  const given = typeof check === 'string' ? { command: check, path: process.env.PATH } : undefined;
  return {
    to,
    after,
    check: check === false ? null : given,
    checkTimeoutMs: checkTimeout,
    maxAttempts: attempts,
    tokenBudget: budget,
    mayChangeTests,
  };
}

/** Says what would otherwise leave a person waiting for a task that cannot begin, or cannot end. */
async function warnOfObstacles({ id, agent, checkCommand }: TaskView): Promise<void> {
  const { agents, run } = await ask((client) => client.state());
  const isRunning = agents.some((each) => each.id === agent && each.state !== 'killed');
  if (agent === null)
    warn(
      run?.status === 'running' && run.takesNewTasks
        ? `It has no agent, so the run into ${run.branch} takes it.`
        : `It has no agent, so it waits. "tx run" works through such tasks. To give it one: tx task retry ${id} --to AGENT`,
    );
  else if (!isRunning && !agent.includes(':'))
    warn(`No agent "${agent}" is running, so the task waits for it. Start it with "tx spawn ${agent.replace('/', ' ')}".`);
  const commands = checkCommand === null ? [] : await ask((client) => client.call('checkCommands', {}));
  if (commands.some(({ command, approved }) => command === checkCommand && !approved))
    warn(`The check "${checkCommand}" in .tx/config.json is not approved yet. To approve it: tx trust`);
}

function withTextKept(error: unknown, text: string): UserError {
  const workspace = workspaceHere();
  const file = join(workspace.messages, keepOwnText(workspace, `refused-${randomHex(4)}`, text));
  return new UserError(error instanceof UserError ? error.code : 'failed', messageOf(error), `Its text is kept in ${file}`);
}

interface FileOptions {
  items?: ItemKind;
  dryRun?: boolean;
  json?: boolean;
}

async function addFile(path: string, settings: TaskSettings, { items, dryRun, json }: FileOptions): Promise<void> {
  const source = path === '-' ? { file: STANDARD_INPUT, text: await readStdin() } : readBacklogFile(workspaceHere(), path);
  const result = await ask((client) => client.call('addTaskFile', { ...settings, ...source, items, dryRun }));
  const lines = json ? [] : itemLines(result);
  if (json) printJson(result.items);
  else if (lines.length > 0) console.log(lines.join('\n'));
  for (const { line, problem, remedy } of result.remarks)
    warn(result.format === 'issues' ? `${problem} ${remedy}` : `${source.file}:${line}: ${problem} ${remedy}`);
  if (json) return;
  const next = settings.to === undefined ? ' "tx run --dry-run --check COMMAND" shows what a run would do.' : '';
  warn(dryRun ? `Nothing was changed. Without --dry-run: ${summaryOf(result)}` : `${summaryOf(result)}${next}`);
}

export async function add(
  words: string[],
  options: SettingOptions & FileOptions & { id?: string; file?: string },
): Promise<void> {
  await refuseAgents('add a task this way', 'To hand out work: tx msg --to AGENT --type task "what to do"');
  const settings = settingsOf(options);
  if (options.file !== undefined) {
    if (words.length > 0 || options.id !== undefined)
      throw new UserError('usage', 'With --file, the texts and the ids come from the file.', 'Leave out TEXT and --id.');
    return addFile(options.file, settings, options);
  }
  if (options.dryRun || options.items) throw new UserError('usage', '--dry-run and --items are for a file.', 'Give --file too.');
  const text = await readText(words, 'task');
  const task = await ask((client) => client.call('addTask', { ...settings, id: options.id, text })).catch((error: unknown) => {
    // Text from standard input is in no shell's history, so it would be lost.
    throw isForStdin(words) && text.trim() ? withTextKept(error, text) : error;
  });
  if (options.json) printJson(task);
  else console.log(task.id);
  if (task.detail) warn(task.detail);
  await warnOfObstacles({ ...task, checkCommand: settings.check ? null : task.checkCommand });
}

export async function list({ all = false, json = false }): Promise<void> {
  const tasks = await ask((client) => listTasks(client, { archived: all }));
  if (json) printJson(tasks);
  else console.log((await import('../views/tasks.ts')).taskListText(tasks, { all }));
}

export async function show(id: string, { json = false }): Promise<void> {
  const task = await ask((client) => findTask(client, id));
  if (json) printJson(task);
  else console.log(taskText(task));
}

export async function wait(id: string, { timeout = Infinity }): Promise<void> {
  const read = () => ask((client) => findTask(client, id, { measure: false }));
  const end = Date.now() + timeout;
  let told: string | null = null;
  let task = await read();
  for (; isOpenStatus(task.status); task = await read()) {
    if (task.needsYou && task.detail !== told) warn(`${task.detail} → ${taskRemedy(task)}`);
    told = task.detail;
    if (Date.now() >= end)
      throw new UserError('failed', `Task ${id} has not ended after ${duration(timeout)}. It is ${statusWords(task)}.`);
    await delay(POLL_MS);
  }
  const ended = task;
  for (const limit = Date.now() + LAST_TURN_WAIT_MS; !task.isMeasured && Date.now() < limit; task = await read())
    await delay(POLL_MS);
  const request = requestRowOf<TaskView>(ended, task.rounds ?? []);
  const words = request.parts ? `${partWords(ended, request)}. The request is ${statusWords(request)}` : statusWords(ended);
  const line = oneLine(
    `${id}: ${words}. ${ended.detail ?? (ended.evidence?.includes(' · ') ? `Evidence: ${ended.evidence}` : '')}`,
    1000,
  );
  if (ended.status !== 'done') throw new UserError('failed', line, ended.needsYou ? `→ ${taskRemedy(ended)}` : '');
  console.log(line);
}

async function outcomesOf(action: TaskAction, ids: string[], settings: DecisionSettings = {}): Promise<Outcome[]> {
  await refuseAgents(`${action} a task`);
  const outcomes: Outcome[] = [];
  for (const id of ids) {
    const request = ask((client) => client.call('actOnTask', { ...settings, action, id }));
    // With several tasks, one that is refused must not keep the others from being done.
    outcomes.push(
      await (ids.length === 1 ? request : request.catch((error: unknown) => ({ id, ok: false, text: messageOf(error) }))),
    );
  }
  return outcomes;
}

const actOn = async (...request: Parameters<typeof outcomesOf>): Promise<void> => printOutcomes(await outcomesOf(...request));

export async function retry(id: string, options: SettingOptions): Promise<void> {
  await actOn('retry', [id], settingsOf(options));
  const task = await ask((client) => findTask(client, id, { measure: false }));
  if (task.status === 'queued') await warnOfObstacles({ ...task, checkCommand: null });
}

export const cancel = (ids: string[]): Promise<void> => actOn('cancel', ids);
export const dismiss = (ids: string[]): Promise<void> => actOn('dismiss', ids);

/** Resolves once nothing is left to merge for these tasks and for those that were held with them. Returns all of them. */
async function untilMerged(ids: string[], decided: string): Promise<TaskView[]> {
  const followed = new Set(ids);
  for (; ; await delay(POLL_MS)) {
    const { run, tasks } = await ask((client) => client.state());
    for (const task of tasks) if (task.status === 'merging' && task.after.some((id) => followed.has(id))) followed.add(task.id);
    if (!tasks.some(({ id, status }) => followed.has(id) && status === 'merging'))
      return Promise.all([...followed].map((id) => ask((client) => findTask(client, id, { measure: false }))));
    if (run?.status === 'paused' && run.reason !== 'person' && run.reason !== 'failures')
      throw new UserError(
        'failed',
        `It is ${decided}, but the run is paused. ${run.detail}`,
        'It is merged after "tx run resume".',
      );
  }
}

const outcomeOfMerge = (task: TaskView): Outcome => ({
  id: task.id,
  ok: task.status === 'done',
  text:
    task.status === 'done'
      ? `${statusWords(task)}${task.evidence ? ` (${task.evidence})` : ''}`
      : `${task.detail} → ${taskRemedy(task)}`,
});

export async function accept(ids: string[]): Promise<void> {
  await refuseAgents('accept a task');
  const tasks = await Promise.all(ids.map((id) => ask((client) => findTask(client, id, { measure: false }))));
  const held = tasks.filter(({ status }) => status === 'held').map(({ id }) => id);
  // A task that is held only for another of these goes with that one.
  await actOn(
    'accept',
    tasks.filter(({ heldWith = '' }) => !ids.includes(heldWith)).map(({ id }) => id),
  );
  if (held.length > 0) printOutcomes((await untilMerged(held, 'accepted')).map(outcomeOfMerge));
}

const viewOf = (id: string): Promise<TaskView> => ask((client) => findTask(client, id, { measure: false }));

const refusalsOf = async (action: TaskAction, ids: string[]): Promise<Outcome[]> =>
  (await outcomesOf(action, ids)).filter(({ ok }) => !ok);

async function outcomeOfRejection(id: string): Promise<Outcome> {
  let task = await viewOf(id);
  if (task.run?.stage === 'rejecting') warn(`${id}: taking it off the run's branch, and checking the commits that remain.`);
  for (; task.run?.stage === 'rejecting'; task = await viewOf(id)) {
    const { run } = await ask((client) => client.state());
    if (run?.reason === 'disk-full') return { id, ok: false, text: `${run.detail} It is rejected after "tx run resume".` };
    await delay(POLL_MS);
  }
  if (task.status !== 'rejected')
    return { id, ok: false, text: `It is not rejected, and nothing has changed. ${task.run?.notRejected ?? ''}` };
  return { id, ok: true, text: `${task.detail} To undo this: tx task restore ${id}` };
}

export async function reject(given: string[]): Promise<void> {
  const ids = [...new Set(given)];
  const refusals = await refusalsOf('reject', ids);
  const outcomes: Outcome[] = [];
  for (const id of ids) outcomes.push(refusals.find((refusal) => refusal.id === id) ?? (await outcomeOfRejection(id)));
  const rejected = outcomes.filter(({ ok }) => ok).map(({ id }) => id);
  const isAffected = ({ status, after, takenOffWith = '', heldWith = '' }: TaskView): boolean =>
    [takenOffWith, heldWith, ...(status === 'skipped' ? after : [])].some((id) => rejected.includes(id));
  const affected = (await ask((client) => listTasks(client))).filter(isAffected);
  printOutcomes([
    ...outcomes,
    ...affected.map(({ id, status, detail }) => ({ id, ok: true, text: `Task ${id} is ${status}. ${detail}` })),
  ]);
}

export async function restore(given: string[]): Promise<void> {
  await refuseAgents('restore a task');
  const before = await ask((client) => listTasks(client));
  const refusals = await refusalsOf('restore', [...new Set(given)]);
  const ids = given.filter((id) => !refusals.some((refusal) => refusal.id === id));
  const others = before.filter(({ takenOffWith = '' }) => ids.includes(takenOffWith)).map(({ id }) => id);
  // A task that was held or had failed before its rejection is so again, and that is no failure of this command.
  const isAsBefore = (task: TaskView): boolean => task.status !== 'done' && task.reason !== 'not-merged' && ids.includes(task.id);
  const outcomeOf = (task: TaskView): Outcome =>
    isAsBefore(task) ? { id: task.id, ok: true, text: statusWords(task) } : outcomeOfMerge(task);
  printOutcomes([...refusals, ...(await untilMerged([...ids, ...others], 'restored')).map(outcomeOf)]);
}

export async function revise(id: string, words: string[], options: SettingOptions): Promise<void> {
  await refuseAgents('revise a task');
  const text = await readText(words, 'revision');
  await actOn('revise', [id], { ...settingsOf(options), text }).catch((error: unknown) => {
    throw isForStdin(words) && text.trim() ? withTextKept(error, text) : error;
  });
  const task = await viewOf(id);
  if (!task.run) await warnOfObstacles({ ...task, checkCommand: null });
  warn(`To wait for it: tx task wait ${id}`);
}
