// Finds Gemini CLI's files.
import { basename, dirname, join } from 'node:path';
import { parseObject } from '../../core/json.ts';
import { attempt, listDirectory, readBounded, statOf } from '../../system/files.ts';
import { readRange } from '../../system/tail.ts';
import { object, string } from '../json.ts';

const PROJECTS_LIMIT_BYTES = 4 * 1024 * 1024;
const HEADER_BYTES = 100;

export const homeOf = (env: Record<string, string>): string => join(env.GEMINI_CLI_HOME || (env.HOME ?? '/'), '.gemini');

/** Returns the folder that has the logs of all conversations in `cwd`, once Gemini CLI has given that project a name. */
export function logFolderOf(home: string, cwd: string): string | undefined {
  const text = attempt(() => readBounded(join(home, 'projects.json'), PROJECTS_LIMIT_BYTES, { follow: true })?.toString());
  const name = string(object(parseObject(text ?? '')?.projects)[cwd]);
  return name ? join(home, 'tmp', name, 'chats') : undefined;
}

export const logsWrittenSince = (folder: string, since: number): string[] =>
  listDirectory(folder)
    .filter((name) => name.endsWith('.jsonl'))
    .map((name) => join(folder, name))
    .filter((path) => (statOf(path)?.mtimeMs ?? 0) >= since);

/** A log's name ends with the start of its conversation's id. */
export const idStartOf = (log: string): string => basename(log, '.jsonl').split('-').at(-1) ?? '';

/** A process that resumes a conversation starts a second log under the same id, deletes it, and goes on in the first. */
export function firstLogOf(folder: string, idStart: string): string | undefined {
  const [name] = listDirectory(folder)
    .filter((each) => idStartOf(each) === idStart && each.endsWith('.jsonl'))
    .sort();
  return name && join(folder, name);
}

/** A log's first line begins with the whole id. */
export const conversationOf = (log: string): string | undefined =>
  /^\{"sessionId":"([\w-]+)"/.exec(attempt(() => readRange(log, 0, HEADER_BYTES).toString()) ?? '')?.[1];

export function subAgentLogs(log: string, since: number): string[] {
  const conversation = conversationOf(log);
  return conversation ? logsWrittenSince(join(dirname(log), conversation), since) : [];
}
