// Takes the items from a tracker's issues in JSON, as `gh issue list --json` and `glab issue list -F json` print them.
import { messageOf, UserError } from '../errors.ts';
import { oneLine } from '../text.ts';
import type { BacklogItem, Mention } from './item.ts';

const HOW = 'Give it the output of: gh issue list --json number,title,body,url';
const AFTER = /\b(?:depends on|blocked by|requires|after:)[*_:\s-]*((?:(?:#\d+|https?:\S+\/issues\/\d+)(?:[\s,&*-]|and\b)*)+)/gi;

/** A list may begin with a bare box, which is no JSON. */
export const isJson = (text: string): boolean => /^\s*(?:\[\s*\{|\[\s*\]\s*$|\{\s*")/.test(text);

function parsed(file: string, text: string): unknown[] {
  try {
    return [JSON.parse(text) as unknown].flat();
  } catch (error) {
    throw new UserError('refused', `${file} is not valid JSON: ${oneLine(messageOf(error), 120)}.`, HOW);
  }
}

/** Anyone may have written an issue, so it cannot choose its task's id, or allow it to change tests. */
function itemOf(file: string, value: unknown, index: number): BacklogItem {
  const fields: Record<string, unknown> = typeof value === 'object' ? { ...value } : {};
  const text = (...names: string[]): string | undefined =>
    names.map((name) => fields[name]).find((each) => typeof each === 'string');
  const url = text('html_url', 'web_url', 'url');
  const number = Number(fields.number ?? fields.iid ?? /\/(\d+)$/.exec(url ?? '')?.[1]);
  const title = oneLine(text('title') ?? '', 1000);
  const line = index + 1;
  if (!Number.isSafeInteger(number) || number < 1 || title === '')
    throw new UserError(
      'refused',
      `Entry ${line} of ${file} has no ${title === '' ? 'title' : 'number'}.`,
      `${HOW} Nothing was added.`,
    );
  if (url !== undefined && !/^https?:\/\/[!-~]{1,500}$/.test(url))
    throw new UserError('refused', `The url of entry ${line} of ${file} is no web address.`, `${HOW} Nothing was added.`);
  const body = (text('body', 'description') ?? '').replace(/\r\n?/g, '\n').replace(/^\n+/, '').trimEnd();
  const mentions = [...`${title}\n${body}`.replace(/```[^]*?```|<!--[^]*?-->/g, '').matchAll(AFTER)].flatMap(([, names = '']) =>
    (names.match(/#\d+|https?:\S+\/issues\/\d+/g) ?? []).map((name): Mention => ({
      line,
      written: name,
      names: name,
      certainty: 'likely',
    })),
  );
  const isClosed = fields.closed === true || /^(closed|merged)$/i.test(text('state') ?? '');
  return {
    line,
    lastLine: line,
    state: isClosed ? 'done' : 'open',
    title,
    text: body === '' ? title : `${title}\n\n${body}`,
    headings: [],
    mentions,
    issue: { number, url },
  };
}

/** An issue's line is its place in the list. */
export function issueItems(file: string, text: string): BacklogItem[] {
  const items = parsed(file, text).map((value, index) => itemOf(file, value, index));
  return [...new Map(items.map((item) => [item.issue?.url ?? item.issue?.number, item])).values()];
}
