// Finds the tokens that a Claude Code conversation and its sub-agents have used.
import { join } from 'node:path';
import type { Json } from '../../core/json.ts';
import { listDirectory, lstatOf } from '../../system/files.ts';
import type { Usage } from '../cli.ts';
import { usageIn } from '../events.ts';
import { parseClaudeRecord } from './log.ts';

export const claudeUsage = (record: Json): Usage | undefined => usageIn(parseClaudeRecord, record);

/** Claude Code writes its price as it exits. One that leaves out a model which it does not know would be too low. */
export const claudePrice = ({ type, totalCostUSD, hasUnknownModelCost }: Json): number | undefined =>
  type === 'cost-state' && typeof totalCostUSD === 'number' && hasUnknownModelCost !== true ? totalCostUSD : undefined;

/** The agents of a workflow log in folders of their own. */
function logsBelow(folder: string, since: number): string[] {
  return listDirectory(folder).flatMap((name) => {
    const path = join(folder, name);
    const stats = lstatOf(path);
    if (stats?.isDirectory()) return logsBelow(path, since);
    return name.endsWith('.jsonl') && stats && stats.mtimeMs >= since ? path : [];
  });
}

export const claudeSubAgentLogs = (log: string, since: number): string[] =>
  logsBelow(join(log.replace(/\.jsonl$/, ''), 'subagents'), since);
