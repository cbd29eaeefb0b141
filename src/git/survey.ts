// Compares a worktree's files with its record, and sorts all that differs by what must become of it. It changes nothing.
import { join } from 'node:path';
import type { StrandedWork } from '../core/worktrees/kept.ts';
import { attempt, lstatOf, readBounded } from '../system/files.ts';
import { type FileList, foldersAround, foldersOf, listFiles } from './file-list.ts';
import type { FileRecord } from './file-record.ts';
import { InnerRepository } from './inner-repositories.ts';
import { ignoredAmong } from './repository.ts';
import { type Entries, entriesOfIndex, entriesOfTree, type IndexChanges, indexChanges, SUBMODULE_MODE } from './trees.ts';
import type { Worktree } from './worktree.ts';

export interface Survey {
  list: FileList;
  /** What the commit has that the files are compared with. */
  tracked: Entries;
  /** These belong in the next commit, as far as they differ from the last. */
  written: string[];
  deleted: string[];
  /** The submodules that now stand at another commit, which their remote has. */
  submodules: Map<string, string>;
  /** These were written, and are ignored by git. */
  ignored: string[];
  /** These were written, but were made by the set-up or copied in. */
  leftOut: string[];
  /** The repositories that the agent began here. Their files count as any others, and their `.git` is no part of a commit. */
  newRepositories: string[];
  stranded: StrandedWork[];
  innerHeads: Map<string, string>;
}

/** What the steps of a survey share. */
interface Subject {
  worktree: Worktree;
  record: FileRecord;
  index: IndexChanges;
  survey: Survey;
}

/** Lists a worktree's files, without the dependencies in which nothing is tracked and that are ignored or `isLeftOut`. */
export function listWorktree(worktree: Worktree, tracked: Iterable<string>, isLeftOut: (folder: string) => boolean) {
  let trackedFolders: Set<string> | undefined;
  return listFiles(worktree.folder, async (folders) => {
    const untracked = folders.filter((folder) => !(trackedFolders ??= foldersOf(tracked)).has(folder));
    const ignored = await ignoredAmong(worktree.git, untracked);
    return untracked.filter((folder) => ignored.has(folder) || isLeftOut(folder));
  });
}

/** `git add` also puts a stray repository into the index as if it were a submodule. A real one is in `.gitmodules` too. */
async function declaredSubmodules({ worktree, survey }: Subject): Promise<Set<string>> {
  const declared = attempt(() => readBounded(join(worktree.folder, '.gitmodules'), 1e6)?.toString()) ?? '';
  const paths = [...declared.matchAll(/^\s*path\s*=\s*"?(.*?)"?\s*$/gm)].map(([, path = '']) => path);
  const committed = new Set(survey.tracked.submodules);
  if (paths.every((path) => committed.has(path))) return committed;
  const index = await entriesOfIndex(worktree.git, { env: worktree.agentsIndex() });
  return new Set([...committed, ...index.submodules.filter((path) => paths.includes(path))]);
}

/** `changed` has the files that are this repository's own. `outer` is the submodule or repository that lies in the worktree itself. */
async function surveyInner(subject: Subject, inner: InnerRepository, changed: string[], outer: StrandedWork): Promise<void> {
  const { record, survey } = subject;
  const head = await inner.head();
  const seenHead = record.innerHeads.get(inner.path);
  const committed = survey.tracked.get(inner.path)?.objectId;
  const present = changed.filter((path) => survey.list.stamps.has(path));
  const { edited, ignored } = head === undefined ? { edited: present, ignored: [] } : await inner.sort(head, changed);
  const hasOwnCommits = head !== undefined && (await inner.hasOwnCommits(seenHead === undefined ? [] : [seenHead]));
  const isOuter = inner.path === outer.path;
  const hasMoved = head !== undefined && head !== seenHead && head !== committed;
  // A clone that git does not ignore would be missing from the commit, and only its agent knows whether that matters.
  const isStrayClone = isOuter && outer.kind === 'repository' && !outer.isIgnored && seenHead === undefined;
  survey.ignored.push(...ignored);
  if (edited.length > 0 || hasOwnCommits || isStrayClone) {
    if (!survey.stranded.includes(outer)) survey.stranded.push(outer);
    return;
  }
  if (head !== undefined) survey.innerHeads.set(inner.path, head);
  if (hasMoved && isOuter && outer.kind === 'submodule') survey.submodules.set(inner.path, head);
}

/** Surveys the repositories inside the worktree, and returns their folders. */
async function surveyInnerRepositories(subject: Subject, changed: readonly string[]): Promise<Set<string>> {
  const { worktree, record, survey } = subject;
  const submodules = await declaredSubmodules(subject);
  const ignored = await ignoredAmong(worktree.git, survey.list.repositories);
  const trackedFolders = survey.list.repositories.length > 0 ? foldersOf(survey.tracked.keys()) : new Set();
  const outerOf = new Map<string, StrandedWork>();
  // An outer folder sorts before those inside it.
  for (const path of [...new Set([...submodules, ...survey.list.repositories])].sort()) {
    if (!lstatOf(join(worktree.folder, path))?.isDirectory()) {
      survey.deleted.push(path);
      continue;
    }
    const around = foldersAround(path).flatMap((folder) => outerOf.get(folder) ?? [])[0];
    const isSubmodule = submodules.has(path);
    const isOthers = ignored.has(path) || record.innerHeads.has(path) || (await new InnerRepository(worktree, path).hasRemote());
    if (around || isSubmodule || (isOthers && !trackedFolders.has(path)))
      outerOf.set(
        path,
        around ?? { path, kind: isSubmodule ? 'submodule' : 'repository', isIgnored: !isSubmodule && ignored.has(path) },
      );
    else survey.newRepositories.push(path);
  }

  const changedIn = new Map([...outerOf.keys()].map((path) => [path, [] as string[]]));
  for (const path of outerOf.size > 0 ? changed : [])
    changedIn.get(foldersAround(path).find((folder) => outerOf.has(folder)) ?? '')?.push(path);
  for (const [path, outer] of outerOf)
    await surveyInner(subject, new InnerRepository(worktree, path), changedIn.get(path) ?? [], outer);
  return new Set(outerOf.keys());
}

async function surveyFiles({ worktree, record, index, survey }: Subject, paths: string[]): Promise<void> {
  const { tracked, list } = survey;
  const isChanged = (path: string): boolean => record.stamps.get(path) !== list.stamps.get(path);
  const isInIndex = (path: string): boolean => (tracked.has(path) ? !index.removed.has(path) : index.added.has(path));
  // An agent stops tracking a file by taking it out of the index and ignoring it, and adds an ignored one by force.
  const isUndecided = (path: string): boolean => !isInIndex(path) || !tracked.has(path);
  const ignored = await ignoredAmong(worktree.git, paths.filter(isUndecided));
  for (const path of paths) {
    const isLeftOut = record.leftOut.has(path) && !tracked.has(path);
    const isIgnored = ignored.has(path) && (isLeftOut || !isInIndex(path));
    if (isIgnored && tracked.has(path)) survey.deleted.push(path);
    if (!isChanged(path) && (isIgnored || isLeftOut || tracked.has(path))) continue;
    // This character stands for bytes that are not UTF-8, and git would not find the file by it.
    if (path.includes('\ufffd')) survey.stranded.push({ path, kind: 'name', isIgnored });
    else if (isIgnored) survey.ignored.push(path);
    else if (isLeftOut) survey.leftOut.push(path);
    else survey.written.push(path);
  }
}

/** `commit` is the one on top of which the work would be committed. */
export async function surveyWorktree(worktree: Worktree, record: FileRecord, commit = record.commit): Promise<Survey> {
  const tracked = await entriesOfTree(worktree.git, commit);
  const index = await indexChanges(worktree.git, commit, { env: worktree.agentsIndex() });
  const isLeftOut = (folder: string): boolean => record.dependencyFolders.has(folder);
  // An agent's `git add -A` takes in the set-up's dependencies too, if git does not ignore them.
  const added = [...index.added].filter((path) => !foldersAround(path).some(isLeftOut));
  const list = await listWorktree(worktree, tracked.keys().concat(added), isLeftOut);
  const lists = { written: [], deleted: [], ignored: [], leftOut: [], newRepositories: [], stranded: [] };
  const survey: Survey = { list, tracked, ...lists, submodules: new Map(), innerHeads: new Map() };
  const subject = { worktree, record, index, survey };

  const changed = list.stamps.changedSince(record.stamps);
  const inner = await surveyInnerRepositories(subject, changed);
  const isOwn = (path: string): boolean => inner.size === 0 || !foldersAround(path).some((folder) => inner.has(folder));
  const { untracked, missing } = tracked.compareWith(list.stamps.keys());
  // Any other file is in the commit and in the index, and has not been touched.
  const touched = [...changed, ...index.removed].filter((path) => list.stamps.has(path));
  await surveyFiles(subject, [...new Set([...touched, ...untracked])].filter(isOwn).sort());
  for (const path of missing) {
    const wasDeletedBySetUp = record.altered.has(path) && !record.stamps.has(path);
    if (tracked.get(path)?.mode !== SUBMODULE_MODE && !wasDeletedBySetUp) survey.deleted.push(path);
  }
  return survey;
}
