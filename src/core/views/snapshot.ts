// The one document that the editor, the CLI and the HTTP API all show. It may gain fields and never loses one.
import { type Agent, openQuestionOf, pendingTurnOf, type Transition } from '../agent/agent.ts';
import { episodeOf } from '../agent/episode.ts';
import type { Facts } from '../agent/facts.ts';
import type { Ending, Reason, State } from '../agent/states.ts';
import { wakesAt } from '../agent/wake-ups.ts';
import type { Json } from '../json.ts';
import type { Delivery } from '../messages/message.ts';
import { isReply, replyTargetOf } from '../messages/replies.ts';
import { endOf, oneLine } from '../text.ts';
import type { RunView } from './run-view.ts';
import type { TaskView } from './tasks.ts';

const RECENT_TRANSITIONS = 8;
const LAST_ANSWER_CHARACTERS = 2000;

export interface TransitionView {
  from: State | null;
  to: State;
  at: string;
  reason?: Reason;
  note?: string;
  aside?: boolean;
}

export interface AgentView {
  id: string;
  mesh: string;
  name: string;
  cli: string;
  spawned: boolean;
  state: State;
  reason: Reason | null;
  since: string;
  lastActivity: string;
  currentTask: string | null;
  distractionCount: number;
  sessionName: string;
  pane: string;
  log: string | null;

  socket: string;
  /** This is false once the pane has gone, after which its id may be someone else's. */
  hasPane: boolean;
  pid: number | null;
  enlisted: boolean;
  taskHeadline: string | null;
  doing: string | null;
  model: string | null;
  context: { used: number; window?: number } | null;
  /** An error's own words, or why the state is less sure than usual. */
  detail: string | null;
  /** Why its state is less exact than it could be, and how to mend that. */
  doubt?: string;
  awaits: string[];
  queued: number;
  /** Why its next message or nudge is not being typed. */
  held: string | null;
  transitions: TransitionView[];
  /** When its task was opened, and how many nudges it has had for it. Both are absent on another machine's agent. */
  taskStarted?: string | null;
  nudges?: number;
  /** Names its present task, start and trouble. An action that quotes it is refused once the agent has moved on. */
  episode?: string;
  /** A spawned agent's mesh without the instance id. */
  template?: string;
  /** What other programs have noted on it. */
  metadata?: Json;
  /** Its turn has been silent for longer than 99 in 100 silences last. */
  quiet?: boolean;
  /** The command or question of its dialog, if that can be read whole. */
  prompt?: string;
  /** An agent in one of a window's own terminals has the pid of that terminal's shell here. */
  terminal?: number;
  /** Only another machine's agent has a host, and its id and mesh then start with `<host>:`. */
  host?: string;
  /** Its state cannot be vouched for: its machine has not been heard from, or its terminal cannot be read. */
  stale?: boolean;

  /** The end of the last thing that the model said. */
  lastAnswer: string | null;
  /** How its last turn ended, and that in one line, until another begins. */
  ending?: Ending;
  gist?: string;
  /** Nobody has looked at the answer yet. */
  unread?: boolean;
  /** The question that its answer ended with, for as long as that waits for a reply. */
  question?: { id: string; text: string; at: string };
  /** A person has refused it a permission or interrupted it, and it waits for them to say what to do. */
  waitsForInstructions?: boolean;
  /** What a reply would quote: its open question, or else its last turn. */
  replyTo?: string;
  /** Why a person's reply has not been typed yet. */
  replyHeld?: string;
  /** When it last crashed and was started again, unless a person has started it since. */
  restartedAt?: string;
  /** The command with which a person gets its conversation back, once it has ended. */
  resumeCommand?: string;
  /** The tmux server that it has ended with. */
  wasLostWithServer?: string;
  wakesAt?: string;
  branch?: string;
  /** What it was spawned with, if that was chosen. */
  launchedWith?: { model?: string; permissionMode?: string };
  /** The workspace that it belongs to. Only a list of several workspaces' agents has this. */
  root?: string;
}

export interface RequestView {
  file: string;
  attempt: number;
  issues: string;
  state: 'queued' | 'leased' | 'escalated';
  worker: string | null;
}

export interface CoordinatorView {
  id: string;
  agent: string | null;
  state: 'idle' | 'working' | 'waiting' | 'parked' | 'dead' | 'unclaimed' | 'finished' | 'replaced';
  heartbeatAt: string | null;
  signalled: boolean;
  acknowledged: boolean;
  replacedBy: string | null;
  queued: number;
  leased: number;
  resolved: number;
  /** Only the first 100 requests are listed. */
  requests: RequestView[];
}

export interface ReviewView {
  mesh: string;
  task: string;
  headline: string;
  phase: 'implement' | 'validate' | 'decide' | 'escalated';
  round: number;
  consensus: number | null;
  awaits: string[];
}

export interface StoreView {
  kind: 'files' | 'redis';
  connected: boolean;
  /** Writes that the store has not had yet. */
  waiting: number;
  /** What other machines call this one. */
  host?: string;
}

export interface CoordinationView {
  store: StoreView;
  coordinators: CoordinatorView[];
  reviews: ReviewView[];
}

export type MessageView = ReturnType<typeof messageView>;

/** Something to tell a person. Its id is the same for as long as its cause lasts, also across restarts. */
export interface Notice {
  id: string;
  kind: 'distracted' | 'error' | 'blocked' | 'question' | 'message' | 'dead-letter' | 'held' | 'stuck' | 'task' | 'problem';
  text: string;
  remedy?: string;
  agent?: string;
  message?: string;
  coordinator?: string;
  task?: string;
  run?: string;
  /** The agents that have ended with their tmux server. */
  lostAgents?: string[];
  /** Whether a problem is only told of, and needs no mending. */
  isDealtWith?: boolean;
  /** The parts of a question's `text`. */
  question?: { from: string; text: string };
}

export interface Snapshot {
  v: 1;
  at: string;
  root: string;
  demo: boolean;
  owner: { role: Role; pid: number };
  tmux: 'ok' | 'no-server' | 'missing' | 'failing';
  agents: AgentView[];
  /** These are the messages that wait, have failed, or are for the person and unread. */
  messages: MessageView[];
  notices: Notice[];
  /** The open tasks, those that need a person, and the latest that have ended. */
  tasks: TaskView[];
  /** It is absent where no supervisor runs, as for `tx state --all` outside a project. */
  coordination?: CoordinationView;
  /** The latest run, until a week after its end. */
  run?: RunView;
}

export type Role = 'editor' | 'serve' | 'background';

export const iso = (ms: number): string => new Date(ms).toISOString();

/** A transition never changes, and formatting its time again for each snapshot and state file was their main cost, so its view is kept. */
const viewed = new WeakMap<Transition, TransitionView>();

export const transitionViews = (history: Agent['history']): TransitionView[] =>
  history.map((transition) => {
    const view = viewed.get(transition) ?? { ...transition, at: iso(transition.at) };
    viewed.set(transition, view);
    return view;
  });

export interface LiveDetails {
  facts?: Facts;
  nudgeHeld?: string;
  quiet?: boolean;
  hasPane: boolean;
  branch?: string;
  resumeCommand?: string;
}

function lastTurnView(agent: Agent, facts: Facts | undefined): Partial<AgentView> {
  const { lastTurn, closedAt, ended, state, reason } = agent;
  // An agent is still `working` for a moment after its turn, in case another follows.
  const isAtWork = state === 'working' || state === 'completing' || closedAt === undefined;
  if (!lastTurn || isAtWork || facts?.waiting) return {};
  const { ending, gist, isRead, endedAt } = lastTurn;
  // What it said before it crashed is still to be read.
  if (ended) return ended === 'crashed' && !isRead ? { gist, unread: true } : {};
  if (ending === 'interrupted')
    return { waitsForInstructions: (pendingTurnOf(agent) && (state === 'ready' || reason === 'person')) || undefined };
  const question = openQuestionOf(agent);
  return {
    ending,
    gist,
    unread: !isRead || undefined,
    question: question && { id: question.id, text: question.text, at: iso(endedAt) },
  };
}

export function agentView(
  agent: Agent,
  pending: readonly Delivery[],
  { facts, nudgeHeld, quiet, hasPane, branch, resumeCommand }: LiveDetails,
): AgentView {
  const detail = agent.fault?.detail ?? (agent.state === 'error' || agent.reason ? facts?.detail : undefined) ?? facts?.doubt;
  const menu = facts?.review ?? facts?.menu;
  const wakeTime = agent.reason === 'sleeping' ? (facts?.sleepsUntil ?? wakesAt(agent)) : undefined;
  const { model, permissionMode } = agent.launch ?? {};
  const restartedAt = agent.launch?.restarts.at(-1);
  const holds = pending.filter((delivery) => delivery.state === 'held').map((delivery) => delivery.reason);
  return {
    id: agent.id,
    mesh: agent.mesh,
    name: agent.name,
    cli: agent.cli,
    spawned: agent.launch !== undefined,
    state: agent.state,
    reason: agent.reason ?? null,
    since: iso(agent.since),
    lastActivity: iso(agent.lastActivity),
    currentTask: agent.task?.id ?? null,
    distractionCount: agent.distractionCount,
    sessionName: agent.place.session,
    pane: agent.place.pane,
    log: agent.log ?? null,
    socket: agent.place.socket,
    hasPane,
    pid: agent.ended ? null : (agent.process?.pid ?? null),
    enlisted: agent.enlisted,
    taskHeadline: agent.task?.headline ?? null,
    taskStarted: agent.task ? iso(agent.task.startedAt) : null,
    nudges: agent.nudges,
    episode: episodeOf(agent),
    template: agent.launch?.template,
    metadata: agent.metadata,
    doing: facts?.doing ?? null,
    model: facts?.model ?? null,
    context: facts?.context ?? null,
    detail: detail ? oneLine(detail, 400) : null,
    ...(facts?.doubt && { doubt: oneLine(facts.doubt, 400) }),
    quiet: quiet || undefined,
    prompt: menu && oneLine(menu.subject, 300),
    awaits: agent.awaits.map((wait) => wait.on),
    queued: pending.length,
    held: nudgeHeld ?? holds.find((reason) => reason !== 'task-open') ?? holds[0] ?? null,
    transitions: transitionViews(agent.history.slice(-RECENT_TRANSITIONS)),
    lastAnswer: facts?.lastAnswer === undefined ? null : endOf(facts.lastAnswer.trim(), LAST_ANSWER_CHARACTERS),
    ...lastTurnView(agent, facts),
    replyTo: replyTargetOf(agent, pending),
    replyHeld: pending.find((delivery) => delivery.state === 'held' && isReply(delivery))?.reason,
    restartedAt: restartedAt === undefined ? undefined : iso(restartedAt),
    resumeCommand,
    wasLostWithServer: agent.wasLostWithServer || undefined,
    wakesAt: wakeTime === undefined ? undefined : iso(wakeTime),
    branch,
    launchedWith: (model ?? permissionMode) ? { model, permissionMode } : undefined,
  };
}

export const messageView = (delivery: Delivery) => ({
  id: delivery.id,
  from: delivery.from,
  to: delivery.recipient ?? delivery.to,
  type: delivery.type,
  delivery: delivery.state,
  reason: delivery.reason ?? null,
  at: iso(delivery.at),
  headline: delivery.headline,
  file: delivery.file ?? null,
});

export const needsAttention = ({ state, reason, stale }: Pick<AgentView, 'state' | 'reason' | 'stale'>): boolean =>
  !stale &&
  (state === 'distracted' || state === 'error' || reason === 'permission' || reason === 'question' || reason === 'dialog');
