// Reads from tmux the list of panes, and what they show.
import { constants } from 'node:os';
import { onPresentClock } from './clock.ts';
import { attempt, randomHex, readBounded } from './files.ts';
import { FINGERPRINT, UPKEEP, VIEWED_AT } from './pane-formats.ts';
import { parseScreen, type Screen } from './screen.ts';
import { type Tmux, TmuxError } from './tmux.ts';

/** tmux refuses a command line of more than about 16 KB. */
const CAPTURES_PER_CALL = 80;
const SCREEN_LIMIT_BYTES = 4_000_000;

/** tmux 3.4 prints a backslash before each `$` that could start a variable. How this comes back says whether it does. */
export const DOLLAR_PROBE = '$a';

export const unescaper =
  (probe: string | undefined) =>
  (text: string): string =>
    probe === `\\${DOLLAR_PROBE}` ? text.replace(/\\\$(?=[A-Za-z_{])/g, '$') : text;

/** These are asked of every pane at every look. */
const LEADING_FIELDS = { id: '#{pane_id}', upkeep: UPKEEP, viewedAt: VIEWED_AT };

const OTHER_FIELDS = {
  server: '#{pid}-#{start_time}',
  session: '#{session_name}',
  tty: '#{pane_tty}',
  cwd: '#{pane_current_path}',
  title: '#{?#{==:#{pane_title},#{host}},,#{pane_title}}',
  tag: '#{@tx_agent}',
  status: '#{pane_dead_status}',
  signal: '#{pane_dead_signal}',
  activity: '#{window_activity}',
  probe: DOLLAR_PROBE,
  fingerprint: FINGERPRINT,
};

const FIELDS = { ...LEADING_FIELDS, ...OTHER_FIELDS };

export interface Pane {
  id: string;
  server: string;
  session: string;
  pid: number;
  tty: string;
  cwd: string;
  /** The title is empty until a program sets one. */
  title: string;
  /** What we wrote on a pane that we started. */
  tag: string;
  dead: boolean;
  exit: { status?: number; signal?: number };
  inMode: boolean;
  inputOff: boolean;
  synchronized: boolean;
  alternateScreen: boolean;
  cursor: { x: number; y: number; visible: boolean };
  /** A time after which no output came. tmux keeps this per window and in whole seconds. */
  drawnAt: number;
  viewedAt?: number;
  fingerprint: string;
  /** What needs putting right in a pane that we started. */
  upkeep?: 'guard' | 'view' | 'size';
}

/** Titles and paths can hold any character, so fields are separated by something that they cannot guess. */
const formatOf = (fields: Record<string, string>, separator: string): string =>
  `${Object.values(fields).join(separator)}${separator}`;

const formatWith = (separator: string): string => formatOf(FIELDS, separator);

/**
 * Describes a pane in full if `condition` holds, and otherwise gives its leading fields and then `brief`. tmux scans both branches
 * of a condition several times for each pane, so what they share stands before it.
 */
export const conditionalFormatWith = (separator: string, condition: string, brief: string): string =>
  `${formatOf(LEADING_FIELDS, separator)}#{?${condition},${formatOf(OTHER_FIELDS, separator)},${brief}}`;

/**
 * Returns the number of a signal, which tmux gives as a number on Linux, and on macOS and the BSDs as a name such as `KILL`.
 * Numbers differ from system to system, so a name is looked up in this system's own table. One that is not there, such as
 * `emt`, still means a death by signal, and gets the number 0.
 */
export function signalNumber(text: string, table: Record<string, number> = constants.signals): number {
  return /^\d+$/.test(text) ? Number(text) : (table[`SIG${text.toUpperCase()}`] ?? 0);
}

export function parsePanes(output: string, separator: string): Pane[] {
  const names = Object.keys(FIELDS);
  const values = output.split(separator);
  const panes: Pane[] = [];
  for (let start = 0; start + names.length < values.length; start += names.length) {
    const raw = Object.fromEntries(names.map((name, index) => [name, values[start + index] ?? ''])) as typeof FIELDS;
    const [, pid = 0, dead, inputOff, inMode, synchronized, x = 0, y = 0, visible, alternate] = raw.fingerprint
      .split('-')
      .map(Number);
    const { server, tty, tag, fingerprint, upkeep } = raw;
    const unescape = unescaper(raw.probe);
    panes.push({
      id: raw.id.trim(),
      server,
      session: unescape(raw.session),
      pid,
      tty,
      cwd: unescape(raw.cwd),
      title: unescape(raw.title),
      tag,
      dead: dead === 1,
      exit: raw.signal ? { signal: signalNumber(raw.signal) } : raw.status ? { status: Number(raw.status) } : {},
      inMode: Boolean(inMode),
      inputOff: inputOff === 1,
      synchronized: synchronized === 1,
      alternateScreen: alternate === 1,
      cursor: { x, y, visible: visible === 1 },
      drawnAt: onPresentClock((Number(raw.activity) + 1) * 1000),
      viewedAt: Number(raw.viewedAt) * 1000 || undefined,
      fingerprint,
      upkeep: upkeep === 'guard' || upkeep === 'view' || upkeep === 'size' ? upkeep : undefined,
    });
  }
  return panes.filter((pane) => /^%\d+$/.test(pane.id));
}

export const newSeparator = (): string => `|${randomHex(4)}|`;

/** Lists all panes in a format. Returns undefined if the server has no panes. */
export const listWith = (tmux: Tmux, format: string): Promise<string | undefined> =>
  tmux.run(['list-panes', '-a', '-F', format]).catch((error: unknown) => {
    if (error instanceof TmuxError && /no current target|no sessions/.test(error.message)) return undefined;
    throw error;
  });

export async function listPanes(tmux: Tmux): Promise<Pane[]> {
  const separator = newSeparator();
  const output = await listWith(tmux, formatWith(separator));
  if (output === undefined) return [];
  const panes = new Map<string, Pane>();
  // A window that is linked into several sessions is listed once for each.
  for (const pane of parsePanes(output, separator)) if (!panes.has(pane.id)) panes.set(pane.id, pane);
  if (panes.size === 0) throw new TmuxError('failed', 'tmux answered with no panes and no error');
  return [...panes.values()];
}

/** A pane that has gone is left out, and with it the rest of its batch until the next look. */
export async function captureScreens(tmux: Tmux, ids: readonly string[]): Promise<Map<string, Screen>> {
  const screens = new Map<string, Screen>();
  const separator = randomHex(4);
  const footer = `${separator} #{pane_id} #{cursor_x} #{cursor_y} #{cursor_flag}`;
  for (let start = 0; start < ids.length; start += CAPTURES_PER_CALL) {
    const batch = ids.slice(start, start + CAPTURES_PER_CALL);
    const args = batch.flatMap((id) => ['capture-pane', '-pe', '-t', id, ';', 'display', '-p', '-t', id, footer, ';']);
    const output = await tmux.run(args.slice(0, -1)).catch((error: unknown) => {
      if (error instanceof TmuxError && /can't find pane/.test(error.message)) return error.output;
      throw error;
    });
    const parts = output.split(new RegExp(`${separator} (%\\d+) (\\d+) (\\d+) (\\d)\\n?`));
    for (let at = 0; at + 4 < parts.length; at += 5) {
      const [ansi = '', id = '', x, y, visible] = parts.slice(at, at + 5);
      screens.set(id, parseScreen(ansi, { x: Number(x), y: Number(y), visible: visible === '1' }));
    }
  }
  return screens;
}

/** Returns the screen that a dead pane had before its guard reset it, or undefined if it was not reset. */
async function savedScreen(tmux: Tmux, id: string): Promise<string | undefined> {
  const format = `${DOLLAR_PROBE} #{?#{&&:#{pane_dead},#{pane_input_off}},#{@tx_screen},}`;
  const [, probe, file] = /^(\S+) (.+)$/s.exec(await tmux.run(['display', '-p', '-t', id, format])) ?? [];
  return file && attempt(() => readBounded(unescaper(probe)(file), SCREEN_LIMIT_BYTES)?.toString());
}

/** Returns what a dead pane's program last printed. tmux's own notice scrolls the first line off the screen. */
export async function lastOutput(tmux: Tmux, id: string): Promise<string> {
  const shown = await tmux.run(['capture-pane', '-pJ', '-S', '-5', '-t', id]);
  const { lines } = parseScreen((await savedScreen(tmux, id)) ?? shown, { x: 0, y: 0, visible: false });
  return lines
    .filter((line) => /\p{L}/u.test(line) && !line.startsWith('Pane is dead'))
    .slice(-5)
    .join(' ');
}

/** Reads one pane and its screen at the same instant. */
export async function readPane(tmux: Tmux, id: string): Promise<{ pane: Pane; screen: Screen }> {
  const separator = newSeparator();
  const output = await tmux.run(['display', '-p', '-t', id, formatWith(separator), ';', 'capture-pane', '-pe', '-t', id]);
  const [pane] = parsePanes(output, separator);
  if (!pane) throw new TmuxError('failed', `tmux has no pane ${id}`);
  const shown = output.slice(output.lastIndexOf(separator) + separator.length + 1);
  const saved = pane.dead ? await savedScreen(tmux, id) : undefined;
  return { pane, screen: parseScreen(saved ?? shown, pane.cursor) };
}
