// Words the commits that the supervisor makes of a task's work.
import { oneLine, plain } from '../text.ts';
import { lastReportOf, type Task } from './task.ts';

const SUBJECT_CHARACTERS = 100;

export function commitMessage(task: Task, ...trailers: string[]): string {
  const subject = oneLine(task.headline, SUBJECT_CHARACTERS);
  const text = plain(task.text).trim();
  const detail = text.startsWith(`${subject}\n`) || text === subject ? text.slice(subject.length).trim() : text;
  const said = lastReportOf(task)?.text;
  const paragraphs = [
    subject,
    detail,
    said && `Its agent said: ${oneLine(said, 1000)}`,
    [`Tx-Task: ${task.id}`, ...trailers].join('\n'),
  ];
  return `${paragraphs.filter(Boolean).join('\n\n')}\n`;
}
