// Confirms the messages that a wait has printed. Each is unconfirmed until it shows in its agent's log, as a tool's result.
import { withState } from '../core/messages/message.ts';
import { marker } from '../core/messages/prompts.ts';
import type { LedgerTables } from '../storage/records.ts';
import { statOf } from '../system/files.ts';
import { Tail } from '../system/tail.ts';

const GIVE_UP_AFTER_MS = 60_000;
/** The result may have been logged already, a moment before we heard that it was printed. */
const LOOK_BACK_BYTES = 64 * 1024;

export class Receipts {
  readonly #expected = new Map<string, { tail: Tail; until: number }>();

  constructor(private readonly records: LedgerTables) {}

  /** Starts to watch the recipient's log for the message with this id. */
  expect(id: string, now: number): void {
    const delivery = this.records.delivery(id);
    const log = delivery?.state === 'unconfirmed' ? this.records.agent(delivery.recipient ?? '')?.log : undefined;
    if (log === undefined) return;
    const offset = Math.max(0, (statOf(log)?.size ?? 0) - LOOK_BACK_BYTES);
    this.#expected.set(id, { tail: new Tail(log, offset), until: now + GIVE_UP_AFTER_MS });
  }

  async check(now: number): Promise<void> {
    for (const [id, { tail, until }] of this.#expected) {
      let found = false;
      await tail.read(({ text }) => {
        if (text.includes(marker(id))) found = true;
      });
      const delivery = this.records.delivery(id);
      if (found && delivery?.state === 'unconfirmed') this.records.putDelivery(withState(delivery, 'delivered', now));
      if (found || now > until) this.#expected.delete(id);
    }
  }
}
