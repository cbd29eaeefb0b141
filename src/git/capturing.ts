// The one way to capture a worktree's work: all of it is committed, kept in a folder or on a branch, or found to be stranded.
import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { StrandedWork, Withheld } from '../core/worktrees/kept.ts';
import { foldersAround } from './file-list.ts';
import { alteredCopyOf, emptyRecord, type FileRecord, hasRecord, readRecord, writeRecord } from './file-record.ts';
import { linesOf } from './git.ts';
import { dropKeptFiles, keepFiles, keepIgnoredFiles } from './kept-files.ts';
import { Stamps } from './stamps.ts';
import { type SecretFinder, type StoredWork, storeWork } from './storing.ts';
import { type Survey, surveyWorktree } from './survey.ts';
import type { Worktree } from './worktree.ts';

export interface CapturedWork {
  base: string;
  /** This is `base` itself if there is no work. */
  commit: string;
  withheld: Withheld[];
  stranded: StrandedWork[];
  /** The branches that were made for commits which the agent has left behind. */
  leftBehind: string[];
}

/** A worktree of release 40b99d3 has no record, so its files are compared with its HEAD. */
export async function recordOf(worktree: Worktree): Promise<FileRecord> {
  return hasRecord(worktree) ? readRecord(worktree) : emptyRecord(worktree, await worktree.git.line(['rev-parse', 'HEAD']));
}

/** Returns the tree that a worktree's work would be committed as. An agent that is at work there notices nothing. */
export async function treeOfWork(worktree: Worktree, secretIn: SecretFinder): Promise<string> {
  const record = await recordOf(worktree);
  return (await storeWork(worktree, record, await surveyWorktree(worktree, record), secretIn)).tree;
}

/** Returns the files that have been written since the work was last committed. */
export const changedSinceCapture = async (worktree: Worktree): Promise<string[]> =>
  (await surveyWorktree(worktree, readRecord(worktree))).written;

/** Returns the commits at which HEAD was on no branch when something else was checked out. Only the worktree's reflog has them. */
export async function commitsLeftDetached(worktree: Worktree): Promise<string[]> {
  const { stdout } = await worktree.git.try(['log', '--walk-reflogs', '--no-show-signature', '--format=%gs', 'HEAD', '--']);
  return linesOf(stdout).flatMap((line) => /^checkout: moving from ([0-9a-f]{40,64}) /.exec(line)?.[1] ?? []);
}

/** Keeps all that the survey has found and that `stored` does not have. */
export async function keepUncommitted(worktree: Worktree, record: FileRecord, survey: Survey, stored: StoredWork): Promise<void> {
  const lacking = new Set([...stored.incomplete, ...stored.withheld.map(({ path }) => path)]);
  const histories = survey.newRepositories.map((path) => `${path}/.git`);
  // A file that was kept after an earlier attempt may be in the commit now.
  dropKeptFiles(worktree, record, survey.written);
  await keepIgnoredFiles(worktree, record, survey);
  await keepFiles(worktree, record, [...survey.leftOut, ...lacking, ...histories]);
}

/** The agent's commits give way to one of ours. Those that its files do not descend from would be lost by that. */
async function keepLeftBehind(worktree: Worktree, record: FileRecord, branch: string): Promise<string[]> {
  const { repository } = worktree;
  const head = await worktree.head();
  const kept: string[] = [];
  for (const commit of new Set([await repository.tipOf(branch), ...(await commitsLeftDetached(worktree))])) {
    if (commit === undefined || commit === record.commit || commit === head) continue;
    if (head !== undefined && (await repository.isAncestor(commit, head))) continue;
    const holders = (await repository.branches(commit)).filter((name) => name !== branch);
    if (holders.length === 0) kept.push(await repository.keepOnBranch(commit, branch));
    else kept.push(...holders.filter((name) => name.startsWith(`${branch}-at-`)));
  }
  return kept;
}

/** Work that is withheld or stranded keeps its earlier stamp, so that the next survey finds it again. */
function stampsAfter(record: FileRecord, survey: Survey, withheld: readonly Withheld[]): Stamps {
  const open = new Set([...withheld, ...survey.stranded].map(({ path }) => path));
  if (open.size === 0) return survey.list.stamps;
  const isOpen = ([path]: [string, string]): boolean => [path, ...foldersAround(path)].some((each) => open.has(each));
  return Stamps.of([...[...survey.list.stamps].filter((entry) => !isOpen(entry)), ...[...record.stamps].filter(isOpen)]);
}

async function recordCapture(worktree: Worktree, record: FileRecord, survey: Survey, stored: StoredWork): Promise<void> {
  const withheld = new Set(stored.withheld.map(({ path }) => path));
  for (const path of survey.written.filter((each) => record.altered.has(each) && !withheld.has(each))) {
    rmSync(alteredCopyOf(worktree, path), { force: true });
    cpSync(join(worktree.folder, path), alteredCopyOf(worktree, path), { verbatimSymlinks: true });
  }
  for (const path of survey.deleted) record.altered.delete(path);
  const innerHeads = new Map([...record.innerHeads, ...survey.innerHeads]);
  const stranded = new Set(survey.stranded.map(({ path }) => path));
  await writeRecord(worktree, { ...record, innerHeads, stranded, stamps: stampsAfter(record, survey, stored.withheld) });
}

/** Makes the work in a worktree one commit on the record's base. */
async function commitWork(
  worktree: Worktree,
  record: FileRecord,
  message: string,
  secretIn: SecretFinder,
  putOnBranch: (commit: string) => Promise<void>,
): Promise<Omit<CapturedWork, 'leftBehind'>> {
  const { repository } = worktree;
  const survey = await surveyWorktree(worktree, record);
  const stored = await storeWork(worktree, record, survey, secretIn);
  const isAsBefore = stored.tree === (await repository.treeOf(record.commit));
  const commit = isAsBefore ? record.commit : await repository.commitIfChanged(stored.tree, record.base, message);
  await keepUncommitted(worktree, record, survey, stored);
  await putOnBranch(commit);
  await recordCapture(worktree, { ...record, commit }, survey, stored);
  return { base: record.base, commit, withheld: stored.withheld, stranded: survey.stranded };
}

/** In a run, one commit takes the place of the agent's own, which may have a copied secret. */
export async function captureWork(
  worktree: Worktree,
  branch: string,
  message: string,
  secretIn: SecretFinder,
): Promise<CapturedWork> {
  const record = readRecord(worktree);
  const leftBehind = await keepLeftBehind(worktree, record, branch);
  const work = await commitWork(worktree, record, message, secretIn, async (commit) => {
    await worktree.pointBranchAt(branch, commit);
    await worktree.resetIndex(commit);
  });
  return { ...work, leftBehind };
}

/**
 * By day, the commit is added to the agent's own branch, if it is on that. It is for an agent whose sandbox cannot write to git.
 * Opening git's folders to the sandbox instead would let the agent choose programs that git then runs outside it.
 */
export async function commitForAgent(worktree: Worktree, branch: string, message: string, secretIn: SecretFinder): Promise<void> {
  const head = await worktree.head();
  if (head === undefined || !(await worktree.isOnBranch(branch))) return;
  await commitWork(worktree, { ...(await recordOf(worktree)), base: head, commit: head }, message, secretIn, async (commit) => {
    if (commit === head) return;
    await worktree.repository.moveBranch(branch, commit, head);
    await worktree.resetIndex(commit);
  });
}
