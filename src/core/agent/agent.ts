// The record that the ledger keeps of one agent.
import type { Json } from '../json.ts';
import type { Openings } from '../sandbox/rules.ts';
import { type Ending, type Reason, routeBetween, type State } from './states.ts';

export const HISTORY_LIMIT = 100;

export interface Transition {
  from: State | null;
  to: State;
  at: number;
  reason?: Reason;
  note?: string;
  /** This marks an entry that is no change of state, only something that happened in the state. */
  aside?: boolean;
}

/** What an agent's own decisions need of its open task. The task's record is in `core/work/`. */
export interface OpenTask {
  id: string;
  headline: string;
  /** Who gets the answer when no route says otherwise. */
  requester: string;
  startedAt: number;
  /** Whether the agent has reported it, and its check has yet to decide. */
  isInCheck?: boolean;
  /** Whether the agent has been given a fresh conversation since, which knows nothing of the task. */
  isForgotten?: boolean;
}

/** Something that an agent sent and now rightly waits for. */
export interface Wait {
  id: string;
  /** The `msg-id` that the sender chose, which an answer may quote instead of ours. */
  alias?: string;
  kind: 'ask' | 'delegated';
  on: string;
  since: number;
}

/** Text that is about to be, or has been, pasted and whose receipt has not been seen. It is stored before the paste. */
export interface Intent {
  id: string;
  kind: 'message' | 'nudge' | 'resume';
  text: string;
  at: number;
  /** The paste itself leaves this on the pane, so that tmux can say afterwards whether it happened. */
  token: string;
  /** The process that the text was meant for. */
  birth: string;
  /** The size of each log that might receive it. The receipt is looked for after that. */
  marks: Record<string, number>;
  /** Whether the agent's turns run in another process, or its log is in doubt. The end of its process then proves nothing. */
  mayGoElsewhere?: boolean;
  pasted: boolean;
  resubmitted: boolean;
  turnSeen: boolean;
}

export interface Place {
  socket: string;
  /** Pane ids start again with each tmux server, so a pane is only identified together with this. */
  server: string;
  session: string;
  pane: string;
}

/** What an agent may do when nobody is there to ask. All else is denied. */
export interface Bounds {
  /** A reviewer may not edit. */
  mayEdit: boolean;
  /** These shell commands are its task's checks. */
  checks: string[];
  /** These are the rules of `tx run --allow`. */
  rules: string[];
  /** With a sandbox it may run any command in that, and not only its checks and what the rules allow. */
  sandbox?: Openings;
}

/** How a spawned agent was started, which is all that is needed to start it again. */
export interface Launch {
  /** The mesh's name without its instance id. */
  template: string;
  cwd: string;
  /** The PATH of whoever asked for it, so that a restart does not depend on who supervises. */
  path: string;
  branch?: string;
  at: number;
  resumed: boolean;
  /** Whether this launch has come as far as a composer. */
  up: boolean;
  restarts: number[];
  /** Whether the agent was started for one retry, and is to be stopped when that is over. */
  worker?: boolean;
  /** Whether this launch was a person's Reset, which the timeline marks as such and not as a restart. */
  byReset?: boolean;
  /** What `tx spawn` was given. They last until the agent is stopped and spawned anew. */
  model?: string;
  permissionMode?: string;
  /** Only a run's agents have these. */
  bounds?: Bounds;
}

/** How an agent's last turn ended, for as long as no other has begun. */
export interface LastTurn {
  /** This tells one turn from the next. */
  key: string;
  endedAt: number;
  /** `interrupted` means that a person stopped it, and it waits for their instructions. */
  ending: Ending | 'interrupted';
  /** One line: how a finished answer begins, or the sentence that asks or announces. */
  gist: string;
  question?: string;
  isRead: boolean;
  /** Whether it needs nothing of a person: they have said so, or it served a task or another agent. */
  isDismissed: boolean;
  /** Whether a question in it goes to a person although a task is open, with no reminder first. */
  isPastReminding: boolean;
}

/** An agent that has scheduled its own next turn has one of these. */
export interface WakeUp {
  id: string;
  setAt: number;
  /** When it first comes. This is 0 for one that has been cancelled. */
  at: number;
  /** One that repeats does so until then. Its later times are not logged. */
  repeatsUntil?: number;
}

/** `vanished` means that the pane went too, so nothing tells a crash from a person's `kill-session`. */
export type ProcessEnding = 'exited' | 'crashed' | 'vanished' | 'stopped';

export interface Agent {
  id: string;
  mesh: string;
  name: string;
  cli: string;
  place: Place;
  /** An adopted agent has no launch. */
  launch?: Launch;
  /** `started` is set once the process has been seen past its start-up. */
  process?: { pid: number; birth: string; started?: boolean };
  ended?: ProcessEnding;
  /** The tmux server that it has ended with. This is false once the person has dismissed that. */
  wasLostWithServer?: string | false;
  /** The folder of an adopted agent, in which its conversation can be resumed. */
  folder?: string;
  conversation?: string;
  log?: string;
  /** Whether we may type into it at all. */
  enlisted: boolean;
  paused: boolean;

  state: State;
  reason?: Reason;
  since: number;
  lastActivity: number;
  history: Transition[];

  task?: OpenTask;
  awaits: Wait[];
  /** Whether it has reported its task done in a turn that has not closed yet. */
  completing: boolean;
  /** An error that the facts alone would not show, and that only a person clears. */
  fault?: { reason: 'chronic' | 'undeliverable' | 'reported'; at: number; detail?: string };

  distractionCount: number;
  /** How many nudges were sent for the open task, or for a run of unfinished turns. Only these count towards the limit of distractions. */
  nudges: number;
  nudgedAt?: number;
  interruptedAt?: number;
  /** When its task was taken from it in mid-turn. That turn is to be interrupted. */
  stopTurnAt?: number;
  /** When the present run of distractions began. A run gets one notification. */
  episode?: number;
  /** The time from which its silence counts, which is when it last had a reason to be silent. */
  quietSince?: number;
  /** When the end of its turn was first seen. This is absent while a turn is open. */
  closedAt?: number;
  /** The end of the turn whose usage limit has been dealt with. */
  limitHandled?: number;

  lastTurn?: LastTurn;
  /** A turn that began by this time served a task or another agent, and its answer is not for a person. */
  workTurnAt?: number;
  /** Whether its last nudge told it that a question needs to be sent as a message. */
  wasRemindedHowToAsk?: boolean;
  wakeUps?: WakeUp[];

  intent?: Intent;
  lastTyped?: string;
  /** How many messages in a row, none from a person, led to its present work. */
  chain?: Chain;
  /** What other programs have noted on it. Nothing is decided by this. */
  metadata?: Json;
  /** This is set for a coordinator that has not acknowledged its signal, and is `waiting` while it is in `tx coord wait`. */
  coordinating?: 'active' | 'waiting';
}

export interface Chain {
  hops: number;
  since: number;
}

export function newAgent(identity: Pick<Agent, 'mesh' | 'name' | 'cli' | 'place' | 'launch'>, now: number): Agent {
  return {
    ...identity,
    id: `${identity.mesh}/${identity.name}`,
    enlisted: identity.launch !== undefined,
    paused: false,
    state: 'spawned',
    since: now,
    lastActivity: now,
    history: [{ from: null, to: 'spawned', at: now }],
    awaits: [],
    completing: false,
    distractionCount: 0,
    nudges: 0,
  };
}

export function changedFields(before: Agent | undefined, after: Agent): (keyof Agent)[] {
  const changed: (keyof Agent)[] = [];
  let key: keyof Agent;
  for (key in after) if (before?.[key] !== after[key]) changed.push(key);
  if (before) for (key in before) if (!(key in after) && before[key] !== undefined) changed.push(key);
  return changed;
}

/** Changes an agent's state. Nothing else does, so that every change is one that the table allows. */
export function moveTo(agent: Agent, to: State, now: number, why: { reason?: Reason; note?: string } = {}): Agent {
  if (agent.state === to && agent.reason === why.reason) return agent;
  const route = agent.state === to ? [to] : routeBetween(agent.state, to);
  const moves = route.map((state, index) => ({
    from: route[index - 1] ?? agent.state,
    to: state,
    at: now,
    ...(state === to && why),
  }));
  return { ...agent, state: to, reason: why.reason, since: now, history: [...agent.history, ...moves].slice(-HISTORY_LIMIT) };
}

export function withHistoryNote(agent: Agent, now: number, note: string): Agent {
  const aside = { from: agent.state, to: agent.state, at: now, note, aside: true };
  return { ...agent, history: [...agent.history, aside].slice(-HISTORY_LIMIT) };
}

export const owesWork = ({ task }: Agent): boolean => task !== undefined && !task.isInCheck;

/** Returns the last turn, if its ending still has to be dealt with. An agent that waits for something else has said what it needs. */
export function pendingTurnOf(agent: Agent): LastTurn | undefined {
  const { lastTurn, task, closedAt, ended, awaits, coordinating } = agent;
  if (!lastTurn || closedAt === undefined || ended || awaits.length > 0 || coordinating) return undefined;
  const isPending = task ? owesWork(agent) && lastTurn.endedAt >= task.startedAt : !lastTurn.isDismissed;
  return isPending ? lastTurn : undefined;
}

/** No message's id can begin with this. */
export const TURN_QUESTION_PREFIX = 'turn:';

/** Returns the id by which a reply quotes the agent's last turn, for as long as no other has begun. */
export const turnIdOf = ({ lastTurn }: Agent): string | undefined => lastTurn && `${TURN_QUESTION_PREFIX}${lastTurn.endedAt}`;

/** Returns the question that the agent's last answer ended with. A reply quotes its id. */
export function openQuestionOf(agent: Agent): { id: string; gist: string; text: string } | undefined {
  const { endedAt, gist = '', question } = pendingTurnOf(agent) ?? {};
  return question === undefined ? undefined : { id: `${TURN_QUESTION_PREFIX}${endedAt}`, gist, text: question };
}

/** Whether the end of the agent's process left work half done. Being told to carry on would answer a question that it has asked. */
export const wasCutOff = (agent: Agent): boolean =>
  (agent.launch?.up === true && agent.closedAt === undefined && agent.stopTurnAt === undefined && !agent.task?.isInCheck) ||
  (owesWork(agent) && agent.awaits.length === 0 && !agent.coordinating && agent.lastTurn?.ending !== 'question');

/** Names the agent's files. An adopted agent's id holds a tmux session's name, which can be anything. */
export const fileStem = (id: string): string =>
  id
    .replace('/', '-')
    .replace(/^\.|[^\p{L}\p{N}_.-]/gu, (character) => `%${character.codePointAt(0)?.toString(16)}`)
    .replace(/^(.{50}).{21,}(.{20})$/u, '$1~$2');
