// Decides what a person is offered for an agent: on its row, in Needs You and in a notification. The first step is the likeliest.
import type { AgentView } from './snapshot.ts';

export type NextStep =
  'answer' | 'reply' | 'nudge' | 'reset' | 'compact' | 'restart' | 'conversation' | 'dismiss' | 'resume' | 'send';

function stepsInTrouble({ reason, currentTask }: AgentView): NextStep[] {
  if (reason === 'context-full') return ['compact', 'reset'];
  // Only its terminal helps with these.
  if (reason === 'login' || reason === 'frozen') return [];
  return reason === 'unfinished' || (reason === 'chronic' && !currentTask) ? ['nudge', 'dismiss'] : ['nudge', 'reset'];
}

/** We do not know the options of an agent that a person started, so they start it again themselves. */
function stepsAfterEnd({ state, wasLostWithServer, currentTask }: AgentView): NextStep[] {
  if (state !== 'error' && !wasLostWithServer) return [];
  return currentTask ? ['conversation'] : ['conversation', 'dismiss'];
}

export function nextSteps(agent: AgentView): NextStep[] {
  const { state, reason, spawned, currentTask, question, waitsForInstructions, host, terminal } = agent;
  const isInTrouble = state === 'distracted' || state === 'error';
  if (terminal) return [];
  if (host) return isInTrouble ? ['nudge', 'reset'] : [];
  if (state === 'suspended') return ['resume'];
  if (state === 'killed' || reason === 'crashed' || reason === 'start-failed')
    return spawned ? ['restart'] : stepsAfterEnd(agent);
  if (question || waitsForInstructions) return currentTask ? ['reply'] : ['reply', 'dismiss'];
  if (reason === 'permission' || reason === 'question') return ['answer'];
  if (isInTrouble) return stepsInTrouble(agent);
  return state === 'ready' || state === 'working' || state === 'completing' ? ['send'] : [];
}
