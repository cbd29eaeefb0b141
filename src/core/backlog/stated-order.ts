// Finds the order that a file states apart from its items, as "T003 blocks T005" and "A1 → A2 → B1" do.
import type { Line } from './lines.ts';
import { announcesOrder } from './order-words.ts';
import type { Section } from './outline.ts';

/** The items that each step names come after those of the step before. */
export interface StatedOrder {
  line: number;
  steps: string[][];
}

const ID = String.raw`(?:[Tt]asks? |#|[A-Z]{1,6}-?)\d+(?:\.\d+)*[a-z]?`;
const FORWARD = String.raw`→|-{1,2}>|blocks?|(?:must (?:\w+ ){1,2})?before`;
const BACKWARD = 'depends? on|requires?|(?:is |are )?blocked by|after';
const SIGN = new RegExp(String.raw`\s*(${FORWARD}|${BACKWARD})\s*`);
const IS_BACKWARD = new RegExp(`^(?:${BACKWARD})$`);
const RANGE = String.raw`${ID}(?:(?:[-–]|\.\.| (?:[-–]|to|through) )${ID}|[-–]\d+)?`;
const LIST = String.raw`(?<![\w-])${RANGE}(?:(?:, ?| ?[+&/] ?|,? and )${RANGE})*`;
const LIST_AT_END = new RegExp(`${LIST}$`);
const LIST_AT_START = new RegExp(`^${LIST}`);
/** Bare numbers are ids only in a chain that is a sentence of its own. */
const CHAIN_OF_NUMBERS = /(?<=^|order: )\d+(?:\.\d+)*(?: ?(?:→|->) ?\d+(?:\.\d+)*){2,}(?=$|\.)/i;
const LONGEST_LINE = 500;

const idsIn = (list = ''): string[] => list.match(new RegExp(RANGE, 'g')) ?? [];

const NUMBERS_OF_TASKS = /[Tt]asks \d+(?:\.\d+)*(?:(?:, ?|,? and | ?[&–-] ?)\d+(?:\.\d+)*)+/g;

/** In "Tasks 2.1, 2.2" each number is an id, as if it had a "#". */
const withIds = (text: string): string =>
  text.slice(0, LONGEST_LINE).replace(NUMBERS_OF_TASKS, (list) => list.replace(/^\D+/, '').replace(/[\d.]+/g, '#$&'));

/** Words in brackets may stand in the middle of an order, or be one of their own, so they are read apart. */
const orderInLine = ({ text, number }: Line): StatedOrder[] =>
  [text, ...(text.match(/(?<=\()[^()]*(?=\))/g) ?? [])].flatMap((part) => orderInText(part, number));

function orderInText(text: string, line: number): StatedOrder[] {
  if (!SIGN.test(text)) return [];
  const words = withIds(text)
    .replace(/\([^()]*\)|[*_`✅✓]/gu, '')
    .replace(/\s+/g, ' ')
    .trim();
  const [numbers] = CHAIN_OF_NUMBERS.exec(words) ?? [];
  const parts = (numbers ?? words).split(SIGN);
  const orders: StatedOrder[] = [];
  for (let index = 1; index < parts.length; index += 2) {
    const [before = '', sign = '', after = ''] = parts.slice(index - 1);
    const left = numbers ? [before] : idsIn(LIST_AT_END.exec(before)?.[0]);
    const right = numbers ? [after] : idsIn(LIST_AT_START.exec(after)?.[0]);
    // Arrows make one chain, so that the order still holds when an item between them is done.
    const chain = /[→>]/.test(sign) && orders.at(-1)?.steps.at(-1)?.join() === left.join() ? orders.at(-1) : undefined;
    if (left.length === 0 || right.length === 0) continue;
    if (chain) chain.steps.push(right);
    else orders.push({ line, steps: IS_BACKWARD.test(sign) ? [right, left] : [left, right] });
  }
  return orders;
}

/** Each entry of a numbered list under "Suggested order" is a step. Words in brackets or behind a dash give its reasons. */
function orderInList({ line }: Section, lines: readonly Line[]): StatedOrder[] {
  const steps = lines
    .filter(({ ordinal }) => ordinal !== undefined)
    .map(({ content = '' }) => withIds(content).replace(/\([^()]*\p{Ll}{3}[^()]*\)|[*_`]/gu, ''))
    .map(
      (words) =>
        words
          .split(/\s[-–—]\s(?=\p{Ll})/u)
          .map(idsIn)
          .find((ids) => ids.length > 0) ?? [],
    )
    .filter((ids) => ids.length > 0);
  return steps.length > 1 ? [{ line, steps }] : [];
}

/** `isApart` says which of a section's lines are part of no item. */
export function statedOrderOf(section: Section, isApart: (line: Line) => boolean): StatedOrder[] {
  const lines = section.body.filter((line) => line.is !== 'comment' && isApart(line));
  return [...lines.flatMap(orderInLine), ...(announcesOrder(section.title) ? orderInList(section, lines) : [])];
}

/** Returns the steps that have items. An item that is named twice belongs to the earlier step. */
export function stepsOf<Item>({ steps }: StatedOrder, itemsOf: (id: string) => Item[]): Item[][] {
  const placed = new Set<Item>();
  return steps.flatMap((ids) => {
    const step = ids.flatMap(itemsOf).filter((item) => !placed.has(item));
    for (const item of step) placed.add(item);
    return step.length > 0 ? [step] : [];
  });
}
