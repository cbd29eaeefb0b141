// The addresses of the files in a task's diff. They say all that is needed to show a file again after a reload.
import * as vscode from 'vscode';
import type { LineComment } from '../core/views/line-comments.ts';

export const TASK_FILE_SCHEME = 'tx-squirrel-git';

export interface TaskFile extends Pick<LineComment, 'task' | 'path' | 'side'> {
  root: string;
  /** The commit or the tree that has the file. */
  tree: string;
}

export const uriOfTaskFile = ({ root, task, side, tree, path }: TaskFile): vscode.Uri =>
  vscode.Uri.from({ scheme: TASK_FILE_SCHEME, authority: tree, path: `/${path}`, query: `${side} ${task} ${root}` });

export function taskFileAt({ scheme, authority: tree, path, query }: vscode.Uri): TaskFile | undefined {
  const [, side, task, root] = /^(before|after) (\S+) (.+)$/s.exec(query) ?? [];
  if (scheme !== TASK_FILE_SCHEME || !task || !root || !/^[0-9a-f]{40,64}$/.test(tree)) return undefined;
  return { root, task, side: side === 'before' ? side : 'after', tree, path: path.slice(1) };
}
