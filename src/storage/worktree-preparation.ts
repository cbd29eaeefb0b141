// What a spawned agent's worktree was made ready with, so that its work can be checked in the same way when it is landed.
import { mkdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import * as z from 'zod';
import { parseObject } from '../core/json.ts';
import type { Preparation } from '../core/work/preparation.ts';
import { attempt, writeAtomic } from '../system/files.ts';
import type { Workspace } from './workspace.ts';
import { preparationFileOf } from './worktree-folders.ts';

const VERSION = 1;

const schema = z.object({ version: z.literal(VERSION), copy: z.array(z.string()).optional(), setup: z.string().optional() });

export function readPreparation(workspace: Workspace, worktree: string): Preparation {
  const text = attempt(() => readFileSync(preparationFileOf(workspace, worktree), 'utf8')) ?? '';
  const { copy, setup } = schema.safeParse(parseObject(text)).data ?? {};
  return { copy, setup };
}

/** An agent that is started again without them keeps those that its worktree has had. */
export function notePreparation(workspace: Workspace, worktree: string, { copy, setup }: Preparation): void {
  if (copy === undefined && setup === undefined) return;
  const earlier = readPreparation(workspace, worktree);
  const file = preparationFileOf(workspace, worktree);
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeAtomic(file, JSON.stringify({ version: VERSION, copy: copy ?? earlier.copy, setup: setup ?? earlier.setup }), {
    mode: 0o600,
  });
}
