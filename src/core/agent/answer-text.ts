// Takes a model's Markdown answer apart: into the passages at its end, its question, and its gist.
import { oneLine, plain } from '../text.ts';

/** A run of lines of one kind. `other` is a table, a quotation or a heading, none of which speaks to the reader. */
export interface Passage {
  kind: 'prose' | 'list' | 'code' | 'other';
  lines: string[];
}

const FENCE = /^\s*(```|~~~)/;
const LIST_ITEM = /^\s*([-*+•]|\(?(\d{1,2}|[a-dA-D])[.)])\s+/;
const NOT_SPOKEN = /^\s*(\||[>│┌├└]|#{1,6} (?!.*\?\s*$)|([-*_─=] ?){3,}$)/;

/** Fences are paired from the end, because the text may be the tail of an answer, and begin inside a block of code. */
function codeLinesOf(lines: readonly string[]): boolean[] {
  const isCode: boolean[] = [];
  let isInside = false;
  for (const line of lines.toReversed()) {
    const isFence = FENCE.test(line);
    isCode.push(isInside || isFence);
    if (isFence && !/^\s*```.+```/.test(line)) isInside = !isInside;
  }
  return isCode.reverse();
}

export function passagesOf(answer: string): Passage[] {
  const lines = plain(answer).split('\n');
  const isCode = codeLinesOf(lines);
  const passages: Passage[] = [];
  let followsGap = true;
  for (const [index, line] of lines.entries()) {
    const last = passages.at(-1);
    if (!isCode[index] && line.trim() === '') {
      followsGap = true;
      continue;
    }
    const isItem = LIST_ITEM.test(line) || (last?.kind === 'list' && /^\s{2}/.test(line));
    const kind = isCode[index] ? 'code' : NOT_SPOKEN.test(line) ? 'other' : isItem ? 'list' : 'prose';
    if (last?.kind === kind && !(kind === 'prose' && followsGap)) last.lines.push(line);
    else passages.push({ kind, lines: [line] });
    followsGap = false;
  }
  return passages;
}

/** Code, addresses and quoted words become an X, as a question mark or an "I'll" inside them is not the model's own. */
const ownWords = (text: string): string =>
  text
    .replace(/`[^`]*`|https?:\/\/\S*[^\s.,?)]|"[^"]{1,200}"|“[^”]{1,200}”|(?<=\s|^)'[^']{1,80}'(?!\w)/g, 'X')
    .replace(/\p{Extended_Pictographic}|\ufe0f|\*+|(?<!\w)_+|_+(?!\w)|^#+ /gu, '')
    .replaceAll('’', "'")
    .replace(/\s+/g, ' ')
    .trim();

/** Returns the sentences of a paragraph, or the items of a list. */
export function sentencesOf({ kind, lines }: Passage): string[] {
  const items: string[] = [];
  for (const line of lines) {
    // A line that goes on in the next, as on a screen, ends in a word or a comma.
    const goesOn =
      kind === 'list' ? !LIST_ITEM.test(line) : /[\p{L},]$/u.test(items.at(-1) ?? '') && !/^\s*(\p{Lu}|\*)/u.test(line);
    items.push(`${goesOn ? (items.pop() ?? '') : ''} ${line.replace(LIST_ITEM, '').trim()}`);
  }
  const sentences = items.map(ownWords);
  const split = (text: string): string[] => text.split(/(?<=[.!?…؟]\)?)(?<!\b(?:e\.g|i\.e|vs)\.) |(?<=[。！？])/);
  return (kind === 'list' ? sentences : sentences.flatMap(split)).map((text) => text.trim()).filter(Boolean);
}

export const textOfPassages = (passages: readonly Passage[]): string => passages.map(({ lines }) => lines.join('\n')).join('\n');

const GIST_CHARACTERS = 200;

/** Returns one line of an answer's text, without its Markdown. */
export const asOneLine = (text: string): string =>
  oneLine(text.replace(/\*\*|`|^#+ |^\s*[-*•] /gm, '').replace(/\[([^\]\n]{1,200})\]\([^)\n]{1,500}\)/g, '$1'), GIST_CHARACTERS);

/** Returns how an answer begins, which is where models put their result. */
export function gistOf(answer: string): string {
  const passages = passagesOf(answer);
  const spoken = passages.filter(({ kind }) => kind === 'prose' || kind === 'list');
  return asOneLine(textOfPassages((spoken.length > 0 ? spoken : passages).slice(0, 2)));
}
