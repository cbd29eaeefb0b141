// Finds the phases of a plan: parts with a title such as "Phase 2", the steps of a procedure, and the sections that close it.
import { type BacklogItem, grouped, type Heading, type Phase, statesOwnOrder, wordsOf } from './item.ts';
import { closesPlan } from './order-words.ts';
import { type Place, procedureOf } from './procedures.ts';

const NAME = String.raw`phase|stage|step|wave|sprint|milestone|(?:m|part |round |batch )(?=\d)|month|week|day|iteration|fa[sz][ea]|[eé]tap[ae]?|pass?o|semana|semaine|woche|schritt|tahap|giai đoạn|этап|фаза|шаг|[阶階]段|步[骤驟]|迭代|フェーズ|ステップ`;
const CHINESE = '一二三四五六七八九';
const ROMAN = ['i', 'ii', 'iii', 'iv', 'v', 'vi', 'vii', 'viii', 'ix', 'x'];
const PHASE = new RegExp(
  String.raw`^[^\p{L}\p{N}]*(?:(?:${NAME})\s*(\d+)(?:\.(\d+))?([a-z]\b)?|(?:${NAME})\s+([a-h]|${ROMAN.join('|')})\b|(?:阶段|第(?=.(?:[阶階]段|[步层周期轮])))([${CHINESE}\d])|(\d)(?=단계))`,
  'iu',
);
const VERSION = /^[^\p{L}\p{N}]*(?:v|(?:version|release) v?)(\d+)(?:\.(\d+))?(?:\.(\d+))?\b/iu;
const NAMED_IN_TURN = [
  ['monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday', 'sunday'],
  ['alpha', 'beta', 'release candidate'],
];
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

/** Versions and days are phases only as headings, since an item that begins with one is about it. */
function releaseOrDayNumber(heading: string): number | undefined {
  const [, major, minor = 0, patch = 0] = VERSION.exec(heading) ?? [];
  if (major) return 1 + Number(major) + Number(minor) / 1e3 + Number(patch) / 1e6;
  const name = wordsOf(heading).replace(/(?: release| version|(?: \d+)+)$/, '');
  return NAMED_IN_TURN.map((names) => names.indexOf(name) + 1).find(Boolean);
}

/** A heading may also name its phase behind other words, as "High priority (Week 1)" does. */
function phaseNumberOfHeading(heading: string): number | undefined {
  const parts = [heading, ...heading.split(/[(:（]|\s[-–—]\s/)];
  return [...parts.map(phaseNumber), ...parts.slice(0, 2).map(releaseOrDayNumber)].find((each) => each !== undefined);
}

export const isPhase = ({ title }: Heading): boolean => PHASE.test(title);
export const isInPhase = (item: BacklogItem): boolean => [...item.headings, item].some(isPhase);

const withParents = (item: BacklogItem): Place[] => [...(item.parent ? withParents(item.parent) : []), item];
const placesOf = (item: BacklogItem): Place[] => [...item.headings, ...withParents(item)];

/** Returns the phases among the headings and the items, by their lines. */
function phasesByLine(items: readonly BacklogItem[], titleLines: ReadonlySet<number>, areForRalph: boolean): Map<number, Phase> {
  const places = new Map<number, { place: Place; above: Place[] }>();
  for (const path of items.map(placesOf))
    for (const [index, place] of path.entries()) places.set(place.line, { place, above: path.slice(0, index) });
  const itemLines = new Set(items.map(({ line }) => line));
  const phases = new Map<number, Phase>();
  for (const [series, members] of grouped(places.values(), ({ above }) => above.at(-1)?.line ?? 0)) {
    const parts = members.map(({ place }) => place);
    const all = members[0]?.above ?? [];
    const above = all.filter(({ line }) => !titleLines.has(line));
    const areItems = parts.every(({ line }) => itemLines.has(line));
    const siblings = { parts, above, parent: all.at(-1), areItems, areInPhase: all.some(isPhase), areForRalph };
    // Where the parts say what they come after, their writer has given the order already.
    const mayBeSteps = parts.length > 1 && !parts.some((part) => isPhase(part) || statesOwnOrder(part));
    const procedure = mayBeSteps ? procedureOf(siblings) : undefined;
    for (const [index, { line, title }] of parts.entries()) {
      const number = itemLines.has(line) ? phaseNumber(title) : phaseNumberOfHeading(title);
      const step = parts[index < (procedure?.together ?? 0) ? 0 : index]?.line ?? line;
      if (procedure) phases.set(line, { line: step, number: step, series, isImplied: procedure.isImplied });
      else if (number !== undefined) phases.set(line, { line, number });
    }
  }
  return phases;
}

/** Gives each item the phases that it is in or is itself. A section such as "Final checks" is a phase behind the last. */
export function markPhases(all: readonly BacklogItem[], areForRalph: boolean): void {
  const items = all.filter(({ state }) => state !== 'note');
  // A title above all the items, such as "Shop: Phase 2", says nothing about their order.
  const shared = new Set(items[0]?.headings.filter((each) => items.at(-1)?.headings.includes(each)).map(({ line }) => line));
  const phases = phasesByLine(items, shared, areForRalph);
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

export const isClosing = ({ phases }: BacklogItem): boolean => phases?.[0]?.number === Infinity;
const seriesOf = (item: BacklogItem | undefined): number | undefined => item?.phases?.[0]?.series;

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
  // Two headings may have the number of one phase, and the next phase is to wait for the steps of both.
  const isSamePhase = outermost?.series === earlier[0]?.series && outermost?.number === earlier[0]?.number;
  if (isSamePhase || outermost?.number === Infinity) return true;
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
    const [first] = phase;
    // The steps of another section may stand between two phases of one plan.
    const plan = plans.findLast((each) => seriesOf(each.at(-1)?.[0]) === seriesOf(first)) ?? plans.at(-1) ?? [];
    const lastPhase = plan.at(-1) ?? [];
    const [before] = lastPhase;
    if (!before || !first) plans.push([phase]);
    else if (sharesPhase(first, before)) lastPhase.push(...phase);
    else if (isClosing(first) && !isClosing(before)) for (const each of plans) each.push(phase);
    else if (followsPhase(first, before)) plan.push(phase);
    else plans.push([phase]);
  }
  return plans;
}
