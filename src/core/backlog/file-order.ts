// Finds the order that a file as a whole states or implies, apart from its phases and from what its items say.
import { type BacklogItem, bySection, isMost, ownersOf, statesOwnOrder } from './item.ts';
import { isWritten, type Line } from './lines.ts';
import type { Lists } from './list-items.ts';
import { asksForOrder, startsProject } from './order-words.ts';
import { isInPhase } from './phases.ts';
import { type StatedOrder, statedOrderOf } from './stated-order.ts';

/** Nothing can be done before the project is there, so a plan that begins with it and has no other order goes on from the top. */
function buildsFromScratch(items: readonly BacklogItem[]): boolean {
  const [first] = bySection(items).find((section) => section.some(({ state }) => state === 'open')) ?? [];
  const isStart = first !== undefined && [first, ...first.headings.slice(-1)].some(({ title }) => startsProject(title));
  return isStart && !items.some((item) => isInPhase(item) || statesOwnOrder(item));
}

/** A plan is written for an agent that takes one item at a time, so its writer has had no need to say more than their numbers. */
function isNumberedPlan(file: string, items: readonly BacklogItem[]): boolean {
  const open = items.filter(({ state }) => state === 'open');
  const hasNumber = ({ label, headings }: BacklogItem): boolean =>
    /^(?:(?:US|TASK)-?)?\d/.test(label ?? '') || /^\d+\.\d/.test(headings.at(-1)?.title ?? '');
  return /(?:plan[^/]*|(?:^|\/)tasks\.md)$/i.test(file) && isMost(open, hasNumber) && !items.some(statesOwnOrder);
}

export function orderOfFile(
  file: string,
  items: readonly BacklogItem[],
  { outline }: Lists,
): { isInOrder: boolean; statedOrder: StatedOrder[] } {
  const owners = ownersOf(items.filter(({ state }) => state !== 'note'));
  const isApart = ({ number }: Line): boolean => !owners.has(number);
  const isAsked = outline.lines.some((line) => isWritten(line) && isApart(line) && asksForOrder(line.text));
  // A list whose items are numbered "1.0", with parts "1.1", is written to be worked through from the top.
  const isOutline = items.some(({ label, parent }) => label === '1.1' && parent?.label === '1.0');
  const statedOrder = outline.sections.flatMap((section) => statedOrderOf(section, isApart));
  const isImplied = statedOrder.length === 0 && (buildsFromScratch(items) || isNumberedPlan(file, items));
  return { isInOrder: isAsked || isOutline || isImplied, statedOrder };
}
