// Says what adding a backlog file has done, or would do.
import { counted, oneLine } from '../text.ts';
import type { AddedFromFile, FileResult } from '../work/backlog-requests.ts';
import { isOpenStatus } from '../work/task.ts';

const OUTCOME_WORDS: Record<AddedFromFile['outcome'], string> = {
  added: 'added',
  changed: 'changed',
  requeued: 'queued again',
  removed: 'removed',
  known: 'added before',
  ticked: 'ticked, and left out',
  dropped: 'dropped, and left out',
  optional: 'optional, and left out',
  unlisted: 'no longer in the file',
};

const ORDER_WORDS: Partial<Record<FileResult['format'], string>> = {
  'spec-kit': "The order is spec-kit's: one task after another, and neighbours with [P] side by side.",
  kiro: "The order is Kiro's: one task after another.",
  phases: 'Each phase waits for the one before.',
};

const LISTED_EARLIER = 4;

const isLeftOut = ({ outcome }: AddedFromFile): boolean => ['ticked', 'dropped', 'optional', 'unlisted'].includes(outcome);
const isUnderWay = ({ status }: AddedFromFile): boolean => status !== null && isOpenStatus(status);

export const changesSomething = ({ outcome }: AddedFromFile): boolean =>
  ['added', 'changed', 'requeued', 'removed'].includes(outcome);

function stateWords(item: AddedFromFile): string {
  const { id, outcome, status, isOutdated } = item;
  if (outcome === 'added') return '';
  if (outcome === 'removed') return `removed, as its item is ${item.line === null ? 'gone' : 'no longer open'}`;
  if (outcome === 'requeued') return OUTCOME_WORDS.requeued;
  if (isLeftOut(item)) return `${status}, although its item is no longer open. To stop it: tx task cancel ${id}`;
  const words = `${OUTCOME_WORDS[outcome]}, ${status}`;
  const remedy = status === 'done' ? 'give the item a new "(id: NAME)"' : 'cancel the task and add the file again';
  return isOutdated ? `${words}, and without your edit. To have that done, ${remedy}` : words;
}

/** Returns a line for each task, with what it comes after. */
export function itemLines({ items }: FileResult): string[] {
  return items
    .filter((item) => !isLeftOut(item) || isUnderWay(item))
    .map((item) => {
      const { id, headline, after } = item;
      const more = after.length > LISTED_EARLIER ? ` and ${after.length - LISTED_EARLIER} more` : '';
      const remarks = [stateWords(item), after.length > 0 && `after ${after.slice(0, LISTED_EARLIER).join(', ')}${more}`];
      return oneLine([`${id} ${headline}`, ...remarks.flatMap((words) => (words ? `(${words})` : []))].join(' '), 600);
    });
}

export function summaryOf({ items, format }: FileResult): string {
  const counts = Object.entries(OUTCOME_WORDS).flatMap(([outcome, words]) => {
    const { length } = items.filter((item) => item.outcome === outcome);
    return length > 0 || outcome === 'added' ? `${length} ${words}` : [];
  });
  const { length: waiting } = items.filter(({ after }) => after.length > 0);
  const order =
    waiting > 0 ? [`${counted(waiting, 'task')} ${waiting > 1 ? 'come' : 'comes'} after others.`, ORDER_WORDS[format]] : [];
  return [`${counts.join('; ')}.`, ...order].filter(Boolean).join(' ');
}
