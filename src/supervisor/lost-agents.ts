// Notes what a person needs in order to get an agent back: the folder of one that they started, and whether its tmux server has ended.
import type { Agent } from '../core/agent/agent.ts';
import { asLostWithServer, withFolder, withLossDismissed } from '../core/agent/transitions/process.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { attempt } from '../system/files.ts';
import type { Monitor } from './monitor.ts';

/** An agent that had ended earlier than this before its server did was not lost by that. */
const SAME_MOMENT_MS = 10_000;

export interface LostAgentsDeps extends Pick<Runtime, 'events' | 'records'> {
  monitor: Monitor;
}

export function noteLostAgents({ events, records, monitor }: LostAgentsDeps): void {
  const hasServer = ({ place }: Agent): boolean =>
    monitor.serves(place.socket) && attempt(() => process.kill(Number.parseInt(place.server), 0)) === true;
  // A run brings its own agents back.
  const hasJustVanished = (agent: Agent): boolean =>
    (agent.ended === 'vanished' || agent.ended === 'crashed') &&
    agent.wasLostWithServer === undefined &&
    !agent.launch?.bounds &&
    Date.now() - agent.since < SAME_MOMENT_MS;
  const isResumed = ({ conversation }: Agent): boolean =>
    conversation !== undefined && records.agents().some((other) => !other.ended && other.conversation === conversation);

  events.on('looked', () => {
    for (const agent of records.agents()) {
      const folder = agent.launch ? undefined : monitor.watchedProcessOf(agent)?.pane.cwd;
      if (folder && folder !== agent.folder) records.putAgent(withFolder(agent, folder));
      else if (hasJustVanished(agent) && !hasServer(agent)) records.putAgent(asLostWithServer(agent));
      else if (
        agent.ended &&
        !agent.launch &&
        (agent.wasLostWithServer || agent.state === 'error') &&
        isResumed(agent) &&
        !agent.task
      )
        records.putAgent(withLossDismissed(agent, Date.now()));
    }
  });
}
