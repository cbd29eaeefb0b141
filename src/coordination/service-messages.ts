// Handles the messages whose recipient is no agent here, but a coordinator's queue, a review loop or another machine.
import type { CoordinationContext } from '../core/coordination/coordinator.ts';
import { runReview } from '../core/coordination/review.ts';
import { takeInMessages } from '../core/coordination/workers.ts';
import { isElsewhere, isService } from '../core/messages/address.ts';
import { type Delivery, isPending } from '../core/messages/message.ts';
import { failDelivery } from '../core/messages/queueing.ts';
import type { LedgerTables } from '../storage/records.ts';

/** Returns the messages that wait for a part of the supervisor, or for another machine. */
export const pendingExternalMessages = (records: LedgerTables): Delivery[] =>
  records.openDeliveries().filter((delivery) => isPending(delivery) && isElsewhere(delivery.recipient ?? ''));

export const isForAnotherMachine = ({ recipient = '' }: Delivery): boolean => !isService(recipient);

/** Fails the messages for other machines. It is for when no Redis is configured, so that none can be reached. */
export function failMessagesToOtherMachines(context: CoordinationContext, messages: readonly Delivery[]): void {
  for (const delivery of messages.filter(isForAnotherMachine)) failDelivery(context, delivery, context.refuses?.(delivery) ?? '');
}

/** Hands the messages to their coordinators and review loops. A review loop that is under way runs even without a message. */
export function runServices(context: CoordinationContext, messages: readonly Delivery[]): void {
  const namesAfter = (prefix: string): string[] =>
    messages.flatMap(({ recipient = '' }) => (recipient.startsWith(prefix) ? recipient.slice(prefix.length) : []));
  for (const id of new Set(namesAfter('coord:'))) takeInMessages(context, id);
  const meshesInReview = context.records.reviews().map(({ mesh }) => mesh);
  for (const mesh of new Set([...namesAfter('review:'), ...meshesInReview])) runReview(context, mesh);
}
