import type { Composer, Menu, Waiting } from '../../core/facts.ts';
import { lastLines, type Screen } from '../../system/screen.ts';
import { isAbridged, readChoices, tidy } from '../menu.ts';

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

/** Undefined unless all of the dialog is on the screen, and one key answers it. */
export function readMenu({ lines }: Screen): Menu | undefined {
  // Under an answer to a question is its description. Under any other choice is the rest of it.
  const found = readChoices(lines, lines.some((line) => line.includes('Type something')) ? ' · ' : ' ');
  // What an agent wrote is indented, so it cannot pass for the dialog's upper edge.
  const edge = lines.findLastIndex((line, y) => y < (found?.top ?? 0) && RULE.test(line));
  if (!found || edge < 0) return undefined;
  const body = lines.slice(edge + 1, found.top);
  const choices = found.choices.filter(({ label }) => !label.startsWith('Type something'));
  // With the cursor in a text field, a digit would be text; in a list of boxes, it would only tick one.
  if (!choices.some(({ key }) => key === found.selected) || choices.some(({ label }) => /^\[.\] /.test(label))) return undefined;
  const text = tidy(body.filter((line) => !line.startsWith('╌')));
  const [from, to] = [body.findIndex((line) => line.startsWith('╌')), body.findLastIndex((line) => line.startsWith('╌'))];
  const subject =
    text[0]?.endsWith('command') && to > from
      ? tidy(body.slice(from + 1, to))
          .join(' ')
          .replaceAll('│ ', '')
      : text.at(-1);
  return isAbridged([...text, ...lines.slice(found.top)]) ? undefined : { subject: subject ?? '', text, choices };
}

/** The spinner's glyph and verb vary, and a narrow pane cuts the hint off, so either sign will do. */
export const showsWork = (screen: Screen | undefined): boolean =>
  lastLines(screen, 16).some((line) => /esc to interrupt/i.test(line) || /^\S \S.*… \(\d+[smh]/u.test(line));

export const showsCompaction = (screen: Screen | undefined): boolean =>
  lastLines(screen, 16).some((line) => /^\S Compacting/u.test(line));
