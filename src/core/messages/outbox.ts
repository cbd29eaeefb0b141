// Which message may be typed next, and what became of one that was.
import type { Agent, Intent } from '../agent/agent.ts';
import { type Composer, type Facts, isGone } from '../agent/facts.ts';
import { SETTLE_MS } from '../agent/judge.ts';
import type { Clock } from '../policy.ts';
import { unspaced } from '../text.ts';
import type { Delivery } from './message.ts';
import { marker } from './prompts.ts';

const HOLD_WORDS = {
  'not-running': 'the agent is not running',
  starting: 'the agent is starting',
  busy: 'the agent is in a turn',
  dialog: 'a dialog is showing',
  draft: 'someone has typed a draft',
  'copy-mode': 'the pane is in copy mode',
  synchronized: 'its window synchronizes input between panes',
  'input-off': 'input to the pane is switched off',
  'no-composer': 'its prompt is not on the screen',
  'no-submit-key': "its CLI's settings leave no key that sends a prompt",
  'no-interrupt-key': "its CLI's settings leave no key that interrupts a turn",
  'no-api': 'it was started with no port, and takes this only through one',
  'process-stopped': 'its process is stopped or in the background',
  suspended: 'the agent is suspended',
  'not-enlisted': 'no person has sent this agent anything yet',
  'watch-only': 'its prompt box is not known, and your config has no "composer" pattern for its CLI',
  'task-open': 'another task is open',
  error: 'the agent needs a person first',
  person: 'a person is working with the agent',
  'usage-limit': 'the agent is at its usage limit',
  'context-full': "the agent's context is full",
  'send-failed': 'the last attempt failed, and another will follow',
  'host-away': 'its machine has not been heard from',
  'disk-error': 'the ledger cannot be written',
} as const;
export type HoldReason = keyof typeof HOLD_WORDS;

export const holdWords = (reason: string): string =>
  Object.hasOwn(HOLD_WORDS, reason) ? HOLD_WORDS[reason as HoldReason] : reason;

const HOLD_REMEDIES: Partial<Record<HoldReason, string>> = {
  'not-running': 'Start it again.',
  draft: 'Send or clear the draft in its terminal.',
  'copy-mode': 'Press q in its terminal.',
  synchronized: 'Switch synchronize-panes off in its window.',
  'input-off': 'Switch it on with "tmux select-pane -e".',
  'no-composer': 'Close whatever covers the prompt in its terminal, or make its window larger.',
  'no-submit-key': 'Bind a key to submitting in its settings.',
  'process-stopped': 'Bring it back with "fg" in its terminal.',
  'not-enlisted': 'Send it something yourself, or discard the message.',
  'disk-error': 'Free some space on the disk.',
};

export const holdRemedy = (reason: string): string | undefined =>
  Object.hasOwn(HOLD_REMEDIES, reason) ? HOLD_REMEDIES[reason as HoldReason] : undefined;

export const MAX_ATTEMPTS = 6;
/** Receipts take under a second on an idle machine, and have been seen to take 30 s on a starved one. */
const RECEIPT_WAIT_MS = 45_000;
export const RESUBMIT_AFTER_MS = 3000;
/** A dying process may still be writing. */
const FINAL_WRITE_MS = 1000;

/** Returns 2, 4, 8, 16 or 32 s, spread by a quarter so that agents that failed together do not retry together. */
export const backOffMs = (attempts: number, random: number): number => Math.round(1000 * 2 ** attempts * (0.75 + random / 2));

/** Returns why no text at all may go to this agent now, as far as the facts say. The screen is read later, just before typing. */
export function reasonNotToType(agent: Agent, facts: Facts, now: number): HoldReason | undefined {
  if (agent.ended || isGone(facts)) return 'not-running';
  if (agent.paused) return 'suspended';
  if (facts.watchOnly) return 'watch-only';
  // What has been typed is followed up, also if it was the one nudge that needs no enlisting.
  if (!agent.enlisted && !agent.intent) return 'not-enlisted';
  if (facts.life === 'paused') return 'process-stopped';
  if (facts.waiting) return 'dialog';
  if (!facts.started) return 'starting';
  if (facts.turnOpen || now < (agent.closedAt ?? now) + SETTLE_MS) return 'busy';
  return undefined;
}

function reasonToHoldLane(agent: Agent, lane: readonly Delivery[], head: Delivery, now: number): HoldReason | undefined {
  if (head.opensTask && agent.task) return 'task-open';
  if (agent.reason === 'usage-limit' || agent.reason === 'context-full') return agent.reason;
  if (now < (head.retryAt ?? 0)) return 'send-failed';
  // A person's own message overrides these, and takes along what is ahead of it so that order is kept.
  if (lane.some((delivery) => delivery.vouched && delivery.at >= agent.since)) return undefined;
  if (agent.reason === 'chronic' || agent.reason === 'login' || agent.reason === 'reported') return 'error';
  return agent.reason === 'person' ? 'person' : undefined;
}

export interface DeliveryPlan {
  next?: Delivery;
  /** The head of each lane that must wait. */
  held: [Delivery, HoldReason][];
}

/** Tasks are one lane and all else another, so that an answer is never stuck behind a task that needs it. */
export function planDeliveries(agent: Agent, facts: Facts, pending: readonly Delivery[], now: number): DeliveryPlan {
  const plan: DeliveryPlan = { held: [] };
  const agentReason = reasonNotToType(agent, facts, now);
  for (const isTaskLane of [true, false]) {
    const lane = pending.filter((delivery) => delivery.opensTask === isTaskLane);
    const [head] = lane;
    if (!head || head.state === 'sent') continue;
    const laneReason = reasonToHoldLane(agent, lane, head, now);
    const reason =
      laneReason === 'task-open' && agentReason !== 'not-running'
        ? laneReason
        : (agentReason ?? laneReason ?? (agent.intent && 'busy'));
    if (reason) plan.held.push([head, reason]);
    // An agent must hear that a task is off before it is given the next.
    else if (!plan.next || head.sequence < plan.next.sequence || lane.some(({ aboutTask }) => aboutTask)) plan.next = head;
  }
  return plan;
}

export const holdsOnly = (composer: Composer, text: string): boolean =>
  composer.kind === 'draft' && (unspaced(composer.text) === unspaced(text) || composer.pastedLength === text.length);

/** In a small pane, the end of our text may be all that shows of it. */
const showsEndOf = (composer: Composer, text: string): boolean =>
  composer.kind === 'draft' && composer.text !== '' && unspaced(text).endsWith(unspaced(composer.text));

export type IntentVerdict =
  | { kind: 'wait'; until?: number }
  /** The composer must be read before anything can be decided. */
  | { kind: 'look' }
  | { kind: 'submit' }
  /** The text provably did not arrive. `counts` is false when the cause was the agent's death, not the send. */
  | { kind: 'again'; counts: boolean }
  | { kind: 'unconfirmed' }
  | { kind: 'failed'; reason: string };

/** The text may have reached a conversation whose log we do not see, so only a person can allow a second copy. */
const NOT_IN_LOG: IntentVerdict = {
  kind: 'failed',
  reason: 'It was typed, and did not turn up in the log. Look at the terminal, and retry it if it is missing.',
};

/** If a process ran its own turns, and has ended without logging the text, the text was lost with it. */
function judgeAfterExit(intent: Intent, { now, awakeSince }: Clock): IntentVerdict {
  const until = intent.mayGoElsewhere ? Math.max(intent.at, awakeSince) + RECEIPT_WAIT_MS : intent.at + FINAL_WRITE_MS;
  if (now < until) return { kind: 'wait', until };
  return intent.mayGoElsewhere ? NOT_IN_LOG : { kind: 'again', counts: false };
}

/** Decides what to do about pasted text whose receipt is not in the log. */
export function judgeIntent(intent: Intent, agent: Agent, facts: Facts, clock: Clock, composer?: Composer): IntentVerdict {
  const { now } = clock;
  if (agent.ended || isGone(facts) || agent.process?.birth !== intent.birth) return judgeAfterExit(intent, clock);
  // Text that arrived mid-turn is queued by the CLI, and logged when that turn ends.
  if (reasonNotToType(agent, facts, now)) return { kind: 'wait' };
  if (now < intent.at + RESUBMIT_AFTER_MS) return { kind: 'wait', until: intent.at + RESUBMIT_AFTER_MS };
  if (!composer) return { kind: 'look' };
  const showsItsEnd = showsEndOf(composer, intent.text);
  const isScrolledText = showsItsEnd && composer.kind === 'draft' && composer.isStartHidden === true;
  if (!intent.resubmitted && (holdsOnly(composer, intent.text) || isScrolledText)) return { kind: 'submit' };

  const until = Math.max(intent.at, agent.closedAt ?? 0, clock.awakeSince) + RECEIPT_WAIT_MS;
  const inComposer = composer.kind === 'draft' && composer.text.includes(marker(intent.id));
  if (intent.turnSeen && !facts.log && !inComposer) return { kind: 'unconfirmed' };
  if (now < until) return { kind: 'wait', until };
  if (inComposer || showsItsEnd)
    return { kind: 'failed', reason: 'It is still in the prompt box. Open the terminal, and send or clear it.' };
  return intent.turnSeen || composer.kind === 'empty' ? NOT_IN_LOG : { kind: 'wait' };
}
