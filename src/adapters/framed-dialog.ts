// Reads a dialog that has a frame around it, as Copilot CLI and Gemini CLI draw theirs at the foot of the screen.
import { basename } from 'node:path';
import type { Menu, Review } from '../core/agent/facts.ts';
import type { Proposal } from '../core/agent/proposals.ts';
import { plain, unspaced } from '../core/text.ts';
import type { Screen } from '../system/screen.ts';
import { type Choices, isAbridged, lettersOf, onlyOne, readChoices, reviewOf, trimmedLines } from './menu.ts';

const LINES_BELOW_FRAME = 2;
const FRAME_EDGE = /^ *[╭╰─]─{3}/;

export interface Frame {
  /** The lines inside the frame. */
  lines: string[];
  /** Whether its upper edge is on the screen. */
  isWhole: boolean;
}

export interface FramedDialog extends Frame {
  /** The choices that one key gives. The lines are those above them. */
  choices: Menu['choices'];
}

const withoutSides = (line: string): string =>
  line
    .replace(/^ ?│ ?/, '')
    .replace(/│$/, '')
    .trimEnd();

/** What an agent wrote is indented further, so it cannot pass for an edge. */
export function readFrame({ lines }: Screen): Frame | undefined {
  const bottom = lines.findLastIndex((line) => /^ ?╰─/.test(line));
  if (bottom < 0 || lines.slice(bottom + 1).filter(Boolean).length > LINES_BELOW_FRAME) return undefined;
  const top = lines.findLastIndex((line, y) => y < bottom && !/^ ?│/.test(line));
  return { lines: lines.slice(top + 1, bottom).map(withoutSides), isWhole: /^ ?╭─/.test(lines[top] ?? '') };
}

/** Returns undefined unless `usableChoices` leaves some, which it must not if a digit would be taken for text. */
export function readFramedDialog(screen: Screen, usableChoices: (found: Choices) => Menu['choices']): FramedDialog | undefined {
  const frame = readFrame(screen);
  const found =
    frame &&
    readChoices(
      frame.lines.map((line) => line.replace(/^( *)● /, '$1❯ ')),
      ' · ',
    );
  const choices = found ? usableChoices(found).map(({ key, label }) => ({ key, label: label.trim() })) : [];
  return frame && choices.length > 0 ? { ...frame, lines: frame.lines.slice(0, found?.top), choices } : undefined;
}

/** A command has a frame of its own, inside the dialog's. */
const innerLines = (lines: readonly string[]): string[] => lines.filter((line) => line.startsWith('│')).map(withoutSides);

const textOf = (lines: readonly string[]): string[] =>
  trimmedLines(lines.filter((line) => !FRAME_EDGE.test(line)).map((line) => line.replace(/ *│$/, '')));

/** Returns undefined unless all of the dialog is on the screen. The log's text of a command is used if the screen agrees with it. */
export function menuOf(dialog: FramedDialog | undefined, commands: readonly string[] = []): Menu | undefined {
  if (!dialog?.isWhole || isAbridged(dialog.lines)) return undefined;
  const text = textOf(dialog.lines);
  const shown = innerLines(dialog.lines);
  const question = text.at(-1)?.trim() ?? '';
  const logged = onlyOne([...new Set(commands.filter((command) => unspaced(command) === unspaced(shown.join(''))))]);
  const isCommand = shown.length > 0 && /\b(command|execution)\b/.test(question);
  return { subject: isCommand ? plain(logged ?? shown.join(' ')) : question, text, choices: dialog.choices };
}

/** Reads a dialog about one of the proposals, if what the screen shows of it agrees with that one alone. */
export function reviewIn(dialog: FramedDialog | undefined, proposals: readonly Proposal[]): Review | undefined {
  if (!dialog) return undefined;
  const all = lettersOf(dialog.lines.join(''));
  const shown = innerLines(dialog.lines).filter((line) => !isAbridged([line]));
  const agrees = (proposal: Proposal): boolean =>
    proposal.kind === 'edit'
      ? proposal.files.every(({ path }) => all.includes(lettersOf(basename(path))))
      : shown.length > 0 && lettersOf(proposal.text).includes(lettersOf(shown.join('')));
  return reviewOf(onlyOne(proposals.filter(agrees)), textOf(dialog.lines), dialog.choices);
}
