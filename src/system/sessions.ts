// Starting and ending the panes of spawned agents.
import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { type Tmux, TmuxError } from './tmux.ts';

/** A word of tmux's own command language. Octal escapes leave nothing for its parser to expand. */
const quote = (word: string): string =>
  `"${word.replace(/[^\w ./:=,@+\u0080-\uffff-]/g, (character) => `\\${character.charCodeAt(0).toString(8).padStart(3, '0')}`)}"`;

/** Commands go in on standard input: as arguments they would be limited to 16 KB and show secrets in `ps`. */
const runScript = (tmux: Tmux, commands: string[][]): Promise<string> =>
  tmux.run(['start-server', ';', 'source-file', '-'], `${commands.map((words) => words.map(quote).join(' ')).join(' ; ')}\n`);

export interface NewSession {
  name: string;
  tag: string;
  /** At least two words, or tmux hands it to a shell. */
  argv: [string, string, ...string[]];
  env: Record<string, string>;
}

/** The pane outlives its program, so that a crash can be seen and the same pane used again. */
export async function startSession(tmux: Tmux, { name, tag, argv, env }: NewSession): Promise<{ pane: string; server: string }> {
  mkdirSync(dirname(tmux.socket), { recursive: true, mode: 0o700 });
  const variables = Object.entries(env).flatMap(([key, value]) => ['-e', `${key}=${value}`]);
  const size = ['-x', '160', '-y', '48'];
  const output = await runScript(tmux, [
    ['new-session', '-d', '-P', '-F', '#{pane_id} #{pid}-#{start_time}', '-s', name, ...size, ...variables, '--', ...argv],
    ['set', '-p', '-t', `=${name}:`, 'remain-on-exit', 'on'],
    ['set', '-p', '-t', `=${name}:`, '@tx_agent', tag],
  ]);
  const [, pane, server] = /^(%\d+) (\S+)$/m.exec(output) ?? [];
  if (!pane || !server) throw new TmuxError('failed', `tmux did not start the session ${name}: ${output}`);
  return { pane, server };
}

const onServer = (server: string, pane: string, command: string): string[] => [
  'if-shell',
  '-F',
  '-t',
  pane,
  `#{==:#{pid}-#{start_time}#{pane_id},${server}${pane}}`,
  `${command} ; display -p done`,
];

/** False if the pane is gone. Another server may have given its id to someone else's. */
async function actOn(tmux: Tmux, place: { server: string; pane: string }, command: string): Promise<boolean> {
  try {
    return (await tmux.run(onServer(place.server, place.pane, command))).trim() === 'done';
  } catch (error) {
    if (error instanceof TmuxError && (error.kind === 'no-server' || /can't find|no current/.test(error.message))) return false;
    throw error;
  }
}

/** Runs the pane's own command again, ending whatever runs there. */
export const respawnPane = (tmux: Tmux, place: { server: string; pane: string }): Promise<boolean> =>
  actOn(tmux, place, `respawn-pane -k -t ${place.pane}`);

export async function killPane(tmux: Tmux, place: { server: string; pane: string }): Promise<void> {
  await actOn(tmux, place, `kill-pane -t ${place.pane}`);
}

/** The environment that a session was started with. Empty if it has gone. */
export async function environmentOf(tmux: Tmux, pane: string): Promise<Record<string, string>> {
  // As shell words, because a value can have line breaks in it.
  const output = await tmux.run(['show-environment', '-s', '-t', pane]).catch(() => '');
  const pairs = [...output.matchAll(/^(\w+)="((?:[^"\\]|\\.)*)"; export \1;$/gms)];
  return Object.fromEntries(pairs.map(([, name = '', value = '']) => [name, value.replace(/\\([$`"\\])/g, '$1')]));
}
