// What each of a run's jobs is given.
import type { Agent } from '../core/agent/agent.ts';
import type { SpawnRequest } from '../core/requests.ts';
import type { Run, RunContext, RunTask } from '../core/runs/run.ts';
import type { Repository } from '../git/repository.ts';
import type { Runtime } from '../runtime/runtime.ts';

export interface JobDeps extends Pick<Runtime, 'workspace' | 'log' | 'records' | 'config' | 'secrets' | 'tmux'> {
  startAgent: (request: SpawnRequest) => Promise<unknown>;
  stopAgent: (agent: Agent) => Promise<unknown>;
}

export interface JobContext {
  deps: JobDeps;
  /** The run as it was when the job began. */
  run: Run;
  /** It has the run's environment and git identity. */
  repository: Repository;
  /** The environment of the run's agents. */
  env: Record<string, string>;
  signal: AbortSignal;
  throwIfUnwanted: () => void;
  /** Changes the latest records, and stores them. It throws if the job is no longer wanted, or if the disk refuses. */
  record: (change: (context: RunContext, run: Run) => void) => void;
}

export interface TaskJobContext extends JobContext {
  task: RunTask;
  recordTask: (change: (context: RunContext, run: Run, task: RunTask) => void) => void;
}
