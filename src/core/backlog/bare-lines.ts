// Finds the items that have no bullet, in a file whose name promises tasks.
import type { Line } from './lines.ts';
import { isOrder, topicOf } from './vocabulary.ts';

const WRAPPED_LENGTH = 70;
/** A longer text is more often an essay, in a script that has no full stops. */
const MOST_BARE_LINES = 30;

/** A line such as "Still to do:" or "DONE" introduces items, and is none. */
const isLabel = ({ text }: Line): boolean =>
  /^\s*[#<_*(]|[:：]$|^\W*(?:to-? ?dos?|tasks)(?: list)?\W*$/i.test(text) || topicOf(text) === 'done';

/** Returns the runs of text that do not go on from an item. */
function paragraphsOf(lines: readonly Line[]): Line[][] {
  const runs: Line[][] = [];
  for (const line of lines.filter(({ is }) => is === 'text' || is === 'item')) {
    const run = runs.at(-1);
    if (line.is === 'text' && run?.at(-1)?.number === line.number - 1) run.push(line);
    else runs.push([line]);
  }
  return runs.filter(([first]) => first?.is === 'text' && first.indent < 2);
}

const isSentence = (paragraph: readonly Line[]): boolean =>
  /^\p{Lu}.*[^.]$/u.test(paragraph[0]?.text ?? '') && /^\p{Ll}.*\.$/u.test(paragraph.at(-1)?.text ?? '');

function bareItems(lines: readonly Line[]): Line[] {
  const whole = paragraphsOf(lines);
  // Some people break their sentences at each clause, so that the lines are short.
  const inSentences = new Set(whole.filter(isSentence).flat());
  const goesOn = (line: Line): boolean =>
    (line.text.length > WRAPPED_LENGTH || inSentences.has(line)) && /^\s*\p{Ll}/u.test(lines[line.number]?.text ?? '');
  const isProse = (line: Line): boolean => goesOn(line) || (/\p{Ll}{2}\.$|。$|\*\*/u.test(line.text) && !isOrder(line.text));
  const paragraphs = whole.map((paragraph) => paragraph.filter((line) => !isLabel(line)));
  // Beside a list, only lines that say what to do are as likely to be tasks as its items.
  if (lines.some(({ is }) => is === 'item')) {
    const hasParts = ({ number, indent }: Line): boolean => (lines[number]?.indent ?? 0) > indent + 1;
    const areOrders = (run: Line[]): boolean => run.filter(({ text }) => isOrder(text)).length * 2 > run.length;
    const lists = paragraphs.filter((run) => areOrders(run) && !run.some(isProse));
    return lists.some((run) => run.length > 2 || run.some(hasParts)) ? lists.flat() : [];
  }
  const headings = lines.filter(({ is }) => is === 'heading').slice(1);
  const texts = lines.filter((line) => line.is === 'text' && !isLabel(line));
  const describesHeadings = headings.length > 0 && texts.length < (headings.length + 1) * 2;
  if (texts.length > MOST_BARE_LINES || (describesHeadings && headings.some(({ content = '' }) => !topicOf(content)))) return [];
  const wrapped = new Set(texts.filter(goesOn).map(({ number }) => number + 1));
  if (texts.filter(isProse).length * 3 <= texts.length) return texts.filter(({ number }) => !wrapped.has(number));
  const firsts = paragraphs.flatMap((paragraph) => paragraph.slice(0, 1));
  return firsts.length > 1 && headings.every(({ content = '' }) => topicOf(content)) ? firsts : [];
}

/** Makes an item of each line, or of each paragraph if they are prose. Boxes, tables, code and HTML are signs of another form. */
export function markBareLines(lines: readonly Line[]): void {
  const hasOtherForm = ({ is, text, content = '' }: Line): boolean =>
    is === 'table' || is === 'code' || /^\[.?\]/.test(content) || /^\s*<li\b/.test(text);
  if (lines.some(hasOtherForm)) return;
  for (const line of bareItems(lines))
    Object.assign(line, { is: 'item', isBare: true, content: line.text.replace(/^\s*(?:(?:[-=]+>|--|→)\s*)?/, '') });
}
