// A message is Markdown with `key: value` lines between fences. Agents write it by hand, so it is often not valid YAML.
import { type Message, parseConfidence } from '../core/messages/message.ts';
import { oneLine, plain } from '../core/text.ts';

/** This key marks a file that `tx` wrote whole, so that nobody waits for more of it. */
const FORMAT_KEY = 'tx-format';
const FORMAT_VERSION = '1';
const FENCE = /^\s*-{3,}\s*$/;
const FIELD = /^\s*(?:[-*] )?[*"']*([A-Za-z][\w -]{0,40}?)[*"']*\s*:(?:\*\*)?(.*)$/;
const HEADER_LINE_LIMIT = 200;

export type Header = Partial<
  Record<
    'to' | 'from' | 'type' | 'status' | 'requester' | 'msg-id' | 'in-reply-to' | 'confidence' | 'headline' | 'timestamp',
    string
  >
>;

/** A NUL is left out, as a file that has one is not taken for text. */
export function formatMessage(header: Header, body: string): string {
  const lines = Object.entries(header).flatMap(([key, value]) => (value ? `${key}: ${oneLine(value, 300)}\n` : []));
  return `---\n${lines.join('')}${FORMAT_KEY}: ${FORMAT_VERSION}\n---\n\n${body.replaceAll('\0', '').trimEnd()}\n`;
}

export interface ParsedMessage extends Omit<Message, 'id' | 'file' | 'vouched'> {
  /** Whether `tx` wrote the file, which it does in one step. */
  whole: boolean;
  timestamp?: string;
}

function valueOf(raw: string, key: string): string {
  const value = raw.trim();
  const quoted = /^(["'`“‘])(.*)["'`”’](\s+# .*)?$/.exec(value)?.[2];
  return quoted?.trim() ?? (key === 'headline' ? value : value.replace(/\s# .*$/, ''));
}

/** Returns the first line that says something. A heading such as `## Question` only announces it. */
export function headlineOf(body: string): string {
  const lines = body.slice(0, 4000).split('\n');
  const first = lines.find((line) => /[\p{L}\p{N}]/u.test(line) && !/^#+\s*(question|task|summary|answer)\s*$/i.test(line));
  return oneLine((first ?? lines.join(' ')).replace(/^#+\s+/, ''), 120);
}

/** A model sometimes writes the code fence that it would show the file in. */
function withoutCodeFence(text: string): string {
  const inside = text.trimStart().replace(/^```\w*[ ]*\n/, '');
  return inside.length < text.trimStart().length ? inside.trim().replace(/\n```$/, '') : inside;
}

/** Returns undefined until the text has its whole front matter. */
export function parseMessage(text: string): ParsedMessage | undefined {
  const content = withoutCodeFence(text);
  const lines = content.split('\n', HEADER_LINE_LIMIT);
  const end = lines.findIndex((line, index) => index > 0 && FENCE.test(line));
  if (!FENCE.test(lines[0] ?? '') || end < 0) return undefined;

  // What tx wrote has no quotes or comments, so there they are part of the value.
  const whole = lines.slice(1, end).some((line) => line.startsWith(`${FORMAT_KEY}: `));
  const fields = new Map<string, { value: string; indent: number }>();
  for (const line of lines.slice(1, end)) {
    const [, name, raw] = FIELD.exec(plain(line.slice(0, 2000))) ?? [];
    if (name === undefined || raw === undefined) continue;
    const key = name.toLowerCase().replace(/[-_ ]/g, '');
    const indent = line.length - line.trimStart().length;
    // An indented `to:` belongs to some nested field, unless it is the only one.
    if (indent < (fields.get(key)?.indent ?? Infinity))
      fields.set(key, { value: oneLine(whole ? raw : valueOf(raw, key), 300), indent });
  }
  const field = (key: string): string | undefined => fields.get(key)?.value || undefined;
  const word = (key: string): string | undefined => field(key)?.toLowerCase().replace(/[_ ]/g, '-');
  const body = content.slice(lines.slice(0, end + 1).join('\n').length).trim();
  const headline = field('headline');
  return {
    alias: field('msgid') ?? field('id'),
    from: field('from') ?? '',
    to: field('to'),
    type: word('type') ?? 'update',
    status: field('status')?.toLowerCase(),
    requester: field('requester'),
    inReplyTo: field('inreplyto'),
    confidence: parseConfidence(field('confidence')),
    headline: headline && (whole || !/^[|>][-+]?$/.test(headline)) ? oneLine(headline, 120) : headlineOf(body),
    body,
    whole,
    timestamp: field('timestamp'),
  };
}
