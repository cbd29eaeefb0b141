// Finds the phases of a plan: parts with a title such as "Phase 2", the steps of a procedure, and the sections that close it.
import { type BacklogItem, grouped, type Heading, isMost, type Phase, statesOwnOrder } from './item.ts';
import { areTestsFirst, closesPlan, installs, introducesSteps, isTrial, startsProject } from './order-words.ts';
import { saysWhatToDo, topicOf } from './vocabulary.ts';

const NAME = String.raw`phase|stage|step|wave|sprint|milestone|(?:m|part |round |batch )(?=\d)|month|week|day|iteration|fa[sz][ea]|[eé]tap[ae]?|pass?o|semana|schritt|tahap|giai đoạn|этап|фаза|шаг|[阶階]段|步[骤驟]|迭代|フェーズ|ステップ`;
const CHINESE = '一二三四五六七八九';
const ROMAN = ['i', 'ii', 'iii', 'iv', 'v', 'vi', 'vii', 'viii', 'ix', 'x'];
const PHASE = new RegExp(
  String.raw`^[^\p{L}\p{N}]*(?:(?:${NAME})\s*(\d+)(?:\.(\d+))?([a-z]\b)?|(?:${NAME})\s+([a-h]|${ROMAN.join('|')})\b|(?:阶段|第(?=.(?:[阶階]段|[步层周期轮])))([${CHINESE}\d])|(\d)(?=단계))`,
  'iu',
);
const letterNumber = (letter = ''): number => (letter === '' ? 0 : parseInt(letter, 36) - 9);

/** Returns a number by which "6", "6b" and "7" are in order, and so are "3.9" and "3.10", or "Sprint 1 Week 1" and "Sprint 1 Week 2". */
function phaseNumber(title: string): number | undefined {
  const [start, whole, decimal, suffix, letters, chinese, korean] = PHASE.exec(title) ?? [];
  if (start === undefined) return undefined;
  if (chinese) return CHINESE.indexOf(chinese) + 1 || Number(chinese);
  if (letters) return ROMAN.indexOf(letters.toLowerCase()) + 1 || letterNumber(letters);
  const part = decimal ?? PHASE.exec(title.slice(start.length))?.[1] ?? '0';
  return Number(whole ?? korean) + Number(part) / 1e3 + letterNumber(suffix) / 1e6;
}

export const isPhase = ({ title }: Heading): boolean => PHASE.test(title);
export const isInPhase = (item: BacklogItem): boolean => [...item.headings, item].some(isPhase);

/** A heading or an item. */
type Place = Heading & Partial<Pick<BacklogItem, 'number' | 'mentions'>>;

const withParents = (item: BacklogItem): Place[] => [...(item.parent ? withParents(item.parent) : []), item];
const placesOf = (item: BacklogItem): Place[] => [...item.headings, ...withParents(item)];
const hasNumber = ({ number, title }: Place): boolean => number !== undefined || /^\P{L}*?\d+[.):] /u.test(title);

function areSteps(parts: readonly Place[], above: Place | undefined): boolean {
  const areNumbered = parts.every(hasNumber);
  const titles = parts.map(({ title }) => title);
  if (above && introducesSteps(above.title, areNumbered)) return true;
  return areTestsFirst(titles[0] ?? '', titles[1] ?? '') || (areNumbered && parts.length > 2 && isTrial(titles.at(-1) ?? ''));
}

/** The items of one feature are a procedure if they begin by setting it up, or if they build it and then try it out. */
function implySteps(items: readonly Place[], above: Place | undefined): boolean {
  const titles = items.map(({ title }) => title);
  const [first = ''] = titles;
  const isOneFeature = above !== undefined && topicOf(above.title) !== 'group';
  const endInTrial = isTrial(titles.at(-1) ?? '') && isMost(titles, (title) => saysWhatToDo(title) && !isTrial(title));
  return items.length > 2 && (startsProject(first) || (isOneFeature && installs(first)) || (above !== undefined && endInTrial));
}

/** Returns the phases among the headings and the items, by their lines. */
function phasesByLine(items: readonly BacklogItem[]): Map<number, Phase> {
  const places = new Map<number, { place: Place; above?: Place }>();
  for (const path of items.map(placesOf))
    for (const [index, place] of path.entries()) places.set(place.line, { place, above: path[index - 1] });
  const itemLines = new Set(items.map(({ line }) => line));
  const phases = new Map<number, Phase>();
  for (const [series, members] of grouped(places.values(), ({ above }) => above?.line ?? 0)) {
    const parts = members.map(({ place }) => place);
    const above = members[0]?.above;
    // Where the parts say what they come after, their writer has given the order already.
    const mayBeSteps = parts.length > 1 && !parts.some((part) => isPhase(part) || statesOwnOrder(part));
    const isStated = mayBeSteps && areSteps(parts, above);
    const isImplied = mayBeSteps && !isStated && parts.every(({ line }) => itemLines.has(line)) && implySteps(parts, above);
    const isProcedure = isStated || isImplied;
    for (const { line, title } of parts) {
      // A heading may also name its phase behind other words, as "High priority (Week 1)" does.
      const named = (itemLines.has(line) ? [title] : [title, ...title.split(/[(:（]|\s[-–—]\s/)]).map(phaseNumber);
      const number = isProcedure ? line : named.find((each) => each !== undefined);
      if (number !== undefined) phases.set(line, { line, number, series: isProcedure ? series : undefined, isImplied });
    }
  }
  return phases;
}

/** Gives each item the phases that it is in or is itself. A section such as "Final checks" is a phase behind the last. */
export function markPhases(all: readonly BacklogItem[]): void {
  const items = all.filter(({ state }) => state !== 'note');
  const phases = phasesByLine(items);
  // A title above all the items, such as "Shop: Phase 2", says nothing about their order.
  const shared = new Set(items[0]?.headings.filter((each) => items.at(-1)?.headings.includes(each)).map(({ line }) => line));
  for (const line of shared) phases.delete(line);
  for (const item of items) item.phases = placesOf(item).flatMap(({ line }) => phases.get(line) ?? []);
  const closingOf = ({ headings }: BacklogItem): Heading | undefined =>
    headings.find(({ line, title }) => !shared.has(line) && closesPlan(title));
  const isInPlan = items.some(statedPhaseOf) ? statedPhaseOf : phaseOf;
  const last = items.findLastIndex(
    (item) => isInPlan(item) && item.phases?.some(({ series }) => series === undefined || !closingOf(item)),
  );
  for (const item of last < 0 ? [] : items.slice(last + 1)) {
    const closing = closingOf(item);
    if (closing && closing.line > (items[last]?.line ?? 0))
      item.phases?.unshift({ line: closing.line, number: Infinity, isImplied: true });
    else if (item.state === 'open') break;
  }
}

export const statedPhaseOf = ({ phases }: BacklogItem): number | undefined =>
  phases?.findLast(({ isImplied }) => !isImplied)?.line;
export const phaseOf = ({ phases }: BacklogItem): number | undefined => phases?.at(-1)?.line;

const isClosing = ({ phases }: BacklogItem): boolean => phases?.[0]?.number === Infinity;

/** Whether two items are in neighbouring parts of one phase, as under "Phase 2: Server" and "Phase 2: Pages". */
function sharesPhase(item: BacklogItem, before: BacklogItem): boolean {
  const keyOf = ({ phases = [] }: BacklogItem): string => phases.map(({ number }) => number).join();
  return phaseOf(item) !== item.line && !isClosing(item) && keyOf(item) === keyOf(before);
}

/** Whether an item's phase follows that of the item before. Where the numbers begin again, so does another plan. */
function followsPhase({ phases = [] }: BacklogItem, { phases: earlier = [] }: BacklogItem): boolean {
  const rises = (phase?: Phase, before?: Phase): boolean =>
    phase?.series === before?.series && (phase?.number ?? 0) > (before?.number ?? 0);
  const [outermost] = phases;
  if (outermost?.line === earlier[0]?.line || outermost?.number === Infinity) return true;
  return rises(outermost, earlier[0]) || rises(phases.at(-1), earlier.at(-1));
}

/** Returns the neighbours that have one phase. Steps in the middle of a phase divide it, so that they wait for nothing below them. */
function runsOf(items: readonly BacklogItem[]): BacklogItem[][] {
  const runs: BacklogItem[][] = [];
  for (const item of items.filter(phaseOf)) {
    const [before] = runs.at(-1) ?? [];
    if (before && phaseOf(before) === phaseOf(item)) runs.at(-1)?.push(item);
    else runs.push([item]);
  }
  return runs;
}

/** Returns each plan of the file as its phases' items. Each phase waits for the whole of the one before. */
export function plansOf(items: readonly BacklogItem[]): BacklogItem[][][] {
  const plans: BacklogItem[][][] = [];
  for (const phase of runsOf(items)) {
    const plan = plans.at(-1) ?? [];
    const lastPhase = plan.at(-1) ?? [];
    const [before] = lastPhase;
    const [first] = phase;
    if (!before || !first) plans.push([phase]);
    else if (sharesPhase(first, before)) lastPhase.push(...phase);
    else if (isClosing(first) && !isClosing(before)) for (const each of plans) each.push(phase);
    else if (followsPhase(first, before)) plan.push(phase);
    else plans.push([phase]);
  }
  return plans;
}
