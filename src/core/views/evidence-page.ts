// What stands beside a task's diff: its evidence, its agent's words, and what a person can do about it.
import { counted, oneLine, plain } from '../text.ts';
import { lineWords, type LineComment } from './line-comments.ts';
import { reviewWords } from './review.ts';
import type { TaskDetails } from './tasks.ts';

interface Section {
  title: string;
  lines: string[];
  /** A list has one short fact on each line, and output is shown in the editor's font. */
  kind: 'list' | 'text' | 'output';
}

export interface EvidencePage {
  heading: string;
  status: string;
  /** The first is the likeliest. */
  buttons: { title: string; command: string }[];
  sections: Section[];
  hint: string;
}

export interface FromEvidencePage {
  /** Without a command, the page only says that it is ready. */
  command?: string;
  /** The task that the page showed when the button was clicked. */
  task?: string;
}

/** `task` is absent while none has been opened. */
export interface ToEvidencePage {
  task?: string;
  page?: EvidencePage;
}

export function evidencePage(
  task: TaskDetails,
  comments: readonly LineComment[],
  buttons: EvidencePage['buttons'],
): EvidencePage {
  const { headline, text, detail, evidence, objections, history, status, remarks = [], questions = [] } = task;
  const last = history.at(-1);
  const found = objections.map((objection) => objection.text);
  const outputs = status === 'failed' ? [last?.check?.tail] : objections.map(({ output }) => output);
  const sections: [string, Section['kind'], (string | null | undefined)[]][] = [
    ['Why', 'text', status === 'held' && found.length > 0 ? found : [detail]],
    ['Evidence', 'list', [...(evidence?.split(' · ') ?? []), ...(status === 'held' ? [] : found), ...remarks]],
    ['Its agent asked', 'text', questions],
    ['Its agent said', 'text', [last?.report?.text]],
    [status === 'failed' ? "The check's output" : 'With the earlier tests', 'output', outputs],
    [
      `${counted(comments.length, 'comment')}, not sent yet`,
      'list',
      comments.map((comment) => `${comment.path}, ${lineWords(comment)}: ${comment.text}`),
    ],
    ['You asked', 'text', [task.revision]],
    ['The task', 'text', [text.trim() === headline ? undefined : text]],
  ];
  return {
    heading: oneLine(headline),
    status: reviewWords(task),
    buttons,
    hint: task.changes?.count && comments.length === 0 ? 'To comment, click the + beside a line of the diff.' : '',
    sections: sections
      .map(([title, kind, lines]) => ({ title, kind, lines: lines.flatMap((line) => plain(line ?? '').trimEnd() || []) }))
      .filter(({ lines }) => lines.length > 0),
  };
}
