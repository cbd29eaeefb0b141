// Opens what a task changed in the editor's own diff. Both sides come from git, so the worktree may be gone.
import * as vscode from 'vscode';
import { findTask } from '../../api/task-lookup.ts';
import { UserError } from '../../core/errors.ts';
import type { ChangedFile } from '../../core/work/changes.ts';
import { filesChanged } from '../../git/changes.ts';
import { Repository } from '../../git/repository.ts';
import type { Fleet } from '../fleet.ts';
import { forLabel } from '../safe-text.ts';
import { sourceOf, type Target } from '../target.ts';
import { TASK_OFFERS } from '../views/task-rows.ts';
import { chooseTasks } from './tasks.ts';

const SCHEME = 'tx-squirrel-git';

/** A file's address has its tree as the authority, and its workspace's root as the query. */
export function provideTaskFiles(fleet: Fleet): vscode.Disposable {
  return vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    async provideTextDocumentContent({ authority: tree, path, query: root }) {
      const workspace = fleet.sources.find(({ host }) => host.workspace.root === root)?.host.workspace;
      if (!workspace || !vscode.workspace.isTrusted || !/^[0-9a-f]{40,64}$/.test(tree))
        return 'Run Open Changes again to see this.';
      const text = await (await Repository.open(workspace)).fileAt(tree, path.slice(1));
      if (text === undefined) return 'git cannot show this file. It may be a submodule.';
      return text.includes('\0') ? 'This is a binary file.' : text;
    },
  });
}

export async function openChanges(fleet: Fleet, targets: Target[]): Promise<void> {
  // A link in the report can name a task that the Tasks view no longer lists.
  const [target] = targets;
  const source = sourceOf(fleet, target);
  const [chosen] =
    source && target?.task !== undefined
      ? [{ id: target.task, source }]
      : await chooseTasks(fleet, targets, 'Open Changes', TASK_OFFERS.changes);
  if (!chosen) return;
  const { client, workspace } = chosen.source.host;
  const task = await findTask(client, chosen.id);
  const { changes } = task;
  if (!changes)
    throw new UserError('not-found', `Task ${task.id} was not done in a worktree.`, 'Source Control shows your own checkout.');
  const { before, after = before } = changes;
  const files = await filesChanged(await Repository.open(workspace), before, after).catch(() => {
    throw new UserError('not-found', `git no longer has the files of task ${task.id}.`, `Look at the branch ${changes.branch}.`);
  });
  if (files.length === 0) throw new UserError('not-found', `Task ${task.id} has changed no file.`);
  const uriOf = (tree: string, path: string) =>
    vscode.Uri.from({ scheme: SCHEME, authority: tree, path: `/${path}`, query: workspace.root });
  const sidesOf = ({ path, change }: ChangedFile) => [
    uriOf(after, path),
    change === 'added' ? undefined : uriOf(before, path),
    change === 'deleted' ? undefined : uriOf(after, path),
  ];
  await vscode.commands.executeCommand('vscode.changes', forLabel(`Changes: ${task.headline}`), files.map(sidesOf));
}
