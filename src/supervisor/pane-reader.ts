import type { TmuxServers } from '../runtime/tmux-servers.ts';
import { PaneList } from '../system/pane-list.ts';
import { captureScreens, lastOutput, type Pane } from '../system/panes.ts';
import type { Processes } from '../system/processes.ts';
import type { Screen } from '../system/screen.ts';

/** The monitor reads tmux only through this, so that recordings can stand in for it. */
export interface PaneReader {
  /** A pane that is the same object as last time has not changed. */
  list(socket: string): Promise<Pane[]>;
  capture(socket: string, paneIds: string[]): Promise<Map<string, Screen>>;
  lastOutput(socket: string, paneId: string): Promise<string>;
  processes: Processes;
}

export function tmuxPaneReader(tmux: TmuxServers, processes: Processes): PaneReader {
  const lists = new Map<string, PaneList>();
  return {
    list(socket) {
      const list = lists.get(socket) ?? new PaneList();
      lists.set(socket, list);
      return list.read(tmux.at(socket), Date.now());
    },
    capture: (socket, ids) => captureScreens(tmux.at(socket), ids),
    lastOutput: (socket, id) => lastOutput(tmux.at(socket), id).catch(() => ''),
    processes,
  };
}
