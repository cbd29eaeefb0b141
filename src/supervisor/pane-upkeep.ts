// Puts right what a closed terminal or the person's tmux config has left in a spawned agent's pane.
import { messageOf } from '../core/errors.ts';
import { closeView, restoreSize } from '../system/sessions.ts';
import type { Supervisor } from './supervisor.ts';

const REMEDIES = { view: closeView, size: restoreSize };

export function keepPanesUsable(supervisor: Supervisor): void {
  const { site, monitor } = supervisor;
  const underWay = new Set<string>();
  supervisor.on('looked', () => {
    for (const [id, { pane }] of monitor.watchedProcesses) {
      const agent = pane.upkeep && site.records.agent(id);
      if (!agent?.launch || !pane.upkeep || underWay.has(id) || !site.mayAct()) continue;
      underWay.add(id);
      REMEDIES[pane.upkeep](site.tmux(agent.place.socket), agent.place)
        .catch((error: unknown) => site.log('warn', 'monitor', `${id}: its pane could not be put right: ${messageOf(error)}`))
        .finally(() => underWay.delete(id));
    }
  });
}
