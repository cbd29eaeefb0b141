// Reads Gemini CLI's screen and title: its composer, its dialogs, its signs of work, and the conversation that shows.
import type { Composer, Waiting } from '../../core/agent/facts.ts';
import { lastLines, type Screen } from '../../system/screen.ts';
import { type FramedDialog, readFrame, readFramedDialog } from '../framed-dialog.ts';

/** The sign is `*` in YOLO mode, and `!` in shell mode, where nothing may be typed. */
const PROMPT = /^ [>*]( |$)/;
/** For a screen reader the sign has no margin, and outside the default mode it is that mode's name. */
const SPOKEN_PROMPT = /^(> {2}|(YOLO mode|Accepting edits|Plan mode) )/;
/** A past prompt looks like the composer, but has one of these below it: a frame, an answer, a notice or the shell's prompt. */
const AFTER_PAST_PROMPT = /^( ?[╭│╰]|[✦✕ℹ]| ! |\(checked\) )/u;
const FOOTER_COLUMNS = /\S {6,}\S/;
const PLACEHOLDER = /^(Type your message or @path\/to\/file|Press '\w+' for [A-Z]+ mode\.)$/;
const LIMIT_REACHED = /^(Usage limit reached for |We are currently experiencing high demand)/;
const TEXT_COLUMN = 3;
/** These choices open an editor or a text field. */
const NEEDS_TYPING = /^ *(Modify with external editor|Enter a custom value)/;

/** The cursor cannot tell, as it leaves the composer whenever the terminal loses the focus. */
function composerTop({ lines }: Screen): number {
  const top = lines.findLastIndex((line) => PROMPT.test(line) || SPOKEN_PROMPT.test(line));
  return lines.slice(top + 1).some((line) => AFTER_PAST_PROMPT.test(line)) ? -1 : top;
}

export function readComposer(screen: Screen): Composer {
  const { lines, cursor } = screen;
  const top = composerTop(screen);
  if (top < 0) return { kind: 'absent' };
  // For a screen reader the composer is the last thing on the screen, and its further lines have no margin either.
  if (SPOKEN_PROMPT.test(lines[top] ?? '')) return composerWith(lines.slice(top).join('\n').replace(SPOKEN_PROMPT, '').trim());
  const lastKnown = cursor.x >= TEXT_COLUMN ? Math.max(cursor.y, top) : top;
  const isText = (line: string): boolean => line.slice(0, TEXT_COLUMN).trim() === '' && !FOOTER_COLUMNS.test(line);
  const end = lines.findIndex((line, y) => y > lastKnown && !isText(line));
  const text = lines
    .slice(top, end < 0 ? undefined : end)
    .map((line) => line.slice(TEXT_COLUMN))
    .join('\n')
    .trim();
  return composerWith(text);
}

function composerWith(text: string): Composer {
  if (PLACEHOLDER.test(text)) return { kind: 'empty' };
  const pastedLength = /^\[Pasted Text: (\d+) chars\]$/.exec(text)?.[1];
  return { kind: 'draft', text, ...(pastedLength && { pastedLength: Number(pastedLength) }) };
}

/** For a screen reader a dialog has no frame, and the choice under the cursor is marked with a word. */
function framelessDialog(screen: Screen): string | undefined {
  const lines = lastLines(screen, 16).map((line) => line.replace(/^ *\(checked\) +/, '● '));
  return lines.some((line) => /^● \d+\. /.test(line)) ? lines.join('\n') : undefined;
}

/** A tool's output has a frame too, but the composer is then below it. */
export function readWaiting(screen: Screen): Waiting | undefined {
  const text = composerTop(screen) < 0 ? (readFrame(screen)?.lines.join('\n') ?? framelessDialog(screen)) : undefined;
  if (text === undefined) return undefined;
  if (/How would you like to authenticate|Enter Gemini API Key|Waiting for auth/.test(text)) return 'login';
  if (/^(● | {2})?1\. Allow once/m.test(text)) return 'permission';
  if (text.startsWith('Answer Questions')) return 'question';
  return /^ *● |\b(Enter|Esc) to /im.test(text) ? 'dialog' : undefined;
}

export const readDialog = (screen: Screen): FramedDialog | undefined =>
  readFramedDialog(screen, ({ choices, selected }) => {
    const usable = choices.filter(({ label }) => !NEEDS_TYPING.test(label));
    // In a list of boxes, a digit would only tick one.
    return usable.some(({ key }) => key === selected) && !usable.some(({ label }) => /^ *\[.\] /.test(label)) ? usable : [];
  });

/** The other choices of this menu try again at once, change the model, or cost money. */
export function readWaitingChoice(screen: Screen): string | undefined {
  const dialog = readDialog(screen);
  if (!dialog?.lines.some((line) => LIMIT_REACHED.test(line))) return undefined;
  return dialog.choices.find(({ label }) => /^Stop( - Abort request)?$/.test(label))?.key;
}

/** Returns undefined if the user's settings keep the state out of the title. `✋` is also shown for a command that has gone quiet. */
export const titleShowsWork = (title: string): boolean | undefined =>
  /^[◇✦⏲✋] {2}/u.test(title) ? !title.startsWith('◇') : undefined;

export const showsWork = (screen: Screen | undefined): boolean =>
  lastLines(screen, 12).some((line) => /\(esc to cancel, \d/.test(line));

/** The composer shows before the conversation has been loaded. */
export const showsResuming = (screen: Screen): boolean =>
  lastLines(screen, 12).some((line) => /^\S Resuming session/u.test(line));

const conversationLines = (screen: Screen): string[] =>
  screen.lines.slice(0, composerTop(screen) < 0 ? undefined : composerTop(screen));

/** Returns the first line of the latest prompt that shows. Commands such as /help are not logged. */
export const shownPrompt = (screen: Screen): string | undefined =>
  conversationLines(screen)
    .findLast((line) => /^( ?>|User:) [^/]/.test(line))
    ?.replace(/^( ?>|User:) /, '');

export const showsNoConversation = (screen: Screen): boolean =>
  composerTop(screen) >= 0 &&
  !conversationLines(screen).some(
    (line) => /^(( ?>|User:) [^/]|Model: |[✦✕╭╰]| {2}\p{L}{2})/u.test(line) && !line.includes('shortcuts'),
  );
