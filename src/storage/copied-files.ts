// The list of the files that have been copied into worktrees, so that each supervisor knows whose values to hide. It has no value.
import { join } from 'node:path';
import * as z from 'zod';
import { parseObject } from '../core/json.ts';
import { attempt, readBounded, writeAtomic } from '../system/files.ts';
import type { Workspace } from './workspace.ts';

const VERSION = 1;

export interface CopiedFiles {
  /** These are paths from the workspace's root. */
  files: string[];
  /** The digests of those of their values that tracked files have too, and which are therefore no secrets. */
  tracked: string[];
}

const schema = z.object({ version: z.literal(VERSION), files: z.array(z.string()), tracked: z.array(z.string()) });

const pathOf = (workspace: Workspace): string => join(workspace.private, 'copied-files.json');

export function readCopiedFiles(workspace: Workspace): CopiedFiles {
  const text = attempt(() => readBounded(pathOf(workspace), Infinity)?.toString());
  const { files = [], tracked = [] } = (text && schema.safeParse(parseObject(text)).data) || {};
  return { files, tracked };
}

export const writeCopiedFiles = (workspace: Workspace, copied: CopiedFiles): void =>
  writeAtomic(pathOf(workspace), JSON.stringify({ version: VERSION, ...copied }), { mode: 0o600, durable: true });
