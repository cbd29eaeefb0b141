// Reads Claude Code's screen: its composer, its dialogs and its signs of work.
import type { Composer, Menu, Waiting } from '../../core/agent/facts.ts';
import { plain, unspaced } from '../../core/text.ts';
import { lastLines, type Screen } from '../../system/screen.ts';
import { isAbridged, readChoices, trimmedLines } from '../menu.ts';
import { withoutPanel } from './panel.ts';

const RULE = /^[╭╰]?─{3}/;
/** The session's name is set into the composer's upper rule, and a long one leaves only the rule's last sign. */
const NAMED_RULE = /^─{0,2} \S.* ─$/u;
/** With reduced motion, the spinner is a dot, and the line has no timer. */
const STILL_SPINNER = /^● \S.*…( \(.*)?$/u;
/** Old releases use `>` as the prompt sign, and the oldest draw a box around it. */
const PROMPT = /^(❯|>|│ >)( |$)/;
/** These are the placeholders of the composers that talk to a sub-agent, and that start a new session from the list of agents. */
const OTHER_PLACEHOLDER = /^❯ (Message @|describe a task for a n)/;
/** Next to the composer, the list of sub-agents has a filled dot for the one on show. */
const MAIN_NOT_ON_SHOW = /^([❯ ] )?[◯○] main\b/;
const SUB_AGENT_LINES = 16;
const GUTTER = /^ *│( |$)/;

const conversationLines = (screen: Screen | undefined, count: number): string[] =>
  screen ? lastLines({ ...screen, lines: [...withoutPanel(screen.lines)] }, count) : [];

/** For a screen reader there are no rules. The composer is the last thing on the screen, and has the terminal's own cursor. */
function readFlatComposer({ lines, solid, cursor }: Screen): Composer {
  const top = lines.findLastIndex((line, y) => y <= cursor.y && /^\$( {2}|$)/.test(line));
  const below = lines.slice(top + 1).join('\n');
  if (top < 0 || !cursor.visible || /^(you|claude|tool): /m.test(below)) return { kind: 'absent' };
  if (
    lines
      .slice(0, top)
      .slice(-SUB_AGENT_LINES)
      .some((line) => MAIN_NOT_ON_SHOW.test(line))
  )
    return { kind: 'absent' };
  const text = solid.slice(top).join('\n').slice(1).trim();
  return text || cursor.y > top || cursor.x > 2 ? { kind: 'draft', text } : { kind: 'empty' };
}

const composerTop = (lines: readonly string[]): number =>
  lines.findLastIndex((line, y) => PROMPT.test(line) && [RULE, NAMED_RULE].some((rule) => rule.test(lines[y - 1] ?? '')));

/** Past prompts start with the same sign, and a dialog's choices are indented: only the composer lies between two rules. */
export function readComposer(screen: Screen): Composer {
  const { lines, solid, cursor } = screen;
  const top = composerTop(lines);
  // In a pane as short as an editor's panel, the lower rule is off the screen.
  const clipped = cursor.y === top && lines.slice(top + 1).every((line) => line === '');
  const bottom = clipped ? top + 1 : lines.findIndex((line, y) => y > top && RULE.test(line));
  if (top < 0) return readFlatComposer(screen);
  const placeholder = OTHER_PLACEHOLDER.test(lines[top] ?? '');
  if (bottom < 0 || placeholder || lines.slice(bottom).some((line) => MAIN_NOT_ON_SHOW.test(line))) return { kind: 'absent' };
  const indent = lines[top]?.startsWith('│') ? 4 : 2;
  const text = solid
    .slice(top, bottom)
    .map((line) => line.slice(indent).replace(/│$/, ''))
    .join('\n')
    .trim();
  const movedOn = cursor.y >= top && cursor.y < bottom && (cursor.y > top || cursor.x > indent);
  return text || movedOn ? { kind: 'draft', text } : { kind: 'empty' };
}

/** The screen tells of a dialog before the status file exists, and in releases that have no such file. */
export function readDialog(screen: Screen): Waiting | undefined {
  const text = conversationLines(screen, 20).join('\n');
  if (text.includes('Send or clear your message to answer')) return 'permission';
  if (readComposer(screen).kind !== 'absent') return undefined;
  if (/Select login method|Paste code here|Browser didn't open/.test(text)) return 'login';
  if (/Do you want to (proceed|make|create|allow)/.test(text)) return 'permission';
  if (/to navigate/.test(text) && /Type something/.test(text)) return 'question';
  return /^[│ ]+❯ |(enter|esc) to (confirm|cancel|continue|exit|close|select)/im.test(text) ? 'dialog' : undefined;
}

/**
 * The screen breaks a long command anywhere, and hides where it had spaces, so the log has the exact text. It is used only
 * if the screen agrees: a sub-agent's call is in another log, and a hook can rewrite a command after it has been logged.
 */
function loggedCommand(shown: readonly string[], commands: readonly string[]): string | undefined {
  const wanted = unspaced(shown.map((line) => line.replace(GUTTER, '')).join(''));
  const [command, other] = new Set(commands.filter((each) => unspaced(each) === wanted));
  return other === undefined && command !== undefined ? plain(command) : undefined;
}

const isDashed = (line: string): boolean => line.startsWith('╌');
const withoutDashed = (lines: readonly string[]): string[] => trimmedLines(lines.filter((line) => !isDashed(line)));

/** Returns the lines of a dialog that hold its command: the first, and the one after the last. */
function findCommand(body: readonly string[], commands: readonly string[]): { from: number; to: number } | undefined {
  const title = body.findIndex((line) => line !== '');
  if (!/\bcommand\b/.test(body[title] ?? '')) return undefined;
  const dashed = { from: body.findIndex(isDashed) + 1, to: body.findLastIndex(isDashed) };
  if (dashed.from < dashed.to) return dashed;
  // Older releases indent the command under the title, and put the model's description of it right below.
  const from = body.findIndex((line, y) => y > title && line.startsWith('   '));
  const end = body.findLastIndex((line) => line.startsWith('   ')) + 1;
  if (from < 0) return undefined;
  for (let to = end; to > from; to -= 1) if (loggedCommand(body.slice(from, to), commands) !== undefined) return { from, to };
  return { from, to: end };
}

/** Returns what a dialog's text is about, and that text. */
function readBody(body: readonly string[], commands: readonly string[]): Omit<Menu, 'choices'> {
  const text = withoutDashed(body);
  const place = findCommand(body, commands);
  if (!place) return { subject: text.at(-1) ?? '', text };
  const shown = body.slice(place.from, place.to);
  const command = loggedCommand(shown, commands);
  if (command === undefined) return { subject: trimmedLines(shown.map((line) => line.replace(GUTTER, ''))).join(' '), text };
  // A command of several lines keeps its gutter, so that none of them can pass for the dialog's own words.
  const own = command.includes('\n') ? command.split('\n').map((line) => `│ ${line}`) : [command];
  const above = withoutDashed(body.slice(0, place.from));
  return { subject: command, text: [...above, ...own, ...withoutDashed(body.slice(place.to))] };
}

/** Returns undefined unless all of the dialog is on the screen, and one key answers it. */
export function readMenu(screen: Screen, commands: readonly string[] = []): Menu | undefined {
  const lines = withoutPanel(screen.lines);
  // Under an answer to a question is its description. Under any other choice is the rest of it.
  const found = readChoices(lines, lines.some((line) => line.includes('Type something')) ? ' · ' : ' ');
  // What an agent wrote is indented, so it cannot pass for the dialog's upper edge.
  const edge = lines.findLastIndex((line, y) => y < (found?.top ?? 0) && RULE.test(line));
  if (!found || edge < 0) return undefined;
  const body = lines.slice(edge + 1, found.top);
  const choices = found.choices.filter(({ label }) => !label.startsWith('Type something'));
  // With the cursor in a text field, a digit would be text; in a list of boxes, it would only tick one.
  if (!choices.some(({ key }) => key === found.selected) || choices.some(({ label }) => /^\[.\] /.test(label))) return undefined;
  return isAbridged([...body, ...lines.slice(found.top)]) ? undefined : { ...readBody(body, commands), choices };
}

/** A limit that resets days later opens this menu. Its other choices cost money, or leave the waiting to Claude Code. */
export function readWaitingChoice(screen: Screen): string | undefined {
  if (readComposer(screen).kind !== 'absent') return undefined;
  return readChoices(withoutPanel(screen.lines))?.choices.find(({ label }) => label === 'Stop and wait for limit to reset')?.key;
}

/** The spinner's glyph and verb vary, and a narrow pane cuts the hint off, so either sign will do. */
export const showsWork = (screen: Screen | undefined): boolean =>
  conversationLines(screen, 16).some((line) => /esc to interrupt/i.test(line) || /^\S \S.*… \(\d+[smh]/u.test(line));

/** The screen tells this better than the settings, which have many sources and can change while the process runs. */
export function isMotionless(screen: Screen): boolean {
  const top = composerTop(screen.lines);
  if (top < 0) return readFlatComposer(screen).kind !== 'absent';
  return withoutPanel(screen.lines)
    .slice(0, top)
    .some((line) => STILL_SPINNER.test(line));
}

export const showsVimMode = (screen: Screen): boolean =>
  lastLines(screen, 12).some((line) => /-- (INSERT|VISUAL|REPLACE)/.test(line));

export const showsCompaction = (screen: Screen | undefined): boolean =>
  conversationLines(screen, 16).some((line) => /^\S Compacting/u.test(line));
