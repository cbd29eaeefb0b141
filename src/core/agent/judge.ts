// Decides which state the facts of one look call for.
import type { Clock, Policy } from '../policy.ts';
import { type Agent, owesWork, pendingTurnOf } from './agent.ts';
import { type Facts, isGone } from './facts.ts';
import { INTERRUPT_WAIT_MS, interruptedByUs, personIsIn } from './interrupts.ts';
import { isLimited, limitEndsAt, mayCloseLimitMenu } from './limits.ts';
import { ignoredInterrupt, type Reason, type State } from './states.ts';
import { EMPTY_TURN_GAP_MS, hasFailed } from './transcript.ts';
import { sleepEndsAt } from './wake-ups.ts';

/** A queued prompt starts about 150 ms after the turn before it, and Claude Code's log trails its status by up to 250 ms. */
export const SETTLE_MS = 500;
const PERSON_GRACE_MS = 5 * 60_000;
export const START_LIMIT_MS = 60_000;

export interface Verdict {
  state: State;
  reason?: Reason;
  /** When the same facts would give another verdict. */
  until?: number;
}

function judgeGone(agent: Agent, facts: Facts): Verdict {
  const crashed = facts.life === 'crashed' || (facts.life === 'vanished' && owesWork(agent));
  if (!crashed || agent.state === 'killed') return { state: 'killed' };
  if (agent.paused) return { state: 'suspended' };
  const neverRan = facts.life === 'crashed' && agent.launch?.up === false && agent.launch.restarts.length === 0;
  return { state: 'error', reason: neverRan ? 'start-failed' : 'crashed' };
}

function judgeStarting(agent: Agent, { now, awakeSince }: Clock): Verdict {
  if (!agent.launch || agent.launch.up) return { state: 'initializing' };
  if (agent.reason === 'start-failed') return { state: 'error', reason: 'start-failed' };
  const until = Math.max(agent.since, awakeSince) + START_LIMIT_MS;
  return agent.state !== 'initializing' || now < until
    ? { state: 'initializing', until }
    : { state: 'error', reason: 'start-failed' };
}

/** Gives `distracted` once `limitMs` have passed since `from`. A distraction already shown outlives a restart or a sleep. */
function distractedAfter(agent: Agent, reason: Reason, from: number, limitMs: number, clock: Clock): Verdict {
  const shown = (agent.state === 'distracted' || ignoredInterrupt(agent)) && from <= agent.since;
  const until = Math.max(from, shown ? 0 : clock.awakeSince) + limitMs;
  return clock.now >= until ? { state: 'distracted', reason } : { state: 'working', until };
}

function judgeOpenTurn(agent: Agent, facts: Facts, clock: Clock, policy: Policy): Verdict {
  if (agent.coordinating === 'waiting' && facts.life === 'running') return { state: 'blocked', reason: 'signal' };
  if (clock.now < (facts.sleepsUntil ?? 0)) return { state: 'blocked', reason: 'sleeping', until: facts.sleepsUntil };
  if (clock.now < (facts.retriesAt ?? 0)) return { state: 'blocked', reason: 'usage-limit', until: facts.retriesAt };
  const healthy: State = agent.completing || agent.task?.isInCheck ? 'completing' : 'working';
  if (!policy.enabled) return { state: healthy };
  const verdicts: Verdict[] = [];
  const progressAt = facts.progressAt === undefined ? undefined : Math.max(facts.progressAt, agent.quietSince ?? 0);
  if (facts.drawnAt !== undefined) {
    verdicts.push(distractedAfter(agent, 'frozen', Math.max(facts.drawnAt, progressAt ?? 0), policy.distractionMs, clock));
  }
  if (facts.looping) verdicts.push({ state: 'distracted', reason: 'looping' });
  if (progressAt !== undefined && !facts.busyWith)
    verdicts.push(distractedAfter(agent, 'stalled', progressAt, policy.stallMs, clock));
  const until = verdicts.length > 0 ? Math.min(...verdicts.map((verdict) => verdict.until ?? Infinity)) : undefined;
  const distracted = verdicts.find((verdict) => verdict.state === 'distracted');
  return distracted ? judgeInterrupt(agent, facts, distracted, clock) : { state: healthy, until };
}

/** A turn that is still stalled or looping well after our interrupt needs a person. */
function judgeInterrupt(agent: Agent, facts: Facts, distracted: Verdict, { now, awakeSince }: Clock): Verdict {
  if (distracted.reason === 'frozen' || !interruptedByUs(agent, facts.turn)) return distracted;
  const until = Math.max(agent.interruptedAt ?? 0, ignoredInterrupt(agent) ? 0 : awakeSince) + INTERRUPT_WAIT_MS;
  return now < until ? { ...distracted, until } : { state: 'error', reason: distracted.reason };
}

/** Whether the agent is in a run of turns that follow each other with no person and no tool call. */
export const isInEmptyTurns = ({ repeatsEmptyTurns, turn }: Facts, now: number): boolean =>
  repeatsEmptyTurns === true &&
  (turn?.outcome === 'open' || (turn?.outcome === 'done' && now < (turn.endedAt ?? 0) + EMPTY_TURN_GAP_MS));

/** An interrupt can miss a turn that is over so soon, so it is tried for some time before a person is asked. */
function judgeEmptyTurns(agent: Agent, { now, awakeSince }: Clock, policy: Policy): Verdict {
  const givenUpAt = Math.max(agent.since, awakeSince) + policy.nudgeDelayMs + INTERRUPT_WAIT_MS;
  const hasNoEffect = ignoredInterrupt(agent) || (agent.state === 'distracted' && (agent.interruptedAt ?? 0) > givenUpAt);
  return { state: hasNoEffect ? 'error' : 'distracted', reason: 'looping', until: now + EMPTY_TURN_GAP_MS };
}

function judgeSleep(agent: Agent): Verdict | undefined {
  const until = sleepEndsAt(agent);
  return until === undefined ? undefined : { state: 'blocked', reason: 'sleeping', until };
}

/** A shell that runs in the background may be what the agent is waiting for. */
const idleLimitMs = ({ backgroundShell }: Facts, { stallMs, distractionMs }: Policy): number =>
  backgroundShell ? Math.max(stallMs, distractionMs) : distractionMs;

/** A coordinator may end its turn before the signal, as it is woken. A turn that failed was not ended on purpose. */
const awaitsSignal = (agent: Agent, facts: Facts): boolean => agent.coordinating !== undefined && !hasFailed(facts.turn);

function judgeOpenTask(agent: Agent, facts: Facts, clock: Clock, policy: Policy): Verdict {
  const asked = pendingTurnOf(agent);
  if (asked?.ending === 'question' && (asked.isPastReminding || agent.nudges >= policy.maxDistractions))
    return { state: 'blocked', reason: 'question' };
  if (personIsIn(agent, facts)) {
    const endedAt = facts.turn?.endedAt ?? agent.closedAt ?? clock.now;
    const until = Math.max(endedAt, agent.reason === 'person' ? clock.awakeSince : 0) + PERSON_GRACE_MS;
    if (clock.now < until) return { state: 'blocked', reason: 'person', until };
  }
  if (awaitsSignal(agent, facts)) return { state: 'blocked', reason: 'signal' };
  const asleep = judgeSleep(agent);
  if (asleep) return asleep;
  if (!policy.enabled) return { state: 'working' };
  // Our own interrupt ended the turn, and the nudge that belongs to it is still to come.
  const nudgeIsDue = agent.state === 'distracted' && (agent.interruptedAt ?? -1) >= agent.since;
  if (nudgeIsDue && (agent.nudgedAt ?? -1) < agent.since) return { state: 'distracted', reason: agent.reason };

  const failed = hasFailed(facts.turn);
  const reason = facts.life === 'paused' ? 'frozen' : failed ? 'turn-failed' : 'dropped-task';
  return distractedAfter(agent, reason, agent.quietSince ?? clock.now, idleLimitMs(facts, policy), clock);
}

function judgeWithoutTask(agent: Agent, facts: Facts, clock: Clock, policy: Policy): Verdict {
  if (awaitsSignal(agent, facts)) return { state: 'blocked', reason: 'signal' };
  if (hasFailed(facts.turn)) return { state: 'error', reason: 'turn-failed' };
  const asleep = judgeSleep(agent);
  if (asleep) return asleep;
  const lastTurn = pendingTurnOf(agent);
  if (lastTurn?.ending !== 'unfinished' || !policy.enabled) return { state: 'ready' };
  // The answer says that it has stopped, so the time counts whether or not a supervisor was looking.
  const until = lastTurn.endedAt + idleLimitMs(facts, policy);
  if (clock.now >= until) return { state: 'distracted', reason: 'unfinished' };
  return facts.backgroundShell ? { state: 'ready', until } : { state: 'working', until };
}

function judgeClosedTurn(agent: Agent, facts: Facts, clock: Clock, policy: Policy): Verdict {
  const settledAt = (agent.closedAt ?? clock.now) + SETTLE_MS;
  const wasInTurn = ['working', 'completing', 'blocked', 'distracted'].includes(agent.state);
  if (wasInTurn && clock.now < settledAt) {
    const closing = (agent.completing || agent.task?.isInCheck) && agent.state === 'working';
    return { state: closing ? 'completing' : agent.state, reason: agent.reason, until: settledAt };
  }

  const { turn } = facts;
  if (turn?.login) return { state: 'error', reason: 'login' };
  if (turn?.isContextFull && hasFailed(turn) && !agent.task?.isInCheck) return { state: 'error', reason: 'context-full' };
  if (isLimited(turn, clock.now)) return { state: 'blocked', reason: 'usage-limit', until: limitEndsAt(turn) };
  const [wait] = agent.awaits;
  if (wait) return { state: 'blocked', reason: wait.kind };
  if (agent.task?.isInCheck) return { state: 'completing' };
  return agent.task ? judgeOpenTask(agent, facts, clock, policy) : judgeWithoutTask(agent, facts, clock, policy);
}

/** A usage limit's menu needs a person only if nothing else will close it, and its reset is not known to be still to come. */
function judgeDialog(agent: Agent, facts: Facts, { now }: Clock, policy: Policy): Verdict {
  if (isLimited(facts.turn, now)) return { state: 'blocked', reason: 'usage-limit', until: limitEndsAt(facts.turn) };
  return { state: 'blocked', reason: mayCloseLimitMenu(agent, facts, policy) ? 'usage-limit' : 'dialog' };
}

/** Returns the state that the facts call for. The first rule that applies decides, so two sources never have to be weighed. */
export function judge(agent: Agent, facts: Facts, clock: Clock, policy: Policy): Verdict {
  if (agent.ended === 'stopped') return { state: 'killed' };
  if (isGone(facts)) return judgeGone(agent, facts);
  if (agent.paused) return { state: 'suspended' };
  if (facts.waiting === 'login') return { state: 'error', reason: 'login' };
  if (agent.fault) return { state: 'error', reason: agent.fault.reason };
  if (facts.waiting === 'dialog') return judgeDialog(agent, facts, clock, policy);
  if (facts.waiting) return { state: 'blocked', reason: facts.waiting };
  // A process starts once: a blank frame between two screens is no new start.
  if (!facts.started && !agent.process?.started) return judgeStarting(agent, clock);
  if (policy.enabled && isInEmptyTurns(facts, clock.now)) return judgeEmptyTurns(agent, clock, policy);
  return facts.turnOpen ? judgeOpenTurn(agent, facts, clock, policy) : judgeClosedTurn(agent, facts, clock, policy);
}

/**
 * This is only a hint, on which nothing acts. The limit is fixed because that did better than limits learnt for each model
 * and tool.
 */
export function isUnusuallyQuiet(agent: Agent, facts: Facts | undefined, now: number, policy: Policy): boolean {
  if (agent.state !== 'working' || !facts?.turnOpen || facts.progressAt === undefined || policy.quietMs === 0) return false;
  return now - Math.max(facts.progressAt, agent.quietSince ?? 0) >= policy.quietMs;
}
