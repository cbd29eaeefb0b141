import { messageOf } from '../core/errors.ts';
import type { Site } from '../runtime/site.ts';

/** A listener runs inside the supervisor's own work, which a fault of its own must not break off. */
export const shielded =
  <Args extends unknown[]>(site: Site, name: string, listener: (...args: Args) => void) =>
  (...args: Args): void => {
    try {
      listener(...args);
    } catch (error) {
      site.problem(`listener ${name}`, 'integrations', `The ${name} failed: ${messageOf(error)}`);
    }
  };
