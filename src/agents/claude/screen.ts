import type { Composer, Waiting } from '../../core/facts.ts';
import { lastLines, type Screen } from '../../system/screen.ts';

const RULE = /^[╭╰]?─{3}/;
/** Old releases use `>`, and the oldest draw a box around it. */
const PROMPT = /^(❯|>|│ >)( |$)/;

/** Past prompts start with the same sign, and a dialog's choices are indented: only the composer lies between two rules. */
export function readComposer({ lines, solid, cursor }: Screen): Composer {
  const top = lines.findLastIndex((line, y) => PROMPT.test(line) && RULE.test(lines[y - 1] ?? ''));
  // In a pane as short as an editor's panel, the lower rule is off the screen.
  const clipped = cursor.y === top && lines.slice(top + 1).every((line) => line === '');
  const bottom = clipped ? top + 1 : lines.findIndex((line, y) => y > top && RULE.test(line));
  if (top < 0 || bottom < 0) return { kind: 'absent' };
  const indent = lines[top]?.startsWith('│') ? 4 : 2;
  const text = solid
    .slice(top, bottom)
    .map((line) => line.slice(indent).replace(/│$/, ''))
    .join('\n')
    .trim();
  const movedOn = cursor.y >= top && cursor.y < bottom && (cursor.y > top || cursor.x > indent);
  return text || movedOn ? { kind: 'draft', text } : { kind: 'empty' };
}

/** For the time before the status file exists, and for releases that have none. */
export function readDialog(screen: Screen): Waiting | undefined {
  const text = lastLines(screen, 20).join('\n');
  if (text.includes('Send or clear your message to answer')) return 'permission';
  if (readComposer(screen).kind !== 'absent') return undefined;
  if (/Select login method|Paste code here|Browser didn't open/.test(text)) return 'login';
  if (/Do you want to (proceed|make|create|allow)/.test(text)) return 'permission';
  if (/to navigate/.test(text) && /Type something/.test(text)) return 'question';
  return /^[│ ]+❯ |(enter|esc) to (confirm|cancel|continue|exit|close|select)/im.test(text) ? 'dialog' : undefined;
}

/** The spinner's glyph and verb vary, and a narrow pane cuts the hint off, so either sign will do. */
export const showsWork = (screen: Screen | undefined): boolean =>
  lastLines(screen, 16).some((line) => /esc to interrupt/i.test(line) || /^\S \S.*… \(\d+[smh]/u.test(line));

export const showsCompaction = (screen: Screen | undefined): boolean =>
  lastLines(screen, 16).some((line) => /^\S Compacting/u.test(line));
