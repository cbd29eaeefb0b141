// Where a task was taken from, and what its agent and its commit are told of that.
import { safeLine } from '../messages/prompts.ts';

/** What can stand for a task in a Markdown file. */
export const ITEM_KINDS = ['boxes', 'bullets', 'headings', 'rows'] as const;
export type ItemKind = (typeof ITEM_KINDS)[number];

/** What is piped in has no name by which it could be known again. */
export const STANDARD_INPUT = 'standard input';

export interface Issue {
  number: number;
  url?: string;
}

export interface Origin {
  /** The file's path from the workspace's root. */
  file: string;
  line: number;
  /** The headings above the item, from the outermost. */
  headings: string[];
  /** The text of the items under which it stands. */
  parent?: string;
  issue?: Issue;
  /** How the file was read, and whether a person has chosen that. */
  kind?: ItemKind;
  isKindChosen?: boolean;
  /** A digest of the item's whole text, of which a task's record has only the start. */
  digest: string;
  /** Whether the item says so itself. */
  mayChangeTests?: boolean;
  /** Whether the task is done and its item has since been ticked or deleted. The same words are then new work. */
  isClosed?: boolean;
}

/** Issues of two repositories can have one number. */
export const keyOfIssue = ({ number, url }: Issue): string => url ?? `#${number}`;

const HEADINGS_CHARACTERS = 120;
const PARENT_CHARACTERS = 80;
const CONTEXT_RULE = '\n\n<!-- The task ends here. What follows says where it comes from. -->\n';

/** Returns what the JSON documents say of an origin. An issue has no line. */
export const originView = ({ file, line, issue }: Origin) => ({ file, line: issue ? null : line, issue: issue ?? null });

export function placeOf({ file, line, issue }: ReturnType<typeof originView>): string | undefined {
  if (issue) return `issue ${keyOfIssue(issue)}`;
  return file === STANDARD_INPUT ? undefined : `${file}, line ${line}`;
}

/** Returns the sentences that are typed with a task. They are short, and `file` has what they leave out. */
export function originWords(origin: Origin, file: string): string {
  const { headings, parent = '' } = origin;
  const place = placeOf(originView(origin));
  const path = headings.join(' > ');
  const isCut = path.length > HEADINGS_CHARACTERS || parent.length > PARENT_CHARACTERS;
  const sentences = [
    place && `It is from ${safeLine(place, 120)}.`,
    isCut && `Its headings, and what it is part of, are at the end of ${file}, so read that too.`,
    !isCut && path && `It stands under "${safeLine(path, HEADINGS_CHARACTERS)}".`,
    !isCut && parent && `It is part of "${safeLine(parent, PARENT_CHARACTERS)}".`,
  ];
  return sentences.filter(Boolean).join(' ');
}

/** Returns the content of the file from which an agent reads a task. */
export function withContext(text: string, origin: Origin): string {
  const { headings, parent } = origin;
  const place = placeOf(originView(origin));
  const lines = [
    place && `From: ${place}`,
    headings.length > 0 && `Under: ${headings.join(' > ')}`,
    parent && `It is one part of this, whose other parts are tasks of their own:\n${parent}`,
  ].filter(Boolean);
  return lines.length > 0 ? `${text}${CONTEXT_RULE}${lines.join('\n')}` : text;
}

export function withoutContext(content: string): string {
  const end = content.lastIndexOf(CONTEXT_RULE);
  return end < 0 ? content : content.slice(0, end);
}

/** The trailer links the commit to its issue. It does not close it, which is for the person to decide. */
export function issueTrailer({ number, url }: Issue): string {
  const project = /^https?:\/\/[^/]+\/([\w./-]+?)(?:\/-)?\/issues\/\d+$/.exec(url ?? '')?.[1];
  if (url === undefined) return `Refs: #${number}`;
  return project ? `Refs: ${project}#${number} (${url})` : `Refs: ${url}`;
}
