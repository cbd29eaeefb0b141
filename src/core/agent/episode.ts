// An action can be clicked long after it was offered. An episode names what the agent was about at the time.
import { UserError } from '../errors.ts';
import { stateWords } from './words.ts';
import { type Agent, openQuestionOf } from './agent.ts';

/** Returns a key that changes with each task and each start. */
const workKeyOf = ({ task, launch, process }: Agent): string => `${task?.id ?? 'idle'}@${launch?.at ?? process?.birth ?? 0}`;

/** Returns the agent's present episode. A run of distractions is one episode, also when it ends in an error, and so is a question. */
export function episodeOf(agent: Agent): string {
  const inTrouble = agent.state === 'distracted' || agent.state === 'error';
  const trouble = inTrouble ? (agent.episode ?? 0) : openQuestionOf(agent)?.id;
  return trouble === undefined ? workKeyOf(agent) : `${workKeyOf(agent)}!${trouble}`;
}

/**
 * Refuses an action if the agent has other work than when it was offered. With `needsSameTrouble`, one that was offered for a
 * distraction or an error needs that same episode too.
 */
export function checkEpisode(
  agent: Agent,
  offered: string | undefined,
  { needsSameTrouble }: { needsSameTrouble: boolean },
): void {
  const work = workKeyOf(agent);
  if (offered === undefined || offered === work || offered === episodeOf(agent)) return;
  if (!needsSameTrouble && offered.startsWith(`${work}!`)) return;
  throw new UserError(
    'refused',
    `Nothing was done, because ${agent.id} has moved on since that was offered: it is ${stateWords(agent)}${agent.task ? `, with task ${agent.task.id}` : ''}.`,
    'Look at it, and ask again if you still want to.',
  );
}
