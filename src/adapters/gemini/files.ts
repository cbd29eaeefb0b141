// Finds Gemini CLI's files.
import { basename, dirname, join } from 'node:path';
import { attempt, pathsIn } from '../../system/files.ts';
import { readRange } from '../../system/tail.ts';
import { object, readObject, string } from '../json.ts';
import { logsWrittenSince } from '../pinned-log.ts';

const PROJECTS_LIMIT_BYTES = 4 * 1024 * 1024;
const HEADER_BYTES = 100;

export const homeOf = (env: Record<string, string>): string => join(env.GEMINI_CLI_HOME || (env.HOME ?? '/'), '.gemini');

/** Returns the folder that has the logs of all conversations in `cwd`, once Gemini CLI has given that project a name. */
export function logFolderOf(home: string, cwd: string): string | undefined {
  const name = string(object(readObject(join(home, 'projects.json'), PROJECTS_LIMIT_BYTES).projects)[cwd]);
  return name ? join(home, 'tmp', name, 'chats') : undefined;
}

/** A log's name ends with the start of its conversation's id. */
export const idStartOf = (log: string): string => basename(log, '.jsonl').split('-').at(-1) ?? '';

/** A process that resumes a conversation starts a second log under the same id, deletes it, and goes on in the first. */
export function firstLogOf(folder: string, idStart: string): string | undefined {
  const logs = pathsIn(folder).filter((path) => idStartOf(path) === idStart && path.endsWith('.jsonl'));
  return logs.sort()[0];
}

/** A log's first line begins with the whole id. */
export const conversationOf = (log: string): string | undefined =>
  /^\{"sessionId":"([\w-]+)"/.exec(attempt(() => readRange(log, 0, HEADER_BYTES).toString()) ?? '')?.[1];

export function subAgentLogs(log: string, since: number): string[] {
  const conversation = conversationOf(log);
  return conversation ? logsWrittenSince(join(dirname(log), conversation), since) : [];
}
