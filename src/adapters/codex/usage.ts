// Finds the tokens that a Codex thread and its sub-agents have used.
import { dirname, join, relative } from 'node:path';
import type { Json } from '../../core/json.ts';
import { listDirectory, pathsIn, statOf } from '../../system/files.ts';
import type { Usage } from '../cli.ts';
import { count, object, string, time } from '../json.ts';
import { readLineage, threadOfRollout } from './threads.ts';

const PARENTS_KEPT = 5000;

export function codexUsageReader(rollout: string): (record: Json) => Usage | undefined {
  const thread = threadOfRollout(rollout);
  /** Current releases write a record for each response, and then a `token_count` that repeats it. Older ones write only that. */
  let hasResponseRecords = false;
  return (record) => {
    const payload = object(record.payload);
    const usageOf = (key: string, usage: unknown): Usage | undefined => {
      const at = time(record.timestamp);
      const { input_tokens, output_tokens } = object(usage);
      return at === undefined ? undefined : { key, at, input: count(input_tokens), output: count(output_tokens) };
    };
    if (record.type === 'token_usage_record') {
      hasResponseRecords = true;
      // A forked sub-agent's file begins with a copy of its parent's records.
      return thread === undefined || payload.thread_id === thread
        ? usageOf(string(payload.response_id), payload.usage)
        : undefined;
    }
    if (hasResponseRecords || payload.type !== 'token_count') return undefined;
    const { total_token_usage: total, last_token_usage: last } = object(payload.info);
    return last === undefined
      ? undefined
      : usageOf(`${count(object(total).input_tokens)} ${count(object(total).output_tokens)}`, last);
  };
}

/** A file's first line never changes, and every count would otherwise read that of each recent thread. */
const parentByRollout = new Map<string, string | undefined>();

function parentOf(rollout: string): string | undefined {
  if (parentByRollout.has(rollout)) return parentByRollout.get(rollout);
  const lineage = readLineage(rollout);
  if (parentByRollout.size >= PARENTS_KEPT) parentByRollout.clear();
  if (lineage) parentByRollout.set(rollout, lineage.parent);
  return lineage?.parent;
}

/** Returns the folders of this rollout's day, and of all later days. */
function daysFrom(rollout: string): string[] {
  const sessions = join(rollout, '../../../..');
  const firstDay = relative(sessions, dirname(rollout));
  const laterIn = (folder: string): string[] =>
    listDirectory(join(sessions, folder))
      .map((name) => join(folder, name))
      .filter((path) => path >= firstDay.slice(0, path.length));
  return laterIn('')
    .flatMap(laterIn)
    .flatMap(laterIn)
    .map((path) => join(sessions, path));
}

/** A sub-agent is younger than its parent, and a thread's id begins with its time. So the many older threads need no look. */
export function codexSubAgentLogs(rollout: string, since: number): string[] {
  const thread = threadOfRollout(rollout) ?? '';
  const younger = daysFrom(rollout)
    .flatMap(pathsIn)
    .filter((path) => (threadOfRollout(path) ?? '') > thread);
  const family = new Set<string | undefined>([thread]);
  const found: string[] = [];
  // Names sort by age, so each parent comes before its sub-agents.
  for (const path of younger.filter((each) => (statOf(each)?.mtimeMs ?? 0) >= since).sort()) {
    const parent = parentOf(path);
    if (parent === undefined || !family.has(parent)) continue;
    family.add(threadOfRollout(path));
    found.push(path);
  }
  return found;
}
