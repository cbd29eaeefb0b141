// The only code that sends keys. tmux itself checks, in the same call, that the pane is as we last read it.
import { randomHex } from './files.ts';
import { FINGERPRINT } from './pane-formats.ts';
import type { Pane } from './panes.ts';
import { ifPane, type Tmux } from './tmux.ts';

/** A key as tmux names it, such as `Enter`, `M-Enter`, `C-g`, `F12` or, by its code, `0x5b`. */
export type Key = string;

/** A key can come from a CLI's settings, and it becomes part of a tmux command. */
function checkedKey(key: Key): Key {
  if (/^([CMS]-)*[A-Za-z0-9]+$/.test(key)) return key;
  throw new Error(`${JSON.stringify(key)} is not a key that can be sent.`);
}

/** Copy mode strips a paste's brackets, a synchronized pane repeats the key next door, and a dead one crashes tmux 3.3a. */
const takesKeys = (pane: Pane): boolean => !pane.dead && !pane.inMode && !pane.inputOff && !pane.synchronized;

const ifPaneUnchanged = (pane: Pane, commands: string, otherwise: string): string[] =>
  ifPane(pane.id, `#{==:${FINGERPRINT},${pane.fingerprint}}`, `${commands} ; display -p sent`, otherwise);

/** Pastes and presses the `submit` keys as one step, and leaves `token` on the pane. Returns false if the pane had changed. */
export async function paste(tmux: Tmux, pane: Pane, text: string, submit: Key | Key[], token: string): Promise<boolean> {
  if (!takesKeys(pane)) return false;
  const buffer = `tx-${token}`;
  const keys = [submit].flat().map(checkedKey);
  const commands = [
    `paste-buffer -p -r -d -b ${buffer} -t ${pane.id}`,
    `set -p -t ${pane.id} @tx_sent ${token}`,
    ...(keys.length > 0 ? [`send-keys -t ${pane.id} ${keys.join(' ')}`] : []),
  ];
  const guarded = ifPaneUnchanged(pane, commands.join(' ; '), `delete-buffer -b ${buffer}`);
  const answer = await tmux.run(['load-buffer', '-b', buffer, '-', ';', ...guarded], text);
  return answer.trim() === 'sent';
}

export async function press(tmux: Tmux, pane: Pane, ...keys: Key[]): Promise<boolean> {
  if (!takesKeys(pane)) return false;
  const command = `send-keys -t ${pane.id} ${keys.map(checkedKey).join(' ')}`;
  const answer = await tmux.run(ifPaneUnchanged(pane, command, 'display -p refused'));
  return answer.trim() === 'sent';
}

/**
 * Whether the paste with this token took place, when its caller died or got no answer. If it did not, it now never
 * will: the pane's fingerprint changes, so a call that is still on its way is refused.
 */
export async function settlePaste(tmux: Tmux, paneId: string, token: string): Promise<boolean> {
  const revoke = `set -p -t ${paneId} @tx_sent ${randomHex(6)}`;
  const answer = await tmux.run(ifPane(paneId, `#{==:#{@tx_sent},${token}}`, 'display -p sent', revoke));
  if (answer.trim() === 'sent') return true;
  await tmux.run(['delete-buffer', '-b', `tx-${token}`]).catch(() => undefined);
  return false;
}

/** This command sends no key. It makes tmux forget the modes that a pane's program has set, and clears the screen. */
export const RESET_MODES = 'send-keys -R';

/**
 * A person's keyboard, for one pane. Its bytes go in as a paste without brackets, which unlike a key is neither swallowed by
 * copy mode nor repeated in synchronized panes.
 */
export class Keyboard {
  #unalteredFlag: string | undefined;

  constructor(
    private readonly tmux: Tmux,
    private readonly place: { server: string; pane: string },
  ) {}

  /** Sends nothing if the pane has died or gone. */
  async send(text: string, kind: 'keys' | 'paste'): Promise<void> {
    const { server, pane } = this.place;
    // From 3.7, tmux spells out a paste's control characters unless it is given a flag that earlier releases refuse.
    this.#unalteredFlag ??= /\[-\w*S/.test(await this.tmux.run(['list-commands', 'paste-buffer'])) ? '-S' : '';
    const buffer = `tx-${randomHex(6)}`;
    const commands = [
      // Copy mode would strip the brackets, and each line of the paste would then be submitted.
      ...(kind === 'paste' ? [`copy-mode -q -t ${pane}`] : []),
      `paste-buffer ${kind === 'paste' ? '-p' : this.#unalteredFlag} -r -d -b ${buffer} -t ${pane}`,
      `set -p -t ${pane} @tx_typed ${Math.floor(Date.now() / 1000)}`,
    ];
    const isAlive = `#{==:#{pid}-#{start_time}#{pane_id} #{pane_dead},${server}${pane} 0}`;
    const guarded = ifPane(pane, isAlive, commands.join(' ; '), `delete-buffer -b ${buffer}`);
    await this.tmux.run(['load-buffer', '-b', buffer, '-', ';', ...guarded], text);
  }
}
