// Decides whether the parts of one list or section are steps, which are done one after another.
import { type BacklogItem, type Heading, isMost } from './item.ts';
import { labelOf } from './marks.ts';
import { areTestsFirst, handsOver, installs, introducesSteps, isTrial, startsProject } from './order-words.ts';
import { saysWhatToDo, topicOf } from './vocabulary.ts';
import { SIGNS } from './word-signs.ts';

/** A heading or an item. */
export type Place = Heading & Partial<Pick<BacklogItem, 'number' | 'mentions'>>;

/** Headings or items that stand side by side. */
export interface Siblings {
  parts: readonly Place[];
  /** What they stand under, from the outermost and without the file's title. */
  above: readonly Place[];
  /** What they stand right under, which may be that title. */
  parent?: Place;
  areItems: boolean;
  areInPhase: boolean;
  areForRalph: boolean;
}

/** The first `together` parts are one step, and each of the others is its own. */
export interface Procedure {
  together: number;
  /** Whether only the work itself suggests the order. */
  isImplied: boolean;
}

const hasNumber = ({ number, title }: Place): boolean => number !== undefined || /^\P{L}*?\d+[.):] /u.test(title);
/** A heading such as "High priority" or "Bugs from the review" only sorts work that may have nothing in common. */
const namesFeature = ({ title }: Place): boolean =>
  topicOf(title) === undefined && !/\b(?:priorit\w+|bugs|issues|fixes)\b/i.test(title);
const mayRunTogether = ({ above }: Siblings): boolean => above.some(({ title }) => SIGNS.anyOrder.test(title));

function areCalledSteps({ parts, parent }: Siblings): boolean {
  const areNumbered = parts.every(hasNumber);
  const titles = parts.map(({ title }) => title);
  if (parent && introducesSteps(parent.title, areNumbered)) return true;
  return areTestsFirst(titles[0] ?? '', titles[1] ?? '') || (areNumbered && parts.length > 2 && isTrial(titles.at(-1) ?? ''));
}

/** The numbers of a phase's parts say in which turn they are done, but those of bugs only name them. */
function areNumberedInPhase(siblings: Siblings): boolean {
  const hasTurn = (part: Place): boolean =>
    !/^\W*(?:bug|issue)|\[P\]/i.test(part.title) && (hasNumber(part) || /^(?:T-?)?\d/.test(labelOf(part.title).label ?? ''));
  return siblings.areInPhase && isMost(siblings.parts, hasTurn) && !mayRunTogether(siblings);
}

/** The items of one feature are a procedure if they begin by setting it up, or if they build it and then try it out. */
function buildOneFeature({ parts, parent }: Siblings): boolean {
  const titles = parts.map(({ title }) => title);
  const [first = ''] = titles;
  const isOneFeature = parent !== undefined && topicOf(parent.title) !== 'group';
  const endInTrial = isTrial(titles.at(-1) ?? '') && isMost(titles, (title) => saysWhatToDo(title) && !isTrial(title));
  return parts.length > 2 && (startsProject(first) || (isOneFeature && installs(first)) || (parent !== undefined && endInTrial));
}

/** Ralph takes one item at a time, so each of a feature or a phase may build on those above it. */
const areRalphsSteps = (siblings: Siblings): boolean =>
  siblings.areForRalph && (siblings.areInPhase || siblings.above.some(namesFeature)) && !mayRunTogether(siblings);

/** Returns how many items come before those that end the list by trying out the work or handing it over. */
function countBeforeEnding({ parts, parent, areInPhase }: Siblings): number {
  const titles = parts.map(({ title }) => title);
  const isOneFeature = parent !== undefined && (namesFeature(parent) || areInPhase);
  const isEnding = (title: string): boolean => handsOver(title) || isTrial(title);
  const count = titles.findLastIndex((title) => !isEnding(title)) + 1;
  const ending = titles.slice(count);
  return ending.some(handsOver) || (isOneFeature && count > 0) ? count : titles.length;
}

export function procedureOf(siblings: Siblings): Procedure | undefined {
  if (areCalledSteps(siblings) || areNumberedInPhase(siblings)) return { together: 1, isImplied: false };
  if (!siblings.areItems) return undefined;
  if (buildOneFeature(siblings) || areRalphsSteps(siblings)) return { together: 1, isImplied: true };
  const together = countBeforeEnding(siblings);
  return together < siblings.parts.length ? { together, isImplied: true } : undefined;
}
