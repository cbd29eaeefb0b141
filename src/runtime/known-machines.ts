import type { Machines } from '../core/coordination/service-addresses.ts';

/** What was last heard of other machines. `peers/` writes it, and a new message's address is checked against it. */
export class KnownMachines {
  /** This is undefined while no Redis is configured. */
  current: Machines | undefined;
}
