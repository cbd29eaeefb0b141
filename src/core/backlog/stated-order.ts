// Finds the order that a file states apart from its items, as "T003 blocks T005" and "A1 → A2 → B1" do.
import type { Line } from './lines.ts';

/** The items that `later` names come after those that `earlier` names. */
export interface StatedOrder {
  line: number;
  earlier: string[];
  later: string[];
}

const ID = String.raw`(?:[Tt]asks? |#|[A-Z]{1,6}-?)\d+(?:\.\d+)*[a-z]?`;
const FORWARD = String.raw`→|-{1,2}>|blocks?|(?:must (?:\w+ ){1,2})?before`;
const BACKWARD = 'depends? on|requires?|(?:is |are )?blocked by|after';
const SIGN = new RegExp(String.raw`\s*(${FORWARD}|${BACKWARD})\s*`);
const IS_BACKWARD = new RegExp(`^(?:${BACKWARD})$`);
const RANGE = `${ID}(?:[-–]${ID})?`;
const LIST = String.raw`(?<![\w-])${RANGE}(?:(?:, ?| ?[+&/] ?|,? and )${RANGE})*`;
const LIST_AT_END = new RegExp(`${LIST}$`);
const LIST_AT_START = new RegExp(`^${LIST}`);
/** Bare numbers are ids only on a line that has nothing else. */
const CHAIN_OF_NUMBERS = /^\d+(?:\.\d+)*(?: ?(?:→|->) ?\d+(?:\.\d+)*){2,}$/;
const LONGEST_LINE = 500;

const idsIn = (list = ''): string[] => list.match(new RegExp(RANGE, 'g')) ?? [];

export function statedOrderOf({ text, number: line }: Line): StatedOrder[] {
  if (!SIGN.test(text)) return [];
  const words = text
    .slice(0, LONGEST_LINE)
    .replace(/\([^()]*\)|[*_`✅✓]/gu, '')
    .replace(/\s+/g, ' ')
    .trim();
  const areNumbers = CHAIN_OF_NUMBERS.test(words);
  const parts = words.split(SIGN);
  // An arrow also follows all before it in its chain, since an item between them may be done.
  let chain: string[] = [];
  return parts.flatMap((sign, index) => {
    if (index % 2 === 0) return [];
    const [before = '', after = ''] = [parts[index - 1], parts[index + 1]];
    const left = areNumbers ? [before] : idsIn(LIST_AT_END.exec(before)?.[0]);
    const right = areNumbers ? [after] : idsIn(LIST_AT_START.exec(after)?.[0]);
    chain = left.length > 0 && /[→>]/.test(sign) ? [...chain, ...left] : left;
    if (left.length === 0 || right.length === 0) return [];
    return IS_BACKWARD.test(sign) ? { line, earlier: right, later: left } : { line, earlier: chain, later: right };
  });
}
