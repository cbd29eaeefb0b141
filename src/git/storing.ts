// Stores the work that a survey has found as a git tree, and proves that the tree has it. No branch, index or file changes.
import { readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join } from 'node:path';
import type { Withheld } from '../core/worktrees/kept.ts';
import { realPath } from '../storage/folder-record.ts';
import { attempt, isInside } from '../system/files.ts';
import { alteredCopyOf, type FileRecord } from './file-record.ts';
import { asInput, type Setting } from './git.ts';
import type { Survey } from './survey.ts';
import { type Content, entriesOfIndex, hasContent, isStoredAs, LINK_MODE, readContent, SUBMODULE_MODE } from './trees.ts';
import type { Worktree } from './worktree.ts';

/** A link into one of these leads to the same on another machine. */
const SYSTEM_FOLDER = /^\/(private\/)?(usr|bin|sbin|lib\w*|etc|dev|proc|sys)(\/|$)/;
/** Two names that differ only in case are two files, if the disk has both. */
const EXACT_NAMES: Setting[] = [['core.ignoreCase', 'false']];

/** Returns the name of the copied file of which these bytes have a value, if they have one. */
export type SecretFinder = (bytes: Buffer) => string | undefined;

export interface StoredWork {
  tree: string;
  withheld: Withheld[];
  /** The files of which the tree has less than the disk, because a filter has changed them or git has refused their names. */
  incomplete: string[];
}

/** Such a link works in every worktree here, and in no clone elsewhere. */
function leadsOutside(worktree: Worktree, path: string, target: string): boolean {
  const real = realPath(join(worktree.folder, path));
  if (real === undefined) return false;
  const isSystems = SYSTEM_FOLDER.test(real) && ![homedir(), worktree.repository.checkout].some((own) => isInside(own, real));
  return !isSystems && (isAbsolute(target) || join(dirname(path), target).split('/')[0] === '..');
}

/** Returns the committed file with only those changes that the agent has made to the set-up's version of it. */
async function withoutSetUpsChange(
  worktree: Worktree,
  commit: string,
  path: string,
  bytes: Buffer,
  scratch: string,
): Promise<Buffer> {
  const committed = join(scratch, 'committed');
  writeFileSync(committed, (await worktree.git.try(['cat-file', '--filters', `${commit}:${path}`])).bytes);
  const files = [committed, alteredCopyOf(worktree, path), join(worktree.folder, path)];
  const merged = await worktree.git.try(['merge-file', '--stdout', '--theirs', ...files]);
  // The changes to a binary file cannot be told apart, and the agent's must not be lost.
  return merged.ok ? merged.bytes : bytes;
}

const withoutCarriageReturns = (bytes: Buffer): string => bytes.toString('latin1').replaceAll('\r\n', '\n');

/** Returns the files that a checkout of the index would not give back, apart from the ends of their lines. */
async function incompleteAmong(worktree: Worktree, paths: string[], env: NodeJS.ProcessEnv, scratch: string): Promise<string[]> {
  const stored = paths.length > 0 ? await entriesOfIndex(worktree.git, { env }) : undefined;
  const converted: string[] = [];
  for (const path of paths) {
    const { bytes } = await readContent(join(worktree.folder, path));
    if (!hasContent(stored?.get(path)?.objectId ?? '', bytes)) converted.push(path);
  }
  if (converted.length === 0) return [];
  const prefix = join(scratch, 'files/');
  await worktree.git.try(['checkout-index', `--prefix=${prefix}`, '-z', '--stdin'], { env, input: asInput(converted) });
  const textAt = (file: string): string | undefined => attempt(() => withoutCarriageReturns(readFileSync(file)));
  return converted.filter((path) => textAt(prefix + path) !== (textAt(join(worktree.folder, path)) ?? ''));
}

function reasonToWithhold(
  worktree: Worktree,
  path: string,
  { mode, bytes }: Content,
  secretIn: SecretFinder,
): Withheld | undefined {
  const source = secretIn(bytes) ?? secretIn(Buffer.from(path));
  if (source !== undefined) return { path, why: 'secret', source };
  return mode === LINK_MODE && leadsOutside(worktree, path, bytes.toString()) ? { path, why: 'link' } : undefined;
}

/** The tree is `commit`'s with the survey's changes, so a file that the agent has not touched is never stored anew. */
export async function storeWork(
  worktree: Worktree,
  { commit, altered }: Pick<FileRecord, 'commit' | 'altered'>,
  survey: Survey,
  secretIn: SecretFinder,
): Promise<StoredWork> {
  if (survey.written.length + survey.deleted.length + survey.submodules.size === 0)
    return { tree: await worktree.repository.treeOf(commit), withheld: [], incomplete: [] };
  return worktree.withTemporaryIndex(commit, async (env, scratch) => {
    const withheld: Withheld[] = [];
    const whole: string[] = [];
    const entries = [...survey.submodules].map(([path, head]) => `${SUBMODULE_MODE} ${head}\t${path}`);
    for (const path of survey.written) {
      const onDisk = await readContent(join(worktree.folder, path));
      if (isStoredAs(onDisk, survey.tracked.get(path))) continue;
      const isAltered = altered.has(path) && onDisk.mode !== LINK_MODE;
      const bytes = isAltered ? await withoutSetUpsChange(worktree, commit, path, onDisk.bytes, scratch) : onDisk.bytes;
      const reason = reasonToWithhold(worktree, path, { ...onDisk, bytes }, secretIn);
      if (reason) withheld.push(reason);
      else if (!isAltered) whole.push(path);
      else {
        const objectId = await worktree.git.line(['hash-object', '-w', '--stdin', `--path=${path}`], { input: bytes });
        entries.push(`${onDisk.mode} ${objectId}\t${path}`);
      }
    }

    const updateIndex = async (args: string[], lines: string[]): Promise<unknown> =>
      lines.length > 0 &&
      worktree.git.run(['update-index', '-z', ...args], { env, input: asInput(lines), settings: EXACT_NAMES });
    await updateIndex(['--force-remove', '--stdin'], survey.deleted);
    await updateIndex(['--add', '--replace', '--stdin'], whole);
    await updateIndex(['--index-info'], entries);
    const incomplete = await incompleteAmong(worktree, whole, env, scratch);
    return { tree: await worktree.git.line(['write-tree'], { env }), withheld, incomplete };
  });
}
