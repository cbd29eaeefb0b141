// Tells apart what a person's terminal sends: keys for the agent, a paste, and what is meant for the view itself.

export type Input = { kind: 'keys' | 'paste'; text: string } | { kind: 'wheel' | 'page'; isUp: boolean } | { kind: 'leave' };

const PASTE = String.raw`\x1b\[200~(?<pasted>[^]*?)\x1b\[201~`;
const MOUSE = String.raw`\x1b\[<(?<button>\d+);\d+;\d+[Mm]`;
const SHIFT_PAGE = String.raw`\x1b\[(?<page>[56]);2~`;
/** This is Ctrl+\, which no CLI uses, as it would usually make a program quit. */
const LEAVE = String.raw`(?<leave>\x1c)`;
/** A lone Escape is a key, and so is not held back to see what follows it. */
const UNFINISHED = String.raw`(?<unfinished>\x1b\[200~[^]*|\x1b\[[<\d][\d;]*)$`;
const SPECIAL = new RegExp([PASTE, MOUSE, SHIFT_PAGE, LEAVE, UNFINISHED].join('|'), 'g');

const WHEEL_UP = 64;
const WHEEL_DOWN = 65;

/** `unfinished` is the start of something whose end has not come yet, and belongs in front of the next text. */
export function parseInput(text: string): { inputs: Input[]; unfinished: string } {
  const inputs: Input[] = [];
  let from = 0;
  for (const match of text.matchAll(SPECIAL)) {
    const { pasted, button, page, leave, unfinished } = match.groups ?? {};
    if (match.index > from) inputs.push({ kind: 'keys', text: text.slice(from, match.index) });
    from = match.index + match[0].length;
    if (unfinished) return { inputs, unfinished };
    if (pasted) inputs.push({ kind: 'paste', text: pasted });
    if (page) inputs.push({ kind: 'page', isUp: page === '5' });
    if (leave) inputs.push({ kind: 'leave' });
    if ([WHEEL_UP, WHEEL_DOWN].includes(Number(button))) inputs.push({ kind: 'wheel', isUp: Number(button) === WHEEL_UP });
  }
  if (from < text.length) inputs.push({ kind: 'keys', text: text.slice(from) });
  return { inputs, unfinished: '' };
}

/** Returns what a terminal sends for one notch of the wheel over this cell, which counts from 1. */
export const wheelAt = (isUp: boolean, column: number, row: number): string =>
  `\x1b[<${isUp ? WHEEL_UP : WHEEL_DOWN};${column};${row}M`;
