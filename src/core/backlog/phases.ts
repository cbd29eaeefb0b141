// Finds the phase that an item is in, by a title such as "Phase 2", "Sprint 3" or "Step 4b".
import type { BacklogItem, Heading } from './item.ts';

const NAME =
  'phase|stage|step|wave|sprint|milestone|m(?=\\d)|week|day|iteration|fase|[eé]tap[ae]|paso|passo|schritt|этап|фаза|шаг|阶段|階段|步骤|フェーズ';
const CHINESE = '一二三四五六七八九';
const ROMAN = ['i', 'ii', 'iii', 'iv', 'v', 'vi', 'vii', 'viii', 'ix', 'x'];
const PHASE = new RegExp(
  String.raw`^[^\p{L}\p{N}]*(?:(?:${NAME})\s*(\d+)(?:\.(\d+))?([a-z]\b)?|(?:${NAME})\s+([a-h]|${ROMAN.join('|')})\b|(?:阶段|第(?=.(?:阶段|階段|[步层周期轮])))([${CHINESE}]))`,
  'iu',
);
const letterNumber = (letter = ''): number => (letter === '' ? 0 : parseInt(letter, 36) - 9);

/** Returns a number by which "6", "6b" and "7" are in order, and so are "3.9" and "3.10", or "Sprint 1 Week 1" and "Sprint 1 Week 2". */
function phaseNumber(title: string): number {
  const [start = '', whole, decimal, suffix, letters, chinese] = PHASE.exec(title) ?? [];
  const part = decimal ?? PHASE.exec(title.slice(start.length))?.[1] ?? '0';
  if (chinese) return CHINESE.indexOf(chinese) + 1;
  if (letters) return ROMAN.indexOf(letters.toLowerCase()) + 1 || letterNumber(letters);
  return Number(whole) + Number(part) / 1e3 + letterNumber(suffix) / 1e6;
}

export const isPhase = ({ title }: Heading): boolean => PHASE.test(title);

const withParents = (item: BacklogItem): Heading[] => [...(item.parent ? withParents(item.parent) : []), item];

/** Returns the lines and numbers of the phases that an item is in or is itself, from the outermost. */
const phasesOf = (item: BacklogItem): { line: number; number: number }[] =>
  [...item.headings, ...withParents(item)].filter(isPhase).map(({ line, title }) => ({ line, number: phaseNumber(title) }));

export const phaseOf = (item: BacklogItem): number | undefined => phasesOf(item).at(-1)?.line;

/** Whether two items are in neighbouring parts of one phase, as under "Phase 2: Server" and "Phase 2: Pages". */
export function sharesPhase(item: BacklogItem, before: BacklogItem): boolean {
  const keyOf = (each: BacklogItem): string =>
    [...each.headings, ...withParents(each).slice(0, -1)]
      .map((heading) => (isPhase(heading) ? `phase ${phaseNumber(heading.title)}` : heading.line))
      .join();
  return !isPhase(item) && keyOf(item) === keyOf(before);
}

/** Whether an item's phase follows that of the item before. Where the numbers begin again, so does another plan. */
export function followsPhase(item: BacklogItem, before: BacklogItem): boolean {
  const earlier = phasesOf(before);
  const phases = phasesOf(item);
  const level = phases.findIndex(({ line }, index) => line !== earlier[index]?.line);
  return level < 0 || (phases[level]?.number ?? 0) > (earlier[level]?.number ?? -1);
}
