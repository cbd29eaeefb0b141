// The protocol on the owner's socket: its version, its headers and its calls.
import type { AgentAction } from '../actions/table.ts';
import type {
  ActRequest,
  CoordinatorRequest,
  Declaration,
  Leftover,
  Outcome,
  Peek,
  Prompt,
  SpawnRequest,
} from '../core/requests.ts';
import type { Explanation } from '../core/views/explain.ts';
import type { AgentView, MessageView, Snapshot, TransitionView } from '../core/views/snapshot.ts';
import type { RunAction, RunPlan, RunRequest } from '../core/runs/requests.ts';
import type { AddedFromFile, AddFileRequest, TaskAction, TaskSettings } from '../core/tasks/requests.ts';
import type { TaskDetails, TaskView } from '../core/views/tasks.ts';
import type { EventLog } from './event-log.ts';

/** Owner and client may be different releases. Within one version, calls and fields are only ever added. */
export const PROTOCOL_VERSION = '1';
export const PROTOCOL_HEADER = 'tx-protocol';
/** This header names the client's tmux server, which the owner then looks at too. */
export const SOCKET_HEADER = 'tx-tmux-socket';
/** This header says that the client of `/api/watch` can read deltas. An owner that does not know this goes on sending whole snapshots. */
export const DELTA_HEADER = 'tx-deltas';
/** A client that reads deltas is also sent an empty line this often, by which it can tell a quiet owner from a stopped one. */
export const HEARTBEAT_MS = 4000;

/** What the owner does for its clients. Each is `POST /api/<name>` on the owner's socket, with its argument as JSON. */
export interface Calls {
  /** Takes a look now. With `wait`, answers once it is done. */
  look(request: { wait: boolean }): Promise<null>;
  act(request: ActRequest & { action: AgentAction }): Promise<Outcome[]>;
  spawn(request: SpawnRequest): Promise<{ outcomes: Outcome[]; task?: string }>;
  explain(request: { target: string }): Promise<Explanation>;
  history(request: { target: string }): Promise<{ id: string; transitions: TransitionView[] }>;
  declare(request: Declaration): Promise<AgentView>;
  /** Returns the metrics in Prometheus's text format. */
  metrics(request: Record<string, never>): Promise<string>;
  peek(request: { target: string }): Promise<Peek>;
  /** Records that a person has looked at the agent's last answer. */
  markRead(request: { target: string }): Promise<null>;
  /** Answers an agent's dialog. Only the editor calls it: no command of `tx` and no route of the port leads here. */
  answer(request: { target: string; prompt: Prompt; key: string }): Promise<Outcome>;
  /** Returns the latest messages from or to an agent. */
  mail(request: { target: string }): Promise<MessageView[]>;
  /** Takes in a message that the caller has just written, and says what became of it. */
  intake(request: { id: string; awaitsTyping?: boolean }): Promise<MessageView | null>;
  retry(request: { id: string }): Promise<MessageView>;
  discard(request: { id: string }): Promise<MessageView>;
  /** Makes the owner read the coordinators' requests now. */
  coordinate(request: Record<string, never>): Promise<null>;
  coordinator(request: CoordinatorRequest): Promise<Outcome>;
  /** Only these calls, and those for runs and spawning, take a shell command. The port passes none on. */
  addTask(request: TaskSettings & { id?: string; text: string }): Promise<TaskView>;
  addTaskFile(request: AddFileRequest): Promise<AddedFromFile[]>;
  actOnTask(request: TaskSettings & { action: TaskAction; id: string }): Promise<Outcome>;
  /** This call and the next two know only the ledger's tasks. `task-lookup.ts` adds those of the archive. */
  tasks(request: Record<string, never>): Promise<TaskView[]>;
  task(request: { id: string; measure: boolean }): Promise<TaskDetails | null>;
  tasksSince(request: { since: number }): Promise<TaskDetails[]>;
  /** Returns the commands of the workspace's config, which run only once they are approved. */
  checkCommands(request: Record<string, never>): Promise<{ command: string; approved: boolean }[]>;
  approveCommands(request: { commands: string[] }): Promise<null>;
  planRun(request: RunRequest): Promise<RunPlan>;
  startRun(request: RunRequest): Promise<{ id: string; plan: RunPlan }>;
  /** Returns what to tell the person. */
  actOnRun(request: { action: RunAction }): Promise<string>;
  /** Lists the worktrees and branches that agents have left, and removes the named ones if they are finished. */
  clean(request: { remove: string[] }): Promise<Leftover[]>;
  /** Asks a background owner to make way. */
  yield(request: Record<string, never>): Promise<boolean>;
}

export interface Service {
  calls: Calls;
  events: EventLog;
  /** Resolves once requests can be answered; with `socket`, once that tmux server has been looked at. */
  ready(socket: string | undefined): Promise<void>;
  snapshot(): Snapshot;
  /** Returns the way to unsubscribe. */
  subscribe(listener: () => void): () => void;
}
