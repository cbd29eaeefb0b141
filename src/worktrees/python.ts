// Gives a worktree a virtual environment that stands in for the person's Python. It has all of their packages, but its editable
// installs lead into the worktree, and what is installed into it leaves theirs alone.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import * as z from 'zod';
import { UserError } from '../core/errors.ts';
import { parseObject } from '../core/json.ts';
import { oneLine, shellWord } from '../core/text.ts';
import type { Repository } from '../git/repository.ts';
import { realPath } from '../storage/folder-record.ts';
import { pythonFolderOf } from '../storage/worktree-folders.ts';
import {
  attempt,
  digest,
  findProgram,
  isInside,
  listDirectory,
  lstatOf,
  readBounded,
  refuseLinks,
  statOf,
} from '../system/files.ts';
import { readRange } from '../system/tail.ts';
import { TimeSlice } from '../system/time-slice.ts';
import { checkoutPathsIn, withPathsMoved } from './checkout-paths.ts';

const PYTHON_WAIT_MS = 60_000;
const DESCRIBE_ITSELF = `import sys
sys.path[:] = filter(None, sys.path)
import json, site, sysconfig
user = [site.getuserbase() + "/bin"] if site.ENABLE_USER_SITE else []
print(json.dumps({
  "program": sys.executable, "prefix": sys.prefix, "scripts": [sysconfig.get_path("scripts")] + user,
  "sites": [site.getusersitepackages()] * len(user) + site.getsitepackages()}))`;

const pythonSchema = z.object({
  program: z.string(),
  prefix: z.string(),
  scripts: z.array(z.string()),
  sites: z.array(z.string()),
});
export type Python = z.infer<typeof pythonSchema>;

/** Python reads these files when it starts, and an editable install is one or two of them. */
const START_UP_FILE = /\.pth$|^_.*editable.*\.py$/;

async function runPython(program: string, args: string[], cwd: string, env: NodeJS.ProcessEnv) {
  const { execa } = await import('execa');
  const options = { cwd, env: { ...env, PYTHONPATH: undefined }, extendEnv: false, reject: false, timeout: PYTHON_WAIT_MS };
  return execa(program, args, { ...options, stdin: 'ignore' });
}

/** Returns the Python that `python3` starts in the checkout, if there is one that works. */
export async function findPython({ checkout }: Repository, env: NodeJS.ProcessEnv): Promise<Python | undefined> {
  const program = findProgram('python3', env.PATH);
  const answer = program && (await runPython(program, ['-c', DESCRIBE_ITSELF], checkout, env));
  return answer ? pythonSchema.safeParse(parseObject(answer.stdout.split('\n').at(-1) ?? '')).data : undefined;
}

export const sitesOfEnvironment = (prefix: string): string[] =>
  listDirectory(join(prefix, 'lib')).flatMap((name) =>
    /^(python|pypy)/.test(name) ? join(prefix, 'lib', name, 'site-packages') : [],
  );

/** A line of a `.pth` file that is no code is a path from the file's own folder. */
function startUpFilesOf(site: string): { name: string; text: string }[] {
  return listDirectory(site)
    .filter((name) => START_UP_FILE.test(name))
    .map((name) => {
      const text = attempt(() => readBounded(join(site, name), 1e7, { follow: true })?.toString()) ?? '';
      return { name, text: name.endsWith('.pth') ? text.replace(/^(?!import\s|#)\S.*$/gm, (line) => resolve(site, line)) : text };
    });
}

/** An environment may itself lie in the checkout, and its own files are not the person's code. */
const isOutside = ({ checkout }: Repository, prefix: string) => {
  const real = realPath(prefix) ?? prefix;
  return (path: string): boolean => isInside(real, checkout) || !isInside(real, join(checkout, path));
};

export const hasEditableInstall = (repository: Repository, prefix: string, sites = sitesOfEnvironment(prefix)): boolean =>
  sites.flatMap(startUpFilesOf).some(({ text }) => checkoutPathsIn(repository, text).some(isOutside(repository, prefix)));

/** What the set-up or the agent has installed since takes the place of ours. */
function writeIfMissing(path: string, text: string, mode?: number): void {
  if (!lstatOf(path)) writeFileSync(path, text, { mode });
}

/** A script such as `pytest` names its Python in its first lines, so each gets one that runs it with the stand-in's. */
async function wrapScripts({ program, scripts }: Python, bin: string): Promise<void> {
  const slice = new TimeSlice();
  for (const folder of new Set([...scripts, dirname(program)]))
    for (const name of listDirectory(folder)) {
      if (slice.isUsedUp) await slice.renew();
      const script = join(folder, name);
      const start = statOf(script)?.isFile() ? attempt(() => readRange(script, 0, 512)?.toString()) : undefined;
      const named = /^#!\s*(\/.*?)\/python[\d.]*(?:\s|$)|^#!\/bin\/sh\n'''exec' ["']?(\/.*?)\/python/.exec(start ?? '');
      if (!named || realPath(named[1] ?? named[2] ?? '') !== realPath(dirname(program))) continue;
      writeIfMissing(join(bin, name), `#!/bin/sh\nexec ${shellWord(join(bin, 'python'))} ${shellWord(script)} "$@"\n`, 0o755);
    }
}

/** Returns the folder of the worktree's stand-in for this Python, which it makes or brings up to date. */
export async function standInFor(
  python: Python,
  repository: Repository,
  worktree: string,
  env: NodeJS.ProcessEnv,
): Promise<string> {
  const folder = join(pythonFolderOf(repository.workspace, worktree), digest(python.prefix, 8));
  if (!lstatOf(join(folder, 'bin/activate'))) {
    // A command in the sandbox can write here, and Python would follow its links and import its files.
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const { failed, stderr } = await runPython(python.program, ['-m', 'venv', '--without-pip', folder], '/', env);
    if (failed)
      throw new UserError(
        'failed',
        `${python.program} cannot make a virtual environment for a worktree (${oneLine(stderr)}).`,
        'Install its venv module, or take it off PATH and have --setup make an environment.',
      );
  }
  const [site = ''] = sitesOfEnvironment(folder);
  for (const each of [site, join(folder, 'bin')]) refuseLinks(dirname(folder), each);
  // Python reads these files in the order of their names, and the others may import from the folders that this one adds.
  writeIfMissing(join(site, '000-tx.pth'), python.sites.join('\n'));
  for (const { name, text } of python.sites.flatMap(startUpFilesOf))
    writeIfMissing(join(site, name), withPathsMoved(repository, text, worktree, isOutside(repository, python.prefix)));
  await wrapScripts(python, join(folder, 'bin'));
  return folder;
}
