// Says what adding a backlog file has done, or would do.
import { linesIn } from '../backlog/item.ts';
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
  waves: "The order is that of Kiro's waves: each waits for the one before.",
  phases: 'Each phase or step waits for the one before.',
};

const HOW_TO_ORDER: Partial<Record<FileResult['format'], string>> = {
  'spec-kit': 'take out their "[P]"',
  issues: 'write "Depends on #12" in an issue',
};
const HOW_TO_ORDER_A_LIST = 'add a line "Work through these in order", or "(after: NAME)" to an item';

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

/** An order that is only implied cannot always be seen, so a person is also told when there is none. */
function orderWords({ items, format }: FileResult): (string | undefined)[] {
  const { length: waiting } = items.filter(({ after }) => after.length > 0);
  if (waiting > 0) return [`${counted(waiting, 'task')} ${waiting > 1 ? 'come' : 'comes'} after others.`, ORDER_WORDS[format]];
  if (items.every(isLeftOut)) return ['No item is open.'];
  const remedy = HOW_TO_ORDER[format] ?? HOW_TO_ORDER_A_LIST;
  const areSeveral = items.filter(({ outcome }) => outcome === 'added').length > 1;
  return areSeveral ? [`No task waits for another, so they may run at the same time: if the order matters, ${remedy}.`] : [];
}

export function summaryOf(result: FileResult): string {
  const counts = Object.entries(OUTCOME_WORDS).flatMap(([outcome, words]) => {
    const same = result.items.filter((item) => item.outcome === outcome);
    // What is left out without a tick may be work that was meant, so its lines are given.
    const isSetAside = result.format !== 'issues' && (outcome === 'dropped' || outcome === 'optional');
    const places = isSetAside ? ` (${linesIn(same.flatMap(({ line }) => (line === null ? [] : { line })))})` : '';
    return same.length > 0 || outcome === 'added' ? `${same.length} ${words}${places}` : [];
  });
  return [`${counts.join('; ')}.`, ...orderWords(result)].filter(Boolean).join(' ');
}
