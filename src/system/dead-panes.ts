// Keeps the dead panes that we leave in place from crashing tmux, whether or not a supervisor is running.
//
// Before 3.5, tmux writes to a dead pane's closed terminal when the pane gains or loses the focus, if its program had asked
// to be told of that. Before 3.4, it does the same for a paste. Either ends the server, and every session in it.
import { RESET_MODES } from './keys.ts';
import { ifPane } from './tmux.ts';

/**
 * tmux can miss a program's end if its terminal closes first, and then runs no hook. So something holds the terminal open.
 * It is a pipe's command, because tmux ends that together with the pane. A pipe of the person's own is left in place.
 */
const holdTerminalOpen = (pane: string): string[] =>
  ifPane(
    pane,
    '#{||:#{@tx_holds},#{!=:#{pane_pipe},1}}',
    `pipe-pane -t ${pane} 'exec cat 3<#{pane_tty} >/dev/null' ; set -p -t ${pane} @tx_holds 1`,
  );

/**
 * Returns the commands that guard a pane's present process. Only a reset makes tmux forget what a program asked for. That
 * also clears the screen, which is therefore saved first: in `screenFile`, or else in the file that the pane was given before.
 */
export function guardCommands(pane: string, screenFile: string | undefined): string[][] {
  const buffer = `tx-screen-${pane.slice(1)}`;
  const atDeath = [
    `capture-pane -eJ -S -5 -b ${buffer} -t ${pane}`,
    `${RESET_MODES} -t ${pane} ; select-pane -d -t ${pane}`,
    `save-buffer -b ${buffer} '#{?@tx_screen,#{@tx_screen},/dev/null}'`,
    `delete-buffer -b ${buffer}`,
  ];
  return [
    ...(screenFile === undefined ? [] : [['set', '-p', '-t', pane, '@tx_screen', screenFile]]),
    // Each is a hook of its own, so that it runs even if the one before has failed.
    ...atDeath.map((command, at) => ['set-hook', '-p', '-t', pane, `pane-died[${at}]`, command]),
    ['select-pane', '-e', '-t', pane],
    holdTerminalOpen(pane),
    ['set', '-pF', '-t', pane, '@tx_guard', '#{pane_pid}'],
  ];
}
