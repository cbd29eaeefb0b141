// Keeps what a check printed. The files lie below the message folder, which every spawned agent may read.
import { join } from 'node:path';
import { fileStem } from '../core/agent/agent.ts';
import type { CheckResult } from '../core/check.ts';
import { attempt, writeAtomic } from '../system/files.ts';
import type { JudgedCommand } from '../system/shell-command.ts';
import { makeSharedFolder, type Workspace } from './workspace.ts';

const OUTPUT_FOLDER = 'checks';

/** An output that cannot be stored must not lose the result, which has its last lines. */
export function withOutputStored(
  workspace: Workspace,
  { result, output }: JudgedCommand,
  id: string,
  number: string,
): CheckResult {
  const file = attempt(() => {
    const path = `${OUTPUT_FOLDER}/${fileStem(id)}-${number}.txt`;
    makeSharedFolder(workspace, join(workspace.messages, OUTPUT_FOLDER));
    writeAtomic(join(workspace.messages, path), output);
    return path;
  });
  return { ...result, file };
}
