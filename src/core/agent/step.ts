// One step of an agent's state machine: from its record and the facts to its next record and what to do to it.
import { type Clock, nudgesUnfinished, type Policy, recovers } from '../policy.ts';
import { type Agent, type Launch, moveTo, wasCutOff } from './agent.ts';
import { type Facts, isGone } from './facts.ts';
import { interruptedByUs, personIsIn } from './interrupts.ts';
import { isInEmptyTurns, judge, SETTLE_MS, type Verdict } from './judge.ts';
import { limitEndsAt, limitMenuClosesAt, mayCloseLimitMenu } from './limits.ts';
import { withTurnRecorded } from './last-turn.ts';
import { withNewProcess } from './transitions/process.ts';
import { withCountCleared } from './transitions/recovery.ts';
import { withWakeUps } from './wake-ups.ts';

const RESTART_LIMIT = 3;
const RESTART_WINDOW_MS = 10 * 60_000;

export type Effect =
  | { kind: 'nudge' }
  | { kind: 'interrupt' }
  /** This tells the agent that the usage limit has reset. */
  | { kind: 'resume' }
  | { kind: 'close-limit-menu' }
  | { kind: 'restart'; fresh: boolean; carryOn: boolean };

export interface Step {
  agent: Agent;
  /** What should be done now. It is never queued: if it cannot be done, the next step decides afresh. */
  effect?: Effect;
  /** When to step again even if no fact changes. */
  wakeAt?: number;
}

/** A later turn, or one in which a person has spoken since, is not the task's. A turn that has just begun may not show yet. */
function isTurnToStop(stopTurnAt: number, { turnOpen, turn }: Facts, now: number): boolean {
  if (Math.max(turn?.startedAt ?? 0, turn?.personAt ?? 0) > stopTurnAt) return false;
  return turnOpen || now < stopTurnAt + SETTLE_MS;
}

/** Takes into the record what must outlive the facts of one look. */
function withFactsRecorded(before: Agent, facts: Facts, now: number): Agent {
  const personTypedSinceFault = (facts.turn?.personAt ?? 0) > (before.fault?.at ?? Infinity);
  const cleared = personTypedSinceFault ? withCountCleared(before) : before;
  if (isGone(facts)) return { ...cleared, paused: cleared.paused && facts.life === 'crashed' };

  const agent = { ...withWakeUps(withTurnRecorded(cleared, facts, now), facts, now) };
  agent.closedAt = facts.turnOpen ? undefined : (agent.closedAt ?? now);
  if (agent.closedAt !== undefined && now >= agent.closedAt + SETTLE_MS) agent.completing = false;
  if (facts.started) {
    agent.conversation = facts.conversation;
    agent.log = facts.log;
    if (agent.process && !agent.process.started) agent.process = { ...agent.process, started: true };
    if (agent.launch && !agent.launch.up) agent.launch = { ...agent.launch, up: true };
  }
  if (agent.stopTurnAt !== undefined && !isTurnToStop(agent.stopTurnAt, facts, now)) agent.stopTurnAt = undefined;
  if (agent.intent && facts.turnOpen && !agent.intent.turnSeen) agent.intent = { ...agent.intent, turnSeen: true };
  if ((facts.turn?.personAt ?? 0) > (agent.chain?.since ?? Infinity)) agent.chain = undefined;

  const activeAt = facts.progressAt ?? facts.quietSince ?? (facts.turnOpen ? now : 0);
  agent.lastActivity = Math.max(agent.lastActivity, Math.min(activeAt, now));
  // The clock runs from the end of the last turn, also when that whole turn fell between two looks.
  if (!facts.turnOpen) {
    const turnEndedAt = facts.quietSince ?? Math.min(facts.turn?.endedAt ?? 0, now);
    const justClosed = before.closedAt === undefined && facts.quietSince === undefined;
    agent.quietSince = Math.max(agent.quietSince ?? now, turnEndedAt, justClosed ? now : 0);
  } else if (before.closedAt !== undefined) {
    agent.quietSince = now;
  }
  return agent;
}

/** Returns a launch's recent restarts with one more, or undefined if it has had all that it may. */
export function oneMoreRestart({ restarts }: Launch, now: number): number[] | undefined {
  const recent = restarts.filter((at) => now - at < RESTART_WINDOW_MS);
  return recent.length < RESTART_LIMIT ? [...recent, now] : undefined;
}

function decideRestart(agent: Agent, facts: Facts, now: number, policy: Policy): Step | undefined {
  const { launch } = agent;
  const hasGivenUp = agent.state === 'error' && (agent.reason === 'crashed' || agent.reason === 'start-failed');
  if (!launch || facts.life !== 'crashed' || hasGivenUp || agent.paused || agent.ended === 'stopped') return undefined;
  if (!recovers(policy) || agent.state === 'killed') return undefined;

  // A conversation that cannot be resumed is part of the same restart, not another crash.
  if (launch.resumed && !launch.up && !facts.signalled) {
    return {
      agent: withNewProcess(agent, now, 'its conversation could not be resumed'),
      effect: { kind: 'restart', fresh: true, carryOn: false },
    };
  }
  const restarts = oneMoreRestart(launch, now);
  if (!restarts || (!launch.up && launch.restarts.length === 0)) return undefined;
  const counted = { ...agent, launch: { ...launch, restarts } };
  return {
    agent: withNewProcess(counted, now, 'restarted after a crash'),
    effect: { kind: 'restart', fresh: false, carryOn: wasCutOff(agent) },
  };
}

/** Counts a distraction, and turns the one past the limit into an error. */
function countDistraction(agent: Agent, verdict: Verdict, now: number, policy: Policy): { agent: Agent; verdict: Verdict } {
  if (verdict.state !== 'distracted' || agent.intent) return { agent, verdict };
  const isUnfinished = verdict.reason === 'unfinished';
  if (!agent.task && !isUnfinished) return { agent: agent.state === 'distracted' ? agent : { ...agent, episode: now }, verdict };
  const counted = { ...agent, distractionCount: agent.nudges + 1, episode: agent.episode ?? now };
  // The limit is for automatic nudges. A person may click as often as they like.
  const hasLimit = !isUnfinished || nudgesUnfinished(policy);
  if (!hasLimit || counted.distractionCount <= policy.maxDistractions) return { agent: counted, verdict };
  return { agent: { ...counted, fault: { reason: 'chronic', at: now } }, verdict: { state: 'error', reason: 'chronic' } };
}

function nudgeOrInterrupt(agent: Agent, facts: Facts, clock: Clock, policy: Policy): Omit<Step, 'agent'> {
  const mayNudge = agent.task !== undefined || (agent.reason === 'unfinished' && nudgesUnfinished(policy));
  if (!mayNudge || agent.reason === 'frozen' || (facts.turnOpen && personIsIn(agent, facts))) return {};
  const dueAt = Math.max(agent.since, agent.nudgedAt ?? 0, clock.awakeSince) + policy.nudgeDelayMs;
  if (clock.now < dueAt) return { wakeAt: dueAt };
  if (!facts.turnOpen) return isInEmptyTurns(facts, clock.now) ? {} : { effect: { kind: 'nudge' } };
  return interruptedByUs(agent, facts.turn) ? {} : { effect: { kind: 'interrupt' } };
}

function decideRecovery(agent: Agent, facts: Facts, clock: Clock, policy: Policy): Omit<Step, 'agent'> {
  if (agent.intent || facts.watchOnly || facts.life !== 'running') return {};
  // The user's own setting allows this one nudge into an agent that is otherwise only watched.
  if (!agent.enlisted) return agent.reason === 'unfinished' ? nudgeOrInterrupt(agent, facts, clock, policy) : {};
  const { turn } = facts;
  // A cancel or a budget is the person's own wish, so it does not depend on automatic recovery.
  if (agent.stopTurnAt !== undefined)
    return facts.turnOpen && !agent.paused && !interruptedByUs(agent, turn) ? { effect: { kind: 'interrupt' } } : {};
  if (!recovers(policy)) return {};
  if (agent.reason === 'usage-limit' && mayCloseLimitMenu(agent, facts, policy)) {
    const dueAt = limitMenuClosesAt(agent, facts, clock);
    return clock.now < dueAt ? { wakeAt: dueAt } : { effect: { kind: 'close-limit-menu' } };
  }
  const limitOver = turn?.outcome === 'limited' && clock.now >= limitEndsAt(turn) && agent.limitHandled !== turn.endedAt;
  const free = ['ready', 'working', 'distracted'].includes(agent.state);
  if (limitOver && free && !facts.turnOpen) return { effect: { kind: 'resume' } };
  return agent.state === 'distracted' ? nudgeOrInterrupt(agent, facts, clock, policy) : {};
}

/** Makes one agent's whole decision: its next record, and at most one thing to do to it. */
export function step(before: Agent, facts: Facts, clock: Clock, configured: Policy): Step {
  // Whoever starts a run asks for its agents to be kept going, whatever the config says about the others.
  const policy = before.launch?.bounds ? { ...configured, enabled: true, autoRecovery: true } : configured;
  const restarted = decideRestart(before, facts, clock.now, policy);
  if (restarted) return restarted;

  let known = withFactsRecorded(before, facts, clock.now);
  let judged = judge(known, facts, clock, policy);
  // Time spent waiting with good reason, or suspended, is not time spent distracted, so the clock starts when that ends.
  const wasHeldUp = ['blocked', 'suspended', 'error', 'initializing', 'spawned'].includes(before.state);
  if (wasHeldUp && (judged.state === 'distracted' || judged.state === 'working')) {
    known = { ...known, quietSince: clock.now };
    judged = judge(known, facts, clock, policy);
  }
  const { agent: counted, verdict } = countDistraction(known, judged, clock.now, policy);
  const agent = moveTo(counted, verdict.state, clock.now, { reason: verdict.reason });
  const { effect, wakeAt } = decideRecovery(agent, facts, clock, policy);
  const settledAt = agent.closedAt === undefined ? undefined : agent.closedAt + SETTLE_MS;
  const times = [verdict.until, wakeAt, settledAt].filter(
    (at): at is number => at !== undefined && at > clock.now && at < Infinity,
  );
  return { agent, effect, wakeAt: times.length > 0 ? Math.min(...times) : undefined };
}
