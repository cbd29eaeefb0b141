import { relative, resolve } from 'node:path';
import { UserError } from '../core/errors.ts';
import { decodeText } from '../system/encoding.ts';
import { readBounded } from '../system/files.ts';
import { realPath } from './folder-record.ts';
import type { Workspace } from './workspace.ts';

const LIMIT_BYTES = 1024 * 1024;

/** The name is the same from whichever folder the file is given, since the tasks' ids are made from it. */
export const backlogNameOf = ({ root }: Workspace, path: string): string => relative(root, realPath(path) ?? resolve(path));

export function readBacklogFile(workspace: Workspace, path: string): { file: string; text: string } {
  const bytes = readBounded(path, LIMIT_BYTES, { follow: true });
  if (!bytes) throw new UserError('not-found', `The file ${path} does not exist.`, 'Give the path of a Markdown list of tasks.');
  return { file: backlogNameOf(workspace, path), text: decodeText(bytes, path) };
}
