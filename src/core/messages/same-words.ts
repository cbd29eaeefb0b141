// Tells whether two Markdown texts say the same, whatever a formatter has done to one of them.

const CODE_FENCE = /^[\s>]*(?:`{3,}|~{3,})[^`]*$/;
/** This matches a rule, the line under a heading, or the one under a table's head. */
const DECORATION = /^[-=*_|:>\s]*$/;
/** This matches quotes, bullets, a list's numbers and a heading's marks, which formatters exchange and renumber. */
const LINE_MARKS = /^(?:\s*(?:>|(?:[-+*]|\d{1,9}[.)]|#{1,6})(?=\s))){1,20}/;
const CLOSING_HEADING_MARKS = /\s#{1,6}$/;
/** What formatters add, drop or exchange in prose, front matter and code. Signs such as `<`, `-` and `!` count as words. */
const LAYOUT = /[\s*_\\`'"(),;|]+/g;
const BRACKETED_LINK = /\(<([^<>]{1,500})>/g;
const DECIMAL = /(?<![\d.])\d{0,20}\.\d{1,20}/g;

/** Formatters also respell the numbers, colours and keywords in a block of code. */
const respelled = (code: string): string => code.toLowerCase().replace(DECIMAL, (number) => String(Number(number)));

/** Returns the text without its layout. The result is for comparing, not for reading. */
export function wordsOf(text: string): string {
  let words = '';
  let inCode = false;
  for (const line of text.normalize().split('\n')) {
    if (CODE_FENCE.test(line)) {
      inCode = !inCode;
    } else if (!DECORATION.test(line)) {
      const bare = line.trimEnd().replace(LINE_MARKS, '').replace(CLOSING_HEADING_MARKS, '').replace(BRACKETED_LINK, '($1');
      words += (inCode ? respelled(bare) : bare).replace(LAYOUT, '');
    }
  }
  return words;
}
