// Reads OpenCode's screen: its composer, its dialogs and its signs of work.
import type { Composer, Waiting } from '../../core/agent/facts.ts';
import { lastLines, type Screen } from '../../system/screen.ts';

const BAR = '┃';
/** The text begins this far to the right of the bar. */
const TEXT_OFFSET = 3;
/** An empty composer has a blank line, the cursor's, another blank one, and one that names the agent and the model. */
const EMPTY_HEIGHT = 4;

const SIDEBAR_FOOT = /• OpenCode [\d.]+$/;

/** Past prompts and dialogs have the same bar at their left. Only the composer has the cursor, and a model's name in its last line. */
export function readComposer({ lines, cursor }: Screen): Composer {
  const column = lines[cursor.y]?.indexOf(BAR) ?? -1;
  if (!cursor.visible || column < 0) return { kind: 'absent' };
  const top = lines.findLastIndex((line, y) => y < cursor.y && line[column] !== BAR) + 1;
  const end = [...lines, ''].findIndex((line, y) => y > cursor.y && line[column] !== BAR);
  // In a wide pane, a sidebar stands to the right of the composer's lower edge. A theme with no background draws no edge.
  const edge = /^╹▀+/.exec(lines[end]?.slice(column) ?? '')?.[0];
  const sidebar = lines.findLast((line) => SIDEBAR_FOOT.test(line))?.search(SIDEBAR_FOOT);
  const rows = lines
    .slice(top, end)
    .map((line) => line.slice(column + TEXT_OFFSET, edge ? column + edge.length : sidebar).trimEnd());
  // In shell mode the last line says only "Shell", and text would be run as a command.
  if (rows.length < EMPTY_HEIGHT || !/^\S.* · /.test(rows.at(-1) ?? '')) return { kind: 'absent' };
  const text = rows.slice(0, -1).join('\n').trim();
  const isAtStart = rows.length === EMPTY_HEIGHT && cursor.x === column + TEXT_OFFSET;
  return isAtStart && (text === '' || /^Ask anything(…|\.\.\.)/.test(text)) ? { kind: 'empty' } : { kind: 'draft', text };
}

export function readWaiting(screen: Screen): Waiting | undefined {
  if (readComposer(screen).kind !== 'absent') return undefined;
  const foot = lastLines(screen, 6).join('\n');
  if (/┃ +(Allow once|Confirm +Cancel)\b/.test(foot)) return 'permission';
  if (/┃.* esc dismiss/.test(foot)) return 'question';
  // Every other dialog has its title and this key in its first line.
  return screen.lines.some((line) => /\S {8,}esc( {2}|$)/.test(line)) ? 'dialog' : undefined;
}

export const showsWork = (screen: Screen | undefined): boolean =>
  lastLines(screen, 4).some((line) => /\besc (again to )?interrupt/.test(line));

/** With no conversation, the composer is in the middle of the screen and has a placeholder. */
export const showsNoConversation = ({ lines }: Screen): boolean =>
  lines.some((line) => /┃ {2}Ask anything(…|\.\.\.)|█▀▀█ █▀▀█ █▀▀█ █▀▀▄/.test(line));
