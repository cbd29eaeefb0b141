// The supervisor's own log, which `tx logs` prints.
import { appendFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { oneLine } from '../core/text.ts';
import { attempt, statOf } from '../system/files.ts';
import { Tail } from '../system/tail.ts';
import type { Workspace } from './workspace.ts';

const LIMIT_BYTES = 2 * 1024 * 1024;

export const COMPONENTS = [
  'state-manager',
  'monitor',
  'delivery',
  'tasks',
  'run',
  'coordination',
  'integrations',
  'spawn',
  'config',
  'host',
] as const;
export type Component = (typeof COMPONENTS)[number];
type Level = 'info' | 'warn' | 'error';

export interface LogEntry {
  v: 1;
  timestamp: string;
  level: Level;
  component: Component;
  message: string;
}

export type Log = (level: Level, component: Component, message: string) => void;

const logPath = (workspace: Workspace): string => join(workspace.private, 'supervisor.jsonl');
const olderLogPath = (workspace: Workspace): string => `${logPath(workspace)}.1`;

/** A log that cannot be written must not stop supervision, so this never throws. */
export function openLog(workspace: Workspace, echo?: (entry: LogEntry) => void): Log {
  const path = logPath(workspace);
  return (level, component, message) => {
    const entry: LogEntry = { v: 1, timestamp: new Date().toISOString(), level, component, message };
    attempt(() => {
      if ((statOf(path)?.size ?? 0) > LIMIT_BYTES) renameSync(path, olderLogPath(workspace));
      appendFileSync(path, `${JSON.stringify(entry)}\n`, { mode: 0o600 });
    });
    echo?.(entry);
  };
}

export const logLine = ({ timestamp, level, component, message }: LogEntry): string =>
  `${timestamp} ${level.padEnd(5)} [${component}] ${oneLine(message, 2000)}`;

/** Each read gives the entries that are new since the last, also across a rotation. */
export class LogReader {
  #tails: Tail[];

  constructor(private readonly workspace: Workspace) {
    this.#tails = [new Tail(olderLogPath(workspace)), new Tail(logPath(workspace))];
  }

  async read(): Promise<LogEntry[]> {
    const entries: LogEntry[] = [];
    let last: Tail | undefined;
    for (const tail of this.#tails) {
      const result = await tail.read(({ text }) => {
        const entry = attempt(() => JSON.parse(text) as LogEntry);
        if (typeof entry?.message === 'string') entries.push(entry);
      });
      last = result === 'ok' ? tail : undefined;
    }
    this.#tails = [last ?? new Tail(logPath(this.workspace))];
    return entries;
  }
}
