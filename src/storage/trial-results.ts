// Hands the result of `tx check` to the agent that waits for it. It is a file, since a sandbox lets no socket through.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { parseObject } from '../core/json.ts';
import { attempt, pathsIn, readBounded, statOf, writeAtomic } from '../system/files.ts';
import { makeSharedFolder, type Workspace } from './workspace.ts';

const FOLDER = 'checks/trials';
const KEPT_MS = 3_600_000;

interface TrialResult {
  hasPassed: boolean;
  text: string;
}

export function writeTrialResult(workspace: Workspace, ids: readonly string[], result: TrialResult): void {
  const folder = join(workspace.messages, FOLDER);
  makeSharedFolder(workspace, folder);
  for (const path of pathsIn(folder)) if (Date.now() - (statOf(path)?.mtimeMs ?? 0) > KEPT_MS) rmSync(path, { force: true });
  for (const id of ids) writeAtomic(join(folder, `${id}.json`), JSON.stringify(result));
}

export function readTrialResult(messages: string, id: string): TrialResult | undefined {
  const result = parseObject(attempt(() => readBounded(join(messages, FOLDER, `${id}.json`), 1e7)?.toString()) ?? '');
  return result && { hasPassed: result.hasPassed === true, text: String(result.text) };
}
