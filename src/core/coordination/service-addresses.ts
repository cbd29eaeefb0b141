// Whether a message can go to an address with a colon: a coordinator's queue, a review loop, or another machine.
import { templateAmong } from '../messages/address.ts';
import type { Delivery } from '../messages/message.ts';
import type { MeshLookup } from '../messages/recipients.ts';
import { oneLine } from '../text.ts';
import type { CoordinationState } from './coordinator.ts';

export const NOT_ACCEPTED = 'does not accept commands from other machines. Set redis.accept_remote in its user config.';

export interface Machines {
  ownHost: string;
  others: ReadonlyMap<string, { accepts: boolean }>;
  /** This is false before Redis has been asked, and while it cannot be reached. */
  isComplete: boolean;
}

/** An answer to what a machine has sent is always welcome there. A message for a host that may yet turn up waits. */
export function machineRefusal({ ownHost, others, isComplete }: Machines, host: string, isReply: boolean): string | undefined {
  if (host === ownHost) return `${host} is this machine. Leave "${host}:" out of the address.`;
  const machine = others.get(host);
  if (machine) return machine.accepts || isReply ? undefined : `${host} ${NOT_ACCEPTED}`;
  return isComplete ? `No machine is called "${oneLine(host, 60)}". Check the address with "tx state".` : undefined;
}

/** Returns why the message cannot go there, or undefined if it can. */
export function addressRefusal(
  { records, meshOf, machines }: { records: CoordinationState; meshOf: MeshLookup; machines: Machines | undefined },
  delivery: Delivery,
): string | undefined {
  const [kind = '', rest = ''] = delivery.to.split(/:(.*)/s);
  if (kind === 'coord')
    return records.coordinator(rest) || delivery.type === 'task-complete' ? undefined : `There is no coordinator "${rest}".`;
  if (kind === 'review')
    return meshOf(templateAmong(records.agents(), rest))?.reviewLoop ? undefined : `The mesh ${rest} has no "review_loop".`;
  if (machines) return machineRefusal(machines, kind, delivery.inReplyTo !== undefined);
  return `"${kind}" would be another machine, and no Redis is configured. Check the address with "tx state".`;
}
