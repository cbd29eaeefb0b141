// What anyone on the machine may know: names, states, times and counts. Each list names the fields that may be shown, so a
// field that is added to a view stays private until it is added here. No field with free text belongs in these lists.
import type { AgentEvent } from '../agent/events.ts';
import { isObject } from '../json.ts';
import type { TaskEvent } from '../work/events.ts';
import type { RunEvent } from './run-event.ts';
import type { RunView } from './run-view.ts';
import type { AgentView, Snapshot } from './snapshot.ts';
import type { TaskView } from './tasks.ts';

/** `true` shows a plain value. An object, or each of a list of them, has a list of its own. */
type Shown<T> = T extends readonly (infer Item)[] ? Shown<Item> : T extends object ? Fields<T> : true;
type Fields<T> = { [Name in keyof T]?: Shown<NonNullable<T[Name]>> };
type AnyFields = { [name: string]: true | AnyFields | undefined };

const show = <Name extends string>(...names: Name[]): Record<NoInfer<Name>, true> =>
  Object.fromEntries(names.map((name) => [name, true])) as Record<Name, true>;

function only(value: unknown, shown: true | AnyFields): unknown {
  if (Array.isArray(value)) return value.map((item) => only(item, shown));
  if (!isObject(value)) return shown === true || value === null ? value : undefined;
  const fields = shown === true ? [] : Object.entries(shown);
  return Object.fromEntries(
    fields.flatMap(([name, inner]) => (inner && name in value ? [[name, only(value[name], inner)]] : [])),
  );
}

const TOKENS = show('input', 'output');
const RUN_COUNTS = show('done', 'held', 'running', 'parked', 'waiting', 'failed', 'skipped', 'cancelled', 'rejected');

const AGENT = {
  ...show('id', 'mesh', 'name', 'cli', 'host', 'pid', 'spawned', 'enlisted', 'hasPane', 'stale'),
  ...show('state', 'reason', 'ending', 'quiet', 'unread', 'waitsForInstructions'),
  ...show('since', 'lastActivity', 'taskStarted', 'wakesAt'),
  ...show('currentTask', 'distractionCount', 'nudges', 'queued'),
  context: show('used', 'window'),
  transitions: show('from', 'to', 'at', 'reason', 'aside'),
} satisfies Fields<AgentView>;

const TASK = {
  ...show('id', 'status', 'reason', 'agent', 'parent', 'after', 'needsYou', 'attempts', 'filesChanged', 'createdAt', 'since'),
  ...show('verified', 'consent', 'reviewed', 'heldWith', 'takenOffWith'),
  check: show('passed'),
  tokens: TOKENS,
  request: show('id', 'round'),
  run: show('id', 'stage'),
} satisfies Fields<TaskView>;

const RUN = {
  ...show('id', 'status', 'reason', 'agents', 'isLive', 'tokenBudget', 'priceUsd', 'startedAt', 'endsAt', 'since'),
  counts: RUN_COUNTS,
  tokens: TOKENS,
} satisfies Fields<RunView>;

const SNAPSHOT = {
  ...show('v', 'at', 'demo', 'tmux'),
  owner: show('role', 'pid'),
  agents: AGENT,
  // A message's id, type and addresses are whatever its sender wrote.
  messages: show('delivery', 'at'),
  notices: show('kind', 'agent'),
  tasks: TASK,
  run: RUN,
  coordination: {
    store: show('kind', 'connected', 'waiting'),
    coordinators: show('id', 'agent', 'state', 'heartbeatAt', 'signalled', 'acknowledged', 'queued', 'leased', 'resolved'),
    reviews: show('mesh', 'task', 'phase', 'round', 'consensus'),
  },
} satisfies Fields<Snapshot>;

const EVENT = {
  ...show('type', 'timestamp', 'reason', 'agentId', 'oldState', 'newState', 'distractionCount'),
  ...show('taskId', 'mesh', 'attempts', 'checkPassed', 'verified', 'runId', 'priceUsd'),
  counts: RUN_COUNTS,
  tokens: TOKENS,
} satisfies Fields<AgentEvent> | Fields<TaskEvent> | Fields<RunEvent>;

const LANES = {
  ts: true,
  agents: show('id', 'identity', 'pid', 'cmd', 'cmdShort', 'kind', 'cpu', 'mem', 'state', 'activityReason', 'lastActivityAt'),
} as const;

const HEALTH = {
  ...show('status', 'tmux', 'agents'),
  owner: SNAPSHOT.owner,
  store: SNAPSHOT.coordination.store,
};

const DOCUMENTS = { state: SNAPSHOT, lanes: LANES, health: HEALTH, task: TASK, event: EVENT };
export type DocumentKind = keyof typeof DOCUMENTS;

/** Returns the part of a document, or of each in a list, that holds no words of a person or an agent. */
export const publicPartOf = (kind: DocumentKind, document: unknown): unknown => only(document, DOCUMENTS[kind]);
