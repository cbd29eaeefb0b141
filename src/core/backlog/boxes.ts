// Reads the box at the start of a title, and the other ways in which a title says that it is done or dropped.
import type { Line } from './lines.ts';
import { asideIn, isOnlyStatus, saysWhatToDo, leavesWork, type Status, statusIn } from './vocabulary.ts';

/** What each mark in a box means. */
export type Legend = ReadonlyMap<string, Status>;

const TICKS = ['x', 'х', '×', 'v', '√', '✓', '✔', '✅', '☑', '☒'];
const USUAL: [string, Status][] = [
  ...['', '~', '/', '☐', '⬜', '🔲', '🔄', '🚧', '⏳', '🟡'].map((mark): [string, Status] => [mark, 'open']),
  ...TICKS.map((mark): [string, Status] => [mark, 'done']),
  ['ok', 'done'],
  ['-', 'dropped'],
  ['⏭', 'dropped'],
];

const EXPLAINED_MARK = /\[([^\sxX\]])\](`?\**\s*(?:[=:–—-]|means)?)\s*([a-z][a-z'/ ]*?)\s*(?=$|[,;|·(.–—`[]| [-/] )/giu;

/** Words that are more than a status count only if they say that work is left, so that mixed words never drop an item. */
function meaningOf(words: string, isInLegend: boolean): Status | undefined {
  if (isInLegend && leavesWork(words)) return 'open';
  const [first = '', ...others] = words.split('/');
  return isOnlyStatus(first) && (isInLegend || others.length === 0) ? statusIn(first) : undefined;
}

/** A file may explain its own marks, as in "`[-]` = in progress". Kiro means that without saying so. */
export function legendOf(lines: readonly Line[], isFromKiro: boolean): Legend {
  const explained = lines
    .filter(({ is, text }) => is !== 'code' && text.includes('['))
    .flatMap(({ text, content = '' }) =>
      [...text.matchAll(EXPLAINED_MARK)].flatMap(([found, mark = '', sign = '', words = '']): [string, Status][] => {
        // Behind an item's own box, the words are more likely its title.
        const status = meaningOf(words, !content.startsWith(found) || /[=:]/.test(sign) || words.split('/').every(isOnlyStatus));
        return status ? [[mark.toLowerCase(), status]] : [];
      }),
    );
  return new Map([...USUAL, ...(isFromKiro ? [['-', 'open'] as const] : []), ...explained]);
}

export interface Boxed {
  /** The title without its box. */
  title: string;
  hasBox: boolean;
  status: Status | 'optional';
  /** The mark that leaves it out, unless that is a tick. */
  closingMark?: string;
  /** What stands in a box whose meaning is not known. */
  unknownMark?: string;
}

const BOX = /^(~~|\*\*|`)?(?:\\?\[([^\]]{0,12}?)\\?\](?![(:[])|([☐☑☒⬜🔲]))\ufe0f?(`|\\?\*(?!\*)(?=\s))?\s*/u;
/** What follows the struck words may say why, but "~~old~~ new" is a title that has been corrected. */
const STRUCK = /^(?:\S{1,12}\s+)?(?:\[[^\]]{1,12}\]\s+)*[*_]*~~.+~~[*_]*\s*(?:$|[^\p{L}\p{N}\s`]|\p{Lu}{4})/u;
const isStruck = (title: string): boolean =>
  STRUCK.test(title) || (statusIn(/^[*_]*~~.+~~[*_]* (\p{Lu}.*)/u.exec(title)?.[1] ?? '') ?? 'open') !== 'open';
const SAYS_DONE =
  /^[*_[\s]*(?:[✅✓✔]|(?:DONE|FIXED|COMPLETED)\b|Done:)|^\*\*[A-Z]+\*\* \*\*(?:DONE|FIXED)\b|(?:[✅✓✔]\ufe0f?|(?<!\b(?:as|to|is|when|and|or|BE) )\b(?:DONE|COMPLETED?|FIXED))[*_\s]*(?:\(.*\))?$|✅ *(?:[Dd]one|[Cc]omplete|DONE|COMPLETE)/u;
/** Beside an open box, only the plainest of those count. */
export const isCalledDone = (title: string): boolean =>
  /✅ *(?:done|complete)/i.test(title) || /(?<!\b(?:as|to|is|when|and|or|NOT|status|state)) DONE[*_\s]*$/.test(title);

/** A status stands apart from the title: in brackets at either end, or behind a dash or a sentence. */
const STATUS_APART = [
  /^[*_\s]*\(([^()]{2,20})\)/,
  /[([（]([^()[\]]{2,20})[)\]）][*_\s]*$/,
  /(?:\s[-–—]|[.!)])\s+[*_]*(\p{L}[\p{L} ]{1,20}?)[*_\s.!]*(?:\([^()]*\))?$/u,
];

function statusOfWords(written: string): Boxed['status'] {
  const title = written.replace(/\s+/g, ' ');
  const stated = STATUS_APART.map((pattern) => pattern.exec(title)?.[1] ?? '').find(isOnlyStatus);
  if (stated) return statusIn(stated) ?? 'open';
  if (/^x /i.test(title) && saysWhatToDo(title.slice(2))) return 'done';
  return SAYS_DONE.test(title) && !/\bNOT (?:DONE|FIXED|COMPLETE)/.test(title) ? 'done' : (asideIn(title) ?? 'open');
}

const BOX_AFTER_ID = /^((?:[A-Z]{1,6}-?)?\d+(?:\.\d+)*[.:)]?) +(\[(?:[ xX~-]|[\p{L} ]{4,12})\]) +/u;
const ROUND_BOX = /^\(([ xX]?)\) +/;

/** Where there is a box, it counts before the title's words. */
export function boxOf(written: string, legend: Legend): Boxed {
  const boxFirst = written.replace(BOX_AFTER_ID, '$2 $1 ').replace(ROUND_BOX, '[$1] ');
  const [box = '', opener = '', inside, symbol, closer = ''] = BOX.exec(boxFirst) ?? [];
  const mark = (inside ?? symbol)?.replace('\ufe0f', '').trim().toLowerCase();
  const status = mark === undefined ? undefined : (legend.get(mark) ?? (isOnlyStatus(mark) ? statusIn(mark) : undefined));
  if (status === undefined) {
    const unknownMark = mark !== undefined && /^\D$/u.test(mark) && opener === '' ? inside?.trim() : undefined;
    return { title: written, hasBox: false, status: isStruck(written) ? 'dropped' : statusOfWords(written), unknownMark };
  }
  const title = `${opener === '`' ? '' : opener}${boxFirst.slice(box.length)}`.replace(/^\*\*\*\*\s*/, '');
  // A word in brackets is a status, but does not make a checklist of the file.
  const hasBox = /^.?$/u.test(mark ?? '');
  const isPlain = TICKS.includes(mark ?? '') || (!hasBox && isOnlyStatus(mark ?? ''));
  if (status !== 'open') return { title, hasBox, status, closingMark: isPlain ? undefined : mark };
  if (isStruck(title)) return { title, hasBox, status: 'dropped' };
  if (!hasBox && isCalledDone(title)) return { title, hasBox, status: 'done' };
  return { title, hasBox, status: closer.endsWith('*') ? 'optional' : (asideIn(title) ?? 'open') };
}
