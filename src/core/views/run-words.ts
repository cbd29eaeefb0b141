// A run in words, for whichever surface shows it.
import { counted, duration } from '../text.ts';
import type { RunView } from './run-view.ts';
import { tokenWords } from './task-words.ts';

const COUNT_WORDS: Record<keyof RunView['counts'], string> = {
  done: 'done',
  held: 'held',
  running: 'running',
  parked: 'waiting for your answer',
  failed: 'failed',
  skipped: 'skipped',
  cancelled: 'cancelled',
  rejected: 'rejected',
  waiting: 'in the backlog',
};

const LIMIT_WORDS: Partial<Record<NonNullable<RunView['reason']>, string>> = {
  tokens: 'has used up its tokens',
  time: 'has run out of time',
  stopped: 'was stopped',
  'not-started': 'did not start',
};

export const taskTotalOf = ({ counts }: Pick<RunView, 'counts'>): number =>
  Object.values(counts).reduce((sum, count) => sum + count, 0);

export const runProgressWords = (run: RunView): string => `${run.counts.done} of ${taskTotalOf(run)} done`;

export function runCountWords({ counts }: Pick<RunView, 'counts'>): string {
  const groups = Object.keys(COUNT_WORDS) as (keyof typeof COUNT_WORDS)[];
  return groups
    .flatMap((group) => (counts[group] > 0 || group === 'done' ? `${counts[group]} ${COUNT_WORDS[group]}` : []))
    .join(', ');
}

/** Completes a sentence about the run. */
export function runStatusWords({ status, reason }: Pick<RunView, 'status' | 'reason'>): string {
  const limit = reason && LIMIT_WORDS[reason];
  if (status === 'paused') return 'is paused';
  if (status === 'ended') return limit ?? 'has finished';
  if (limit) return `${limit}, and is ending`;
  return status === 'starting' ? 'is running its check on the starting commit' : 'is running';
}

export const runSentence = (run: Pick<RunView, 'branch' | 'status' | 'reason' | 'counts'>): string =>
  `The run into ${run.branch} ${runStatusWords(run)}${run.reason === 'not-started' ? '' : `: ${runCountWords(run)}`}.`;

/** Says how long the run took, or has taken so far. */
export const runTimeWords = (run: RunView, now: number): string =>
  duration((run.status === 'ended' ? Date.parse(run.since) : now) - Date.parse(run.startedAt));

export const priceWords = (priceUsd: number): string => `$${priceUsd.toFixed(2)}`;

export function runCostWords({ tokens, tokenBudget, priceUsd }: RunView): string {
  const budget = tokenBudget ? `, of a budget of ${counted(tokenBudget, 'token')}` : '';
  const price = priceUsd === null ? '' : ` Price, as far as the CLIs give one: ${priceWords(priceUsd)}.`;
  return `Tokens: ${tokenWords(tokens) || 'none'}${budget}.${price}`;
}
