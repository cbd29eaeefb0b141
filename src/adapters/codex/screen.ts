// Reads Codex's screen and title: its composer, its dialogs and its signs of work.
import type { Composer, Menu, Waiting } from '../../core/agent/facts.ts';
import { EMPTY_TURN_LIMIT } from '../../core/agent/loops.ts';
import type { TurnEnd } from '../../core/agent/transcript.ts';
import { lastLines, type Screen } from '../../system/screen.ts';
import { isAbridged, readChoices, trimmedLines } from '../menu.ts';

const PROMPT = /^[›▌]( |$)/;
/** A line with a running timer, such as `• Reconnecting to server… (1s)`, is no part of the conversation. */
const STATUS = /^• .*\((\d+[hms] ?)+[•)]/;
/** This matches `• Working (4s • esc to interrupt)`. The key may be any, and without animations there is no bullet. */
const WORK = /^[^\s›▌].*\((\d+[hms] ?)+• \S+( \S+){0,4} to/u;
/** With the interrupt unbound, the line ends at its timer, and only its heading tells it from an answer's. */
const WORK_WITHOUT_KEY = /^([•◦] Working|(?!Reconnecting to server)\p{Lu}.*) \((\d+[hms] ?)+\)( · |$)/u;
/** A composer with this placeholder takes no text. */
const SUB_AGENT_VIEW = /^. Viewing sub-agent/;
/** A composer with more lines than fit has this at the end of its first row. */
const SCROLL_MARK = /(?<=^.{20,})↑ *(?=\n|$)/;
const RULE = /^─{3}/;
const TURN_CLOSED = /^(─| ) Worked for /;

/** Past prompts and menu choices start with the same sign. Only the composer has the visible cursor in it. */
export function readComposer({ lines, solid, cursor }: Screen): Composer {
  const top = lines.findLastIndex((line, y) => y <= cursor.y && /^\S/.test(line));
  if (!cursor.visible || !PROMPT.test(lines[top] ?? '') || cursor.x < 2) return { kind: 'absent' };
  if (SUB_AGENT_VIEW.test(lines[top] ?? '') && cursor.x === 2) return { kind: 'absent' };
  // Older releases draw no rules, and end the composer with an empty line.
  const ruled = RULE.test(lines[top - 1] ?? '');
  const bottom = lines.findIndex((line, y) => y > cursor.y && (ruled ? RULE.test(line) : line === ''));
  const text = solid
    .slice(top, bottom < 0 ? cursor.y + 1 : bottom)
    .map((line) => line.slice(2))
    .join('\n')
    .trim();
  if (SCROLL_MARK.test(lines[top] ?? '')) return { kind: 'draft', text: text.replace(SCROLL_MARK, ''), isStartHidden: true };
  return text || cursor.y > top || cursor.x > 2 ? { kind: 'draft', text } : { kind: 'empty' };
}

/** Returns what kind of dialog hides the cursor. */
export function dialogKind(screen: Screen | undefined, title: string): Waiting {
  const text = lastLines(screen, 20).join('\n');
  if (/Sign in with ChatGPT|Finish signing in/.test(text)) return 'login';
  if (/Question \d+\/\d+|to submit answer/.test(text)) return 'question';
  return title.includes('Action Required') || /Would you like to (run|make|grant)|^ {2}Implement this plan\?$/m.test(text)
    ? 'permission'
    : 'dialog';
}

/** Returns undefined unless all of the dialog is on the screen. */
export function readMenu({ lines }: Screen): Menu | undefined {
  const found = readChoices(lines);
  const past = lines.findLastIndex((line, y) => y < (found?.top ?? 0) && /^\S/.test(line));
  // The first heading counts, as a command can have a line that looks like one.
  const heading = lines.findIndex(
    (line, y) => y > past && /^ {2}(Would you like to |Question \d+\/\d+|Do you want to )/.test(line),
  );
  if (!found || heading < 0 || heading >= found.top) return undefined;
  const text = trimmedLines(lines.slice(heading, found.top));
  const command = text.findIndex((line) => line.startsWith('$ '));
  const subject = command < 0 ? text.slice(1).join(' ') : text.slice(command).join(' ').slice(2);
  return isAbridged(text) ? undefined : { subject, text, choices: found.choices };
}

/** Returns the lines under the composer. They are Codex's own, where those above may be anything that was said. */
function footerOf(screen: Screen | undefined): string[] {
  const lines = lastLines(screen, 6);
  const composer = lines.findLastIndex((line) => PROMPT.test(line));
  return composer < 0 ? [] : lines.slice(composer + 1);
}

/** While an answer streams in, there is no status line, and the footer names the interrupt key instead. */
export const showsWork = (screen: Screen | undefined): boolean =>
  lastLines(screen, 10).some((line) => WORK.test(line) || WORK_WITHOUT_KEY.test(line)) ||
  footerOf(screen).some((line) => /(^ {2}| · )\S+( \S+){0,4} to interrupt( {2}| · |$)/.test(line));

export const showsVimInsert = (screen: Screen): boolean =>
  footerOf(screen).some((line) => /( {2}| · )(INSERT|Vim: Insert)( · |$)/.test(line));

export const showsCompaction = (screen: Screen | undefined): boolean =>
  lastLines(screen, 10).some((line) => /^(\S )?Compacting/u.test(line));

export const showsBackgroundShell = (screen: Screen | undefined): boolean =>
  lastLines(screen, 8).some((line) => /\d background terminals? running/.test(line));

/** Returns how the last turn ended, for a pane whose log is not known. Errors and interrupts print a line that starts with `■`. */
export function readEnding(screen: Screen | undefined): TurnEnd | undefined {
  if (!screen) return undefined;
  const composer = screen.lines.findLastIndex((line, y) => y <= screen.cursor.y && PROMPT.test(line));
  const last = screen.lines.slice(0, Math.max(composer, 0)).findLastIndex((line) => /^[■•›▸]/.test(line) && !STATUS.test(line));
  if (!screen.lines[last]?.startsWith('■')) return undefined;
  const error = screen.lines
    .slice(last, last + 2)
    .join(' ')
    .slice(2)
    .trim();
  if (/interrupted/.test(error)) return { outcome: 'interrupted' };
  return /usage limit/.test(error)
    ? { outcome: 'limited', error }
    : { outcome: 'failed', error, login: /\b401\b/.test(error), isContextFull: error.includes('ran out of room') };
}

/** Returns the lines above the composer. */
function conversationOf({ lines, cursor }: Screen): string[] {
  const composer = lines.findLastIndex((line, y) => y <= cursor.y && PROMPT.test(line));
  return lines.slice(0, Math.max(composer, 0)).filter((line) => !RULE.test(line) && !STATUS.test(line));
}

/** Returns the answer to the last prompt as far as it shows, for a pane whose log is not known. */
export function readAnswer(screen: Screen | undefined): string | undefined {
  const lines = screen ? conversationOf(screen) : [];
  const prompt = lines.findLastIndex((line) => PROMPT.test(line));
  // What a command such as /status prints comes after the line that closes the turn. That line does not always show.
  const closing = lines.findLastIndex((line) => TURN_CLOSED.test(line));
  if (closing <= prompt && prompt < 0) return undefined;
  const turn = lines.slice(prompt + 1, closing > prompt ? closing : undefined);
  const top = turn.findLastIndex((line) => /^\S/.test(line));
  // A long answer has pushed its first line off the screen, and its prompt stays pinned at the top.
  if (top < 0 ? closing <= prompt && prompt > 1 : !turn[top]?.startsWith('• ')) return undefined;
  return (
    turn
      .slice(Math.max(top, 0))
      .map((line) => line.slice(2))
      .join('\n')
      .replace(/\n└ Tip: [^]*/, '')
      .trim() || undefined
  );
}

export const showsGoal = (screen: Screen | undefined): boolean => footerOf(screen).some((line) => line.includes('Pursuing goal'));

/** Whether a goal has filled the screen with turns that are each one answer and nothing else. */
export function showsEmptyTurns(screen: Screen | undefined): boolean {
  if (!screen || !showsGoal(screen)) return false;
  const signs = conversationOf(screen).map((line) =>
    TURN_CLOSED.test(line) ? '|' : /^ *[▸└](?! Tip: )/.test(line) ? '$' : WORK.test(line) ? '' : line.slice(0, 1).trim(),
  );
  return new RegExp(String.raw`(•\|){${EMPTY_TURN_LIMIT}}•?$`).test(signs.join(''));
}

/** Returns the thread that /new or /clear has left, for as long as nothing has been said since. */
export function readLeftThread(screen: Screen | undefined): string | undefined {
  const lines = screen?.lines ?? [];
  const notice = lines.findLastIndex((line) => line.startsWith('To continue this session'));
  const below = notice < 0 ? [] : lines.slice(notice);
  if (below.filter((line) => PROMPT.test(line)).length !== 1) return undefined;
  // The notice wraps in a narrow pane.
  return /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/.exec(below.slice(0, 4).join(''))?.[0];
}

export interface Title {
  busy: boolean;
  /** The title shows a spinner or a busy run state. A title without either still says when a dialog is open. */
  spins: boolean;
  /** The start of the thread's id, where `tui.terminal_title` has it. */
  thread?: string;
  /** The default title names the thread from its first prompt on, and stops after /new. */
  named: boolean;
}

/** The items of a title come in any order. A run state counts only before a thread's id, as a folder may have its name. */
const SPINS = /(^| )[\u2800-\u28ff]( |$)|^(Working|Thinking|Waiting) \| [0-9a-f]{8}-/;

export const readTitle = (title: string): Title => ({
  busy: SPINS.test(title) || /\[ [!.] \] Action Required/.test(title),
  spins: SPINS.test(title),
  thread: /[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{2,12}/.exec(title)?.[0],
  named: title.includes(' | '),
});
