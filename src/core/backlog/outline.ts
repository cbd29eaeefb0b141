// Arranges a file's lines into sections, nested list entries and tables.
import type { Heading } from './item.ts';
import { type Line, startsWithBox } from './lines.ts';
import { isOrderLine } from './marks.ts';

export interface Section extends Heading {
  /** What precedes the first heading is a section of level 0. */
  level: number;
  parent?: Section;
  /** Its own heading, after those above it. */
  path: Heading[];
  /** Its lines up to the next heading of any level. */
  body: Line[];
  /** Those of them that belong to no list. */
  prose: Line[];
}

export interface Entry {
  first: Line;
  /** All further lines that belong to it, with those of the entries under it. */
  detail: Line[];
  children: Entry[];
  parent?: Entry;
  section: Section;
  /** The line that introduces its list, such as "Out of scope:". */
  lead?: Heading;
  /** The entries of one list share this. */
  siblings: Entry[];
}

export interface Table {
  section: Section;
  rows: Line[];
}

export interface Outline {
  lines: readonly Line[];
  sections: Section[];
  /** These are the entries that stand under no other. */
  entries: Entry[];
  tables: Table[];
}

const LEAD = /^(?:(\*\*|__)[^*_]{1,80}\1:?|[^:]{1,80}[:：][*_]*)$/;
/** A few words on a line of their own introduce a list even with no colon. */
const LABEL = /^(?:\S+ ){0,2}\S*[\p{L}\p{N}]$/u;
const MOST_NESTING = 20;

/** One stray space does not put an item under the one before, unless only that one has a box. */
const isUnder = (line: Line, { first }: Entry): boolean =>
  line.indent >= first.indent + (line.is === 'item' && (startsWithBox(line) || !startsWithBox(first)) ? 2 : 1);

/** Whether a line that is not indented still belongs to the entry before it. */
function continues(line: Line, previous: Line, next: Line | undefined): boolean {
  if (line.is === 'code') return true;
  if (!['text', 'quote', 'table'].includes(line.is)) return false;
  if (isOrderLine(line.text)) return true;
  if (LEAD.test(line.text) && next?.is === 'item') return false;
  const introducesCode = line.text.endsWith(':') && next?.is === 'code';
  return introducesCode || previous.number === line.number - 1 || previous.text.endsWith(':');
}

function newSection({ number, level = 0, content = '' }: Partial<Line> & { number: number }, before?: Section): Section {
  let parent = before;
  while (parent && parent.level >= level) parent = parent.parent;
  const heading = { line: number, title: content };
  return { ...heading, level, parent, path: parent ? [...parent.path, heading] : [], body: [], prose: [] };
}

/** Returns the entries that stay open at a line, from the outermost. */
function openAt(line: Line, open: readonly Entry[], previous: Line | undefined, next: Line | undefined): Entry[] {
  const isInsideBlock = line.is === 'code' && previous?.is === 'code';
  const around = isInsideBlock ? [...open] : open.filter((entry) => isUnder(line, entry));
  return around.length === 0 && previous && continues(line, previous, next) ? [...open] : around;
}

export function outlineOf(lines: readonly Line[]): Outline {
  let section = newSection({ number: 0 });
  const outline: Outline = { lines, sections: [section], entries: [], tables: [] };
  const written = lines.filter(({ is }) => is !== 'blank');
  let open: Entry[] = [];
  let list: Entry[] = [];
  let lead: Heading | undefined;
  for (const [index, line] of written.entries()) {
    const previous = written[index - 1];
    const withBlanks = lines.slice(previous?.number ?? 0, line.number);
    // A comment between two items does not end their list.
    if (line.is !== 'comment' || open.some((entry) => isUnder(line, entry))) {
      open = openAt(line, open, previous, written[index + 1]);
      for (const entry of open) entry.detail.push(...withBlanks);
    }
    if (line.is === 'heading' && open.length === 0) {
      section = newSection(line, section);
      outline.sections.push(section);
    } else section.body.push(...withBlanks);

    if (line.is === 'item' && open.length < MOST_NESTING) {
      const siblings = open.at(-1)?.children ?? list;
      const entry = { first: line, detail: [], children: [], parent: open.at(-1), section, lead, siblings };
      siblings.push(entry);
      if (open.length === 0) outline.entries.push(entry);
      open.push(entry);
    } else if (open.length === 0 && line.is !== 'comment') {
      list = [];
      const startsParagraph = previous?.is !== 'text' || withBlanks.length > 1;
      const isLead = line.is === 'text' && (LEAD.test(line.text.trim()) || (LABEL.test(line.text) && startsParagraph));
      lead = isLead ? { line: line.number, title: line.text.replace(/^[\s*_]+|[*_:：]+$/g, '') } : undefined;
      if (line.is !== 'heading') section.prose.push(line);
      if (line.cells && (previous?.is !== 'table' || withBlanks.length > 1)) outline.tables.push({ section, rows: [] });
      if (line.cells) outline.tables.at(-1)?.rows.push(line);
    }
  }
  return outline;
}

export const withDescendants = (entries: readonly Entry[]): Entry[] =>
  entries.flatMap((entry) => [entry, ...withDescendants(entry.children)]);
