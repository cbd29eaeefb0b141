// How the owner's parts hear of one another. Changes to single records are announced by the ledger's tables.
import type { EventEmitter } from 'node:events';
import type { AgentEvent } from '../core/agent/events.ts';
import type { Facts } from '../core/agent/facts.ts';
import type { RunEvent } from '../core/views/run-event.ts';
import type { TaskEvent } from '../core/work/events.ts';

export type OwnerEvents = EventEmitter<
  Record<AgentEvent['type'], [AgentEvent]> &
    Record<TaskEvent['type'], [TaskEvent]> & {
      'run:finished': [RunEvent];
      /** The ledger has been stored, and the snapshot may differ. */
      changed: [];
      /** A look is over. It has no duration if it was not taken, because the supervisor may no longer act. */
      looked: [tookMs?: number];
      /** A pass has these facts. It is raised in the middle of that pass, so a listener may only take note. */
      observed: [id: string, facts: Facts];
      /** A person's action on an agent has succeeded. */
      acted: [action: string, id: string];
      /** A recovery script that took the place of this agent's nudge has ended. */
      scriptEnded: [id: string];
    }
>;
