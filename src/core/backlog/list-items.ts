// Takes the items from a file's lists: its boxes, or its plain bullets.
import { type Boxed, boxOf, isCalledDone, type Legend } from './boxes.ts';
import {
  type BacklogItem,
  type Heading,
  type ItemState,
  linesIn,
  mistake,
  type ReadItems,
  type Remark,
  warning,
  warningOnAll,
  wordsOf,
} from './item.ts';
import { fieldOf, fieldsOf, hasTaskNumber, labelOf, mentionsOfSection, readMarks } from './marks.ts';
import { type Entry, type Outline, type Section, withDescendants } from './outline.ts';
import { isPhase } from './phases.ts';
import { asideIn, isOnlyStatus, reportsWork, statusIn, type Topic, topicOf } from './vocabulary.ts';

/** An outline, with what is needed again and again about its parts. */
export class Lists {
  readonly #boxes = new Map<Entry, Boxed>();
  readonly #topics = new Map<string, Topic | undefined>();
  readonly #asides = new Map<string, ItemState | undefined>();
  #hasOnlyDates?: boolean;
  readonly all: Entry[];

  constructor(
    readonly outline: Outline,
    readonly legend: Legend,
    /** Whether the file's name promises tasks. */
    readonly isCalledToDo: boolean,
  ) {
    this.all = withDescendants(outline.entries);
  }

  box(entry: Entry): Boxed {
    const box = this.#boxes.get(entry) ?? boxOf(entry.first.content ?? '', this.legend);
    this.#boxes.set(entry, box);
    return box;
  }

  topic(heading: Heading | undefined): Topic | undefined {
    if (!heading) return undefined;
    if (!this.#topics.has(heading.title)) this.#topics.set(heading.title, topicOf(heading.title));
    return this.#topics.get(heading.title);
  }

  /** Returns what the headings above something that has no box say about it. The file's own title says nothing. */
  stateUnder(headings: readonly Heading[]): ItemState {
    const isTitle = (heading: Heading): boolean => heading.line === this.titleLine;
    for (const heading of headings.toReversed().filter((each) => !isTitle(each))) {
      const topic = this.topic(heading);
      if (topic === 'done' || topic === 'dropped') return topic;
      if (this.#datesTasks(heading)) continue;
      if (topic === 'legend' || topic === 'notes' || topic === 'criteria') return 'note';
      if (reportsWork(heading.title)) return 'done';
      const { status } = boxOf(heading.title, this.legend);
      if (status !== 'open') return status;
      if (heading === headings.at(-1) && /^\W*(to ?do|to fix|next|tasks|remaining)/i.test(heading.title)) break;
    }
    return 'open';
  }

  /** Returns what the place of an open box says about it, which is less, since the box speaks for itself. */
  stateOfBox(entry: Entry): ItemState {
    const topics = headingsOf(entry).map((heading) => (heading.line === this.titleLine ? undefined : this.topic(heading)));
    if (topics.includes('dropped')) return 'dropped';
    const aside = headingsOf(entry)
      .map(({ line, title }) => (line === this.titleLine ? undefined : this.#asideIn(title)))
      .findLast(Boolean);
    if (aside) return aside;
    const saysDone = topics.at(-1) === 'done' || isCalledDone(this.box(entry).title);
    const isCriterion =
      topics.findLast((topic) => topic && topic !== 'group') === 'criteria' && !hasTaskNumber(this.box(entry).title);
    return this.isLegend(entry) || saysDone || isCriterion ? 'note' : 'open';
  }

  isCriterion(entry: Entry): boolean {
    return this.topic(headingsOf(entry).at(-1)) === 'criteria' || topicOf(entry.parent?.first.content ?? '') === 'criteria';
  }

  isLegend(entry: Entry): boolean {
    const explainsMark = (each: Entry): boolean =>
      isOnlyStatus(this.box(each).title) || /^`\[.\]`\s*[:：=]/.test(each.first.content ?? '');
    return (
      this.topic(headingsOf(entry).at(-1)) === 'legend' || (explainsMark(entry) && entry.siblings.filter(explainsMark).length > 1)
    );
  }

  /** Dates are a diary beside other headings. In a to-do list that has no others, they say when each task was written down. */
  #datesTasks({ title }: Heading): boolean {
    const isDate = (text: string): boolean => /^\W*\d{4}\W\d\d\W\d\d/.test(text);
    this.#hasOnlyDates ??= this.outline.sections.slice(1).every((each) => each.line === this.titleLine || isDate(each.title));
    return this.isCalledToDo && this.#hasOnlyDates && isDate(title);
  }

  #asideIn(title: string): ItemState | undefined {
    if (!this.#asides.has(title)) this.#asides.set(title, asideIn(title));
    return this.#asides.get(title);
  }

  get titleLine(): number | undefined {
    const first = this.outline.sections[1];
    return first?.level === 1 && !['done', 'dropped'].includes(this.topic(first) ?? '') ? first.line : undefined;
  }
}

export const headingsOf = ({ section, lead }: Entry): readonly Heading[] => (lead ? [...section.path, lead] : section.path);

const inheritedMentions = (section: Section | undefined): BacklogItem['mentions'] =>
  section ? [...inheritedMentions(section.parent), ...mentionsOfSection(section.prose)] : [];

class ListReader {
  readonly read: ReadItems = { items: [], remarks: [] };
  readonly #mentions = new Map<Section, BacklogItem['mentions']>();

  constructor(private readonly lists: Lists) {}

  /** `apart` are the entries under it that are items of their own. */
  add(entry: Entry, state: ItemState, apart: readonly Entry[] = [], parent?: BacklogItem): BacklogItem {
    const { first, section } = entry;
    const theirs = new Set(apart.flatMap((each) => [each.first, ...each.detail]));
    const detail = entry.detail.filter((line) => !theirs.has(line));
    const { remarks, mentions, ...marks } = readMarks(first.number, this.lists.box(entry).title, detail);
    if (!this.#mentions.has(section)) this.#mentions.set(section, inheritedMentions(section));
    const item = {
      ...marks,
      state,
      parent,
      line: first.number,
      lastLine: (detail.findLast(({ is }) => is !== 'blank') ?? first).number,
      number: first.ordinal,
      headings: headingsOf(entry),
      mentions: [...mentions, ...(this.#mentions.get(section) ?? [])],
    };
    if (item.text !== '') this.read.items.push(item);
    if (state === 'open') this.read.remarks.push(...remarks);
    return item;
  }

  /** Returns whether it has a mark that nobody can tell the meaning of. */
  refuseUnknownMark(entry: Entry, isAmongBoxes: boolean): boolean {
    const { unknownMark } = this.lists.box(entry);
    if (unknownMark === undefined || this.lists.isLegend(entry) || (/\p{L}/u.test(unknownMark) && !isAmongBoxes)) return false;
    const remedy = `Write [ ], [x] or [-], or explain the mark in a line such as "[${unknownMark}] = blocked".`;
    this.read.remarks.push(mistake(entry.first.number, `It is not clear whether [${unknownMark}] is to be done.`, remedy));
    return true;
  }
}

const isPartOf = (child: BacklogItem, { label }: BacklogItem): boolean =>
  label !== undefined && child.label?.startsWith(`${label}.`) === true;

/** This is a bullet such as "_Requirements: 2.1_", in any language. */
const REQUIREMENTS = String.raw`(?:[*_]*Requirements|[*_]+[^:：\n]{1,20}[:：] ?\d)`;
const hasBullets = ({ text }: BacklogItem): boolean => new RegExp(String.raw`\n\s*[-*+] (?!${REQUIREMENTS})`).test(text);
/** Kiro names requirements under an item that is work, and seldom under one that only stands for its parts. */
const mayBeWork = (item: BacklogItem): boolean =>
  hasBullets(item) && new RegExp(String.raw`\n\s*[-*+] ${REQUIREMENTS}`).test(item.text);

/** Returns the stems of a text's longer words, and each character of a script that has no spaces. */
const stemsOf = ({ text }: BacklogItem): string[] => wordsOf(text).match(/\p{Script=Han}|(?<!\p{L})\p{L}{4}/gu) ?? [];

/** Bullets that only sum up an item's parts have mostly the words of those. */
function isSummedUp(item: BacklogItem, parts: readonly BacklogItem[]): boolean {
  const theirs = new Set(parts.flatMap(stemsOf));
  const own = stemsOf(item);
  return own.filter((stem) => theirs.has(stem)).length * 3 > own.length * 2;
}

/** More parts than this are all of an item's work, and no additions to it. */
const MOST_ADDITIONS = 5;

/** Kiro puts the work into an item's own bullets where it numbers only tests under the item, or only additions. */
const hasOwnWork = (item: BacklogItem, parts: readonly BacklogItem[]): boolean =>
  (mayBeWork(item) && (parts.length === 1 || (parts.length <= MOST_ADDITIONS && !isSummedUp(item, parts)))) ||
  (hasBullets(item) && parts.every(({ state, title }) => state === 'optional' || /\btests?\b/i.test(title)));

/** Names each group that may have work of its own, and the open boxes of a file that gives no task. */
function remarksOnGroups(items: readonly BacklogItem[], isBox: (item: BacklogItem) => boolean): Remark[] {
  const groups = items.filter((item) => item.state === 'group' && isBox(item));
  const withOpenParts = new Set(items.flatMap(({ state, parent }) => (state === 'open' && parent) || []));
  const hasTasks = items.some(({ state }) => state === 'open');
  return [
    ...warningOnAll(
      groups.filter((item) => withOpenParts.has(item) && item.label !== undefined && hasBullets(item)),
      'Only the parts of an item are tasks, and not its own bullets, on',
      'If those are further work, make them a part.',
    ),
    ...warningOnAll(
      groups.filter((item) => !withOpenParts.has(item) && (!hasTasks || hasBullets(item))),
      'A box whose parts are all closed is no task, although it is open, on',
      'Tick it, or add a part for what is left.',
    ),
  ];
}

/** Makes a group of each item that has parts. Kiro often does not indent "2.1" under "2.". */
function formGroups(items: readonly BacklogItem[]): void {
  const parts = new Map<BacklogItem, BacklogItem[]>();
  for (const [index, item] of items.entries()) {
    // An id such as "T023.5" is that of a task which was put in later, between two others.
    let before = item.parent || hasTaskNumber(item.title) ? undefined : items[index - 1];
    while (before && !isPartOf(item, before)) before = before.parent;
    item.parent ??= before;
    if (!item.parent) continue;
    if (!parts.get(item.parent)?.push(item)) parts.set(item.parent, [item]);
    if (item.state === 'open' && ['dropped', 'optional'].includes(item.parent.state)) item.state = item.parent.state;
  }
  for (const [item, own] of parts) {
    // An item with no id is more than the sum of its parts, so its box still counts when they are ticked.
    const outlastsParts = item.label === undefined && own.every(({ state }) => state === 'done') && !isPhase(item);
    // A task with an id such as "T020" is not made up of others that only stand under it, as "T018a" may.
    const hasOthers =
      hasTaskNumber(item.title) && own.every((part) => hasTaskNumber(part.title) && !part.label?.startsWith(item.label ?? ''));
    if (item.state === 'open' && !outlastsParts && !hasOthers && !hasOwnWork(item, own)) item.state = 'group';
  }
}

export function boxItems(lists: Lists): ReadItems {
  const reader = new ListReader(lists);
  const hasBox = (entry: Entry): boolean => lists.box(entry).hasBox;
  const holdsBox = (entry: Entry): boolean => hasBox(entry) || entry.children.some(holdsBox);
  const isBoxWithId = (entry: Entry): boolean => hasBox(entry) && labelOf(lists.box(entry).title).label !== undefined;
  const withBoxes = new Set(lists.all.filter(hasBox).map(({ siblings }) => siblings));
  const plain: Entry[] = [];

  function read(entries: readonly Entry[], parent?: BacklogItem): void {
    for (const entry of entries) {
      const { status, title } = lists.box(entry);
      const isAmongBoxes = withBoxes.has(entry.siblings);
      if (reader.refuseUnknownMark(entry, isAmongBoxes) || (lists.isLegend(entry) && isOnlyStatus(title))) continue;
      if (hasBox(entry)) {
        const state = status === 'open' ? lists.stateOfBox(entry) : status;
        // The boxes under an open item are its steps, unless they have ids of their own.
        const isSplit = state !== 'open' || entry.children.some(isBoxWithId);
        const apart = isSplit ? entry.children.filter(holdsBox) : [];
        read(apart, reader.add(entry, lists.isLegend(entry) ? 'note' : state, apart, parent));
      } else if (holdsBox(entry)) {
        const topic = topicOf(title);
        const apart = entry.children.filter(holdsBox);
        const leftOut = topic === 'dropped' ? topic : status === 'dropped' || status === 'optional' ? status : undefined;
        if (topic !== 'criteria' && topic !== 'legend') read(apart, reader.add(entry, leftOut ?? 'group', apart, parent));
      } else if (isAmongBoxes && status !== 'open') reader.add(entry, status, [], parent);
      else if (isAmongBoxes && title !== '' && !fieldOf(entry.first.text)) plain.push(entry);
    }
  }

  read(lists.outline.entries);
  formGroups(reader.read.items);
  const bare = plain.map(({ first }) => ({ line: first.number }));
  if (bare[0]) {
    const problem = bare[1] ? `There is no box, and so no task, on ${linesIn(bare)}.` : 'This line has no box, so it is no task.';
    reader.read.remarks.push(warning(bare[0].line, problem, 'To make a line a task, give it "[ ]".'));
  }
  const boxLines = new Set(lists.all.filter(hasBox).map(({ first }) => first.number));
  reader.read.remarks.push(...remarksOnGroups(reader.read.items, ({ line }) => boxLines.has(line)));
  return reader.read;
}

const PLACEHOLDER =
  /^\W*(?:none|nothing|empty|n\/a|tbd)(?: (?:yet|so far|currently|for now|at the moment))?(?:\W*$|\s[-–—(])|^[_*][^_*]+[_*]$|^\([^()]*\)$/i;

export function bulletItems(lists: Lists): ReadItems {
  const reader = new ListReader(lists);
  const parents = new Map<Entry | undefined, BacklogItem>();
  // A bullet such as "Server" or "High priority" sorts the bullets under it, as a heading would.
  const isGroup = (entry: Entry): boolean =>
    entry.children.length > 1 &&
    topicOf(lists.box(entry).title) === 'group' &&
    !entry.children.some(({ first }) => fieldOf(first.text));
  for (const entry of lists.all) {
    const parent = parents.get(entry.parent);
    if (entry.parent && !parent) continue;
    if (reader.refuseUnknownMark(entry, false)) continue;
    const { status, title, hasBox } = lists.box(entry);
    // A bullet can introduce itself, as "Out of scope: the admin pages" does.
    const own = /^[^:]{1,30}(?=:)/.exec(title)?.[0] ?? (entry.children.length > 0 ? title : '');
    const isIntroduced = /^\W*notes?\W*$/i.test(own) || ['done', 'dropped', 'criteria'].includes(topicOf(own) ?? '');
    const headings = [...headingsOf(entry), ...(isIntroduced ? [{ line: entry.first.number, title: own }] : [])];
    const stated = entry.detail.flatMap(({ text }) => fieldsOf(text)).find(({ name }) => name === 'status');
    const isPlaceholder = PLACEHOLDER.test(title);
    const state = isPlaceholder
      ? 'note'
      : hasBox
        ? lists.stateOfBox(entry)
        : (statusIn(stated?.value ?? '') ?? lists.stateUnder(headings));
    const isInContents = /^\[.*\]\(#[^)]*\)$/.test(title);
    if (status === 'open' && state === 'open' && isGroup(entry))
      parents.set(entry, reader.add(entry, 'group', entry.children, parent));
    else if (!isInContents) reader.add(entry, status === 'open' ? state : status, [], parent);
  }
  const bare = lists.all.find(({ first }) => first.isBare);
  const problem = 'Text with no bullet is taken for tasks, from this line on.';
  if (bare) reader.read.remarks.push(warning(bare.first.number, problem, 'To choose, begin each task with "- [ ]".'));
  return reader.read;
}
