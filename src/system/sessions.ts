// Starts and ends the panes of spawned agents.
import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { UserError } from '../core/errors.ts';
import { guardCommands } from './dead-panes.ts';
import { HAS_LOST_SIZE, HAS_UNSEEN_VIEW, LACKS_GUARD, SPAWNED_SIZE } from './pane-formats.ts';
import { DOLLAR_PROBE, unescaper } from './panes.ts';
import { emptyIfGone, ifPane, type Tmux, TmuxError } from './tmux.ts';

/** Quotes a word for tmux's own command language. Octal escapes leave nothing for its parser to expand. */
const quote = (word: string): string =>
  `"${word.replace(/[^\w ./:=,@+\u0080-\uffff-]/g, (character) => `\\${character.charCodeAt(0).toString(8).padStart(3, '0')}`)}"`;

const scriptOf = (commands: string[][]): string => commands.map((words) => words.map(quote).join(' ')).join(' ; ');

/** Commands go in on standard input: as arguments they would be limited to 16 KB and show secrets in `ps`. */
const runScript = (tmux: Tmux, commands: string[][]): Promise<string> =>
  tmux.run(['start-server', ';', 'source-file', '-'], `${scriptOf(commands)}\n`);

const guarding = (pane: string, screenFile?: string): string[] =>
  ifPane(pane, LACKS_GUARD, scriptOf(guardCommands(pane, screenFile)));

export interface NewSession {
  name: string;
  tag: string;
  /** This has at least two words, because tmux hands a single word to a shell. */
  argv: [string, string, ...string[]];
  env: Record<string, string>;
  /** The pane's last screen is kept here, where tmux cannot safely keep it. Without this, the screen is not kept. */
  screenFile?: string;
}

/** The size is large enough for every dialog to be read whole. */
const SIZE = ['-x', `${SPAWNED_SIZE.columns}`, '-y', `${SPAWNED_SIZE.rows}`];

/** This program keeps a new pane open until its options are set. It also takes whatever a hook types into a new session. */
const PLACEHOLDER = ['/bin/sh', '-c', 'command -p sleep 30'];

/** A server whose last pane has just been closed turns clients away until it has ended. */
const START_TRIES = 5;

export interface Started {
  pane: string;
  server: string;
  session: string;
}

/** A hook or a config that fails makes the whole call fail, so it is the output that says whether our commands ran. */
const outputDespiteHooks = (call: Promise<string>, expected: RegExp): Promise<string> =>
  call.catch((error: unknown) => {
    if (error instanceof TmuxError && expected.test(error.output)) return error.output;
    throw error;
  });

async function outputOf(call: Promise<string>, expected: RegExp): Promise<RegExpExecArray> {
  const result = await outputDespiteHooks(call, expected);
  const match = expected.exec(result);
  if (!match) throw new TmuxError('failed', `tmux did not start the session: ${result}`);
  return match;
}

async function openSession(tmux: Tmux, name: string, env: NewSession['env']): Promise<Started> {
  const variables = Object.entries(env).flatMap(([key, value]) => ['-e', `${key}=${value}`]);
  const format = 'opened #{pane_id} #{pid}-#{start_time} #{exit-unattached}';
  const call = runScript(tmux, [
    ['new-session', '-d', '-P', '-F', format, '-s', name, ...SIZE, ...variables, '--', ...PLACEHOLDER],
    // This cannot wait for the next call, because tmux destroys such sessions whenever a client leaves.
    ['set', '-q', '-t', `=${name}:`, 'destroy-unattached', 'off'],
    ['list-clients', '-F', 'attached'],
  ]);
  const match = await outputOf(call, /^opened (%\d+) (\S+) (\d)$/m);
  const [, pane = '', server = '', exitsUnattached] = match;
  if (exitsUnattached === '0' || /^attached$/m.test(match.input)) return { pane, server, session: name };
  await killPane(tmux, { pane, server });
  throw new UserError(
    'refused',
    'tmux has "exit-unattached" on and no terminal attached, so it would end the agent at once.',
    'Take that option out of your tmux config, or keep a terminal attached to tmux.',
  );
}

const MANUAL_SIZE = 'With "window-size manual" set globally, tmux crashes when it opens a session.';

/** Refuses to open a session that would crash tmux, and so take all of the person's sessions with it. */
async function refuseManualSize(tmux: Tmux): Promise<void> {
  const sizing = await tmux.run(['show', '-gwv', 'window-size']).catch(() => '');
  if (sizing === 'manual') throw new UserError('refused', MANUAL_SIZE, 'Run "tmux set -g window-size latest", and spawn again.');
}

/** A session of the wanted name may be a person's, or an empty one that tmux-resurrect has restored. It is left alone. */
async function openFreeSession(tmux: Tmux, wanted: string, env: NewSession['env']): Promise<Started> {
  let copy = 1;
  let tries = 1;
  while (tries <= START_TRIES) {
    const name = copy === 1 ? wanted : `${wanted}-${copy}`;
    try {
      return await openSession(tmux, name, env);
    } catch (error) {
      if (!(error instanceof TmuxError)) throw error;
      if (error.message.includes(`duplicate session: ${name}`)) {
        copy += 1;
        continue;
      }
      if (error.kind !== 'no-server') throw error;
      await delay(100 * tries);
      tries += 1;
    }
  }
  throw new UserError('failed', 'The tmux server ends as soon as it starts.', `Check your tmux config. ${MANUAL_SIZE}`);
}

/**
 * The pane outlives its program, so that a crash can be seen and the same pane used again. Options are set by the pane's
 * id, because a hook may have split, moved or renamed anything, and only on our own pane and session.
 */
export async function startSession(tmux: Tmux, { name, tag, argv, env, screenFile }: NewSession): Promise<Started> {
  mkdirSync(dirname(tmux.socket), { recursive: true, mode: 0o700 });
  await refuseManualSize(tmux);
  const started = await openFreeSession(tmux, name, env);
  const { pane } = started;
  const call = runScript(tmux, [
    ['set', '-p', '-t', pane, 'remain-on-exit', 'on'],
    ['set', '-p', '-t', pane, '@tx_agent', tag],
    // A CLI's title says what it is doing. Before 3.5, tmux has no such option.
    ['set', '-pq', '-t', pane, 'allow-set-title', 'on'],
    ifPane(pane, '#{pane_synchronized}', `set -p -t ${pane} synchronize-panes off`),
    ['respawn-pane', '-k', '-t', pane, '--', ...argv],
    guarding(pane, screenFile),
    ['display', '-p', 'started'],
  ]);
  await outputOf(call, /^started$/m).catch((error: unknown) => {
    if (!(error instanceof TmuxError && (error.kind === 'no-server' || /can't find|no such pane/.test(error.message))))
      throw error;
    throw new UserError(
      'failed',
      `tmux closed the session ${started.session} before the agent could start.`,
      'Look in your tmux config for a hook that closes new sessions, or one that renames or delays them under "destroy-unattached".',
    );
  });
  return started;
}

/** This matches on any line, because a hook may print lines of its own. */
const DONE = /^done$/m;

/**
 * Runs a command on a pane, and returns false if the pane is gone. The server is checked, as another may have given the id
 * to someone else's pane.
 */
async function actOn(tmux: Tmux, place: { server: string; pane: string }, command: string): Promise<boolean> {
  const isOurPane = `#{==:#{pid}-#{start_time}#{pane_id},${place.server}${place.pane}}`;
  const call = tmux.run(ifPane(place.pane, isOurPane, `${command} ; display -p done`));
  const output = await outputDespiteHooks(call, DONE).catch(emptyIfGone);
  return DONE.test(output);
}

/** Runs the pane's own command again, ending whatever runs there. */
export const respawnPane = (tmux: Tmux, place: { server: string; pane: string }, screenFile: string): Promise<boolean> =>
  actOn(tmux, place, scriptOf([['respawn-pane', '-k', '-t', place.pane], guarding(place.pane, screenFile)]));

/** Guards a process that was not guarded as it started, as when a person has run `respawn-pane`. */
export async function guardPane(tmux: Tmux, place: { server: string; pane: string }): Promise<void> {
  await actOn(tmux, place, scriptOf([guarding(place.pane)]));
}

export async function killPane(tmux: Tmux, place: { server: string; pane: string }): Promise<void> {
  await actOn(tmux, place, `kill-pane -t ${place.pane}`);
}

/** Returns the panes that we have started with this tag. */
export async function panesTagged(tmux: Tmux, tag: string): Promise<{ server: string; pane: string; isDead: boolean }[]> {
  const format = '#{pane_id} #{pid}-#{start_time} #{pane_dead} #{@tx_agent}';
  const listed = await tmux.run(['list-panes', '-a', '-F', format]).catch(emptyIfGone);
  return listed.split('\n').flatMap((line) => {
    const [pane = '', server = '', dead, itsTag] = line.split(' ');
    return itsTag === tag ? { pane, server, isDead: dead === '1' } : [];
  });
}

/** `resize-window` also fixes the size for good, which is undone so that the next terminal to attach fits again. */
export async function restoreSize(tmux: Tmux, place: { server: string; pane: string }): Promise<void> {
  const resize = `resize-window -t ${place.pane} ${SIZE.join(' ')} ; set -wu -t ${place.pane} window-size`;
  await actOn(tmux, place, `if-shell -F -t ${place.pane} '${HAS_LOST_SIZE}' '${resize}'`);
}

export async function closeView(tmux: Tmux, place: { server: string; pane: string }): Promise<void> {
  await actOn(tmux, place, `if-shell -F -t ${place.pane} '${HAS_UNSEEN_VIEW}' 'copy-mode -q -t ${place.pane}'`);
}

/** Returns the environment that a session was started with, which is empty if the session has gone. */
export async function environmentOf(tmux: Tmux, pane: string): Promise<Record<string, string>> {
  // The variables are asked for as shell words, because a value can have line breaks in it.
  const printed = await tmux.run(['display', '-p', DOLLAR_PROBE, ';', 'show-environment', '-s', '-t', pane]).catch(() => '');
  const output = unescaper(printed.split('\n', 1)[0])(printed);
  const pairs = [...output.matchAll(/^(\w+)="((?:[^"\\]|\\.)*)"; export \1;$/gms)];
  return Object.fromEntries(pairs.map(([, name = '', value = '']) => [name, value.replace(/\\([$`"\\])/g, '$1')]));
}
