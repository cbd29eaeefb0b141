// Changes to an agent's record as it is nudged, interrupted, or handed to a person.
import type { Agent } from '../agent.ts';

/** Clears its distractions, its nudges and any error that waited for a person. */
export const withCountCleared = (agent: Agent): Agent => ({
  ...agent,
  distractionCount: 0,
  nudges: 0,
  nudgedAt: undefined,
  episode: undefined,
  fault: undefined,
});

export const withNudgeCounted = (agent: Agent, at: number): Agent => ({ ...agent, nudges: agent.nudges + 1, nudgedAt: at });

/** Our interrupt put our own prompt back into its composer, and submitting that again is the nudge. */
export const withPromptSentAgain = (agent: Agent, now: number): Agent => ({
  ...withNudgeCounted(agent, now),
  quietSince: now,
  interruptedAt: undefined,
});

/** After a person's nudge, the next distraction gets a notification of its own. The nudge also takes the agent out of `error`. */
export const withPersonsNudge = (agent: Agent, { wasInError }: { wasInError: boolean }): Agent =>
  wasInError ? withCountCleared(agent) : { ...agent, episode: undefined };

/** Sets the time of our interrupt, or puts the earlier time back when the key was not sent after all. */
export const withInterruptAt = (agent: Agent, at: number | undefined): Agent => ({ ...agent, interruptedAt: at });

/** `turnEndedAt` names the turn whose usage limit has been dealt with. */
export const withLimitHandled = (agent: Agent, turnEndedAt: number | undefined): Agent => ({
  ...agent,
  limitHandled: turnEndedAt,
});

export const withFault = (agent: Agent, fault: NonNullable<Agent['fault']>): Agent => ({ ...agent, fault });
