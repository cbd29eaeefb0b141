// The event that listeners get when a run has ended.
import type { Task } from '../work/task.ts';
import { type RunView, runView } from './run-view.ts';
import type { Run } from '../work/run.ts';

export interface RunEvent extends Pick<RunView, 'branch' | 'reason' | 'counts' | 'tokens' | 'priceUsd' | 'detail'> {
  type: 'run:finished';
  runId: string;
  timestamp: number;
}

export function runEventOf(run: Run, tasks: readonly Task[]): RunEvent {
  const { branch, reason, counts, tokens, priceUsd, detail } = runView(run, tasks);
  return { type: 'run:finished', runId: run.id, branch, reason, counts, tokens, priceUsd, detail, timestamp: run.since };
}
