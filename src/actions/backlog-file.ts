// Makes the backlog follow a file: with all its changes, or none. The Markdown parser is loaded with this file.
import { resolve } from 'node:path';
import { mistake, refusalOf, type Remark } from '../core/backlog/item.ts';
import { type Origin, STANDARD_INPUT } from '../core/backlog/origin.ts';
import { parseBacklog, readBacklog } from '../core/backlog/reading.ts';
import { UserError } from '../core/errors.ts';
import { startOf } from '../core/text.ts';
import { cancelTask } from '../core/work/abandoning.ts';
import { type Change, changesFor, goesOn, isGivenUp, isWaiting } from '../core/work/backlog-changes.ts';
import { matchItems } from '../core/work/backlog-matching.ts';
import type { AddedFromFile, AddFileRequest, BacklogText, FileResult } from '../core/work/backlog-requests.ts';
import { apply } from '../core/work/effects.ts';
import { dismissTask, planTask, type TaskSettings } from '../core/work/requests.ts';
import { MAY_HAPPEN_IN } from '../core/work/step.ts';
import { isDone, isIn, isOpen, KEPT_TEXT_LIMIT, needsPerson, statusOf, type Task, type TaskContext } from '../core/work/task.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { dropItemText, itemFileOf, keepLongText, mayHaveFile } from '../storage/item-texts.ts';
import { headlineOf } from '../storage/message-file.ts';
import { readTaskArchive } from '../storage/task-archive-reader.ts';
import { archiveTasks } from '../storage/task-archive.ts';
import { digest, statOf } from '../system/files.ts';
import { yieldToEventLoop } from '../system/time-slice.ts';
import { newTask } from '../core/work/step.ts';
import { LedgerTables } from '../storage/records.ts';

const ITEM_LIMIT = 1000;

export type BacklogFileDeps = Pick<Runtime, 'workspace' | 'records' | 'messageContext'>;

/** Returns how the file was read the last time. The tasks that have yet to be done know that best. */
function lastReadingOf(file: string, tasks: readonly Task[]): Origin | undefined {
  const own = file === STANDARD_INPUT ? [] : tasks.filter(({ origin }) => origin?.file === file);
  return (own.findLast(isOpen) ?? own.at(-1))?.origin;
}

/**
 * Works out the changes in several turns of the event loop, so that a long file does not hold up the supervisor. The function
 * that it returns gives them as they fit the ledger at that moment, and must be followed by no wait before they are made.
 */
async function plan({ workspace, records }: BacklogFileDeps, { file, text, items, after = [] }: AddFileRequest) {
  // A task can move to the archive while this waits.
  const earlier = records.tasks();
  const archived = await readTaskArchive(workspace);
  const lastReading = lastReadingOf(file, [...archived, ...earlier]);
  const chosen = items ?? (lastReading?.isKindChosen ? lastReading.kind : undefined);
  const parsed = parseBacklog(file, text);
  await yieldToEventLoop();
  const backlog = readBacklog(parsed, { chosen, earlier: lastReading?.kind });
  const open = backlog.items.filter(({ state }) => state === 'open');
  const beyond = open[ITEM_LIMIT];
  if (beyond)
    throw new UserError(
      'refused',
      `${file}:${beyond.line}: The file has ${open.length} tasks, over the limit of ${ITEM_LIMIT}.`,
      'Split it here.',
    );
  await yieldToEventLoop();

  const exists = (other: string): boolean => statOf(resolve(workspace.root, other)) !== undefined;
  const match = () => {
    const known = new Map([...archived, ...earlier, ...records.tasks()].map((task) => [task.id, task]));
    const context = { file, known, records, after, exists, digest, isKindChosen: chosen !== undefined };
    return [context, backlog, matchItems(context, backlog.items)] as const;
  };
  const seen = records.tasks();
  const matched = match();
  await yieldToEventLoop();
  const planned = changesFor(...matched);
  await yieldToEventLoop();
  const hasBegun = ({ outcome, task }: Change): boolean =>
    task !== undefined && ['changed', 'removed'].includes(outcome) && !isWaiting(records, task);
  return () => {
    const isOutdated = records.tasks() !== seen || planned.changes.some(hasBegun);
    return { format: backlog.format, ...(isOutdated ? changesFor(...match()) : planned) };
  };
}

/** Returns the change of the item on a line, which can be made alone only if all that it comes after has a task. */
function onlyAt(line: number, file: string, changes: readonly Change[], remarks: readonly Remark[]) {
  const change = changes.findLast(({ item, wanted }) => wanted && item && item.line <= line && line <= item.lastLine);
  const { item, wanted } = change ?? {};
  if (!change || !item)
    throw refusalOf(file, [mistake(line, 'This line has no open item.', 'Choose a line of a task that is to be done.')]);
  const missing = changes.find((other) => other.outcome === 'added' && wanted?.after.includes(other.wanted?.id ?? ''));
  const problem = `It comes after the item on line ${missing?.item?.line}, which has no task yet.`;
  const own = remarks.filter((remark) => remark.line >= item.line && remark.line <= item.lastLine);
  return { changes: [change], remarks: missing ? [mistake(line, problem, 'Add that first, or the whole file.'), ...own] : own };
}

/** Returns the record of an open item's task, as it is to be. */
function recordOf(context: TaskContext, { task, wanted, outcome, isEdited }: Change, settings: TaskSettings): Task | undefined {
  if (!wanted) return undefined;
  const { id, after, origin } = wanted;
  const fields = {
    text: startOf(wanted.text, KEPT_TEXT_LIMIT),
    headline: headlineOf(wanted.title),
    file: itemFileOf(id),
    after,
    origin,
  };
  const mayChangeTests = origin.mayChangeTests ?? settings.mayChangeTests;
  if (!task) return { ...planTask(context, { ...settings, mayChangeTests, id, text: fields.text }, fields.headline), ...fields };
  if (!context.records.task(id)) return undefined;
  if (outcome !== 'known')
    return {
      ...task,
      ...fields,
      mayChangeTests: mayChangeTests ?? (task.origin?.mayChangeTests ? undefined : task.mayChangeTests),
    };
  // The task keeps its text, so an edit that came too late is still seen once it has failed.
  const kept = isEdited ? { digest: task.origin?.digest ?? '', mayChangeTests: task.origin?.mayChangeTests } : {};
  const next = { ...task, after: isGivenUp(task) ? after : task.after, origin: { ...origin, ...kept } };
  return JSON.stringify([next.after, next.origin]) === JSON.stringify([task.after, task.origin]) ? undefined : next;
}

function carryOut({ workspace, records }: BacklogFileDeps, context: TaskContext, change: Change, record: Task | undefined): void {
  const { outcome, task, wanted } = change;
  if (record) {
    // A message that waits for its agent has the earlier text.
    const isQueuedAgain = outcome === 'requeued' || (outcome === 'changed' && isIn(record, 'preparing', 'sent'));
    const agent = record.owner.kind === 'run' ? undefined : record.agent;
    if (isQueuedAgain && isIn(record, ...MAY_HAPPEN_IN.retried)) apply(context, record, { kind: 'retried', agent });
    else records.putTask(record);
  }
  if (!task || wanted) return;
  if (outcome === 'removed') cancelTask(context, task, 'backlog-file');
  else if (statusOf(task) === 'failed' && needsPerson(task) && records.task(task.id)) dismissTask(context, task);
  else if (isDone(task) && task.origin && !task.origin.isClosed) {
    const closed = { ...task, origin: { ...task.origin, isClosed: true } };
    if (records.task(task.id)) records.putTask(closed);
    else archiveTasks(workspace, records, [closed], context.policy.maxMessageBytes);
  }
}

function resultsOf({ records }: BacklogFileDeps, changes: readonly Change[]): AddedFromFile[] {
  const told = changes.filter((change) => change.outcome !== 'unlisted' || goesOn(change));
  const results = told.map(({ outcome, item, task, wanted, isEdited = false }) => {
    const latest = records.task(task?.id ?? wanted?.id ?? '') ?? task;
    return {
      id: task?.id ?? wanted?.id ?? null,
      line: item?.line ?? null,
      headline: headlineOf(wanted?.title ?? item?.title ?? task?.headline ?? ''),
      outcome,
      status: latest ? statusOf(latest) : null,
      after: wanted && (!latest || isWaiting(records, latest) || outcome === 'requeued') ? wanted.after : [],
      isOutdated: isEdited && outcome === 'known',
    };
  });
  return results.sort((a, b) => (a.line ?? Number.MAX_SAFE_INTEGER) - (b.line ?? Number.MAX_SAFE_INTEGER));
}

/** Names the first line that is no heading, since that is where a task was most likely meant. */
function noListIn(text: string): Remark {
  const index = text.split('\n').findIndex((line) => /^\s*[^#\s]/.test(line));
  return mistake(
    Math.max(0, index) + 1,
    'The file has no list of tasks, here or below.',
    'Begin each task\'s line with "- [ ]".',
  );
}

/** Returns the record that each task is to have, or throws if the file has a mistake. */
function recordsFor(
  deps: BacklogFileDeps,
  request: AddFileRequest,
  { format, ...all }: ReturnType<Awaited<ReturnType<typeof plan>>>,
) {
  const { file, text, items: _items, line, dryRun: _dryRun, ...settings } = request;
  const { changes, remarks } = line === undefined ? all : onlyAt(line, file, all.changes, all.remarks);
  const mistakes = remarks.filter(({ isMistake }) => isMistake);
  if (mistakes.length > 0) throw refusalOf(file, mistakes);
  if (format !== 'issues' && changes.every(({ outcome, task }) => outcome === 'unlisted' && !task))
    throw refusalOf(file, [noListIn(text)]);

  const context = deps.messageContext();
  const planned = changes.map((change) => ({ change, record: recordOf(context, change, settings) }));
  return { format, changes, remarks, context, planned };
}

/** Returns a copy of the records with the backlog as adding the file would leave it, so that a run can be planned before anything is queued. */
export async function recordsWithFile(deps: BacklogFileDeps, request: AddFileRequest) {
  const { planned, remarks, context } = recordsFor(deps, request, (await plan(deps, request))());
  const records = new LedgerTables();
  for (const changes of deps.records.everything()) records.apply(changes);
  for (const { change, record } of planned) {
    if (record) records.putTask(change.outcome === 'requeued' ? newTask({ ...record, agent: undefined }, context.now) : record);
    else if (change.outcome === 'removed' && change.task) records.removeTask(change.task.id);
  }
  return { records, warnings: remarks.map(({ line, problem }) => `${request.file}:${line}: ${problem}`) };
}

export async function addBacklogFile(deps: BacklogFileDeps, request: AddFileRequest): Promise<FileResult> {
  const { format, changes, remarks, context, planned } = recordsFor(deps, request, (await plan(deps, request))());
  if (!request.dryRun) {
    // The texts are written first, so that a full disk changes no task at all.
    for (const { wanted, task, outcome } of changes) {
      // The file of a task from release 40b99d3 does not say where it comes from.
      const lacksContext = task && !task.origin && isIn(task, 'waiting');
      if (!wanted || (outcome === 'known' && !lacksContext)) continue;
      if (task && mayHaveFile(deps.records, task) && wanted.text.length <= KEPT_TEXT_LIMIT)
        dropItemText(deps.workspace, wanted.id);
      keepLongText(deps.workspace, wanted.id, wanted.text, wanted.origin);
    }
    for (const { change, record } of planned) carryOut(deps, context, change, record);
    await yieldToEventLoop();
  }
  return { format, remarks, items: resultsOf(deps, changes) };
}

/** Returns what adding a file would do, with its mistakes. */
export async function inspectBacklogFile(deps: BacklogFileDeps, request: BacklogText): Promise<FileResult> {
  try {
    const { format, changes, remarks } = (await plan(deps, request))();
    return { format, remarks, items: resultsOf(deps, changes) };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const [place = '', line = 1] = /^.*?:(\d+): /.exec(error.problem) ?? [];
    return { format: 'list', items: [], remarks: [mistake(Number(line), error.problem.slice(place.length), error.remedy)] };
  }
}
