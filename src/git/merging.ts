// Puts a task's work on top of other work.
import { type Conflict, conflictsOf, hasMarkers, type UnmergedPath } from '../core/worktrees/conflicts.ts';
import { asInput, entriesOf, type Setting, stdoutOf } from './git.ts';
import type { Repository } from './repository.ts';
import { SUBMODULE_MODE } from './trees.ts';
import { Worktree } from './worktree.ts';

/** With other values, the person's own settings could resolve a conflict unseen. */
const PLAIN_MERGE: Setting[] = [
  ['rerere.enabled', 'false'],
  ['merge.directoryRenames', 'conflict'],
  ['merge.renormalize', 'false'],
];

export interface AppliedWork {
  /** This is `onto` itself if the work changes nothing there. With conflicts, it has what git has made of them. */
  commit: string;
  conflicts: Conflict[];
}

async function unmergedPaths(worktree: Worktree, tree: string): Promise<UnmergedPath[]> {
  const paths = new Map<string, UnmergedPath>();
  for (const entry of entriesOf(await worktree.git.run(['ls-files', '-z', '--unmerged']))) {
    const [, mode, objectId, stage, path = ''] = /^(\d+) (\w+) (\d)\t(.*)$/s.exec(entry) ?? [];
    const side = (['base', 'theirs', 'yours'] as const)[Number(stage) - 1] ?? 'base';
    const known = paths.get(path) ?? { path, isSubmodule: false, hasMarkers: false };
    paths.set(path, { ...known, [side]: objectId, isSubmodule: known.isSubmodule || mode === SUBMODULE_MODE });
  }
  for (const each of paths.values()) each.hasMarkers = hasMarkers((await worktree.repository.fileAt(tree, each.path)) ?? '');
  return [...paths.values()];
}

/** The folder has no files but those with attributes, so nothing that a checkout leaves looking changed can be in git's way. */
async function pick(worktree: Worktree, commit: string): Promise<{ tree: string; conflicts: Conflict[] }> {
  const attributes = entriesOf(await worktree.git.run(['ls-files', '-z', '--', ':(glob)**/.gitattributes']));
  await worktree.git.run(['checkout-index', '--index', '-z', '--stdin'], { input: asInput(attributes) });
  const picked = await worktree.git.try(['cherry-pick', '--strategy=ort', '--no-commit', '--no-gpg-sign', commit], {
    settings: PLAIN_MERGE,
  });
  if (picked.ok) return { tree: await worktree.git.line(['write-tree']), conflicts: [] };
  if (!/^CONFLICT \(/m.test(picked.stdout)) stdoutOf(picked, 'cherry-pick');
  // This tree has what git would have left in a full checkout, markers and all.
  const tree = await worktree.git.line(['rev-parse', '--verify', 'AUTO_MERGE']);
  return { tree, conflicts: conflictsOf(await unmergedPaths(worktree, tree)) };
}

/** Merges what has changed from `work.base` to `work.commit` into `onto`, as one commit. `scratch` is a free name for a worktree. */
export async function applyWork(
  repository: Repository,
  work: { base: string; commit: string },
  { onto, message, scratch }: { onto: string; message: string; scratch: string },
): Promise<AppliedWork> {
  const squashed = await repository.commitIfChanged(await repository.treeOf(work.commit), work.base, message);
  if (squashed === work.base) return { commit: onto, conflicts: [] };
  if (work.base === onto) return { commit: squashed, conflicts: [] };
  try {
    const { tree, conflicts } = await pick(await Worktree.addEmpty(repository, scratch, onto), squashed);
    return { commit: await repository.commitIfChanged(tree, onto, message), conflicts };
  } finally {
    await Worktree.discard(repository, scratch);
  }
}
