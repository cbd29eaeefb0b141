// Takes items for notes by the section that they stand in, and names them.
import { counted } from '../text.ts';
import { type BacklogItem, bySection, grouped, type Heading, isMost, isUnderAny, type Remark, warning, wordsOf } from './item.ts';
import type { Lists } from './list-items.ts';
import { isPhase } from './phases.ts';
import { SIGNS } from './word-signs.ts';

/** Makes notes of the open items that have no ids, in each section that the test chooses. */
export function leaveOutSections(items: readonly BacklogItem[], areNotes: (section: BacklogItem[]) => boolean): void {
  for (const section of bySection(items).filter(areNotes))
    for (const item of section) if (item.state === 'open' && !item.label && !item.parent) item.state = 'note';
}

/** A summary lists items again by their ids, and its boxes are seldom kept up. */
export function leaveOutSummaries(items: readonly BacklogItem[]): void {
  const byLabel = grouped(items, ({ label = '' }) => (/^[A-Z]/.test(label) ? label : undefined));
  const isInSummary = ({ headings }: BacklogItem): boolean =>
    headings.slice(1).some(({ title }) => /summary|check ?list/i.test(title));
  for (const [first, ...others] of byLabel.values())
    for (const item of others)
      if (item.state === 'open' && first && !isInSummary(first) && isInSummary(item)) item.state = 'note';
}

/** A report of progress has a box for each phase, whose tasks stand under that phase's heading. */
export function leaveOutProgress(items: readonly BacklogItem[]): void {
  const nameOf = ({ title }: Heading): string => wordsOf(title).split(' ', 3).join(' ');
  const phases = [...new Set(items.flatMap(({ headings }) => headings))].filter(isPhase);
  const names = new Set(phases.map(nameOf));
  const repeatsPhase = (item: BacklogItem): boolean =>
    item.parent ? repeatsPhase(item.parent) : isPhase(item) && !isUnderAny(item, phases) && names.has(nameOf(item));
  for (const item of items) if (item.state === 'open' && repeatsPhase(item)) item.state = 'note';
}

/** A line such as "Make sure that:" may stand between the heading and its boxes. */
export const isInChecklist = ({ headings }: BacklogItem, { titleLine }: Lists): boolean =>
  headings.slice(-2).some(({ line, title }) => line !== titleLine && SIGNS.checklist.test(title));

/** Beside tasks that have ids, a section such as "Prerequisites" whose boxes have none lists what to check. */
export function leaveOutChecklists(items: readonly BacklogItem[], lists: Lists): void {
  const hasId = ({ label, parent }: BacklogItem): boolean => (label ?? parent?.label) !== undefined;
  if (isMost(items, hasId))
    leaveOutSections(items, (section) => !section.some(hasId) && section.every((item) => isInChecklist(item, lists)));
}

/** What is taken for a note is named, a section at a time, so that a task cannot be lost unseen. */
export function remarksOnNotes(items: readonly BacklogItem[]): Remark[] {
  const notes = items.filter(({ state }) => state === 'note');
  return bySection(notes).map((section) => {
    const problem = `${counted(section.length, 'item')} here ${section.length > 1 ? 'are taken for notes' : 'is taken for a note'}, and left out.`;
    return warning(section[0]?.line ?? 1, problem, 'If one is a task, move it to the other tasks.');
  });
}
