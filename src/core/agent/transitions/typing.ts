// Changes to an agent's record between deciding to type a text and knowing what became of it.
import { type Agent, type Intent, pendingTurnOf } from '../agent.ts';
import { withNudgeCounted } from './recovery.ts';

export const withIntentOpened = (agent: Agent, intent: Intent): Agent => ({ ...agent, intent });

/** Only a nudge that was really sent is counted. */
export function withIntentPasted(agent: Agent): Agent {
  const { intent } = agent;
  if (!intent || intent.pasted) return agent;
  const ending = pendingTurnOf(agent)?.ending;
  const isCounted = intent.kind === 'nudge' && (agent.task !== undefined || ending === 'unfinished');
  const counted = isCounted ? { ...withNudgeCounted(agent, intent.at), wasRemindedHowToAsk: ending === 'question' } : agent;
  return { ...counted, intent: { ...intent, pasted: true }, lastTyped: intent.text };
}

export const withIntentResubmitted = (agent: Agent): Agent => ({
  ...agent,
  intent: agent.intent && { ...agent.intent, resubmitted: true },
});

/** If the text has arrived, the agent's silence is timed from `arrivedAt`. */
export const withIntentClosed = (agent: Agent, arrivedAt?: number): Agent => ({
  ...agent,
  intent: undefined,
  quietSince: arrivedAt ?? agent.quietSince,
});

/** Our text has turned up in this log, which is therefore its own unless it has one already. */
export const withLogFound = (agent: Agent, path: string): Agent => ({ ...agent, log: agent.log ?? path });
