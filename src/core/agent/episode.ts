// An action can be clicked long after it was offered. An episode names what the agent was about at the time.
import { UserError } from '../errors.ts';
import type { AgentAction } from '../requests.ts';
import { stateWords } from '../views/words.ts';
import type { Agent } from './agent.ts';

/** Changes with each task and each start. */
const workOf = ({ task, launch, process }: Agent): string => `${task?.id ?? 'idle'}@${launch?.at ?? process?.birth ?? 0}`;

/** A run of distractions is one trouble, also when it ends in an error. */
export function episodeOf(agent: Agent): string {
  const inTrouble = agent.state === 'distracted' || agent.state === 'error';
  return inTrouble ? `${workOf(agent)}!${agent.episode ?? 0}` : workOf(agent);
}

/** Any action needs the same work. A nudge or a reset that was offered for a trouble needs that trouble too. */
export function checkEpisode(action: AgentAction, agent: Agent, offered: string | undefined): void {
  const work = workOf(agent);
  if (offered === undefined || offered === work || offered === episodeOf(agent)) return;
  if (action !== 'nudge' && action !== 'reset' && offered.startsWith(`${work}!`)) return;
  throw new UserError(
    'refused',
    `Nothing was done, because ${agent.id} has moved on since that was offered: it is ${stateWords(agent)}${agent.task ? `, with task ${agent.task.id}` : ''}.`,
    'Look at it, and ask again if you still want to.',
  );
}
