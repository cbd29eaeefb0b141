import type { Delivery } from '../core/messages/message.ts';

const NONE: readonly Delivery[] = [];

interface Queue {
  members: Map<string, Delivery>;
  /** This is made when it is asked for, so that adding many deliveries costs one sort. */
  sorted?: readonly Delivery[];
}

/** The deliveries that wait, by recipient. Those that have no recipient yet are under `undefined`. */
export class Queues {
  readonly #queues = new Map<string | undefined, Queue>();
  /** How many of those without a recipient there are for each address. */
  readonly #unbound = new Map<string, number>();

  /** Returns a recipient's deliveries in order. It is the same array for as long as the queue does not change. */
  of(recipient: string | undefined): readonly Delivery[] {
    const queue = this.#queues.get(recipient);
    if (!queue) return NONE;
    queue.sorted ??= [...queue.members.values()].sort((a, b) => a.sequence - b.sequence);
    return queue.sorted;
  }

  depth(recipient: string | undefined, to: string): number {
    return (recipient === undefined ? this.#unbound.get(to) : this.#queues.get(recipient)?.members.size) ?? 0;
  }

  add(delivery: Delivery): void {
    const members = this.#queues.get(delivery.recipient)?.members ?? new Map<string, Delivery>();
    members.set(delivery.id, delivery);
    this.#queues.set(delivery.recipient, { members });
    this.#count(delivery, 1);
  }

  remove(delivery: Delivery): void {
    const members = this.#queues.get(delivery.recipient)?.members;
    if (!members?.delete(delivery.id)) return;
    if (members.size > 0) this.#queues.set(delivery.recipient, { members });
    else this.#queues.delete(delivery.recipient);
    this.#count(delivery, -1);
  }

  #count({ recipient, to }: Delivery, change: number): void {
    if (recipient !== undefined) return;
    const count = this.depth(undefined, to) + change;
    if (count > 0) this.#unbound.set(to, count);
    else this.#unbound.delete(to);
  }
}
