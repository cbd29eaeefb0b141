// Workspaces can lie inside one another, so each says in a file which adopted agents it has. The others read them all.
import { mkdirSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Claim, Claimant } from '../core/agent/claims.ts';
import { parseObject } from '../core/json.ts';
import { attempt, readBounded, writeAtomic } from '../system/files.ts';
import { filesIn, type Workspace } from './workspace.ts';

const VERSION = 1;
const LIMIT_BYTES = 4 * 1024 * 1024;

const folderOf = (workspace: Workspace): string => join(dirname(workspace.private), 'claims');

export const claimsPath = (workspace: Workspace): string => join(folderOf(workspace), `${basename(workspace.private)}.json`);

export function writeClaims(workspace: Workspace, claimant: Claimant): void {
  if (claimant.claims.length === 0) {
    rmSync(claimsPath(workspace), { force: true });
    return;
  }
  mkdirSync(folderOf(workspace), { recursive: true, mode: 0o700 });
  writeAtomic(claimsPath(workspace), `${JSON.stringify({ version: VERSION, ...claimant })}\n`, { mode: 0o600 });
}

function isClaim(value: unknown): value is Claim {
  const { id, pane, pid, birth, hold } = (value ?? {}) as Record<string, unknown>;
  return typeof pid === 'number' && [id, pane, birth, hold].every((field) => typeof field === 'string');
}

/** A file that cannot be understood claims nothing. */
function readClaimant(path: string): Claimant | undefined {
  const text = attempt(() => readBounded(path, LIMIT_BYTES)?.toString());
  const { version, root, submodule, supervisor, claims } = parseObject(text ?? '') ?? {};
  if (version !== VERSION || typeof root !== 'string' || !Array.isArray(claims)) return undefined;
  return {
    root,
    submodule: submodule === true,
    supervisor: typeof supervisor === 'number' ? supervisor : undefined,
    claims: claims.filter(isClaim),
  };
}

export const ownClaims = (workspace: Workspace): Claimant | undefined => readClaimant(claimsPath(workspace));

export function othersClaims(workspace: Workspace): Claimant[] {
  const others = filesIn(folderOf(workspace), /\.json$/).filter((path) => path !== claimsPath(workspace));
  return others.flatMap((path) => readClaimant(path) ?? []);
}
