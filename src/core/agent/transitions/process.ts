// Changes to an agent's record as its process starts, moves and ends.
import {
  type Agent,
  type Bounds,
  type ProcessEnding,
  HISTORY_LIMIT,
  type Launch,
  moveTo,
  newAgent,
  type Place,
  type Transition,
} from '../agent.ts';

/** Makes the first record of an agent whose pane exists. `earlier` is the history of another agent that had its id. */
export function startingAgent(identity: Parameters<typeof newAgent>[0], now: number, earlier: readonly Transition[] = []): Agent {
  const agent = newAgent(identity, now);
  return moveTo({ ...agent, history: [...earlier, ...agent.history].slice(-HISTORY_LIMIT) }, 'initializing', now);
}

/** Forgets what was true only of the process that has gone. */
export const withNewProcess = (agent: Agent, now: number, note: string): Agent => ({
  ...moveTo(agent, 'initializing', now, { note }),
  process: undefined,
  ended: undefined,
  completing: false,
  quietSince: undefined,
  closedAt: undefined,
  wasLostWithServer: undefined,
  // A question or an answer belongs to the conversation, and goes once the new process is seen to have another.
  lastTurn:
    (agent.launch ?? agent.conversation) && ['question', 'finished'].includes(agent.lastTurn?.ending ?? '')
      ? agent.lastTurn
      : undefined,
  wakeUps: undefined,
});

/** Records that a look has found the CLI's process: the first since its launch, or one that has taken another's place. */
export function withProcessFound(agent: Agent, cli: string, process: { pid: number; birth: string }, now: number): Agent {
  const starting = agent.process || agent.ended ? withNewProcess(agent, now, 'a new process') : agent;
  return { ...starting, cli, process: { pid: process.pid, birth: process.birth } };
}

export interface NewLaunch {
  place: Place;
  cli: string;
  launch: Launch;
  note: string;
  staysSuspended: boolean;
}

/** Records that we have started the agent again. */
export const withNewLaunch = (agent: Agent, { place, cli, launch, note, staysSuspended }: NewLaunch): Agent => ({
  ...withNewProcess(agent, launch.at, note),
  place,
  cli,
  launch,
  paused: agent.paused && staysSuspended,
});

/** Records that a spawned agent is a run's. */
export const withBounds = (agent: Agent, bounds: Bounds): Agent =>
  agent.launch && !agent.launch.bounds ? { ...agent, launch: { ...agent.launch, bounds } } : agent;

export const withPlace = (agent: Agent, place: Place): Agent => ({ ...agent, place });

/** Records that the folder in which the agent is started has moved, with its workspace. */
export const withLaunchFolder = (agent: Agent, cwd: string): Agent => ({
  ...agent,
  launch: agent.launch && { ...agent.launch, cwd },
});

export const withFolder = (agent: Agent, folder: string): Agent => ({ ...agent, folder });

export const asLostWithServer = (agent: Agent): Agent => ({ ...agent, wasLostWithServer: agent.place.server });

/** A person knows that the agent has ended, so it needs nothing more of them. */
export const withLossDismissed = (agent: Agent, now: number): Agent => ({
  ...(agent.task ? agent : moveTo(agent, 'killed', now, { note: 'dismissed' })),
  wasLostWithServer: false,
});

export const withProcessEnded = (agent: Agent, ended: ProcessEnding): Agent => ({ ...agent, ended });

/**
 * An agent that had already exited gets a new `since` too, as that is what tells a message sent after the stop from an
 * earlier one.
 */
export const asStopped = (agent: Agent, now: number): Agent => ({
  ...moveTo(agent, 'killed', now, { note: 'stopped' }),
  ended: agent.launch ? 'stopped' : 'exited',
  since: now,
  paused: false,
  wasLostWithServer: false,
  fault: undefined,
  awaits: [],
});
