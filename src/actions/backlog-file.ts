// Adds the tasks of a backlog file: all of them or none, and none twice.
import { type BacklogItem, inOrder, mistakeAt, parseBacklog, predecessorsOf, wordsOfTitle } from '../core/backlog/backlog.ts';
import { UserError } from '../core/errors.ts';
import { startOf } from '../core/text.ts';
import { type AddedFromFile, type AddFileRequest, planTask } from '../core/work/requests.ts';
import { hasRunWorktree } from '../core/work/run.ts';
import { isDone, isIn, KEPT_TEXT_LIMIT, statusOf, type Task } from '../core/work/task.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { headlineOf } from '../storage/message-file.ts';
import { keepOwnText } from '../storage/own-texts.ts';
import { readTaskArchive } from '../storage/task-archive-reader.ts';
import { digest } from '../system/files.ts';

const ITEM_LIMIT = 1000;
const ID_WORDS_CHARACTERS = 24;

export type BacklogFileDeps = Pick<Runtime, 'workspace' | 'records' | 'messageContext'>;

/** The id is short enough to type, and the same each time that the file is added. `copy` tells apart items with one title. */
function derivedId(file: string, title: string, copy: number): string {
  const words = wordsOfTitle(title)
    .normalize('NFD')
    .replace(/[^a-z0-9 ]/g, '')
    .trim();
  const start = `${words} `
    .slice(0, ID_WORDS_CHARACTERS + 1)
    .replace(/ +\S*$/, '')
    .trim()
    .replace(/ +/g, '-');
  return `${start || 'task'}-${digest(JSON.stringify([file, wordsOfTitle(title) || title, copy]), 6)}`;
}

/** An item whose whole text is that of a task is that task, so a file that has been renamed or reordered adds nothing twice. */
function idsOf(file: string, items: readonly BacklogItem[], known: ReadonlyMap<string, Task>): Map<BacklogItem, string> {
  const ids = new Map<BacklogItem, string>();
  const taken = new Set<string>();
  const give = (item: BacklogItem, id: string): void => {
    ids.set(item, id);
    taken.add(id);
  };
  for (const item of items) {
    if (item.id === undefined) continue;
    if (taken.has(item.id)) throw mistakeAt(file, item.line, `The id ${item.id} is used twice.`, 'Give each task its own.');
    give(item, item.id);
  }
  const tasks = [...known.values()];
  for (const item of items.filter((each) => !ids.has(each))) {
    const same = tasks.find(({ id, text }) => text === startOf(item.text, KEPT_TEXT_LIMIT) && !taken.has(id));
    if (same) give(item, same.id);
  }
  for (const item of items) {
    for (let copy = 0; !ids.has(item); copy += 1) {
      const id = derivedId(file, item.title, copy);
      if (!taken.has(id)) give(item, id);
    }
  }
  return ids;
}

const hasNotBegun = (task: Task): boolean =>
  (isIn(task, 'waiting') || statusOf(task) === 'skipped') && !hasRunWorktree(task) && task.attempts.length === 0;

export async function addBacklogFile(deps: BacklogFileDeps, request: AddFileRequest): Promise<AddedFromFile[]> {
  const { workspace, records, messageContext } = deps;
  const { file, text: content, after: given = [], ...settings } = request;
  const items = parseBacklog(file, content);
  if (items.length === 0)
    throw new UserError(
      'refused',
      `${file} has no list of tasks.`,
      'Begin each task\'s line with "- [ ]", "-" or a number such as "1.".',
    );
  if (items.length > ITEM_LIMIT)
    throw new UserError('refused', `${file} has ${items.length} tasks, over the limit of ${ITEM_LIMIT}.`, 'Split it.');
  const archived = await readTaskArchive(workspace);
  const known = new Map([...archived, ...records.tasks()].map((task) => [task.id, task]));
  const ids = idsOf(file, items, known);
  const idOf = (item: BacklogItem | string): string => (typeof item === 'string' ? item : (ids.get(item) ?? ''));

  const wanted = items.filter(({ isTicked }) => !isTicked);
  const earlierOf = new Map(wanted.map((item) => [item, predecessorsOf(file, items, item, (id) => known.has(id))]));
  const isNeeded = (earlier: BacklogItem | string, { line }: BacklogItem): boolean => {
    const task = known.get(idOf(earlier));
    if (typeof earlier !== 'string' && earlier.isTicked) return false;
    if (!task || records.task(task.id)) return true;
    if (isDone(task)) return false;
    throw mistakeAt(
      file,
      line,
      `It comes after task ${task.id}, which ended as ${statusOf(task)} and has been archived.`,
      'Take out that "after:".',
    );
  };
  const ordered = inOrder(
    file,
    new Map([...earlierOf].map(([item, earlier]) => [item, earlier.filter((each) => typeof each !== 'string')])),
  );

  const changes = ordered.map((item) => {
    const id = idOf(item);
    const before = known.get(id);
    const text = startOf(item.text, KEPT_TEXT_LIMIT);
    if (before && !hasNotBegun(before)) return { item, task: before, outcome: 'known' as const };
    const after = [...new Set([...given, ...(earlierOf.get(item) ?? []).filter((earlier) => isNeeded(earlier, item)).map(idOf)])];
    const headline = headlineOf(item.text);
    if (!before)
      return {
        item,
        task: { ...planTask(messageContext(), { ...settings, after: given, id, text }, headline), after },
        outcome: 'added' as const,
      };
    const isSame = before.text === text && before.after.join() === after.join();
    return isSame
      ? { item, task: before, outcome: 'known' as const }
      : { item, task: { ...before, text, headline, after }, outcome: 'changed' as const };
  });
  // The texts are written first, so that a full disk adds no task at all.
  const stored = changes.flatMap(({ item, task, outcome }) =>
    outcome === 'known' ? [] : { ...task, file: keepOwnText(workspace, `task-${task.id}`, item.text) },
  );
  for (const task of stored) records.putTask(task);
  return items.map((item) => {
    const { task = known.get(idOf(item)), outcome = 'ticked' } = changes.find((change) => change.item === item) ?? {};
    return {
      id: task?.id ?? null,
      line: item.line,
      headline: headlineOf(item.text),
      outcome,
      status: task ? statusOf(task) : null,
    };
  });
}
