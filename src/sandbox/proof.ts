// Proves a sandbox by trying it, since a machine that we have never seen may confine less than it seems to.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, UserError } from '../core/errors.ts';
import { NO_OPENINGS } from '../core/sandbox/rules.ts';
import { oneLine } from '../core/text.ts';
import { realPath } from '../storage/folder-record.ts';
import type { Workspace } from '../storage/workspace.ts';
import { sandboxFolderOf, temporaryFolderOf } from '../storage/worktree-folders.ts';
import { lstatOf, randomHex } from '../system/files.ts';
import { openSandbox, type Sandbox } from './sandbox.ts';

const PROOF_WAIT_MS = 60_000;
const TRY_IT = 'touch inside; touch ../outside 2>/dev/null; cat ../secret 2>/dev/null; true';
const HOW_TO_ALLOW =
  'It needs user namespaces. Ubuntu 24.04 allows those to a program that has an AppArmor profile, and a container needs the options that docs/guides/troubleshooting.md gives.';

/** Returns the words that run a command in a sandbox with these rules. Without them, there is nothing to prove. */
type Confiner = (sandbox: Sandbox) => Promise<string[] | undefined>;

const ours: Confiner = async ({ script }) => [script];

async function tryIn(workspace: Workspace, folder: string, env: Record<string, string>, confine: Confiner): Promise<void> {
  const secret = randomHex(8);
  writeFileSync(join(folder, '../secret'), secret);
  const sandbox = await openSandbox({ workspace, folder, env, openings: NO_OPENINGS, paths: [[folder, 'write']] });
  const [program, ...args] = (await confine(sandbox)) ?? [];
  if (program === undefined) return;
  const { execa } = await import('execa');
  const options = { cwd: folder, env, extendEnv: false, reject: false, timeout: PROOF_WAIT_MS, stdin: 'ignore' } as const;
  const { stdout, stderr, shortMessage } = await execa(program, [...args, '/bin/sh', '-c', TRY_IT], options);
  if (!lstatOf(join(folder, 'inside')))
    throw new UserError('refused', `It does not start (${oneLine(stderr || (shortMessage ?? ''), 300)}).`, HOW_TO_ALLOW);
  if (lstatOf(join(folder, '../outside'))) throw new UserError('refused', 'It lets a command write outside its folder.');
  if (stdout.includes(secret)) throw new UserError('refused', 'It lets a command read a file that is to be hidden.');
}

/** Returns what is wrong with the sandbox, and the remedy, or undefined if it holds. */
export async function faultOfSandbox(
  workspace: Workspace,
  env: Record<string, string>,
  confine = ours,
): Promise<string | undefined> {
  const name = `proof-${randomHex(4)}`;
  const around = sandboxFolderOf(workspace, name);
  try {
    mkdirSync(join(around, name), { recursive: true, mode: 0o700 });
    await tryIn(workspace, realPath(join(around, name)) ?? '', env, confine);
    return undefined;
  } catch (error) {
    return messageOf(error);
  } finally {
    for (const folder of [around, temporaryFolderOf(workspace, name)]) rmSync(folder, { recursive: true, force: true });
  }
}
