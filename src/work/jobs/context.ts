// What a job is given. It may read the records, but it changes none: it returns a result.
import type { Agent } from '../../core/agent/agent.ts';
import type { Policy } from '../../core/policy.ts';
import type { SpawnRequest } from '../../core/requests.ts';
import type { CheckSettings, Run, RunTask } from '../../core/work/run.ts';
import type { TaskState } from '../../core/work/task.ts';
import type { Repository } from '../../git/repository.ts';
import type { Runtime } from '../../runtime/runtime.ts';
import type { JudgedCommand } from '../../system/shell-command.ts';
import { RunWorktrees } from '../run-worktrees.ts';
import type { CheckTurns } from './check-turns.ts';

export interface JobDeps extends Pick<Runtime, 'workspace' | 'config' | 'secrets'> {
  records: Pick<TaskState, 'agent' | 'task' | 'tasks'>;
  checkTurns: CheckTurns;
  /** Returns whether a sandbox starts on this machine. */
  hasSandbox: () => Promise<boolean>;
  /** Starts an agent unless it runs. One that was lost goes on with its conversation. */
  startAgent: (id: string, request: SpawnRequest) => Promise<unknown>;
  /** Resolves once the agent's process has gone. */
  stopAgent: (agent: Agent) => Promise<unknown>;
  /** Returns the folder that a living agent is in. */
  folderOf: (agent: Agent) => string | undefined;
  /** Returns the environment that an agent has, where that can be known. */
  environmentOf: (agent: Agent) => Promise<NodeJS.ProcessEnv | undefined>;
}

/** The checks that each task's work has passed, by the tree and the command. A failure may have had another cause, and is not kept. */
export type PassedChecks = Map<string, Map<string, JudgedCommand>>;

export interface JobContext {
  deps: JobDeps;
  /** The run as it was when the job began. */
  run: Run;
  /** It has the run's environment and git identity. */
  repository: Repository;
  /** The environment of the run's agents. */
  env: Record<string, string>;
  worktrees: RunWorktrees;
  passedChecks: PassedChecks;
  signal: AbortSignal;
  /** A job calls this before a change that would do harm if its task had moved on. */
  throwIfUnwanted: () => void;
}

/** What the set-up and the check need. A landing has this too. */
export interface CommandContext extends Pick<JobContext, 'repository' | 'env' | 'signal'> {
  deps: Pick<JobDeps, 'workspace' | 'secrets'> & { config: { policy: Policy } };
  run: CheckSettings;
}

export interface TaskJobContext extends JobContext {
  task: RunTask;
}
