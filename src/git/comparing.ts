// Reads what differs between two commits, and makes commits that have some files of the one and the rest of the other.
import type { SizedFile } from '../core/evidence/extras.ts';
import { entriesChanged } from './changes.ts';
import { asInput, entriesOf, Git, linesOf, type Setting, stdoutOf } from './git.ts';
import type { Repository } from './repository.ts';
import { ABSENT_MODE, type ChangedEntry, SUBMODULE_MODE, withTemporaryIndex } from './trees.ts';

/** A larger file is neither a test's code nor a setting. */
const LARGEST_TEXT_BYTES = 1024 * 1024;

const WHOLE_INDEX: Setting[] = [
  ['core.splitIndex', 'false'],
  ['core.sparseCheckout', 'false'],
];

export type ComparedFile = SizedFile & ChangedEntry;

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
  const files = await entriesChanged(repository, before, after, pathspecs);
  // A partial clone would try to fetch an object that it lacks, such as a submodule's commit.
  const ids = files
    .flatMap(({ was, is }) => [was, is])
    .flatMap(({ mode, objectId }) => ([ABSENT_MODE, SUBMODULE_MODE].includes(mode) ? [] : objectId));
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
  const git = new Git(repository.checkout, repository.env, WHOLE_INDEX);
  const input = asInput(files.map((file) => `${file[side].mode} ${file[side].objectId}\t${file.path}`));
  const tree = await withTemporaryIndex(git, repository.workspace.private, commit, async (env) => {
    await git.run(['update-index', '--replace', '-z', '--index-info'], { env, input });
    return git.line(['write-tree'], { env });
  });
  return repository.commitIfChanged(tree, commit, 'Try other tests\n');
}

export function diffOf({ git }: Repository, before: string, after: string, paths: readonly string[]): Promise<string> {
  const plain = ['-r', '--patch', '--unified=2', '--no-renames', '--no-color', '--no-ext-diff', '--no-textconv'];
  return git.run(['diff-tree', ...plain, before, after, '--', ...paths.map((path) => `:(literal)${path}`)]);
}
