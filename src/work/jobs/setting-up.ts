// Gives an agent or a check a worktree that is set up. It is one that has been used before, where that makes no difference.
import { basename, join } from 'node:path';
import type { SetupInputs } from '../../core/work/setup-inputs.ts';
import { readRecord } from '../../git/file-record.ts';
import { addWorktree, beginAgain, endWork, leavingOut, type WorkPlace } from '../../git/own-changes.ts';
import { Worktree } from '../../git/worktree.ts';
import { worktreeFolder } from '../../storage/worktree-folders.ts';
import { attempt, digest, statOf } from '../../system/files.ts';
import type { JudgedCommand } from '../../system/shell-command.ts';
import { PreparedWorktree, type SetupOccasion } from '../../worktrees/prepared-worktree.ts';
import { filesToCopy } from '../../worktrees/preparing.ts';
import { watchSetup } from '../../worktrees/watching-setup.ts';
import { isFolderOfRun } from '../run-worktrees.ts';
import { setUp } from './commands.ts';
import { type JobContext, type TaskJobContext } from './context.ts';
import { folderOf } from './worktrees.ts';

async function occasionOf({ run, repository, env }: JobContext, commit: string): Promise<SetupOccasion & { copied: string[] }> {
  const copied = await filesToCopy(repository, run.copyFolder ?? '', run.copy);
  const versions = copied.map((path) => [path, statOf(join(repository.checkout, path))?.ctimeMs]);
  return { commit, copied, settings: digest(JSON.stringify([run.setup, run.setupFolder, run.sandbox, env, versions]), 32) };
}

/** Runs the set-up. A worktree that cannot be watched, as with a file whose name is not UTF-8, is used only once. */
async function setUpWatched(job: JobContext, worktree: Worktree, copied: string[]) {
  const inputsSince = await watchSetup(worktree.folder, job.run.setup, copied).catch(() => undefined);
  const failure = await setUp(job, worktree);
  return { failure, inputs: failure ? undefined : await inputsSince?.().catch(() => undefined) };
}

const notePrepared = async (worktree: Worktree, occasion: SetupOccasion, inputs: SetupInputs | undefined) =>
  inputs && PreparedWorktree.note(worktree, occasion, inputs).catch(() => undefined);

/** Whatever ran there may have damaged the worktree in any way, and a new one is the remedy for each. */
async function reset({ repository }: JobContext, folder: string, prepared: PreparedWorktree, commit: string) {
  const worktree = attempt(() => Worktree.open(repository, folder));
  const written = worktree && (await prepared.resetTo(worktree, commit).catch(() => undefined));
  return worktree && written && { worktree, written };
}

/** Takes a free worktree that suits the commit. If none does, one of the others is deleted to make room for a new one. */
async function takeForCheck(job: JobContext, occasion: SetupOccasion, isFresh: boolean) {
  const { repository, worktrees } = job;
  const free = worktrees.freeForChecks;
  for (const each of isFresh ? [] : Array.from(free)) {
    if (!(await each.prepared.suits(repository, occasion)) || !free.delete(each)) continue;
    const { worktree } = (await reset(job, each.folder, each.prepared, occasion.commit)) ?? {};
    if (worktree) return { worktree, prepared: each.prepared };
    await Worktree.discard(repository, each.folder);
  }
  const [unsuited] = free;
  if (unsuited && free.delete(unsuited)) await Worktree.discard(repository, unsuited.folder);
  return undefined;
}

export type SetupFailure = JudgedCommand & { isOfSetup: true };

/** Runs `check` in a worktree that has a commit and its set-up, and nothing else. With `isFresh`, that has never been used. */
export async function inCheckWorktree<Ran>(
  job: JobContext,
  { commit, isFresh = false }: { commit: string; isFresh?: boolean },
  check: (worktree: Worktree) => Promise<Ran>,
): Promise<Ran | SetupFailure> {
  const { deps, repository, worktrees } = job;
  job.throwIfUnwanted();
  const occasion = await occasionOf(job, commit);
  let { worktree, prepared } = (await takeForCheck(job, occasion, isFresh)) ?? {};
  const folder = worktree?.folder ?? worktreeFolder(deps.workspace, worktrees.newName());
  try {
    if (!worktree) {
      worktree = await Worktree.add(repository, folder, commit, job.signal);
      const { failure, inputs } = await setUpWatched(job, worktree, occasion.copied);
      if (failure) return { ...failure, isOfSetup: true };
      prepared = await notePrepared(worktree, occasion, inputs);
    }
    return await check(worktree);
  } finally {
    if (prepared) worktrees.freeForChecks.add({ folder, prepared });
    else await Worktree.discard(repository, folder);
  }
}

/** Makes the task's worktree ready for its agent. `failure` is the result of a set-up that has failed. */
export async function setUpForAgent(
  job: TaskJobContext,
  place: WorkPlace,
): Promise<{ worktree: Worktree; failure?: JudgedCommand }> {
  const { run, repository, worktrees } = job;
  const folder = folderOf(job);
  const name = basename(folder);
  const occasion = await occasionOf(job, place.commit);
  const used = worktrees.forAgents.get(name);
  worktrees.forAgents.delete(name);
  const again =
    used && (await used.prepared.suits(repository, occasion)) && (await reset(job, folder, used.prepared, place.commit));
  if (again) {
    await beginAgain(again.worktree, place, used.record, again.written);
    worktrees.forAgents.set(name, used);
    return { worktree: again.worktree };
  }

  await Worktree.discard(repository, folder);
  const worktree = await addWorktree(repository, folder, place, job.signal);
  const setUpHere = () => setUpWatched(job, worktree, occasion.copied);
  const hasNothingToDo = occasion.copied.length === 0 && run.setup === undefined;
  const { failure, inputs } = await (hasNothingToDo ? setUpHere() : leavingOut(worktree, setUpHere));
  const prepared = await notePrepared(worktree, occasion, inputs);
  if (prepared && isFolderOfRun(run, folder)) worktrees.forAgents.set(name, { prepared, record: readRecord(worktree) });
  return { worktree, failure };
}

/** Other tasks may have brought dependencies into a task's worktree. If the set-up fails on them, the agent will meet that too. */
export async function setUpAgainFor(job: TaskJobContext, worktree: Worktree, commit: string): Promise<void> {
  const { prepared } = job.worktrees.forAgents.get(worktree.name) ?? {};
  if (!(await prepared?.suits(job.repository, await occasionOf(job, commit))))
    await leavingOut(worktree, () => setUp(job, worktree));
}

/** Takes its worktree from a task whose work is all saved. One that is set up stays for the next task. */
export async function releaseWorktreeOf(job: TaskJobContext): Promise<void> {
  const { run, task, repository, worktrees } = job;
  const folder = folderOf(job);
  const name = basename(folder);
  try {
    if (worktrees.forAgents.has(name)) await endWork(Worktree.open(repository, folder), run.tip);
  } catch {
    worktrees.forAgents.delete(name);
  }
  if (!worktrees.forAgents.has(name)) await Worktree.discard(repository, folder);
  worktrees.releaseFrom(task.id);
}
