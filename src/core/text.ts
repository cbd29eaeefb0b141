// Agents, tmux and files supply text that we show or type. None of it may act as anything but text.

const ESCAPE_SEQUENCE = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)?)/g;
const CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g;

/**
 * Removes escape sequences, which could end a bracketed paste early or repaint a terminal, and control characters other than
 * line breaks.
 */
export const plain = (text: string): string =>
  text.replace(/\r\n?/g, '\n').replace(ESCAPE_SEQUENCE, '').replace(CONTROL, '').replaceAll('\t', '    ');

export function oneLine(text: string, limit = 200): string {
  const characters = Array.from(
    plain(text.slice(0, limit * 8))
      .replace(/\s+/g, ' ')
      .trim(),
  );
  return characters.length > limit ? `${characters.slice(0, limit - 1).join('')}…` : characters.join('');
}

/** Returns the start of a text, as a copy. A slice would keep the whole text in memory for as long as it is kept itself. */
export const startOf = (text: string, limit: number): string =>
  text.length > limit ? text.slice(0, limit).split('').join('') : text;

/** Returns the end of a text, as a copy, and never from the middle of a character. */
export const endOf = (text: string, limit: number): string =>
  text.length > limit
    ? text
        .slice(-limit)
        .replace(/^[\udc00-\udfff]/, '')
        .split('')
        .join('')
    : text;

/** Removes all white space, so that a text can be compared with what a screen shows of it after wrapping. */
export const unspaced = (text: string): string => text.replace(/\s+/g, '');

export const shellWord = (word: string): string => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);

export function duration(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
  if (seconds < 86_400) return `${Math.floor(seconds / 3600)}h ${Math.floor((seconds % 3600) / 60)}m`;
  return `${Math.floor(seconds / 86_400)}d ${Math.floor((seconds % 86_400) / 3600)}h`;
}

export const ago = (ms: number): string => `${duration(ms).split(' ')[0]} ago`;

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;
