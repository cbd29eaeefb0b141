import { setImmediate as nextTurn } from 'node:timers/promises';

export type Engine = typeof import('./engine.ts');

let engine: Promise<Engine> | undefined;

/** Loads the engine in a turn of the event loop of its own, so that extensions that are activated with us do not wait for it. */
export function loadEngine(): Promise<Engine> {
  engine ??= nextTurn().then(() => import('./engine.ts'));
  return engine;
}
