// Words the commit that a task gets on the person's branch.
import { UserError } from '../errors.ts';
import { oneLine } from '../text.ts';

const OWN_TRAILER = /^Tx-[A-Z]\w+: /;

/** `source` is the message that the supervisor has given the work. Its trailers stay, as the work is known by them. */
export function landingMessage(form: string, task: string, source: string): string {
  const [title = '', ...lines] = source.trim().split('\n');
  const bodyLength = lines.findLastIndex((line) => !OWN_TRAILER.test(line)) + 1;
  const values: Record<string, string> = { title, id: task, body: lines.slice(0, bodyLength).join('\n').trim() };
  const [subject = '', ...rest] = form
    .replace(/\{(\w+)\}/g, (whole, name: string) => values[name] ?? whole)
    .trim()
    .split('\n');
  const paragraphs = [subject || title, rest.join('\n').trim(), lines.slice(bodyLength).join('\n')];
  return `${paragraphs.filter(Boolean).join('\n\n')}\n`;
}

export const subjectOf = (message: string): string => message.split('\n', 1)[0] ?? '';

export function withSubject(message: string, edited: string | undefined): string {
  if (edited === undefined) return message;
  const subject = oneLine(edited, 1000);
  if (subject === '') throw new UserError('usage', 'A subject is empty.', 'Give it some words.');
  return `${subject}${message.slice(subjectOf(message).length)}`;
}
