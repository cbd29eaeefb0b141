// Removes a spawned agent's worktree, once its files have shown that all the work in it is somewhere else.
import { join } from 'node:path';
import { type KeptFiles, strandedWords } from '../core/worktrees/kept.ts';
import { lstatOf } from '../system/files.ts';
import { commitsLeftDetached, keepUncommitted, recordOf } from './capturing.ts';
import { keptFilesOf } from './kept-files.ts';
import { storeWork } from './storing.ts';
import { surveyWorktree } from './survey.ts';
import { Worktree } from './worktree.ts';

export type Removal =
  | { isPossible: false; why: string }
  | {
      isPossible: true;
      /** The commits that only this worktree may lead to. The caller must see to it that each is merged. */
      commits: string[];
      /** Keeps the files that no commit has, and deletes the worktree. */
      remove: () => Promise<KeptFiles | undefined>;
    };

export async function planRemoval(worktree: Worktree): Promise<Removal> {
  const head = await worktree.head();
  if (lstatOf(join(worktree.gitFolder, 'locked'))) return { isPossible: false, why: 'it is locked' };
  if (head === undefined) return { isPossible: false, why: 'it has uncommitted changes' };
  const record = { ...(await recordOf(worktree)), commit: head };
  const survey = await surveyWorktree(worktree, record);
  const [stranded] = survey.stranded;
  if (stranded) return { isPossible: false, why: strandedWords(stranded) };
  const stored = await storeWork(worktree, record, survey, () => undefined);
  const isIndexAsHead = (await worktree.git.try(['diff-index', '--cached', '--quiet', head])).ok;
  if (stored.tree !== (await worktree.repository.treeOf(head)) || stored.withheld.length > 0 || !isIndexAsHead)
    return { isPossible: false, why: 'it has uncommitted changes' };
  return {
    isPossible: true,
    commits: [...new Set([head, ...(await commitsLeftDetached(worktree))])],
    async remove() {
      await keepUncommitted(worktree, record, survey, stored);
      await Worktree.discard(worktree.repository, worktree.folder);
      return keptFilesOf(worktree, record);
    },
  };
}
