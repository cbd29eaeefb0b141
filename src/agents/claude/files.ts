// Where Claude Code keeps a process's status and a session's log.
import { join } from 'node:path';
import { parseObject } from '../../core/json.ts';
import { oneLine } from '../../core/text.ts';
import { attempt, listDirectory, readBounded, statOf } from '../../system/files.ts';
import type { Process } from '../../system/processes.ts';
import { instant, number, string } from '../json.ts';

const SESSION_ID = /^[\w-]{8,64}$/;

export interface Status {
  sessionId: string;
  cwd: string;
  /** Empty in the first write, and in releases that do not keep it. */
  status: string;
  waitingFor: string;
  changedAt: number;
  promptedAt: number;
}

/** `torn`: the file is rewritten in place, and we read it half-way. */
export function readStatus(path: string, process: Process): Status | 'torn' | undefined {
  const bytes = attempt(() => readBounded(path, 64 * 1024, { follow: true }));
  if (!bytes) return undefined;
  const record = parseObject(bytes.toString());
  if (!record) return 'torn';
  // SIGKILL leaves the file behind, and the pid may since have gone to another process.
  const ticksKnown = /^\d+$/.test(process.birth) && /^\d+$/.test(string(record.procStart));
  const ours = ticksKnown
    ? record.procStart === process.birth
    : (number(record.startedAt) || Infinity) >= process.startedAt - 2000;
  if (!ours || !SESSION_ID.test(string(record.sessionId))) return undefined;
  return {
    sessionId: string(record.sessionId),
    cwd: string(record.cwd),
    status: oneLine(string(record.status), 100),
    waitingFor: oneLine(string(record.waitingFor), 100),
    changedAt: instant(record.statusUpdatedAt),
    promptedAt: instant(record.promptedAt),
  };
}

/** Right unless the path is very long, or the session was resumed from another folder. */
export const projectFolder = (home: string, cwd: string): string => join(home, 'projects', cwd.replace(/[^A-Za-z0-9]/g, '-'));

export const searchLog = (home: string, sessionId: string): string | undefined =>
  listDirectory(join(home, 'projects'))
    .map((project) => join(home, 'projects', project, `${sessionId}.jsonl`))
    .find((path) => statOf(path));

/** The folder's logs that have been written since `since`. */
export const logsSince = (folder: string, since: number): string[] =>
  listDirectory(folder)
    .filter((name) => name.endsWith('.jsonl') && !name.startsWith('agent-'))
    .map((name) => join(folder, name))
    .filter((path) => (statOf(path)?.mtimeMs ?? 0) >= since);

export function sessionInArguments(args: readonly string[]): string | undefined {
  const id = /(?:^| )(?:--session-id|--resume|-r)[ =]([0-9a-f-]{36})(?: |$)/.exec(args.join(' '))?.[1];
  return args.includes('--fork-session') ? undefined : id;
}
