// Holds the ledger's content in memory, with the indexes that keep a pass quick. `ledger.ts` writes it to disk.
import { EventEmitter } from 'node:events';
import { type Agent, changedFields } from '../core/agent/agent.ts';
import type { Change, Numbered } from '../core/coordination/board.ts';
import type { CoordinationState, Coordinator } from '../core/coordination/coordinator.ts';
import type { Review } from '../core/work/review-record.ts';
import type { Json } from '../core/json.ts';
import type { Mesh } from '../core/mesh/mesh.ts';
import { type Delivery, isPending } from '../core/messages/message.ts';
import type { Run, RunState } from '../core/work/run.ts';
import type { Task } from '../core/work/task.ts';
import { randomHex } from '../system/files.ts';
import type { Relay, Writer } from './coord-format.ts';
import type { Changes, KnownFile } from './ledger-format.ts';
import { Queues } from './queues.ts';

/** A table is a map that remembers which keys have changed since it was last stored. */
class Table<T> extends Map<string, T> {
  readonly changed = new Set<string>();

  put(key: string, row: T | null | undefined): void {
    if (row === null || row === undefined) this.delete(key);
    else this.set(key, row);
    this.changed.add(key);
  }

  changes(): [string, T | null][] {
    return [...this.changed].map((key) => [key, this.get(key) ?? null]);
  }
}

/** A table that has no index and raises no events is used directly. Only `put` may change it, so that the change is stored. */
type PlainTable<T> = ReadonlyMap<string, T> & Pick<Table<T>, 'put'>;

/** A table that has only one row keeps it under this key. */
const ONLY_ROW = '';

type TableName = Exclude<keyof Changes, 'sequence'>;

const isOpen = (delivery: Delivery): boolean => isPending(delivery) || delivery.state === 'failed' || delivery.unread === true;

export class LedgerTables implements CoordinationState, RunState {
  readonly #tables = {
    files: new Table<KnownFile>(),
    agents: new Table<Agent>(),
    deliveries: new Table<Delivery>(),
    tasks: new Table<Task>(),
    run: new Table<Run>(),
    approvals: new Table<number>(),
    coordinators: new Table<Coordinator>(),
    outbox: new Table<Numbered>(),
    writer: new Table<Writer>(),
    reviews: new Table<Review>(),
    relays: new Table<Relay>(),
    told: new Table<number>(),
    meshes: new Table<Mesh>(),
    settings: new Table<Json>(),
  } satisfies Record<TableName, Table<unknown>>;
  /** The configs of the meshes that run, by name. */
  readonly meshes: PlainTable<Mesh> = this.#tables.meshes;
  readonly relays: PlainTable<Relay> = this.#tables.relays;
  /** When each need was sent to a webhook, by a key that names both. */
  readonly told: PlainTable<number> = this.#tables.told;
  readonly #openDeliveries = new Map<string, Delivery>();
  readonly #queues = new Queues();
  /** The name of the file that has each fingerprint. */
  readonly #fileByFingerprint = new Map<string, string>();
  /** The ids of the deliveries that were made of each file. */
  readonly #deliveryIdsByFile = new Map<string, string[]>();
  #taskList: readonly Task[] | undefined;
  #sequence = 0;

  /** These events are raised in the middle of a decision, so a listener may only take note. */
  readonly events = new EventEmitter<{
    agent: [before: Agent | undefined, after: Agent | undefined];
    delivery: [before: Delivery | undefined, after: Delivery];
    task: [before: Task | undefined, after: Task];
    run: [before: Run | undefined, after: Run];
    coordinator: [before: Coordinator, after: Coordinator];
  }>();

  rowCount(): number {
    return Object.values(this.#tables).reduce((count, table) => count + table.size, 0);
  }

  agents(): Agent[] {
    return [...this.#tables.agents.values()];
  }

  agent(id: string): Agent | undefined {
    return this.#tables.agents.get(id);
  }

  putAgent(agent: Agent): void {
    const before = this.agent(agent.id);
    const changed = changedFields(before, agent);
    if (changed.length === 0) return;
    // A change of activity alone is not stored. It comes with every log line, and is read from the log again after a restart.
    if (changed.length === 1 && changed[0] === 'lastActivity') this.#tables.agents.set(agent.id, agent);
    else this.#tables.agents.put(agent.id, agent);
    this.events.emit('agent', before, agent);
  }

  /** Changes the latest record, which after an `await` may not be the one that the caller holds. */
  updateAgent(id: string, change: (agent: Agent) => Agent): void {
    const agent = this.agent(id);
    if (agent) this.putAgent(change(agent));
  }

  removeAgent(id: string): void {
    const before = this.agent(id);
    this.#tables.agents.put(id, null);
    this.events.emit('agent', before, undefined);
  }

  delivery(id: string): Delivery | undefined {
    return this.#tables.deliveries.get(id);
  }

  deliveries(): Delivery[] {
    return [...this.#tables.deliveries.values()];
  }

  deliveriesOf(file: string): Delivery[] {
    return (this.#deliveryIdsByFile.get(file) ?? []).flatMap((id) => this.delivery(id) ?? []);
  }

  /** Returns the deliveries that wait, have failed or are unread. */
  openDeliveries(): Delivery[] {
    return [...this.#openDeliveries.values()];
  }

  pendingFor(recipient: string | undefined): readonly Delivery[] {
    return this.#queues.of(recipient);
  }

  queueDepth(recipient: string | undefined, to: string): number {
    return this.#queues.depth(recipient, to);
  }

  putDelivery(delivery: Delivery): void {
    const before = this.delivery(delivery.id);
    if (before === delivery) return;
    this.#setDelivery(delivery.id, delivery);
    this.events.emit('delivery', before, delivery);
  }

  removeDelivery(id: string): void {
    this.#setDelivery(id, null);
  }

  nextSequence(): number {
    this.#sequence += 1;
    return this.#sequence;
  }

  tasks(): readonly Task[] {
    this.#taskList ??= [...this.#tables.tasks.values()];
    return this.#taskList;
  }

  task(id: string): Task | undefined {
    return this.#tables.tasks.get(id);
  }

  putTask(task: Task): void {
    const before = this.task(task.id);
    if (before === task) return;
    this.#tables.tasks.put(task.id, task);
    this.#taskList = undefined;
    this.events.emit('task', before, task);
  }

  /** Changes the latest record, which after an `await` may not be the one that the caller holds. */
  updateTask(id: string, change: (task: Task) => Task): void {
    const task = this.task(id);
    if (task) this.putTask(change(task));
  }

  removeTask(id: string): void {
    this.#tables.tasks.put(id, null);
    this.#taskList = undefined;
  }

  run(): Run | undefined {
    return this.#tables.run.get(ONLY_ROW);
  }

  putRun(run: Run): void {
    const before = this.run();
    this.#tables.run.put(ONLY_ROW, run);
    this.events.emit('run', before, run);
  }

  isApproved(command: string): boolean {
    return this.#tables.approvals.has(command);
  }

  /** Approves these commands, in place of all that were approved before. */
  setApproved(commands: readonly string[], now: number): void {
    for (const command of this.#tables.approvals.keys()) this.#tables.approvals.put(command, null);
    for (const command of commands) this.#tables.approvals.put(command, now);
  }

  get files(): ReadonlyMap<string, KnownFile> {
    return this.#tables.files;
  }

  putFile(name: string, file: KnownFile | null): void {
    for (const fingerprint of this.files.get(name)?.fingerprints ?? [])
      if (this.#fileByFingerprint.get(fingerprint) === name) this.#fileByFingerprint.delete(fingerprint);
    // A mere copy does not take the place of the file that the message was made of.
    for (const fingerprint of file?.fingerprints ?? [])
      if (file?.delivery !== undefined || !this.#fileByFingerprint.has(fingerprint))
        this.#fileByFingerprint.set(fingerprint, name);
    this.#tables.files.put(name, file);
  }

  fileWith(fingerprint: string): KnownFile | undefined {
    const name = this.#fileByFingerprint.get(fingerprint);
    return name === undefined ? undefined : this.files.get(name);
  }

  /** What the workspace's config last held. */
  get settings(): Json | undefined {
    return this.#tables.settings.get(ONLY_ROW);
  }

  putSettings(settings: Json | null): void {
    this.#tables.settings.put(ONLY_ROW, settings);
  }

  coordinators(): Coordinator[] {
    return [...this.#tables.coordinators.values()];
  }

  coordinator(id: string): Coordinator | undefined {
    return this.#tables.coordinators.get(id);
  }

  putCoordinator(id: string, coordinator: Coordinator | null): void {
    const before = this.coordinator(id);
    this.#tables.coordinators.put(id, coordinator);
    if (before && coordinator) this.events.emit('coordinator', before, coordinator);
  }

  reviews(): Review[] {
    return [...this.#tables.reviews.values()];
  }

  putReview(mesh: string, review: Review | null): void {
    this.#tables.reviews.put(mesh, review);
  }

  /** This ledger's identity and progress as a writer to the coordinators' store. It is made on first use. */
  get writer(): Writer {
    const writer = this.#tables.writer.get(ONLY_ROW) ?? { id: randomHex(8), numbered: 0, applied: 0 };
    if (!this.#tables.writer.has(ONLY_ROW)) this.#tables.writer.put(ONLY_ROW, writer);
    return writer;
  }

  /** Returns, in order, the changes that the coordinators' store is not known to have. */
  outbox(): Numbered[] {
    return [...this.#tables.outbox.values()];
  }

  queueChange(change: Change, at: number): void {
    const number = this.writer.numbered + 1;
    this.#tables.writer.put(ONLY_ROW, { ...this.writer, numbered: number });
    this.#tables.outbox.put(String(number), { ...change, number, at });
  }

  markApplied(applied: number): void {
    const { writer } = this;
    if (writer.applied !== applied)
      this.#tables.writer.put(ONLY_ROW, { ...writer, applied, numbered: Math.max(writer.numbered, applied) });
    for (const [key, { number }] of this.#tables.outbox) if (number <= applied) this.#tables.outbox.put(key, null);
  }

  /** Takes in one set of changes that was read from the ledger's file. It raises no events. */
  apply({ deliveries = [], files = [], sequence, ...others }: Changes): void {
    const tables: Record<TableName, Table<unknown>> = this.#tables;
    for (const [name, rows = []] of Object.entries(others))
      for (const [key, row] of rows) tables[name as TableName].put(key, row);
    for (const [name, file] of files) this.putFile(name, file);
    for (const [id, delivery] of deliveries) this.#setDelivery(id, delivery);
    this.#taskList = undefined;
    this.#sequence = sequence ?? this.#sequence;
  }

  /** Returns the changes that are not stored yet, or undefined if there are none. */
  unstored(): Changes | undefined {
    const changed = Object.entries(this.#tables).filter(([, table]) => table.changed.size > 0);
    if (changed.length === 0) return undefined;
    return { ...Object.fromEntries(changed.map(([name, table]) => [name, table.changes()])), sequence: this.#sequence };
  }

  markStored(): void {
    for (const table of Object.values(this.#tables)) table.changed.clear();
  }

  /** Yields the whole content. Each row, but for the files, is a set of its own, so that damage to one line loses little. */
  *everything(): Generator<Changes> {
    const { files, ...others } = this.#tables;
    yield { files: [...files], sequence: this.#sequence };
    for (const [name, table] of Object.entries(others)) for (const row of table) yield { [name]: [row] };
  }

  #setDelivery(id: string, delivery: Delivery | null): void {
    const before = this.delivery(id);
    this.#tables.deliveries.put(id, delivery);
    if (delivery && isOpen(delivery)) this.#openDeliveries.set(id, delivery);
    else this.#openDeliveries.delete(id);

    if (before && isPending(before)) this.#queues.remove(before);
    if (delivery && isPending(delivery)) this.#queues.add(delivery);
    if (before?.file !== delivery?.file) this.#moveToFile(id, before?.file, delivery?.file);
  }

  #moveToFile(id: string, from: string | undefined, to: string | undefined): void {
    if (from !== undefined) {
      const rest = this.#deliveryIdsByFile.get(from)?.filter((other) => other !== id) ?? [];
      if (rest.length > 0) this.#deliveryIdsByFile.set(from, rest);
      else this.#deliveryIdsByFile.delete(from);
    }
    if (to !== undefined) this.#deliveryIdsByFile.set(to, [...(this.#deliveryIdsByFile.get(to) ?? []), id]);
  }
}
