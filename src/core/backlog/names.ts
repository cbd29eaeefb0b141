// Finds the items that a name can mean: by an id, a number, a range, a heading or words of a title.
import { type BacklogItem, grouped, wordsOf } from './item.ts';
import { gistOf } from './marks.ts';
import { keyOfIssue } from './origin.ts';

/** With `isAmbiguous`, only one of the items is meant, and it cannot be told which. */
export interface Named {
  items: BacklogItem[];
  isAmbiguous?: boolean;
}

const LABEL = String.raw`(?:[A-Z]{1,6}(?:-[A-Z]{1,6})?-?|#)?\d+(?:\.\d+)*[a-z]?`;
const RANGE = new RegExp(String.raw`^(?:tasks? )?(${LABEL})\s*(?:[-–—]|\.\.+|to|through)\s*(${LABEL})$`, 'i');
/** A bare number is not among these, since "after 3 retries" names no task. */
const LEADING_ID = new RegExp(
  String.raw`^(?:(?:tasks?|story|step|item) ${LABEL}|phase \d+|(?=[A-Z])${LABEL})(?:\s*[-–]\s*${LABEL})?(?![\w-]|\.\d)`,
  'i',
);

const ALL_EARLIER =
  /^(?:all|everything)(?: of)?(?: the)?(?: previous| above| prior| earlier| preceding)?(?:(?: [a-z]+){0,2} (?:tasks|items|phases|steps|stories))?(?: above)?(?: are)?(?: completed?| done)?$/;

/** `T1`, `t-001` and "task T001" are one label. */
const keyOfLabel = (label: string): string =>
  label
    .toLowerCase()
    .replace(/^(?:tasks?|story|step|item|issue|bug|fix)[\s-]*(?=#?[a-z]*-?\d)|[#-]|\.$/g, '')
    .replace(/(?<![\d.])0+(?=\d)/, '');

export const leadingIdOf = (name: string): string | undefined => LEADING_ID.exec(name)?.[0];

const one = (items: BacklogItem[]): Named | undefined =>
  items.length > 0 ? { items, isAmbiguous: items.length > 1 } : undefined;

export class Names {
  readonly #byId: Map<string, BacklogItem[]>;
  readonly #byLabel: Map<string, BacklogItem[]>;
  readonly #byNumber: Map<number, BacklogItem[]>;
  readonly #words: Map<BacklogItem, string>;
  readonly #byTitle: Map<string, BacklogItem[]>;
  readonly #byWord = new Map<string, BacklogItem[]>();
  readonly #byHeading = new Map<string, BacklogItem[]>();

  constructor(private readonly items: readonly BacklogItem[]) {
    this.#byId = grouped(items, ({ id, issue }) => (issue ? keyOfIssue(issue) : id));
    this.#byLabel = grouped(items, ({ label }) => label && keyOfLabel(label));
    // Markdown lets every item of a list be written as "1.", and a list with no numbers of any kind is counted.
    const hasOwnNumbers = new Set(items.flatMap(({ number }) => number ?? [])).size > 1;
    const places = new Map(this.#byLabel.size * 2 > items.length ? [] : items.map((item, index) => [item, index + 1]));
    this.#byNumber = grouped(items, (item) => (hasOwnNumbers ? item.number : places.get(item)));
    this.#words = new Map(
      items.map((item) => [item, wordsOf(item.label ? gistOf(item.title).replace(/^\S* /, '') : gistOf(item.title))]),
    );
    this.#byTitle = grouped(items, (item) => this.#words.get(item));
    const note = (index: Map<string, BacklogItem[]>, keys: string[], item: BacklogItem): void => {
      for (const key of new Set(keys)) if (!index.get(key)?.push(item)) index.set(key, [item]);
    };
    for (const [item, words] of this.#words) note(this.#byWord, words.split(' '), item);
    for (const section of grouped(items, ({ headings }) => headings.at(-1)).values()) {
      const titles = section[0]?.headings.flatMap(({ title }) => [title, leadingIdOf(title) ?? title].map(wordsOf)) ?? [];
      for (const item of section) note(this.#byHeading, titles, item);
    }
  }

  withId(name: string): BacklogItem[] {
    return this.#byId.get(name) ?? [];
  }

  /** Looks only for what cannot be ordinary words. */
  byLabel(name: string, from?: BacklogItem): Named | undefined {
    const found = this.#labelled(name, from);
    const [, first = '', last = ''] = found.length > 0 ? [] : (RANGE.exec(name) ?? []);
    if (first === '') return one(found) ?? (/^phase \d+$/i.test(name) ? this.#underHeading(wordsOf(name), from) : undefined);
    const [start] = this.#labelled(first, from);
    const [end] = this.#labelled(/^\d/.test(last) ? `${/^\D*/.exec(first)?.[0]}${last}` : last, from);
    if (!start || !end || start.line > end.line) return undefined;
    return { items: this.items.filter((item) => item !== from && item.line >= start.line && item.line <= end.line) };
  }

  /** Returns what an id or a range means outside all items, unless it could mean several. */
  alone(name: string): BacklogItem[] {
    const found = this.byLabel(name);
    return found && !found.isAmbiguous ? found.items : [];
  }

  find(name: string, from: BacklogItem): Named | undefined {
    const words = wordsOf(name);
    const others = (items: readonly BacklogItem[] = []): BacklogItem[] => items.filter((item) => item !== from);
    const earlier = (): BacklogItem[] => this.items.filter((item) => item.line < from.line && item.state !== 'group');
    if (/^(the )?(previous|above)( one| task| item)?$/.test(words)) return one(earlier().slice(-1));
    if (ALL_EARLIER.test(words)) return { items: earlier() };
    const exact =
      one(others(this.withId(name.replace(/^#/, '')))) ?? this.byLabel(name, from) ?? one(others(this.#byTitle.get(words)));
    if (exact || /^(task )?[\d ]*$/.test(words)) return exact;
    const [rarest] = words
      .split(' ')
      .map((word) => this.#byWord.get(word) ?? [])
      .sort((a, b) => a.length - b.length);
    const within = others(rarest).filter((item) => ` ${this.#words.get(item)} `.includes(` ${words} `));
    return (within.length === 1 ? undefined : this.#underHeading(words, from)) ?? one(within);
  }

  #underHeading(words: string, from?: BacklogItem): Named | undefined {
    const items = this.#byHeading.get(words);
    return items && !items.some((item) => item === from) ? { items } : undefined;
  }

  /** Where each section numbers its items anew, a number means the item of the same section. */
  #labelled(name: string, from?: BacklogItem): BacklogItem[] {
    const key = keyOfLabel(name);
    const byNumber = /^\d+$/.test(key) ? (this.#byNumber.get(Number(key)) ?? this.#byLabel.get(`t${key}`)) : undefined;
    const found = (this.#byLabel.get(key) ?? byNumber ?? []).filter((item) => item !== from);
    const near = found.filter(({ headings }) => headings.at(-1) === from?.headings.at(-1));
    return near.length > 0 ? near : found;
  }
}
