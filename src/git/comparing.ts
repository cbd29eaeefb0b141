// Reads what differs between two commits, and makes commits that have some files of the one and the rest of the other.
import { mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { SizedFile } from '../core/evidence/extras.ts';
import { asInput, entriesOf, linesOf, type Setting, stdoutOf } from './git.ts';
import type { Repository } from './repository.ts';
import { type Entry, SUBMODULE_MODE } from './trees.ts';

/** A larger file is neither a test's code nor a setting. */
const LARGEST_TEXT_BYTES = 1024 * 1024;

export interface ComparedFile extends SizedFile {
  /** A side on which the file is absent has the mode 000000. */
  was: Entry;
  is: Entry;
}

/** Returns the id and the size of each object that is a file's content. */
async function blobsNamed({ git }: Repository, names: readonly string[]): Promise<({ id: string; bytes: number } | undefined)[]> {
  if (names.length === 0) return [];
  const input = names.map((name) => `${name.replace(/[\r\n]/g, '?')}\n`).join('');
  return linesOf(await git.run(['cat-file', '--batch-check'], { input })).map((line) => {
    const [, id, bytes] = /^([\da-f]+) blob (\d+)$/.exec(line) ?? [];
    return id === undefined ? undefined : { id, bytes: Number(bytes) };
  });
}

export async function comparedFiles(
  repository: Repository,
  before: string,
  after: string,
  pathspecs: readonly string[] = [],
): Promise<ComparedFile[]> {
  const raw = await repository.git.run([
    'diff-tree',
    '-r',
    '-z',
    '--no-renames',
    '--ignore-submodules=none',
    before,
    after,
    '--',
    ...pathspecs,
  ]);
  const rows = [...raw.matchAll(/:(\d+) (\d+) (\w+) (\w+) ([A-Z])\0([^\0]+)\0/g)];
  const files = rows.map(([, oldMode = '', mode = '', oldId = '', objectId = '', letter, path = '']) => ({
    path,
    change: letter === 'A' ? ('added' as const) : letter === 'D' ? ('deleted' as const) : ('modified' as const),
    was: { mode: oldMode, objectId: oldId },
    is: { mode, objectId },
  }));
  // A partial clone would try to fetch an object that it lacks, such as a submodule's commit.
  const ids = files
    .flatMap(({ was, is }) => [was, is])
    .flatMap(({ mode, objectId }) => (['000000', SUBMODULE_MODE].includes(mode) ? [] : objectId));
  const sizes = new Map((await blobsNamed(repository, ids)).map((blob) => [blob?.id, blob?.bytes]));
  return files.map((file) => ({
    ...file,
    bytesBefore: sizes.get(file.was.objectId) ?? 0,
    bytes: sizes.get(file.is.objectId) ?? 0,
  }));
}

/** Returns the text of each of these files in a commit, or undefined for one that is not there or is too large. */
export async function textsAt(
  repository: Repository,
  commit: string,
  paths: readonly string[],
): Promise<Map<string, string | undefined>> {
  const blobs = await blobsNamed(
    repository,
    paths.map((path) => `${commit}:${path}`),
  );
  const wanted = blobs.map((blob) => (blob && blob.bytes <= LARGEST_TEXT_BYTES ? blob : undefined));
  const input = wanted.map((blob) => (blob ? `${blob.id}\n` : '')).join('');
  const result = input === '' ? undefined : await repository.git.try(['cat-file', '--batch=%(objectname)'], { input });
  if (result) stdoutOf(result, 'cat-file');
  let offset = 0;
  return new Map(
    paths.map((path, index) => {
      const blob = wanted[index];
      if (!blob) return [path, undefined];
      // Each content stands between the line with its id and a line break.
      const start = offset + blob.id.length + 1;
      offset = start + blob.bytes + 1;
      return [path, result?.bytes.toString('utf8', start, start + blob.bytes)];
    }),
  );
}

export async function filesThatMention({ git }: Repository, commit: string, word: string): Promise<string[]> {
  const { stdout } = await git.try(['grep', '-l', '-z', '-I', '--fixed-strings', '--no-textconv', '-e', word, commit]);
  return entriesOf(stdout).map((entry) => entry.slice(commit.length + 1));
}

/** Returns a commit like `commit`, in which these files are as on one side of the comparison. No branch has it. */
export async function commitWith(
  repository: Repository,
  commit: string,
  files: readonly ComparedFile[],
  side: 'was' | 'is',
): Promise<string> {
  const { git, workspace } = repository;
  const folder = await mkdtemp(join(workspace.private, 'index-'));
  try {
    const options = {
      env: { GIT_INDEX_FILE: join(folder, 'index') },
      settings: [
        ['core.splitIndex', 'false'],
        ['core.sparseCheckout', 'false'],
      ] satisfies Setting[],
    };
    await git.run(['read-tree', commit], options);
    const input = asInput(files.map((file) => `${file[side].mode} ${file[side].objectId}\t${file.path}`));
    await git.run(['update-index', '--replace', '-z', '--index-info'], { ...options, input });
    return await repository.commitIfChanged(await git.line(['write-tree'], options), commit, 'Try other tests\n');
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

export function diffOf({ git }: Repository, before: string, after: string, paths: readonly string[]): Promise<string> {
  const plain = ['-r', '--patch', '--unified=2', '--no-renames', '--no-color', '--no-ext-diff', '--no-textconv'];
  return git.run(['diff-tree', ...plain, before, after, '--', ...paths.map((path) => `:(literal)${path}`)]);
}
