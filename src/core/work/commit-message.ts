// Words the commits that the supervisor makes of a task's work.
import { issueTrailer } from '../backlog/origin.ts';
import { isPerson } from '../messages/address.ts';
import { oneLine, plain } from '../text.ts';
import { lastReportOf, type Task } from './task.ts';

const SUBJECT_CHARACTERS = 100;
/** After one of these words, a forge closes the issue that a link or a key names. */
const CLOSES_ISSUE = /\b((?:clos|fix|resolv|implement|reopen|complet)\w*:?\s+(?:issues?\s+)?)(?=<?https?:|[A-Z][A-Z\d_]*-\d)/gi;

/** Rewords what a forge or a CI service would obey in a commit's message: references, mentions, commands and trailers. */
export function asInertText(text: string): string {
  return text
    .replace(/(\S?)#(?=\d)/g, (_, before: string) => `${before}${/\w/.test(before) ? ' ' : ''}no. `)
    .replace(/(?<!\w)#(?=[a-z])/gi, '# ')
    .replace(CLOSES_ISSUE, '$1ref. ')
    .replace(/\[([^\]\n]*\b(?:skip|no|ci)\b[^\]\n]*)\]/gi, '($1)')
    .replaceAll('***NO_CI***', 'NO CI')
    .replace(/(?<![\w/])@(?=[a-z\d-]+(?![\w/-]))/gi, '(at)')
    .replace(/\b(skip-checks|[a-z-]+-by|Tx-\w+|BREAKING[ -]CHANGE|Release-As):/gi, '$1 -');
}

export const taskTrailer = ({ id }: Pick<Task, 'id'>): string => `Tx-Task: ${id}`;

/** What the person has written stays as it is, since they may well mean it to close an issue. Anyone can write an issue. */
export function commitMessage(task: Task, ...trailers: string[]): string {
  const subject = oneLine(task.headline, SUBJECT_CHARACTERS);
  const text = plain(task.text).trim();
  const detail = text.startsWith(`${subject}\n`) || text === subject ? text.slice(subject.length).trim() : text;
  const said = lastReportOf(task)?.text;
  const issue = task.origin?.issue;
  const paragraphs = [
    ...[subject, detail].map((part) => (isPerson(task.from) && !issue ? part : asInertText(part))),
    said && `Its agent said: ${asInertText(oneLine(said, 1000))}`,
    [...(issue ? [issueTrailer(issue)] : []), taskTrailer(task), ...trailers].join('\n'),
  ];
  return `${paragraphs.filter(Boolean).join('\n\n')}\n`;
}

/** Words the commit that undoes a rejected task, and the later ones that cannot do without it. */
export function revertMessage(tasks: readonly Task[]): string {
  const [subject, ...others] = tasks.map(({ headline }) => asInertText(oneLine(headline, SUBJECT_CHARACTERS)));
  const paragraphs = [
    `Revert "${subject}"`,
    ...others.map((other) => `This also reverts "${other}", which needs it.`),
    tasks.map(({ id }) => `Tx-Reverts: ${id}`).join('\n'),
  ];
  return `${paragraphs.join('\n\n')}\n`;
}
