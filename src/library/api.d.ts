// The public types of the package and of the extension's API. This file ships as it is, so it imports nothing.

export type State =
  'spawned' | 'initializing' | 'ready' | 'working' | 'blocked' | 'distracted' | 'completing' | 'error' | 'suspended' | 'killed';

export interface AgentState {
  agentId: string;
  state: State;
  reason: string | null;
  /** `since` and `lastActivity` are ISO times. */
  since: string;
  lastActivity: string;
  sessionName: string;
  currentTask: string | null;
  metadata: {
    cli: string;
    distractionCount: number;
    /** Nudges sent for the open task. */
    inactiveCount: number;
    taskHeadline: string | null;
    taskStarted: string | null;
    /** The latest change of state, such as `ready->working`. */
    lastTransition: string | null;
    host: string | null;
    /** Your own keys, from `transitionState` and `updateTask`. */
    [key: string]: unknown;
  };
  /** The latest transitions, oldest first. */
  transitions: { from: State | null; to: State; at: string; reason?: string; note?: string }[];
}

export interface Activity {
  /** Says whether the agent is `working` or `completing`. */
  active: boolean;
  idleMs: number;
  state: AgentState;
}

export type EventName = 'agent:state:changed' | 'agent:distracted' | 'agent:error' | 'agent:recovered';

export interface AgentEvent {
  type: EventName;
  agentId: string;
  oldState: State | null;
  newState: State;
  reason: string | null;
  note?: string;
  distractionCount: number;
  /** Milliseconds since 1970. */
  timestamp: number;
}

export type TaskStatus =
  'queued' | 'active' | 'checking' | 'merging' | 'held' | 'done' | 'failed' | 'skipped' | 'cancelled' | 'rejected';

export interface Task {
  id: string;
  headline: string;
  status: TaskStatus;
  agent: string | null;
  attempts: number;
  /** This is null for a task with no check. `passed` is null until the check has run. */
  check: { passed: boolean | null } | null;
  tokens: { input: number; output: number };
  /** Why it has failed or waits for a person, as a code and as a sentence. */
  reason: string | null;
  detail: string | null;
  needsYou: boolean;
  /** Whether it is done, and its work has passed its check and all the gates of a run. */
  verified: boolean;
  /** One line that says why it can be believed. */
  evidence: string | null;
}

export type TaskEventName = 'task:done' | 'task:failed' | 'task:held' | 'mesh:finished';

/** `mesh:finished` describes the task that the mesh's completion agent reported last. */
export interface TaskEvent {
  type: TaskEventName;
  taskId: string;
  agentId: string | null;
  mesh: string | null;
  headline: string;
  reason: string | null;
  detail: string | null;
  attempts: number;
  /** Whether the task is done, and its check has passed. */
  checkPassed: boolean;
  /** Whether its work has also passed the gates of a run. */
  verified: boolean;
  tokens: { input: number; output: number };
  /** Milliseconds since 1970. */
  timestamp: number;
}

/** What a call rejects with. */
export interface TxError extends Error {
  code: 'failed' | 'usage' | 'not-found' | 'ambiguous' | 'refused' | 'confirm' | 'unreachable';
  problem: string;
  remedy: string;
}

/** Any other keys are kept in the agent's `metadata`. */
export type WithOwnKeys<Known> = Known | (Known & Record<string, unknown>);

export interface StateManager {
  /** Names the agent that runs in a tmux session, or is about to, and lets the supervisor type into it. */
  initializeAgent(agentId: string, sessionName: string): Promise<AgentState>;
  /** Rejects, with the reason, if the move is illegal or the facts contradict it. */
  transitionState(
    agentId: string,
    newState: State,
    metadata?: WithOwnKeys<{ note?: string; waitingFor?: string }>,
  ): Promise<AgentState>;
  /** Opens a task that you have given to the agent yourself. Nothing is typed. */
  updateTask(agentId: string, taskId: string, taskInfo?: string | WithOwnKeys<{ headline?: string }>): Promise<AgentState>;
  /** Reports the open task as done, if there is one. A task that has a check is done once that has passed. */
  clearTask(agentId: string): Promise<AgentState>;
  /** Starts the distraction clock again. */
  updateActivity(agentId: string): Promise<AgentState>;
  /** Takes a fresh look. */
  checkAgentActivity(agentId: string): Promise<Activity>;
  /** Resolves with null if there is no such agent. */
  getState(agentId: string): Promise<AgentState | null>;
  getMeshState(mesh: string): Promise<AgentState[]>;
  getAllStates(): Promise<AgentState[]>;
  /** Adds a task, which gets the default check if there is one. */
  addTask(text: string, options?: { to?: string; after?: string[]; maxAttempts?: number; tokenBudget?: number }): Promise<Task>;
  /** Resolves with null if there is no such task. */
  getTask(taskId: string): Promise<(Task & { text: string }) | null>;
  getTasks(options?: { archived?: boolean }): Promise<Task[]>;
  /** A listener hears of all that the calls after it cause. While there is one, the process stays alive. */
  on(event: EventName, listener: (event: AgentEvent) => void): this;
  on(event: TaskEventName, listener: (event: TaskEvent) => void): this;
  once(event: EventName, listener: (event: AgentEvent) => void): this;
  once(event: TaskEventName, listener: (event: TaskEvent) => void): this;
  off(event: EventName, listener: (event: AgentEvent) => void): this;
  off(event: TaskEventName, listener: (event: TaskEvent) => void): this;
  /** Removes every listener. */
  close(): void;
}

/** What the extension exports. */
export interface TxSquirrel {
  /** Each call gives a manager of its own, for the workspace of `folder` or else the window's first. */
  getAPI(version: 1, folder?: string): StateManager;
}

/** This manager is for the workspace of the current folder, or of `TX_ROOT`. */
export declare const StateManager: StateManager;

export declare function connect(options?: { folder?: string; env?: Record<string, string | undefined> }): StateManager;
