// What a person can ask of the supervisor, from the editor or the command line.
import { type Agent, type Bounds, openQuestionOf } from './agent/agent.ts';
import type { Facts, Menu } from './agent/facts.ts';
import type { Proposal } from './agent/proposals.ts';
import type { State } from './agent/states.ts';
import { UserError } from './errors.ts';
import type { Json } from './json.ts';
import { holdWords } from './messages/outbox.ts';
import type { Preparation } from './work/preparation.ts';
import { remedyFor, stateWords } from './agent/words.ts';

export interface ActRequest {
  /** The name of an entry in actions/table.ts. */
  action: string;
  target: string;
  confirmed: boolean;
  /** The agent's `episode` when the action was offered. */
  episode?: string;
}

export interface SpawnRequest extends Preparation {
  mesh: string;
  agent?: string;
  cli?: string;
  task?: string;
  newInstance?: boolean;
  worktree?: boolean;
  model?: string;
  permissionMode?: string;
  /** The environment and the tmux socket are the caller's, so that an agent does not depend on who happens to supervise. */
  env: Record<string, string>;
  socket: string;
  /** Only the supervisor's own requests have these. */
  own?: { cwd?: string; worker?: boolean; bounds?: Bounds };
}

/** What the StateManager can say about an agent. */
export type Declaration = { target: string; metadata?: Json } & (
  | { kind: 'agent'; session: string; socket: string }
  | { kind: 'state'; state: State; note?: string; waitingFor?: string }
  | { kind: 'task'; id: string; text: string }
  | { kind: 'activity' }
);

/** A dialog, and the process that shows it. */
export interface Prompt extends Menu {
  pid: number;
  proposal?: Proposal;
}

/** What an agent shows this instant. */
export interface Peek {
  screen: string[];
  answer: string | null;
  /** A dialog that is whole on the screen. */
  prompt: Prompt | null;
  /** The dialog with its edit, its plan or its whole command. */
  review?: Prompt;
  /** The folder from which the relative paths of an edit count. */
  folder?: string;
}

export const COORDINATOR_ACTIONS = ['signal', 'replace', 'reset'] as const;

export interface CoordinatorRequest extends Pick<SpawnRequest, 'env' | 'socket'> {
  action: (typeof COORDINATOR_ACTIONS)[number];
  id: string;
  /** The agent that is to take over. Without one, the coordinator is started again. */
  heir?: string;
}

/** A worktree or a branch that an agent has left, as `tx clean` lists it. */
export interface Leftover {
  name: string;
  worktree: string | null;
  branch: string | null;
  /** Whether all of its work is in another branch, and nobody uses it. */
  isFinished: boolean;
  isRemoved: boolean;
  why: string;
}

/** What was done, or why it was not. */
export interface ActionResult {
  text: string;
  /** A stop has left the agent's worktree in place, and `text` says why. */
  keptWorktree?: boolean;
}

/** What became of a request, for one agent or message. */
export interface Outcome extends ActionResult {
  id: string;
  ok: boolean;
}

const remedyOf = (agent: Agent): string | undefined =>
  remedyFor({
    id: agent.id,
    reason: agent.reason ?? (agent.ended ? 'crashed' : null),
    spawned: agent.launch !== undefined,
    question: openQuestionOf(agent),
  });

export const notRunning = (agent: Agent): UserError => new UserError('refused', `${agent.id} is not running.`, remedyOf(agent));

/** Makes the error that tells the person who asked why nothing was typed. */
export const heldBack = (agent: Agent, reason: string): UserError =>
  new UserError(
    'refused',
    `Nothing was typed into ${agent.id}: ${holdWords(reason)}.`,
    `Look at it with "tx attach ${agent.id}".`,
  );

export function checkNudge(agent: Agent, facts: Facts | undefined): void {
  if (agent.ended || !facts) throw notRunning(agent);
  if (agent.paused) throw new UserError('refused', `${agent.id} is suspended.`, `Resume it first: tx resume ${agent.id}`);
  const inTurn = facts.turnOpen && agent.reason !== 'stalled' && agent.reason !== 'looping';
  if (
    !['ready', 'distracted', 'error'].includes(agent.state) ||
    agent.reason === 'frozen' ||
    agent.reason === 'context-full' ||
    inTurn
  ) {
    throw new UserError('refused', `${agent.id} was not nudged, because it is ${stateWords(agent)}.`, remedyOf(agent));
  }
}
