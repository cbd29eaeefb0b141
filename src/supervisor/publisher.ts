// The publisher makes the ledger's changes known in the state files, in the log and as events.
import type { Agent } from '../core/agent/agent.ts';
import { type AgentEvent, eventsBetween } from '../core/agent/events.ts';
import { messageOf } from '../core/errors.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { removeLaunchFiles } from '../spawning/launcher.ts';
import { StateFiles } from '../storage/state-files.ts';
import { TimeSlice } from '../system/time-slice.ts';

/** This many files are brought up to date each `persist_interval`, beyond those of agents whose state has changed. */
const SWEEP_LIMIT = 10;

export type PublisherDeps = Pick<Runtime, 'workspace' | 'log' | 'events' | 'problems' | 'records' | 'ledger' | 'config'>;

export class Publisher {
  readonly files: StateFiles;
  readonly #changed = new Set<string>();
  readonly #seen = new Set<string>();
  #events: AgentEvent[] = [];
  #sweptAt = 0;

  constructor(private readonly deps: PublisherDeps) {
    this.files = new StateFiles(deps.workspace, (path, backup) =>
      deps.problems.report('state-manager', `${path} was corrupt. It was set aside as ${backup}, and rebuilt.`),
    );
  }

  note(before: Agent | undefined, after: Agent | undefined): void {
    if (after) this.#events.push(...eventsBetween(before, after));
    const keys = ['history', 'task', 'distractionCount', 'nudges', 'conversation', 'place', 'metadata'] as const;
    const id = (after ?? before)?.id;
    if (id === undefined) return;
    if (keys.some((key) => before?.[key] !== after?.[key])) this.#changed.add(id);
    else this.#seen.add(id);
  }

  /** The next flush writes this agent's file, whether it has changed or not. */
  renew(id: string): void {
    this.#changed.add(id);
  }

  /** A pass has looked at this agent, so its file is checked at the next sweep. */
  noteSeen(id: string): void {
    this.#seen.add(id);
  }

  /**
   * Files whose agents have only been active, or that someone has touched, are written each `persist_interval`.
   * Returns false if some are left for another call, which with `sweep` none are.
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
      this.#log(event);
      deps.events.emit(event.type, event);
    }
    return finished;
  }

  #log({ type, agentId, oldState, newState, reason, note }: AgentEvent): void {
    if (type !== 'agent:state:changed') return this.deps.log('info', 'state-manager', `${type} ${agentId}`);
    const why = reason ?? note;
    const level = newState === 'error' ? 'error' : newState === 'distracted' ? 'warn' : 'info';
    this.deps.log(level, 'state-manager', `${agentId}: ${oldState ?? 'new'} -> ${newState}${why ? ` (${why})` : ''}`);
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
          removeLaunchFiles(deps.workspace, id);
        }
        this.#changed.delete(id);
        this.#seen.delete(id);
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
