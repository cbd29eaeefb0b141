// Changes to an agent's record as it gets, hands out and finishes work.
import type { Agent, Chain, OpenTask, Wait } from '../agent.ts';
import { withCountCleared } from './recovery.ts';

/** Enlists the agent, so that from now on we may type into it. */
export const asEnlisted = (agent: Agent): Agent => ({ ...agent, enlisted: true });

export const withSuspension = (agent: Agent, suspended: boolean): Agent => ({ ...agent, paused: suspended });

export const withWait = (agent: Agent, wait: Wait): Agent => ({ ...agent, awaits: [...agent.awaits, wait] });

interface ArrivedMessage {
  opensTask: boolean;
  vouched: boolean;
  chain?: Chain;
  answers?: string;
}

/**
 * Records that a message has reached the agent. That ends the wait which it answers, and a person's message also ends an
 * error.
 */
export function withMessageArrived(agent: Agent, delivery: ArrivedMessage, now: number): Agent {
  const startsAfresh = delivery.opensTask || agent.fault?.reason === 'undeliverable' || (delivery.vouched && agent.fault);
  return {
    ...(startsAfresh ? withCountCleared(agent) : agent),
    quietSince: now,
    workTurnAt: delivery.opensTask || delivery.chain ? now : agent.workTurnAt,
    chain: delivery.chain || delivery.vouched ? delivery.chain : agent.chain,
    awaits: agent.awaits.filter((wait) => wait.id !== delivery.answers),
  };
}

export const withTaskOpened = (agent: Agent, task: OpenTask): Agent => ({ ...agent, task, completing: false });

export const withTaskRenamed = (agent: Agent, headline: string): Agent => ({
  ...agent,
  task: agent.task && { ...agent.task, headline },
});

/** The agent is `completing` until the turn in which it reported has closed. */
export const withTaskReported = (agent: Agent): Agent => ({
  ...withCountCleared(agent),
  task: undefined,
  completing: agent.closedAt === undefined && !agent.ended,
});

/** The agent keeps its task, and so gets no other, until the check has decided. */
export const withTaskInCheck = (agent: Agent): Agent => ({
  ...withCountCleared(agent),
  task: agent.task && { ...agent.task, isInCheck: true },
});

/** The check has failed, so the agent owes work again. Its silence counts from now. */
export const withTaskSentBack = (agent: Agent, now: number): Agent => ({
  ...agent,
  task: agent.task && { ...agent.task, isInCheck: undefined },
  quietSince: now,
});

export const withTurnToStop = (agent: Agent, now: number): Agent => ({ ...agent, stopTurnAt: now });

export const withTaskCancelled = (agent: Agent): Agent => ({ ...withCountCleared(agent), task: undefined, awaits: [] });

/** Its new conversation knows nothing of the old one. A task that is delivered again opens again when it arrives. */
export const withFreshConversation = (agent: Agent, { deliversTaskAgain }: { deliversTaskAgain: boolean }): Agent => ({
  ...withCountCleared(agent),
  task: deliversTaskAgain ? undefined : agent.task?.isInCheck ? { ...agent.task, isForgotten: true } : agent.task,
  awaits: [],
  completing: false,
  conversation: undefined,
  log: undefined,
  lastTurn: undefined,
  wakeUps: undefined,
});

/** Records that another program has said that the agent is at work. */
export const withActivity = (agent: Agent, now: number): Agent => ({ ...agent, lastActivity: now, quietSince: now });

export const withCoordinatorRole = (agent: Agent, role: Agent['coordinating']): Agent => ({ ...agent, coordinating: role });
