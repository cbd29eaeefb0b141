// Prepares what the gates have found in a task's work for a person to read.
import type { TaskDetails } from './tasks.ts';

type Objection = TaskDetails['objections'][number];

const START_OF_FILE = /^(?=--- .*\n\+\+\+ )/m;

/** Several gates often object to one change, and its reader needs to see each file's diff only once. */
export function withEachChangeOnce(objections: readonly Objection[]): Objection[] {
  const filesOf = ({ diff }: Objection): string[] => diff?.split(START_OF_FILE).map((file) => file.replace(/\n$/, '')) ?? [];
  return objections.map((objection, index) => {
    const shown = objections.slice(0, index).flatMap(filesOf);
    const unseen = filesOf(objection).filter((file) => !shown.includes(file));
    return { ...objection, diff: unseen.join('\n') || null };
  });
}
