// Keeps the comments that have not been sent yet. Each has a file of its own, so that two windows can write at once without a lock.
import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import * as z from 'zod';
import { parseObject } from '../core/json.ts';
import { byPlace, type LineComment } from '../core/views/line-comments.ts';
import { attempt, writeAtomic } from '../system/files.ts';
import { filesIn, type Workspace } from './workspace.ts';

const COMMENT_VERSION = 1;

const storedComment = z.object({
  version: z.literal(COMMENT_VERSION),
  task: z.string(),
  path: z.string(),
  side: z.enum(['before', 'after']),
  line: z.int().min(1),
  quote: z.array(z.string()).min(1),
  text: z.string(),
  writtenAt: z.number(),
});

export const commentFolderOf = (workspace: Workspace): string => join(workspace.private, 'comments');

const fileOf = (workspace: Workspace, id: string): string => join(commentFolderOf(workspace), `${id}.json`);

/** `unreadable` has the files that are damaged or of a newer release. They are left as they are. */
export function readComments(workspace: Workspace): { comments: LineComment[]; unreadable: string[] } {
  const comments: LineComment[] = [];
  const unreadable: string[] = [];
  for (const path of filesIn(commentFolderOf(workspace), /^\w+\.json$/)) {
    // Another window may just have deleted it.
    const text = attempt(() => readFileSync(path, 'utf8'));
    if (text === undefined) continue;
    const { data } = storedComment.safeParse(parseObject(text));
    if (data) {
      const { version: _, ...comment } = data;
      comments.push({ ...comment, id: basename(path, '.json') });
    } else unreadable.push(path);
  }
  return { comments: comments.sort(byPlace), unreadable };
}

export function writeComment(workspace: Workspace, { id, ...comment }: LineComment): void {
  mkdirSync(commentFolderOf(workspace), { recursive: true, mode: 0o700 });
  const stored = storedComment.parse({ version: COMMENT_VERSION, ...comment });
  writeAtomic(fileOf(workspace, id), JSON.stringify(stored), { mode: 0o600, durable: true });
}

export const deleteComment = (workspace: Workspace, id: string): void => rmSync(fileOf(workspace, id), { force: true });

/** A comment that has been edited since it was sent stays, as its agent has not had the edit. */
export function deleteSentComments(workspace: Workspace, sent: readonly LineComment[]): void {
  for (const { id, text } of readComments(workspace).comments)
    if (sent.some((each) => each.id === id && each.text === text)) deleteComment(workspace, id);
}
