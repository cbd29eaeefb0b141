// Opens what a task changed in the editor's own diff. Both sides come from git, so the worktree may be gone.
import * as vscode from 'vscode';
import { UserError } from '../../core/errors.ts';
import type { TaskDetails } from '../../core/views/tasks.ts';
import { filesChanged } from '../../git/changes.ts';
import { Repository } from '../../git/repository.ts';
import type { Fleet, From } from '../fleet.ts';
import { sourceOf, type Target } from '../target.ts';
import { type TaskFile, taskFileAt, uriOfTaskFile } from '../task-files.ts';
import { diffTabsOf, diffTitleOf } from '../views/diff-tabs.ts';

export async function textOfTaskFile(fleet: Fleet, uri: vscode.Uri): Promise<string> {
  const file = taskFileAt(uri);
  const workspace = sourceOf(fleet, file)?.host.workspace;
  if (!file || !workspace || !vscode.workspace.isTrusted) return 'Run Open Changes again to see this.';
  const text = await (await Repository.open(workspace)).fileAt(file.tree, file.path);
  if (text === undefined) return 'git cannot show this file. It may be a submodule.';
  return text.includes('\0') ? 'This is a binary file.' : text;
}

/** With `file`, only that one is shown. The task's earlier diffs are closed, as they may be of work that has since been revised. */
export async function showChanges(
  task: From<TaskDetails>,
  { isSinceRevision = false, file }: { isSinceRevision?: boolean; file?: Target['file'] } = {},
): Promise<void> {
  const { id, changes, sinceRevision, source } = task;
  const { workspace } = source.host;
  if (!changes)
    throw new UserError('not-found', `Task ${id} was not done in a worktree.`, 'Source Control shows your own checkout.');
  if (isSinceRevision && !sinceRevision) throw new UserError('not-found', `Task ${id} has no finished revision.`);
  const { before, after = before } = (isSinceRevision && sinceRevision) || changes;
  const all = await filesChanged(await Repository.open(workspace), before, after).catch(() => {
    throw new UserError('not-found', `git no longer has the files of task ${id}.`, `Look at the branch ${changes.branch}.`);
  });
  if (all.length === 0)
    throw new UserError('not-found', `Task ${id} has changed no file${isSinceRevision ? ' since its revision' : ''}.`);
  const uriOf = (side: TaskFile['side'], path: string): vscode.Uri =>
    uriOfTaskFile({ root: workspace.root, task: id, side, tree: side === 'before' ? before : after, path });
  const title = diffTitleOf(task, isSinceRevision);
  const one = all.find(({ path }) => path === file?.path);
  const earlier = diffTabsOf(task);
  if (earlier.length > 0) await vscode.window.tabGroups.close(earlier, true);
  if (one?.change === 'modified') {
    const selection = file?.line === undefined ? undefined : new vscode.Range(file.line - 1, 0, file.line - 1, 0);
    return vscode.commands.executeCommand('vscode.diff', uriOf('before', one.path), uriOf('after', one.path), title, {
      selection,
    });
  }
  const sides = (one ? [one] : all).map(({ path, change }) => [
    uriOf('after', path),
    change === 'added' ? undefined : uriOf('before', path),
    change === 'deleted' ? undefined : uriOf('after', path),
  ]);
  await vscode.commands.executeCommand('vscode.changes', title, sides);
}
