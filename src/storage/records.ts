import type { Agent } from '../core/agent.ts';
import { type Book, type Delivery, isPending } from '../core/message.ts';
import type { Changes, KnownFile } from './ledger-format.ts';

/** A map that remembers which keys have changed since it was last stored. */
class Table<T> {
  readonly rows = new Map<string, T>();
  readonly changed = new Set<string>();

  put(key: string, row: T | null | undefined): void {
    if (row === null || row === undefined) this.rows.delete(key);
    else this.rows.set(key, row);
    this.changed.add(key);
  }

  changes(): [string, T | null][] | undefined {
    return this.changed.size > 0 ? [...this.changed].map((key) => [key, this.rows.get(key) ?? null]) : undefined;
  }
}

const isOpen = (delivery: Delivery): boolean => isPending(delivery) || delivery.state === 'failed' || delivery.unread === true;

/** The ledger's content in memory. */
export class Records implements Book {
  readonly #agents = new Table<Agent>();
  readonly #deliveries = new Table<Delivery>();
  readonly #files = new Table<KnownFile>();
  readonly #open = new Map<string, Delivery>();
  readonly #queues = new Map<string | undefined, Delivery[]>();
  #sequence = 0;

  onAgent: (before: Agent | undefined, after: Agent | undefined) => void = () => {};
  onDelivery: (before: Delivery | undefined, after: Delivery) => void = () => {};

  agents(): Agent[] {
    return [...this.#agents.rows.values()];
  }

  agent(id: string): Agent | undefined {
    return this.#agents.rows.get(id);
  }

  putAgent(agent: Agent): void {
    const before = this.agent(agent.id);
    const differs = (key: keyof Agent): boolean => before?.[key] !== agent[key];
    const changed = (Object.keys({ ...before, ...agent }) as (keyof Agent)[]).filter(differs);
    if (changed.length === 0) return;
    // Activity alone changes with every log line, and the log has it again after a restart.
    if (changed.length === 1 && changed[0] === 'lastActivity') this.#agents.rows.set(agent.id, agent);
    else this.#agents.put(agent.id, agent);
    this.onAgent(before, agent);
  }

  /** Changes the latest record, which after an `await` may not be the one that the caller holds. */
  updateAgent(id: string, change: (agent: Agent) => Agent): void {
    const agent = this.agent(id);
    if (agent) this.putAgent(change(agent));
  }

  removeAgent(id: string): void {
    const before = this.agent(id);
    this.#agents.put(id, null);
    this.onAgent(before, undefined);
  }

  delivery(id: string): Delivery | undefined {
    return this.#deliveries.rows.get(id);
  }

  deliveries(): Delivery[] {
    return [...this.#deliveries.rows.values()];
  }

  /** Those that wait, have failed or are unread. */
  openDeliveries(): Delivery[] {
    return [...this.#open.values()];
  }

  pendingFor(recipient: string | undefined): readonly Delivery[] {
    return this.#queues.get(recipient) ?? [];
  }

  putDelivery(delivery: Delivery): void {
    const before = this.delivery(delivery.id);
    if (before === delivery) return;
    this.#setDelivery(delivery.id, delivery);
    this.onDelivery(before, delivery);
  }

  removeDelivery(id: string): void {
    this.#setDelivery(id, null);
  }

  nextSequence(): number {
    return (this.#sequence += 1);
  }

  get files(): ReadonlyMap<string, KnownFile> {
    return this.#files.rows;
  }

  putFile(name: string, file: KnownFile | null): void {
    this.#files.put(name, file);
  }

  apply(changes: Changes): void {
    for (const [id, agent] of changes.agents ?? []) this.#agents.put(id, agent);
    for (const [id, delivery] of changes.deliveries ?? []) this.#setDelivery(id, delivery);
    for (const [name, file] of changes.files ?? []) this.#files.put(name, file);
    this.#sequence = changes.sequence ?? this.#sequence;
  }

  /** Undefined if all is stored. */
  unstored(): Changes | undefined {
    const [agents, deliveries, files] = [this.#agents.changes(), this.#deliveries.changes(), this.#files.changes()];
    return agents || deliveries || files ? { agents, deliveries, files, sequence: this.#sequence } : undefined;
  }

  markStored(): void {
    for (const table of [this.#agents, this.#deliveries, this.#files]) table.changed.clear();
  }

  /** Everything, one entry to a set, so that damage to one line loses little. */
  *everything(): Generator<Changes> {
    yield { files: [...this.#files.rows], sequence: this.#sequence };
    for (const row of this.#agents.rows) yield { agents: [row] };
    for (const row of this.#deliveries.rows) yield { deliveries: [row] };
  }

  #setDelivery(id: string, delivery: Delivery | null): void {
    const before = this.delivery(id);
    this.#deliveries.put(id, delivery);
    if (delivery && isOpen(delivery)) this.#open.set(id, delivery);
    else this.#open.delete(id);

    if (before && isPending(before)) {
      const rest = this.pendingFor(before.recipient).filter((other) => other.id !== id);
      if (rest.length > 0) this.#queues.set(before.recipient, rest);
      else this.#queues.delete(before.recipient);
    }
    if (delivery && isPending(delivery)) {
      const queue = [...this.pendingFor(delivery.recipient), delivery].sort((a, b) => a.sequence - b.sequence);
      this.#queues.set(delivery.recipient, queue);
    }
  }
}
