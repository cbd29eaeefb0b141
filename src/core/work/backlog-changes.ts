// Works out what must change so that a backlog file's waiting tasks are its open items. It changes nothing itself.
import { type BacklogItem, grouped, type ItemState, mistake, type Remark, warning, wordsOf } from '../backlog/item.ts';
import { labelOf, withoutNumbers } from '../backlog/marks.ts';
import { type Order, orderOf } from '../backlog/order.ts';
import { keyOfIssue, type Origin, STANDARD_INPUT } from '../backlog/origin.ts';
import { type Backlog, isParallel } from '../backlog/reading.ts';
import { counted, startOf } from '../text.ts';
import { derivedId, gistWordsOf, keyOfText, type Matches, type MatchingContext } from './backlog-matching.ts';
import type { AddedFromFile } from './backlog-requests.ts';
import { isDone, isOpen, KEPT_TEXT_LIMIT, reasonOf, statusOf, type Task, type TaskState } from './task.ts';

export interface ChangesContext extends MatchingContext {
  records: TaskState;
  isKindChosen: boolean;
  /** The tasks that every item comes after. */
  after: readonly string[];
}

/** What an item makes of its task. `title` is its first line without what it says of the order. */
interface Wanted {
  id: string;
  title: string;
  text: string;
  after: string[];
  origin: Origin;
}

export interface Change {
  outcome: AddedFromFile['outcome'];
  item?: BacklogItem;
  task?: Task;
  /** This is set for an open item. */
  wanted?: Wanted;
  /** Whether the item's text is no longer that of its task. */
  isEdited?: boolean;
}

const PARENT_CHARACTERS = 1500;
const HEADING_CHARACTERS = 200;
const LEFT_OUT: Partial<Record<ItemState, Change['outcome']>> = { done: 'ticked', dropped: 'dropped', optional: 'optional' };

/** A task whose message has been typed has begun, although its agent has yet to show that. */
export const isWaiting = (records: TaskState, task: Task): boolean =>
  records.task(task.id) !== undefined &&
  ['queued', 'skipped'].includes(statusOf(task)) &&
  records.delivery(task.id)?.state !== 'sent';

/** A task that is held for a person's decision is not among these. */
export const isGivenUp = (task: Task): boolean => ['failed', 'cancelled', 'rejected', 'skipped'].includes(statusOf(task));

function wasTakenOut(task: Task): boolean {
  const reason = reasonOf(task);
  return reason?.kind === 'cancelled' && reason.by === 'backlog-file';
}

const textsAbove = ({ parent }: BacklogItem): string[] => (parent ? [parent.text, ...textsAbove(parent)] : []);

function originOf({ file, digest, isKindChosen }: ChangesContext, { kind }: Backlog, item: BacklogItem): Origin {
  const { line, issue, mayChangeTests } = item;
  const headings = item.headings.map(({ title }) => startOf(title, HEADING_CHARACTERS));
  const parent = startOf(textsAbove(item).join('\n\n'), PARENT_CHARACTERS) || undefined;
  return {
    file,
    line,
    headings,
    parent,
    issue,
    kind,
    isKindChosen: isKindChosen || undefined,
    digest: digest(item.text, 12),
    mayChangeTests,
  };
}

function isEdited({ digest }: ChangesContext, item: BacklogItem, task: Task): boolean {
  if (!task.origin) return keyOfText(task) !== keyOfText(item);
  return task.origin.digest !== digest(item.text, 12) || task.origin.mayChangeTests !== item.mayChangeTests;
}

/** A task's record has only the start of a long text, so the digest says whether the rest is as it was. */
function isOnlyRenumbered({ digest }: ChangesContext, item: BacklogItem, { text, origin }: Task): boolean {
  if (origin && origin.mayChangeTests !== item.mayChangeTests) return false;
  if (text.length < KEPT_TEXT_LIMIT - 1) return withoutNumbers(text) === withoutNumbers(item.text);
  const [title = ''] = text.split('\n', 1);
  const withOldTitle = `${title}${item.text.slice(item.title.length)}`;
  return withoutNumbers(title) === withoutNumbers(item.title) && origin?.digest === digest(withOldTitle, 12);
}

/** Says what becomes of an open item, before its order is known. */
function changeOfOpen(context: ChangesContext, item: BacklogItem, task: Task | undefined): Change {
  if (!task) return { outcome: 'added', item };
  const change = { item, task, isEdited: isEdited(context, item, task) };
  if (isWaiting(context.records, task)) return { ...change, outcome: change.isEdited ? 'changed' : 'known' };
  const isReworded = change.isEdited && !isOnlyRenumbered(context, item, task);
  const isWantedAgain = isGivenUp(task) && (isReworded || wasTakenOut(task) || statusOf(task) === 'skipped');
  if (!isWantedAgain) return { ...change, isEdited: isReworded, outcome: 'known' };
  return context.records.task(task.id) ? { ...change, outcome: 'requeued' } : { outcome: 'added', item };
}

/** Says what becomes of an item that is no task, or of a task that has no item. */
function changeOfOther(
  { records }: ChangesContext,
  item: BacklogItem | undefined,
  task: Task | undefined,
  state = item?.state,
): Change {
  if (task && isWaiting(records, task)) return { outcome: 'removed', item, task };
  return { outcome: (state && LEFT_OUT[state]) ?? 'unlisted', item, task };
}

/** An item may name a task whose own item has been deleted since it began. */
function taskFinder({ known, records }: ChangesContext, unlisted: readonly Task[], removed: ReadonlySet<string>) {
  const begun = unlisted.filter((task) => !removed.has(task.id) && !wasTakenOut(task));
  const byName = new Map([
    ...grouped(begun, gistWordsOf),
    ...grouped(begun, ({ text }) => wordsOf(labelOf(text).label ?? '') || undefined),
    ...grouped(known.values(), ({ origin }) => origin?.issue && keyOfIssue(origin.issue)),
  ]);
  const words = new Map(begun.map((task) => [task, ` ${gistWordsOf(task)} `]));
  return (name: string): string | undefined => {
    if (known.has(name) && !removed.has(name)) return name;
    const within = (): Task[] =>
      /^[\d\W]*$/.test(name) ? [] : begun.filter((task) => words.get(task)?.includes(` ${wordsOf(name)} `));
    const found = byName.get(name) ?? byName.get(wordsOf(name)) ?? within();
    const task = found.length === 1 || found.every(isDone) ? found.at(-1) : found.find(({ id }) => records.task(id));
    return task && !wasTakenOut(task) ? task.id : undefined;
  };
}

function titleOf(item: BacklogItem, { understood }: Order): string {
  const said = item.mentions.filter((mention) => understood.has(mention) && /^[([`]/.test(mention.written));
  const title = said.reduce((rest, { written }) => rest.replace(written, ''), item.title);
  return (isParallel(item) ? title.replace('[P]', '') : title).trim() || item.title;
}

function idsOf(context: ChangesContext, changes: readonly Change[]): Map<BacklogItem, string> {
  const ids = new Map(changes.flatMap(({ item, task }) => (item && (task ?? item).id ? [[item, (task ?? item).id ?? '']] : [])));
  const taken = new Set(ids.values());
  const copies = new Map<string, number>();
  for (const { item, outcome } of changes) {
    for (let copy = copies.get(item?.title ?? '') ?? 0; item && outcome === 'added' && !ids.has(item); copy += 1) {
      const id = derivedId(context, item.issue ? `${item.issue.number} ${item.title}` : item.title, copy);
      if (taken.has(id) || context.known.has(id) || context.records.delivery(id)) continue;
      ids.set(item, id);
      taken.add(id);
      copies.set(item.title, copy + 1);
    }
  }
  return ids;
}

/** A list that is piped in may be any part of the whole, so what it lacks is not taken out. */
function remarksOnPiped(backlog: Backlog, waiting: readonly Task[]): Remark[] {
  const { length } = backlog.format === 'issues' ? waiting.filter(({ origin }) => origin?.issue) : [];
  const problem = `This list lacks the issues of ${counted(length, 'waiting task')}, which ${length > 1 ? 'stay' : 'stays'}.`;
  return length > 0
    ? [warning(1, problem, 'To take out those that are closed, list them with "--state all" and the field "state".')]
    : [];
}

/** Returns the changes, with each item behind those that it comes after. */
export function changesFor(
  context: ChangesContext,
  backlog: Backlog,
  matches: Matches,
): { changes: Change[]; remarks: Remark[] } {
  const { file, known, records } = context;
  const { taskOf, unlisted } = matches;
  const remarks = [...matches.remarks];
  const ofItems = backlog.items.map((item): Change => {
    if (item.state !== 'open') return changeOfOther(context, item, taskOf.get(item));
    // Release 40b99d3 made one task of an item and all its parts.
    const whole = !taskOf.has(item) && item.parent?.state === 'group' ? taskOf.get(item.parent) : undefined;
    const isCovered = whole && !whole.origin && !isWaiting(records, whole) && !isGivenUp(whole);
    return isCovered ? { outcome: 'unlisted', item } : changeOfOpen(context, item, taskOf.get(item));
  });
  const ofUnlisted = file === STANDARD_INPUT ? [] : unlisted.map((task) => changeOfOther(context, undefined, task));
  if (file === STANDARD_INPUT)
    remarks.push(
      ...remarksOnPiped(
        backlog,
        unlisted.filter((task) => isWaiting(records, task)),
      ),
    );

  const open = new Map(
    ofItems.flatMap((change) => (change.item?.state === 'open' && change.outcome !== 'unlisted' ? [[change.item, change]] : [])),
  );
  const removed = new Set(
    [...ofItems, ...ofUnlisted].flatMap(({ outcome, task }) => (outcome === 'removed' && task ? task.id : [])),
  );
  const isPending = (item: BacklogItem): boolean => open.has(item) && !isDone(open.get(item)?.task);
  const order = orderOf(backlog, {
    isPending,
    isListed: (item) => open.has(item),
    taskNamed: taskFinder(context, unlisted, removed),
  });
  const ids = idsOf(context, ofItems);
  const newIds = new Set(ofItems.flatMap(({ outcome, item }) => (outcome === 'added' && item ? (ids.get(item) ?? []) : [])));

  const isNeeded = (id: string, { line }: BacklogItem): boolean => {
    const task = known.get(id);
    if (!task || records.task(id) || newIds.has(id)) return true;
    const problem = `It comes after task ${id}, which ended as ${statusOf(task)} and has been archived.`;
    if (!isDone(task)) remarks.push(mistake(line, problem, 'Tick or edit the item of that task, or take out the "after:".'));
    return false;
  };
  const ordered = [...order.earlierOf].flatMap(([item, earlier]): Change | [] => {
    const change = open.get(item);
    if (!change) return [];
    const { task, outcome } = change;
    const mayStart = !task || isWaiting(records, task) || outcome === 'requeued';
    const earlierIds = earlier.map((each) => (typeof each === 'string' ? each : (ids.get(each) ?? '')));
    const after = [
      ...new Set([
        ...context.after,
        ...earlierIds.filter((id) => (mayStart ? isNeeded(id, item) : (records.task(id) ?? newIds.has(id)))),
      ]),
    ];
    const origin = originOf(context, backlog, item);
    // The digest stays that of the task's own text, which still has the old number.
    if (outcome === 'known' && task?.origin) origin.digest = task.origin.digest;
    const wanted = {
      id: ids.get(item) ?? '',
      title: titleOf(item, order),
      text: item.text,
      after,
      origin,
    };
    const stillAwaited = (list: readonly string[]): string =>
      list
        .filter((id) => !isDone(known.get(id)))
        .sort()
        .join();
    const isReordered = task !== undefined && outcome === 'known' && mayStart && stillAwaited(task.after) !== stillAwaited(after);
    return { ...change, wanted, outcome: isReordered ? 'changed' : outcome };
  });
  const others = ofItems.filter(({ item }) => !item || !open.has(item));
  const blocked = [...order.blocked].map((item) => changeOfOther(context, item, taskOf.get(item), 'dropped'));
  const all = [...backlog.remarks, ...remarks, ...order.remarks].sort((a, b) => a.line - b.line);
  return { changes: [...ordered, ...blocked, ...others, ...ofUnlisted], remarks: all };
}

/** Whether a person should hear that a task goes on although the file no longer asks for it. */
export const goesOn = ({ outcome, task, wanted }: Change): boolean =>
  !wanted && outcome !== 'removed' && task !== undefined && isOpen(task);
