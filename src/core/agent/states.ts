// The ten states of an agent, the reasons for them, and the moves between them.

export const STATES = [
  'spawned',
  'initializing',
  'ready',
  'working',
  'blocked',
  'distracted',
  'completing',
  'error',
  'suspended',
  'killed',
] as const;
export type State = (typeof STATES)[number];

export const REASONS = [
  // These are the reasons for `blocked`.
  'permission',
  'question',
  'dialog',
  'ask',
  'delegated',
  'signal',
  'usage-limit',
  'person',
  'sleeping',
  // These are the reasons for `distracted`. `turn-failed` is an error when no task is open, and so are `stalled` and
  // `looping` when an interrupt has no effect.
  'dropped-task',
  'unfinished',
  'turn-failed',
  'frozen',
  'stalled',
  'looping',
  // These are the reasons for `error`.
  'chronic',
  'crashed',
  'login',
  'context-full',
  'start-failed',
  'undeliverable',
  'reported',
] as const;
export type Reason = (typeof REASONS)[number];

/** How a turn that closed normally has ended, by its last answer. */
export const ENDINGS = ['finished', 'question', 'unfinished'] as const;
export type Ending = (typeof ENDINGS)[number];

/** Whether the agent's turn is stalled or looping, and went on after we had interrupted it. */
export const ignoredInterrupt = ({ state, reason }: { state: State; reason?: Reason | null }): boolean =>
  state === 'error' && (reason === 'stalled' || reason === 'looping');

/** Every allowed move. A move to `initializing` from a later state is a restart or a reset. */
export const TRANSITIONS: Readonly<Record<State, readonly State[]>> = {
  spawned: ['initializing', 'error', 'suspended', 'killed'],
  initializing: ['ready', 'working', 'blocked', 'error', 'suspended', 'killed'],
  ready: ['working', 'blocked', 'initializing', 'error', 'suspended', 'killed'],
  working: ['ready', 'blocked', 'distracted', 'completing', 'initializing', 'error', 'suspended', 'killed'],
  blocked: ['working', 'ready', 'distracted', 'completing', 'initializing', 'error', 'suspended', 'killed'],
  distracted: ['working', 'ready', 'blocked', 'completing', 'initializing', 'error', 'suspended', 'killed'],
  completing: ['working', 'ready', 'blocked', 'initializing', 'error', 'suspended', 'killed'],
  error: ['working', 'ready', 'blocked', 'initializing', 'suspended', 'killed'],
  suspended: ['working', 'ready', 'blocked', 'initializing', 'error', 'killed'],
  killed: ['spawned'],
};

/**
 * Returns the shortest run of allowed moves, without `from`. A look can miss a state, as when a whole turn fits between two
 * looks.
 */
export function routeBetween(from: State, to: State): State[] {
  const routes = new Map<State, State[]>([[from, []]]);
  for (const [state, route] of routes) {
    if (state === to) return route;
    for (const next of TRANSITIONS[state]) if (!routes.has(next)) routes.set(next, [...route, next]);
  }
  throw new Error(`No transitions lead from ${from} to ${to}`);
}
