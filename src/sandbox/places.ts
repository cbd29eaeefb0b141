// What a sandbox allows in each place where work is done: a worktree of a run, and a folder in which an agent works by day.
import { join, resolve } from 'node:path';
import type { Openings, PathRule } from '../core/sandbox/rules.ts';
import { gitFolderForSandbox } from '../git/own-config.ts';
import type { Worktree } from '../git/worktree.ts';
import { nearestCheckout, type Workspace } from '../storage/workspace.ts';
import { pythonFolderOf } from '../storage/worktree-folders.ts';
import { attempt, lstatOf, readBounded } from '../system/files.ts';
import type { StandIn } from './bubblewrap.ts';
import { rulesFor } from './paths.ts';
import { SANDBOX_HAS_NAMESPACES, type SandboxRequest } from './sandbox.ts';

export type Purpose = 'set-up' | 'check' | 'agent' | 'reviewer' | 'check by day';

type Place = Pick<SandboxRequest, 'workspace' | 'folder' | 'paths' | 'standIns' | 'mayInstall'>;

/**
 * With a git folder of its own, a command can stage, restore and move files, and set git's options. It can move no branch and no
 * HEAD, so no work can get into a commit or a stash that would go with the sandbox.
 */
function gitStandIns(worktree: Worktree): StandIn[] {
  const { gitFolder, repository } = worktree;
  const real = (name: string, access: StandIn[2]): StandIn => [join(gitFolder, name), join(gitFolder, name), access];
  const sharedConfig = join(repository.gitFolder, 'config');
  return [
    [gitFolder, gitFolderForSandbox(worktree), 'write'],
    real('HEAD', 'read'),
    real('reftable', 'read'),
    real('modules', 'write'),
    // The address of a remote may have a token in it.
    [sharedConfig, '/dev/null', 'read'],
  ];
}

/** A clone that was made with `--reference` or `--shared` has its objects in another repository, which may be hidden. */
function borrowedObjects(gitFolder: string): string[] {
  const objects = join(gitFolder, 'objects');
  const list = attempt(() => readBounded(join(objects, 'info/alternates'), 1e6)?.toString()) ?? '';
  return list.split('\n').flatMap((line) => (line ? resolve(objects, line) : []));
}

/** The set-up may read the checkout, so that it can copy from there. Nothing else may, or it could test the person's code. */
export function placeInWorktree(worktree: Worktree, purpose: Purpose): Place {
  const { folder, gitFolder, repository } = worktree;
  const { workspace } = repository;
  const standIns = SANDBOX_HAS_NAMESPACES && purpose !== 'check by day' ? gitStandIns(worktree) : [];
  const ownConfig: PathRule[] = ['tx/common', 'modules'].map((name) => [join(gitFolder, name), 'write']);
  const paths = [
    ...rulesFor([repository.checkout], purpose === 'set-up' ? 'read' : 'hidden'),
    ...rulesFor([folder, pythonFolderOf(workspace, folder)], purpose === 'reviewer' ? 'read' : 'write'),
    ...rulesFor([repository.gitFolder, ...borrowedObjects(repository.gitFolder), join(folder, '.git')], 'read'),
    ...(purpose === 'set-up' && standIns.length === 0 ? ownConfig : []),
  ];
  return { workspace, folder, paths, standIns, mayInstall: purpose === 'set-up' || purpose === 'check by day' };
}

/** The git folder of a checkout that is itself a worktree or a submodule lies outside it. */
function gitFoldersOf(checkout: string): string[] {
  const pointedTo = (folder: string, file: string): string => {
    const text = attempt(() => readBounded(join(folder, file), 1e4)?.toString());
    return text ? resolve(folder, text.replace(/^gitdir: /, '').trim()) : join(folder, file);
  };
  const own = pointedTo(checkout, '.git');
  const shared = lstatOf(join(own, 'commondir')) ? pointedTo(own, 'commondir') : own;
  // An agent can have written that pointer, so it opens nothing but a repository.
  return [own, shared, ...borrowedObjects(shared)].filter(
    (folder) => lstatOf(join(folder, 'HEAD')) ?? lstatOf(join(folder, 'pack')),
  );
}

/** The agent works in the person's own checkout, all of which its check may write, but for what gives orders to git or to us. */
export function placeInFolder(workspace: Workspace, folder: string): Place {
  const checkout = nearestCheckout(folder) ?? folder;
  const orders = [join(checkout, '.git'), workspace.shared, join(workspace.root, '.tx')].filter((path) => lstatOf(path));
  const paths = [...rulesFor([workspace.root, checkout], 'write'), ...rulesFor([...orders, ...gitFoldersOf(checkout)], 'read')];
  return { workspace, folder, paths, mayInstall: true };
}

export const sharesNetwork = (openings: Openings | undefined): boolean =>
  !openings || openings.network || !SANDBOX_HAS_NAMESPACES;
