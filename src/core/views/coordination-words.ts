// Coordination in words, for whichever surface shows it.
import { counted } from '../text.ts';
import type { CoordinatorView, RequestView, ReviewView, StoreView } from './snapshot.ts';

export function waitWords({ state, signalled, replacedBy }: CoordinatorView): string {
  const awaited = signalled ? 'signalled, and yet to acknowledge' : 'waits for requests or the signal';
  return {
    idle: 'has not begun',
    working: signalled ? awaited : 'at work between waits',
    waiting: awaited,
    parked: `asleep, ${awaited}`,
    dead: 'dead',
    unclaimed: 'nobody waits under this id',
    finished: 'has acknowledged the signal',
    replaced: `replaced by ${replacedBy}`,
  }[state];
}

export const countWords = ({ queued, leased, resolved }: CoordinatorView): string =>
  [queued && `${queued} queued`, leased && `${leased} taken`, resolved && `${resolved} fixed`].filter(Boolean).join(', ');

/** The words leave out the heartbeat's time, so that a row is not redrawn at each one. */
export function heartbeatWords({ state, heartbeatAt }: CoordinatorView): string {
  if (state === 'finished' || state === 'replaced' || state === 'unclaimed') return '';
  return state === 'dead' ? 'no heartbeat' : heartbeatAt === null ? '' : 'heartbeat live';
}

export function requestWords({ attempt, state, worker, issues }: RequestView): string {
  const where = { queued: 'queued', leased: worker ? `with ${worker}` : 'taken', escalated: 'out of attempts' }[state];
  return [`attempt ${attempt}`, where, issues].filter(Boolean).join(' · ');
}

export function reviewWords({ phase, round, consensus, awaits }: ReviewView): string {
  const doing = { implement: 'implementing', validate: 'validating', decide: 'deciding', escalated: 'waiting for you' }[phase];
  const names = awaits.map((id) => id.split('/').at(-1)).join(', ');
  return [`${doing}${names && ` (${names})`}`, `round ${round}`, consensus !== null && `consensus ${consensus}`]
    .filter(Boolean)
    .join(' · ');
}

export const storeWords = ({ kind, connected, waiting }: StoreView): string =>
  `${kind === 'redis' ? 'Redis' : 'files'}${connected ? '' : ', unreachable'}${waiting > 0 && !connected ? `, ${counted(waiting, 'write')} waiting` : ''}`;
