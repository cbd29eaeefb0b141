import { messageOf } from '../core/errors.ts';
import type { Problems } from '../runtime/problems.ts';

/** Reports a listener's exception as a problem. A listener runs inside the supervisor's own work, which it must not break off. */
export const guardedListener =
  <Args extends unknown[]>(problems: Problems, name: string, listener: (...args: Args) => void) =>
  (...args: Args): void => {
    try {
      listener(...args);
    } catch (error) {
      problems.set(`listener ${name}`, 'integrations', `The ${name} failed: ${messageOf(error)}`);
    }
  };
