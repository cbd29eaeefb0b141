// Finds the task that each item of a backlog file already has.
import { type BacklogItem, grouped, mistake, type Remark, wordsOf } from '../backlog/item.ts';
import { isTypo, overlapOf } from '../backlog/likeness.ts';
import { gistOf, labelOf } from '../backlog/marks.ts';
import { keyOfIssue, STANDARD_INPUT } from '../backlog/origin.ts';
import { isPerson } from '../messages/address.ts';
import { KEPT_TEXT_LIMIT, isDone, isOpen, statusOf, type Task } from './task.ts';

export interface MatchingContext {
  file: string;
  /** The tasks of the archive and of the ledger, by their ids. */
  known: ReadonlyMap<string, Task>;
  exists: (file: string) => boolean;
  digest: (text: string, length: number) => string;
}

const ID_WORDS_CHARACTERS = 24;
const DERIVED_ID = /-[0-9a-f]{6}$/;
/** How many items with one title are looked for among the tasks that have no origin. */
const MOST_COPIES = 5;
const LEAST_OVERLAP = 0.7;
const LEAST_OVERLAP_WITH_LABEL = 0.4;
/** An edited item is compared with this many of the tasks that are left, on each side of its place among them. */
const NEIGHBOURS = 12;

/** The id is short enough to type. `copy` tells apart items with one title. */
export function derivedId({ file, digest }: MatchingContext, title: string, copy: number): string {
  const words = wordsOf(title);
  const letters = words
    .normalize('NFD')
    .replace(/[^a-z0-9 ]/g, '')
    .trim();
  const start = `${letters} `
    .slice(0, ID_WORDS_CHARACTERS + 1)
    .replace(/ +\S*$/, '')
    .trim()
    .replace(/ +/g, '-');
  return `${start || 'task'}-${digest(JSON.stringify([file, words || title, copy]), 6)}`;
}

const titleOf = ({ text }: Pick<Task, 'text'>): string => text.split('\n', 1)[0] ?? '';

const gists = new WeakMap<object, string>();

export function gistWordsOf(each: Pick<Task, 'text'>): string {
  const words = gists.get(each) ?? (wordsOf(gistOf(titleOf(each))) || titleOf(each));
  gists.set(each, words);
  return words;
}

/** Release 40b99d3 changed a text's spaces, so they do not count. */
export const keyOfText = ({ text }: Pick<Task, 'text'>): string =>
  text
    .slice(0, KEPT_TEXT_LIMIT)
    .replace(/\s+/g, '')
    .slice(0, KEPT_TEXT_LIMIT / 2);

const placeOfItem = ({ headings, parent }: BacklogItem): string =>
  [...headings.map(({ title }) => title), parent?.title ?? ''].join('\n');
const placeOfTask = ({ origin }: Task): string =>
  [...(origin?.headings ?? []), titleOf({ text: origin?.parent ?? '' })].join('\n');
const folderOf = (file: string): string => file.replace(/[^/]*$/, '');
const isFromList = (task: Task): boolean => !task.origin && isPerson(task.from) && DERIVED_ID.test(task.id);

/** Returns the tasks that have come from this file. Those of release 40b99d3 have no origin, but an id that is made from its name. */
function tasksOfFile(context: MatchingContext): Task[] {
  const hasOwnId = (task: Task): boolean =>
    Array.from({ length: MOST_COPIES }).some((_, copy) => derivedId(context, titleOf(task), copy) === task.id);
  return [...context.known.values()].filter((task) => task.origin?.file === context.file || (isFromList(task) && hasOwnId(task)));
}

/** Returns the tasks of a file that has gone, if most of them are items of this one. */
function tasksOfFormerName({ known, exists }: MatchingContext, items: readonly BacklogItem[]): Task[] {
  const texts = new Set(items.map(keyOfText));
  const byFile = grouped(known.values(), ({ origin }) =>
    origin?.isClosed || origin?.file === STANDARD_INPUT ? undefined : origin?.file,
  );
  const isMostlyHere = (tasks: Task[]): boolean => tasks.filter((task) => texts.has(keyOfText(task))).length * 2 >= tasks.length;
  return [...byFile].find(([file, tasks]) => !exists(file) && isMostlyHere(tasks))?.[1] ?? [];
}

class Pairs {
  readonly taskOf = new Map<BacklogItem, Task>();
  readonly #paired = new Set<Task>();

  constructor(private readonly items: readonly BacklogItem[]) {}

  pair(item: BacklogItem, task: Task): void {
    this.taskOf.set(item, task);
    this.#paired.add(task);
  }

  left(tasks: readonly Task[]): [BacklogItem[], Task[]] {
    // An item with a new id is new work, whatever it says.
    const isFree = (item: BacklogItem): boolean => !this.taskOf.has(item) && !item.issue && item.id === undefined;
    return [this.items.filter(isFree), tasks.filter((task) => !this.#paired.has(task) && !task.origin?.issue)];
  }

  /** Among items with one key, the ticked ones get the tasks that are done, and the open ones the others. */
  byKey(among: readonly Task[], keyOfItem: (item: BacklogItem) => string, keyOfTask: (task: Task) => string): void {
    const [items, tasks] = this.left(among);
    if (items.length === 0 || tasks.length === 0) return;
    const byKey = grouped(tasks, keyOfTask);
    const keyed = items.map((item) => ({ item, same: byKey.get(keyOfItem(item)) ?? [] }));
    for (const isStrict of [true, false]) {
      for (const { item, same } of keyed.filter((each) => !this.taskOf.has(each.item))) {
        const isOpenItem = item.state === 'open';
        const fits = (task: Task): boolean => (isStrict ? isDone(task) !== isOpenItem : !(isOpenItem && task.origin?.isClosed));
        const index = same.findIndex(fits);
        for (const task of index < 0 ? [] : same.splice(index, 1)) this.pair(item, task);
      }
    }
  }

  /** Work that has been done must not be taken for other work, so there only a typo is allowed for. */
  byLikeness(among: readonly Task[]): void {
    const [items, left] = this.left(among);
    const tasks = left
      .filter((task) => !task.origin?.isClosed && statusOf(task) !== 'cancelled')
      .sort((a, b) => (a.origin?.line ?? 0) - (b.origin?.line ?? 0))
      .map((task) => ({ task, words: gistWordsOf(task).split(' '), label: labelOf(titleOf(task)).label }));
    const found = (tasks.length > 0 ? items : []).flatMap((item, index) => {
      const own = gistWordsOf(item).split(' ');
      const place = Math.round((index * tasks.length) / items.length);
      return tasks.slice(Math.max(0, place - NEIGHBOURS), place + NEIGHBOURS).flatMap(({ task, words, label }) => {
        if (isTypo(own, words)) return { item, task, likeness: 2 };
        const hasLabel = label !== undefined && label === item.label;
        const likeness = ['queued', 'skipped', 'failed'].includes(statusOf(task)) ? overlapOf(own, words) : 0;
        return likeness >= (hasLabel ? LEAST_OVERLAP_WITH_LABEL : LEAST_OVERLAP) ? { item, task, likeness } : [];
      });
    });
    for (const { item, task } of found.sort((a, b) => b.likeness - a.likeness))
      if (!this.taskOf.has(item) && !this.#paired.has(task)) this.pair(item, task);
  }
}

function pairByName(context: MatchingContext, pairs: Pairs, items: readonly BacklogItem[], own: ReadonlySet<Task>): Remark[] {
  const { file, known, exists } = context;
  const byIssue = grouped(known.values(), ({ origin }) => origin?.issue && keyOfIssue(origin.issue));
  const ids = new Set<string>();
  return items.flatMap((item) => {
    const { id, issue, line, state } = item;
    const task = issue ? byIssue.get(keyOfIssue(issue))?.findLast(({ origin }) => !origin?.isClosed) : known.get(id ?? '');
    if (id !== undefined && ids.has(id))
      return state === 'open' ? mistake(line, `The id ${id} is used twice.`, 'Give each task its own.') : [];
    if (id !== undefined) ids.add(id);
    if (!task) return [];
    const other = task.origin?.file ?? file;
    const isAnothers = !issue && !own.has(task) && other !== file && exists(other) && gistWordsOf(task) !== gistWordsOf(item);
    if (isAnothers)
      return state === 'open' ? mistake(line, `The id ${id} is that of a task from ${other}.`, 'Give each task its own.') : [];
    pairs.pair(item, task);
    return [];
  });
}

export interface Matches {
  taskOf: ReadonlyMap<BacklogItem, Task>;
  /** The file's tasks that no item is left for. */
  unlisted: Task[];
  remarks: Remark[];
}

export function matchItems(context: MatchingContext, items: readonly BacklogItem[]): Matches {
  const ofFile = tasksOfFile(context);
  const { file, known } = context;
  const isPiped = file === STANDARD_INPUT;
  const own = ofFile.length > 0 || isPiped ? ofFile : tasksOfFormerName(context, items);
  const pairs = new Pairs(items);
  const remarks = pairByName(context, pairs, items, new Set(own));
  const withPlace = (keyOf: typeof keyOfText): [(item: BacklogItem) => string, (task: Task) => string] => [
    (item) => `${placeOfItem(item)}\n${keyOf(item)}`,
    (task) => `${placeOfTask(task)}\n${keyOf(task)}`,
  ];
  for (const keyOf of [keyOfText, gistWordsOf]) {
    pairs.byKey(own, ...withPlace(keyOf));
    pairs.byKey(own, keyOf, keyOf);
  }
  // The same words are other work if they are in another folder, or if their task has ended.
  const all = [...known.values()];
  const isBeside = (task: Task): boolean =>
    task.origin !== undefined && isOpen(task) && folderOf(task.origin.file) === folderOf(file);
  pairs.byKey(all.filter(isBeside), ...withPlace(keyOfText));
  // A task of release 40b99d3 does not say whether its file has been renamed.
  const mayBeOwn = (task: Task): boolean => !task.origin && isPerson(task.from) && (isOpen(task) || isFromList(task));
  pairs.byKey(all.filter(mayBeOwn), keyOfText, keyOfText);
  if (!isPiped) pairs.byLikeness(own);
  const paired = new Set(pairs.taskOf.values());
  return { taskOf: pairs.taskOf, unlisted: own.filter((task) => !paired.has(task)), remarks };
}
