// Where Claude Code keeps a process's status and a session's log.
import { basename, join, resolve } from 'node:path';
import { parseObject } from '../../core/json.ts';
import { oneLine } from '../../core/text.ts';
import { onPresentClock } from '../../system/clock.ts';
import { attempt, lstatOf, pathsIn, readBounded, statOf } from '../../system/files.ts';
import type { ProcessStatus } from '../../system/processes.ts';
import { count, instant, number, string } from '../json.ts';

const SESSION_ID = /^[\w-]{8,64}$/;

export interface Status {
  sessionId: string;
  cwd: string;
  /** The status is empty in the first write, and in releases that do not keep it. */
  status: string;
  waitingFor: string;
  changedAt: number;
  promptedAt: number;
  /** The background job to which the conversation has moved. The rest of the file is out of date from then on. */
  parkedJobId: string;
  /** This is true for a background job that no terminal shows. */
  unwatched: boolean;
}

export const homeOf = (env: Readonly<Record<string, string>>, cwd: string): string =>
  resolve(cwd, env.CLAUDE_CONFIG_DIR ?? join(env.HOME ?? '/', '.claude'));

export const statusPathsIn = (folder: string): string[] => pathsIn(folder).filter((path) => /^\d+\.json$/.test(basename(path)));

const readStatusFile = (path: string): Buffer | undefined => attempt(() => readBounded(path, 64 * 1024, { follow: true }));

/** Returns undefined unless this is the status file of a background job. */
export function readJobName(path: string): { id: string; name: string; pid: number; sessionId: string } | undefined {
  const record = parseObject(readStatusFile(path)?.toString() ?? '') ?? {};
  const job = {
    id: string(record.jobId),
    name: string(record.name),
    pid: count(record.pid),
    sessionId: string(record.sessionId),
  };
  return job.id && job.pid ? job : undefined;
}

/** Returns `torn` if the file was read half-way through a write, which can happen as it is rewritten in place. */
export function readStatus(path: string, process: ProcessStatus): Status | 'torn' | undefined {
  const bytes = readStatusFile(path);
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
    changedAt: onPresentClock(instant(record.statusUpdatedAt)),
    promptedAt: onPresentClock(instant(record.promptedAt)),
    parkedJobId: oneLine(string(record.parkedJobId), 100),
    unwatched: record.unwatched === true,
  };
}

/** Returns the folder of a project's logs. It is right unless the path is very long, or the session was resumed from another folder. */
export const projectFolder = (home: string, cwd: string): string => join(home, 'projects', cwd.replace(/[^A-Za-z0-9]/g, '-'));

export const searchLog = (home: string, sessionId: string): string | undefined =>
  pathsIn(join(home, 'projects'))
    .map((project) => join(project, `${sessionId}.jsonl`))
    .find((path) => statOf(path));

/** The agents of a workflow log in folders of their own. */
function logsBelow(folder: string, since: number): string[] {
  return pathsIn(folder).flatMap((path) => {
    const stats = lstatOf(path);
    if (stats?.isDirectory()) return logsBelow(path, since);
    return path.endsWith('.jsonl') && stats && stats.mtimeMs >= since ? path : [];
  });
}

export const subAgentLogs = (log: string, since: number): string[] =>
  logsBelow(join(log.replace(/\.jsonl$/, ''), 'subagents'), since);
