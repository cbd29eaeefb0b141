// Takes the items from a file of plain bullets where nobody has said what its tasks are, by how its sections differ.
import { describedSections, headingItems } from './heading-items.ts';
import { type BacklogItem, bySection, isMost, isUnderAny, ownersOf, type ReadItems, warningOnAll } from './item.ts';
import { bulletItems, type Lists } from './list-items.ts';
import { leaveOutSections } from './notes.ts';
import { isInPhase } from './phases.ts';
import { announcesTasks, saysWhatToDo } from './vocabulary.ts';
import { SIGNS } from './word-signs.ts';

const hasLetteredId = ({ label = '' }: BacklogItem): boolean => /^[A-Z]/.test(label);
const isWork = ({ title }: BacklogItem): boolean => saysWhatToDo(title);
const isMeasurement = (item: BacklogItem): boolean => SIGNS.measurement.test(item.title) && !isWork(item);
const isInPlan = (item: BacklogItem): boolean =>
  isInPhase(item) || /^\W*(?:\w+ )?(?:plan|steps|tasks)\W*$/i.test(item.headings.at(-1)?.title ?? '');

/** Where the tasks of a plan have ids or say what to do, a section whose bullets do neither explains the plan. */
function leaveOutExplanations(lists: Lists, items: readonly BacklogItem[]): void {
  // Numbers that run on from one section to the next make one list of them.
  const runsOn = bySection(items).some(
    ([first], index, sections) => (first?.number ?? 0) - 1 === sections[index - 1]?.at(-1)?.number,
  );
  const isPlanned = (item: BacklogItem): boolean => isInPlan(item) || (runsOn && item.number !== undefined);
  const planned = items.filter(isPlanned);
  const isAnnounced = (item: BacklogItem): boolean =>
    isPlanned(item) ||
    item.headings.slice(1).some((heading) => lists.topic(heading) === 'group' || announcesTasks(heading.title));
  const isChecklist = ([first]: readonly BacklogItem[]): boolean => SIGNS.checklist.test(first?.headings.at(-1)?.title ?? '');
  if (planned.length > 0 || items.some(({ number }) => number !== undefined))
    leaveOutSections(items, (section) => isChecklist(section) && section[0] !== items[0] && !section.some(isPlanned));
  leaveOutSections(items, (section) => section.length > 2 && isMost(section, isMeasurement));
  if (items.filter(hasLetteredId).length * 3 > items.length * 2)
    leaveOutSections(items, (section) => !section.some(hasLetteredId));
  else if (isMost(planned, isWork))
    leaveOutSections(items, (section) => !section.some(isAnnounced) && section.filter(isWork).length * 3 < section.length);
}

/** In a file that is called a to-do list, people give a small task a bullet and a larger one a section of its own. */
export function plainItems(lists: Lists): ReadItems {
  const bullets = bulletItems(lists);
  leaveOutExplanations(lists, bullets.items);
  if (!lists.isCalledToDo || bullets.items.some(isInPlan)) return bullets;
  const described = describedSections(lists);
  // Prose that comes before all the bullets introduces them.
  const first = bullets.items.find((item) => item.state === 'open' && !isUnderAny(item, described))?.line ?? 0;
  const tasks = described.filter(({ line, title }) => line > first || saysWhatToDo(title));
  const sections = headingItems(lists, { tasks, guessed: [] });
  const taken = ownersOf(sections.items);
  const problem = 'Beside the bullets, a whole section is taken for a task on';
  return {
    items: [...bullets.items.filter(({ line }) => !taken.has(line)), ...sections.items].sort((a, b) => a.line - b.line),
    remarks: [...bullets.remarks, ...sections.remarks, ...warningOnAll(tasks, problem, 'If it is none, use --items bullets.')],
  };
}
