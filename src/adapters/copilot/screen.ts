// Reads Copilot CLI's screen: its composer and its dialogs.
import type { Composer } from '../../core/agent/facts.ts';
import type { Key } from '../../system/keys.ts';
import { lastLines, type Screen } from '../../system/screen.ts';
import { type FramedDialog, readFrame, readFramedDialog } from '../framed-dialog.ts';

const RULE = /(^|│)─{3}/;
/** For a screen reader, words take the place of the prompt sign. */
const SPOKEN_PROMPT = 'Start of Prompt Indicator';
/** Its digit only puts the cursor in a text field. */
const REFUSAL = /\(Esc to stop\)/;

/** The composer lies between two rules, to the right of the list of sessions if that is open. In shell mode its sign is `!`. */
export function readComposer({ lines, solid, cursor }: Screen): Composer {
  const above = lines.findLastIndex((line, y) => y < cursor.y && RULE.test(line));
  const below = lines.findIndex((line, y) => y > cursor.y && RULE.test(line));
  const left = lines[above]?.indexOf('─') ?? -1;
  // The cursor is hidden whenever the terminal loses the focus, so only the hints tell that keys would go to the list of sessions.
  const isInList = lines.slice(below).some((line) => line.includes('enter open'));
  const sign = ['❯', SPOKEN_PROMPT].find((each) => lines[above + 1]?.startsWith(each, left));
  if (isInList || above < 0 || below < 0 || sign === undefined) return { kind: 'absent' };
  const start = left + Math.max(sign.length, 2);
  const text = solid
    .slice(above + 1, below)
    .map((line, y) => line.slice(y === 0 ? start : left).trimStart())
    .join('\n')
    .trim();
  return text || cursor.y > above + 1 || cursor.x > start ? { kind: 'draft', text } : { kind: 'empty' };
}

export const isMotionless = ({ lines }: Screen): boolean => lines.some((line) => line.startsWith(SPOKEN_PROMPT));

export const showsDialog = (screen: Screen): boolean =>
  readComposer(screen).kind === 'absent' &&
  (readFrame(screen) !== undefined || lastLines(screen, 3).some((line) => /\benter (to )?(select|accept|confirm)/i.test(line)));

export const readDialog = (screen: Screen): FramedDialog | undefined =>
  readFramedDialog(screen, ({ choices, selected }) =>
    choices.some(({ key, label }) => key === selected && REFUSAL.test(label)) ? [] : choices,
  );

export const keyForChoice = (label: string): Key | undefined => (REFUSAL.test(label) ? 'Escape' : undefined);

/** The hints are on the line under the composer, and the user's own status line can put any number of lines below them. */
export function showsWork(screen: Screen | undefined): boolean {
  const below = screen?.lines.findIndex((line, y) => y > screen.cursor.y && RULE.test(line)) ?? -1;
  const hints = below < 0 ? [] : (screen?.lines.slice(below + 1, below + 3) ?? []);
  return [...hints, ...lastLines(screen, 2)].some((line) => /\besc (to )?(interrupt|cancel)/.test(line));
}
