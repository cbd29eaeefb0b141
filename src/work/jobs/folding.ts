// Makes one commit of a task's merged work and its revision.
import { commitMessage, taskTrailer } from '../../core/work/commit-message.ts';
import type { Rebuilt } from '../../core/work/rebuilt.ts';
import { applyWork } from '../../git/merging.ts';
import { canAllBeCopied, commitsFrom, holderOf, parentOf } from '../../git/rewriting.ts';
import type { TaskJobContext } from './context.ts';
import { Replayer } from './replaying.ts';
import { freeMergeFolder } from './worktrees.ts';

interface Folding {
  job: TaskJobContext;
  replayer: Replayer;
  /** The task's commit, its parent, and the commits after it. */
  merged: string;
  parent: string;
  later: string[];
  /** The checked commit that has the revision on top of the branch. */
  revised: string;
}

/** `copies` also has the task's own new commit. */
type Folded = { tip: string; copies: Map<string, string> } | undefined;

/** The task's commit stays in its place, as later tasks may need it. */
async function foldInPlace({ job, replayer, merged, parent, later, revised }: Folding): Promise<Folded> {
  const { repository, run, task } = job;
  const message = commitMessage(task);
  const applied = await applyWork(
    repository,
    { base: run.tip, commit: revised },
    { onto: merged, message, scratch: await freeMergeFolder(job) },
  );
  if (applied.conflicts.length > 0) return undefined;
  const own = await repository.commitIfChanged(await repository.treeOf(applied.commit), parent, message);
  if (own === parent || (await replayer.check(own, task)).result.outcome !== 'passed') return undefined;
  const replayed = await replayer.replay(later, own);
  if (replayed.is !== 'whole' || (await repository.treeOf(replayed.tip)) !== (await repository.treeOf(revised))) return undefined;
  return { tip: replayed.tip, copies: new Map([[merged, own], ...replayed.copies]) };
}

/** The task's commit goes to the top, as the revision may need later tasks. */
async function foldOnTop({ job, replayer, merged, parent, later, revised }: Folding): Promise<Folded> {
  const { repository, task } = job;
  const replayed = await replayer.replay(later, parent);
  if (replayed.is !== 'whole') return undefined;
  const own = await repository.commitIfChanged(await repository.treeOf(revised), replayed.tip, commitMessage(task));
  if (own === replayed.tip || (await replayer.check(own, task)).result.outcome !== 'passed') return undefined;
  return { tip: own, copies: new Map([[merged, own], ...replayed.copies]) };
}

/** Returns nothing if the revision has to stay a further commit: the first is elsewhere, or no order of the commits passes. */
export async function foldRevision(job: TaskJobContext, revised: string): Promise<{ tip: string; rebuilt: Rebuilt } | undefined> {
  const { repository, run, task } = job;
  if (!task.run.merged || revised === run.tip) return undefined;
  const replayer = await Replayer.open(job, run.tip);
  const merged = replayer.commitsOf(task).at(-1);
  if (merged === undefined || (await holderOf(repository, run.branch, merged, taskTrailer(task)))) return undefined;
  const [first, ...later] = await commitsFrom(repository, merged, run.tip);
  if (first !== merged || !(await canAllBeCopied(repository, [merged, ...later]))) return undefined;
  const folding = { job, replayer, merged, parent: await parentOf(repository, merged), later, revised };
  const folded = (await foldInPlace(folding)) ?? (await foldOnTop(folding));
  if (!folded) return undefined;
  const { tip, copies } = folded;
  return { tip, rebuilt: { from: run.tip, start: copies.get(run.start), rewritten: await replayer.rewritten(copies) } };
}
