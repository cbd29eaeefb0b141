// The wake-ups that an agent has scheduled for itself. They are kept in its record, as its log is only read from its latest turn on.
import type { Agent, WakeUp } from './agent.ts';
import type { Facts } from './facts.ts';

/** A CLI looks for due wake-ups only now and then. One that is later than this is not coming. */
const LATE_MS = 90_000;
const CLOCK_SKEW_MS = 1000;

const endOf = ({ at, repeatsUntil }: WakeUp): number => repeatsUntil ?? at + LATE_MS;

export function withWakeUps(agent: Agent, { wakeUps: logged = [], turn }: Facts, now: number): Agent {
  const known = agent.wakeUps ?? [];
  const hasCome = ({ at, repeatsUntil }: WakeUp): boolean => !repeatsUntil && (turn?.startedAt ?? 0) >= at - CLOCK_SKEW_MS;
  const standing = [...known.filter(({ id }) => !logged.some((other) => other.id === id)), ...logged].filter(
    (wakeUp) => now < endOf(wakeUp) && !hasCome(wakeUp),
  );
  const isSame = standing.length === known.length && standing.every(({ setAt }, index) => setAt === known[index]?.setAt);
  return isSame ? agent : { ...agent, wakeUps: standing.length > 0 ? standing : undefined };
}

/** A wake-up from before a task began is about something else, and does not excuse leaving that task. */
const relevantWakeUps = ({ wakeUps = [], task }: Agent): WakeUp[] =>
  wakeUps.filter(({ setAt }) => setAt >= (task?.startedAt ?? 0));

/** Returns until when the agent may be asleep, or undefined if it is not. */
export function sleepEndsAt(agent: Agent): number | undefined {
  const ends = relevantWakeUps(agent).map(endOf);
  return ends.length > 0 ? Math.min(...ends) : undefined;
}

/** Returns the time of its next wake-up, if that is known. */
export function wakesAt(agent: Agent): number | undefined {
  const times = relevantWakeUps(agent).flatMap(({ at, repeatsUntil }) => (repeatsUntil && at <= agent.since ? [] : at));
  return times.length > 0 ? Math.min(...times) : undefined;
}
