// Makes the ledger's changes known: on disk, in the log, and as events.
import { rmSync } from 'node:fs';
import type { Agent } from '../core/agent.ts';
import { messageOf } from '../core/errors.ts';
import { type AgentEvent, eventsBetween } from '../core/events.ts';
import { launcherPath } from '../meshes/launcher.ts';
import type { Site } from '../meshes/site.ts';
import { StateFiles } from '../storage/state-files.ts';

/** How long a damaged file stays among the problems, once it has been rebuilt. */
const REPORT_MS = 10 * 60_000;

export class Publisher {
  readonly files: StateFiles;
  readonly #changed = new Set<string>();
  readonly #reports = new Map<string, number>();
  #events: AgentEvent[] = [];
  #sweptAt = 0;

  constructor(
    private readonly site: Site,
    private readonly emit: (event: AgentEvent) => void,
  ) {
    this.files = new StateFiles(site.workspace, (path, aside) =>
      this.#report(path, `${path} was corrupt. It was set aside as ${aside}, and rebuilt.`),
    );
    const { setAside } = site.ledger;
    if (setAside)
      this.#report(
        setAside,
        `The ledger was corrupt. It was set aside as ${setAside}, and rebuilt from what could be read; check your agents' tasks.`,
      );
  }

  note(before: Agent | undefined, after: Agent | undefined): void {
    if (after) this.#events.push(...eventsBetween(before, after));
    const keys = ['history', 'task', 'distractionCount', 'nudges', 'conversation', 'place'] as const;
    const id = (after ?? before)?.id;
    if (id !== undefined && keys.some((key) => before?.[key] !== after?.[key])) this.#changed.add(id);
  }

  /** Files whose agents have only been active, or that someone has touched, are written each `persist_interval`. */
  flush(now: number, { sweep = false } = {}): void {
    const { site } = this;
    site.store();
    if (sweep || now - this.#sweptAt >= site.policy.persistIntervalMs) {
      this.#sweptAt = now;
      for (const { id } of site.records.agents()) this.#changed.add(id);
    }
    this.#writeFiles(now);

    const events = this.#events;
    this.#events = [];
    for (const event of events) {
      const { type, agentId, oldState, newState, reason, note } = event;
      const text = `${agentId}: ${oldState ?? 'new'} -> ${newState}${(reason ?? note) ? ` (${reason ?? note})` : ''}`;
      const level = newState === 'error' ? 'error' : newState === 'distracted' ? 'warn' : 'info';
      site.log(
        type === 'agent:state:changed' ? level : 'info',
        'state-manager',
        type === 'agent:state:changed' ? text : `${type} ${agentId}`,
      );
      this.emit(event);
    }
    for (const [key, at] of this.#reports) {
      if (now - at > REPORT_MS && this.#reports.delete(key)) site.problem(key, 'state-manager', undefined);
    }
  }

  #writeFiles(now: number): void {
    const { site } = this;
    if (this.#changed.size === 0) return;
    try {
      for (const id of this.#changed) {
        const agent = site.records.agent(id);
        if (agent) {
          this.files.publish(agent, now);
        } else {
          this.files.remove(id);
          rmSync(launcherPath(site, id), { force: true });
        }
        this.#changed.delete(id);
      }
      site.problem('state files', 'state-manager', undefined);
    } catch (error) {
      const cause = messageOf(error).replace(/, (open|write|rename|mkdir)\b.*/, '');
      site.problem(
        'state files',
        'state-manager',
        `State files cannot be written in ${site.workspace.stateFiles} (${cause}). Supervision goes on.`,
      );
    }
  }

  #report(key: string, text: string): void {
    this.#reports.set(key, Date.now());
    this.site.problem(key, 'state-manager', text);
  }
}
