// The record of a worktree's files as we last left them. Whatever differs from it is the agent's work.
import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import * as z from 'zod';
import { UserError } from '../core/errors.ts';
import { parseObject } from '../core/json.ts';
import { digest, lstatOf, writeAtomic } from '../system/files.ts';
import { Stamps } from './stamps.ts';
import type { Worktree } from './worktree.ts';

const VERSION = 1;
/** File times move in steps of up to 10 ms, so a change in the same step as the one before it would leave a stamp as it was. */
export const FILE_TIME_STEP_MS = 12;

export interface FileRecord {
  /** The commit that has the work so far, and the one on top of which all the work is committed. */
  commit: string;
  base: string;
  stamps: Stamps;
  /** The untracked files that were copied, or made by the set-up. They are never committed. */
  leftOut: Set<string>;
  /** The folders of dependencies that the set-up has made. */
  dependencyFolders: Set<string>;
  /** The tracked files that the set-up has changed or deleted. `alteredCopyOf` has each as it then was. */
  altered: Set<string>;
  /** The commit at which each submodule, and each repository that the set-up has made, was last seen without work in it. */
  innerHeads: Map<string, string>;
  /** The inner repositories that had work in them when it was last captured. */
  stranded: Set<string>;
  /** The name of the folder for the files that no commit has. */
  keptAs: string;
  /** The ignored files and folders that were past the bound on what is kept. */
  notKept: Set<string>;
}

const text = z.string();
const asSet = z.array(text).transform((paths) => new Set(paths));
const pairs = z.array(z.tuple([text, text]));
/** zod would take longer over each pair than reading the file does. */
const isFolder = (pair: unknown): boolean =>
  Array.isArray(pair) && typeof pair[0] === 'string' && /(^|\/)$/.test(pair[0]) && typeof pair[1] === 'string';
const schema = z.object({
  version: z.literal(VERSION),
  commit: text,
  base: text,
  stamps: z
    .custom<[string, string][]>((folders) => Array.isArray(folders) && folders.every(isFolder))
    .transform((folders) => new Stamps(folders)),
  leftOut: asSet,
  dependencyFolders: asSet,
  altered: asSet,
  innerHeads: pairs.transform((heads) => new Map(heads)),
  stranded: asSet,
  keptAs: text.regex(/^[^/]+$/),
  notKept: asSet,
});

const pathOf = (worktree: Worktree): string => join(worktree.notesFolder, 'files.json');

export const alteredCopyOf = (worktree: Worktree, path: string): string =>
  join(worktree.notesFolder, 'altered', digest(path, 32));

/** With no stamps, every file is compared with the commit. */
export const emptyRecord = (worktree: Worktree, commit: string, base = commit, name = worktree.name): FileRecord => ({
  commit,
  base,
  stamps: new Stamps(),
  leftOut: new Set(),
  dependencyFolders: new Set(),
  altered: new Set(),
  innerHeads: new Map(),
  stranded: new Set(),
  keptAs: `${name}-${new Date().toISOString().replace(/\D/g, '').slice(0, 14)}`,
  notKept: new Set(),
});

export const hasRecord = (worktree: Worktree): boolean => lstatOf(pathOf(worktree)) !== undefined;

export const removeRecord = (worktree: Worktree): void => rmSync(pathOf(worktree), { force: true });

export function readRecord(worktree: Worktree): FileRecord {
  const { data } = schema.safeParse(parseObject(readFileSync(pathOf(worktree), 'utf8')));
  if (data) return data;
  const problem = `${pathOf(worktree)} is damaged, or was written by a newer release.`;
  throw new UserError('failed', problem, 'Update, or take what you need from the worktree and delete its folder.');
}

export async function writeRecord(worktree: Worktree, record: FileRecord): Promise<void> {
  const asArray = (_key: string, value: unknown): unknown => (value instanceof Map || value instanceof Set ? [...value] : value);
  mkdirSync(worktree.notesFolder, { recursive: true });
  writeAtomic(pathOf(worktree), JSON.stringify({ ...record, version: VERSION }, asArray), { durable: true });
  await delay(FILE_TIME_STEP_MS);
}
