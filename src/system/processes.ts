// What we ask the system about processes. `platform.ts` chooses the implementation.

export interface ProcessStatus {
  pid: number;
  /** A mark of when it started. It identifies a process together with the pid, as pids are used again. */
  birth: string;
  /** This is never later than the true start. */
  startedAt: number;
  stopped: boolean;
  /** Whether keys typed into its terminal reach it. */
  foreground: boolean;
  /** This is set once the process has ended but not been collected, which is when tmux 3.3a reports no status at all. */
  exit?: { status?: number; signal?: number };
}

export interface Process extends ProcessStatus {
  parent: number;
  name: string;
  argv: string[];
}

/**
 * These look only at the processes that they are given, never across the machine. A look-up that fails throws, so that it is
 * not taken for a death.
 */
export interface Processes {
  /**
   * Returns the processes on each pane's terminal, parents first, by the pane's pid. Daemons have left that terminal. An
   * empty `tty` is looked up.
   */
  inPanes(panes: readonly { pid: number; tty: string }[]): Promise<Map<number, Process[]>>;
  /** Processes that are gone are left out. */
  statuses(pids: readonly number[]): Promise<Map<number, ProcessStatus>>;
  /** Returns the process's parent, that one's parent, and so on, short of the system's first process. */
  ancestors(pid: number): Promise<Process[]>;
  /** Returns the files with such a path that the process has open for writing. A file that it only reads may be anyone's. */
  writableFiles(pid: number, pattern: RegExp): Promise<string[]>;
  /** Give `names` unless all are needed, as the rest may be secret. */
  environment(pid: number, names?: readonly string[]): Promise<Record<string, string>>;
  hasChildren(pid: number): Promise<boolean>;
}

/** Reads entries such as `NAME=value`. Of two with one name, the later counts. */
export function variablesIn(entries: readonly string[], names?: readonly string[]): Record<string, string> {
  const pairs = entries.map((entry) => /^(\w+)=(.+)$/s.exec(entry)?.slice(1) ?? []);
  return Object.fromEntries(pairs.filter(([name]) => name !== undefined && (names?.includes(name) ?? true)));
}
