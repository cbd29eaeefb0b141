import type { AgentView } from './snapshot.ts';

/** Whether the agent has stopped working, and nothing that would start it again is on its way. `tx wait` waits for this. */
export function hasStopped({ state, reason, queued, held }: AgentView): boolean {
  const isAboutToGetMessage = queued > 0 && (held === null || held === 'busy' || held === 'starting');
  if (isAboutToGetMessage && state !== 'killed') return false;
  if (state === 'blocked') return ['permission', 'question', 'dialog', 'person', 'ask'].includes(reason ?? '');
  return ['ready', 'distracted', 'error', 'suspended', 'killed'].includes(state);
}
