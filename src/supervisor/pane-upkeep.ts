// This puts right what a closed terminal or the person's own use of tmux has left in a spawned agent's pane.
import { messageOf } from '../core/errors.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { closeView, guardPane, restoreSize } from '../system/sessions.ts';
import type { Monitor } from './monitor.ts';

const REMEDIES = { guard: guardPane, view: closeView, size: restoreSize };

export interface PaneUpkeepDeps extends Pick<Runtime, 'log' | 'events' | 'records' | 'tmux' | 'mayAct'> {
  monitor: Monitor;
}

export function keepPanesUsable(deps: PaneUpkeepDeps): void {
  const { monitor } = deps;
  const underWay = new Set<string>();
  deps.events.on('looked', () => {
    for (const [id, { pane }] of monitor.watchedProcesses) {
      if (!pane.upkeep) continue;
      const agent = deps.records.agent(id);
      if (!agent?.launch || underWay.has(id) || !deps.mayAct()) continue;
      underWay.add(id);
      REMEDIES[pane.upkeep](deps.tmux.at(agent.place.socket), agent.place)
        .catch((error: unknown) => deps.log('warn', 'monitor', `${id}: its pane could not be put right: ${messageOf(error)}`))
        .finally(() => underWay.delete(id));
    }
  });
}
