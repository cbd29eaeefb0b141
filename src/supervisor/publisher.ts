// Makes the ledger's changes known: on disk, in the log, and as events.
import { rmSync } from 'node:fs';
import type { Agent } from '../core/agent/agent.ts';
import { type AgentEvent, eventsBetween } from '../core/agent/events.ts';
import { messageOf } from '../core/errors.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { launcherPath } from '../spawning/launcher.ts';
import { StateFiles } from '../storage/state-files.ts';
import { TimeSlice } from '../system/time-slice.ts';

/** How many files are brought up to date each `persist_interval`, beyond those of agents whose state has changed. */
const SWEEP_LIMIT = 10;

export type PublisherDeps = Pick<Runtime, 'workspace' | 'log' | 'events' | 'problems' | 'records' | 'ledger' | 'config'>;

export class Publisher {
  readonly files: StateFiles;
  readonly #changed = new Set<string>();
  readonly #seen = new Set<string>();
  #events: AgentEvent[] = [];
  #sweptAt = 0;

  constructor(private readonly deps: PublisherDeps) {
    this.files = new StateFiles(deps.workspace, (path, aside) =>
      deps.problems.report('state-manager', `${path} was corrupt. It was set aside as ${aside}, and rebuilt.`),
    );
  }

  note(before: Agent | undefined, after: Agent | undefined): void {
    if (after) this.#events.push(...eventsBetween(before, after));
    const keys = ['history', 'task', 'distractionCount', 'nudges', 'conversation', 'place', 'metadata'] as const;
    const id = (after ?? before)?.id;
    if (id !== undefined) (keys.some((key) => before?.[key] !== after?.[key]) ? this.#changed : this.#seen).add(id);
  }

  /** Has its file written with the next flush, changed or not. */
  renew(id: string): void {
    this.#changed.add(id);
  }

  /** A pass has looked at this agent, so its file is checked at the next sweep. */
  noteSeen(id: string): void {
    this.#seen.add(id);
  }

  /**
   * Files whose agents have only been active, or that someone has touched, are written each `persist_interval`.
   * False if some are left for another call, which with `sweep` none are.
   */
  flush(now: number, { sweep = false } = {}): boolean {
    const { deps } = this;
    deps.ledger.store();
    if (sweep || now - this.#sweptAt >= deps.config.policy.persistIntervalMs) {
      this.#sweptAt = now;
      const limit = sweep ? Infinity : this.#changed.size + SWEEP_LIMIT;
      for (const id of this.#seen) {
        if (this.#changed.size >= limit) break;
        const agent = deps.records.agent(id);
        this.#seen.delete(id);
        if (agent && !this.files.isCurrent(agent)) this.#changed.add(id);
      }
    }
    const finished = this.#writeFiles(now, sweep ? undefined : new TimeSlice());

    const events = this.#events;
    this.#events = [];
    for (const event of events) {
      const { type, agentId, oldState, newState, reason, note } = event;
      const text = `${agentId}: ${oldState ?? 'new'} -> ${newState}${(reason ?? note) ? ` (${reason ?? note})` : ''}`;
      const level = newState === 'error' ? 'error' : newState === 'distracted' ? 'warn' : 'info';
      deps.log(
        type === 'agent:state:changed' ? level : 'info',
        'state-manager',
        type === 'agent:state:changed' ? text : `${type} ${agentId}`,
      );
      deps.events.emit(event.type, event);
    }
    return finished;
  }

  #writeFiles(now: number, slice: TimeSlice | undefined): boolean {
    const { deps } = this;
    if (this.#changed.size === 0) return true;
    try {
      for (const id of this.#changed) {
        if (slice?.isUsedUp) return false;
        const agent = deps.records.agent(id);
        if (agent) {
          this.files.publish(agent, now);
        } else {
          this.files.remove(id);
          rmSync(launcherPath(deps.workspace, id), { force: true });
        }
        for (const ids of [this.#changed, this.#seen]) ids.delete(id);
      }
      deps.problems.set('state files', 'state-manager', undefined);
    } catch (error) {
      const cause = messageOf(error).replace(/, (open|write|rename|mkdir)\b.*/, '');
      deps.problems.set(
        'state files',
        'state-manager',
        `State files cannot be written in ${deps.workspace.stateFiles} (${cause}). Supervision goes on.`,
      );
    }
    return true;
  }
}
