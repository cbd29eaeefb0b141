// Finds the items that have no bullet, in a file whose name promises tasks.
import { isMost } from './item.ts';
import { type Line, startsWithBox } from './lines.ts';
import { announcesTasks, saysWhatToDo, topicOf } from './vocabulary.ts';

const WRAPPED_LENGTH = 70;
const OUTLINE_NUMBER = /^\s*\d+((?:\.\d+)+)\.? \p{L}/u;

const hasParts = (lines: readonly Line[], { number, indent }: Line): boolean => (lines[number]?.indent ?? 0) > indent + 1;

/** A line such as "Still to do:" or "DONE" introduces items, and is none. Nor is an aside or an address on its own. */
function isLabel(lines: readonly Line[], line: Line): boolean {
  const { text } = line;
  const hasWorkInIt = (saysWhatToDo(text) || text.length > WRAPPED_LENGTH) && hasParts(lines, line) && !announcesTasks(text);
  if (/[:：]$/.test(text)) return !hasWorkInIt;
  return /^\s*[#<_*(]|^\W*(?:to-? ?dos?|tasks)(?: list)?\W*$|^\s*https?:\S+$|^\P{L}*$/iu.test(text) || topicOf(text) === 'done';
}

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
  // What is indented under a label is a list, even if each line is a sentence.
  const inLists = new Set(whole.filter(([first]) => first && isLabel(lines, first) && hasParts(lines, first)).flat());
  const goesOn = (line: Line): boolean =>
    (line.text.length > WRAPPED_LENGTH || inSentences.has(line)) && /^\s*\p{Ll}/u.test(lines[line.number]?.text ?? '');
  const isProse = (line: Line): boolean =>
    !inLists.has(line) && (goesOn(line) || (/\p{Ll}{2}\.$|。$|\*\*/u.test(line.text) && !saysWhatToDo(line.text)));
  const paragraphs = whole.map((paragraph) => paragraph.filter((line) => !isLabel(lines, line)));
  const headings = lines.filter(({ is }) => is === 'heading').slice(1);
  // Beside a list, lines are as likely to be tasks as its items if they say what to do, or if they are most of the file.
  if (lines.some(({ is }) => is === 'item')) {
    const written = lines.filter(({ is }) => is !== 'blank');
    const leads = new Set(written.filter((_, index) => written[index + 1]?.is === 'item'));
    const bullets = written.filter(({ is, indent }) => is === 'item' && indent < 2);
    const runs = paragraphs.filter((run) => !run.some(isProse));
    const loose = headings.length === 0 ? runs.flat().filter((line) => !leads.has(line)) : [];
    if (loose.length > Math.max(2, bullets.length * 2)) return loose;
    const lists = runs.filter((run) => isMost(run, ({ text }) => saysWhatToDo(text)));
    if (!lists.some((run) => run.length > 2 || run.some((line) => hasParts(lines, line)))) return [];
    return (lists.length * 2 > runs.length && lists.length > 2 ? runs : lists).flat();
  }
  const texts = lines.filter((line) => line.is === 'text' && !isLabel(lines, line));
  const describesHeadings = headings.length > 0 && texts.length < (headings.length + 1) * 2;
  if (describesHeadings && headings.some(({ content = '' }) => !topicOf(content))) return [];
  const wrapped = new Set(texts.filter(goesOn).map(({ number }) => number + 1));
  if (texts.filter(isProse).length * 3 <= texts.length) return texts.filter(({ number }) => !wrapped.has(number));
  const firsts = paragraphs.flatMap((paragraph) => paragraph.slice(0, 1));
  return firsts.length > 1 && headings.every(({ content = '' }) => topicOf(content)) ? firsts : [];
}

/** Makes an item of each line, or of each paragraph if they are prose. Boxes, tables, code and HTML are signs of another form. */
export function markBareLines(lines: readonly Line[]): void {
  const hasOtherForm = (line: Line): boolean =>
    line.is === 'table' || line.is === 'code' || startsWithBox(line) || /^\s*<li\b/.test(line.text);
  if (lines.some(hasOtherForm)) return;
  // In an outline that is numbered by hand, "2.1" is a part of "2." whether or not it is indented.
  const parts = lines.filter(({ is, text }) => is === 'text' && OUTLINE_NUMBER.test(text));
  for (const line of parts.length > 1 ? parts : []) {
    const depth = (OUTLINE_NUMBER.exec(line.text)?.[1] ?? '').split('.').length - 1;
    Object.assign(line, { is: 'item', content: line.text.trim(), indent: Math.max(line.indent, depth * 2) });
  }
  for (const line of bareItems(lines))
    Object.assign(line, { is: 'item', isBare: true, content: line.text.replace(/^\s*(?:(?:[-=]+>|--|→)\s*)?/, '') });
}
