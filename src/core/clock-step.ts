// When the machine's clock is set back, every time that was noted before lies too late, and timers would wait that long.
import type { Agent } from './agent/agent.ts';
import type { CoordinationState, Coordinator } from './coordination/coordinator.ts';
import type { Delivery } from './messages/message.ts';
import type { RunState } from './work/run.ts';
import { withParkingMoved } from './work/step.ts';
import type { Task } from './work/task.ts';

/** A smaller step only delays a timer by as much, and two programs can disagree by this much about the time. */
export const CLOCK_SLACK_MS = 2000;

/** The clock was set back by `byMs`, and then showed `at`. */
export interface ClockStep {
  at: number;
  byMs: number;
}

/**
 * Returns a time as the present clock would have given it. One from between the step and now is taken to be of that clock
 * already.
 */
export function afterStep(time: number, step: ClockStep, now: number): number {
  const isOfPresentClock = time >= step.at && time <= now + CLOCK_SLACK_MS;
  return isOfPresentClock || time <= 0 ? time : time - step.byMs;
}

type Move = (time: number) => number;
type TimeField<T> = { [Key in keyof T]-?: T[Key] extends number | undefined ? Key : never }[keyof T];

function moved<T extends object>(record: T, fields: TimeField<T>[], move: Move): T {
  const times = fields.flatMap((field) => (typeof record[field] === 'number' ? [[field, move(record[field])]] : []));
  return { ...record, ...Object.fromEntries(times) };
}

/**
 * An agent's history keeps the times that the clock showed, and `episode` is only ever compared with itself, so neither is
 * moved.
 */
function movedAgent(agent: Agent, move: Move): Agent {
  const { launch, task, awaits, fault, intent, chain, lastTurn } = agent;
  return {
    ...moved(
      agent,
      [
        'since',
        'lastActivity',
        'nudgedAt',
        'interruptedAt',
        'stopTurnAt',
        'quietSince',
        'closedAt',
        'limitHandled',
        'workTurnAt',
      ],
      move,
    ),
    launch: launch && { ...moved(launch, ['at'], move), restarts: launch.restarts.map(move) },
    task: task && moved(task, ['startedAt'], move),
    awaits: awaits.map((wait) => moved(wait, ['since'], move)),
    fault: fault && moved(fault, ['at'], move),
    intent: intent && moved(intent, ['at'], move),
    chain: chain && moved(chain, ['since'], move),
    lastTurn: lastTurn && moved(lastTurn, ['endedAt'], move),
  };
}

const movedDelivery = (delivery: Delivery, move: Move): Delivery => ({
  ...moved(delivery, ['at', 'since', 'retryAt'], move),
  chain: delivery.chain && moved(delivery.chain, ['since'], move),
});

const movedTask = (task: Task, move: Move): Task => ({
  ...moved(withParkingMoved(task, move), ['createdAt', 'since'], move),
  periods: task.periods.map((period) => moved(period, ['from', 'to'], move)),
  run: task.run && moved(task.run, ['clockFrom'], move),
});

const movedCoordinator = (coordinator: Coordinator, move: Move): Coordinator => ({
  ...moved(coordinator, ['quietSince', 'waitingSince', 'signalledAt', 'diedAt'], move),
  leases: coordinator.leases.map((lease) => moved(lease, ['at'], move)),
  ack: coordinator.ack && moved(coordinator.ack, ['at'], move),
});

interface TimedRecords extends CoordinationState, RunState {
  deliveries(): readonly Delivery[];
}

/** Moves every time in the ledger that a timer counts from. */
export function applyStep(records: TimedRecords, step: ClockStep, now: number): void {
  const move: Move = (time) => afterStep(time, step, now);
  for (const agent of records.agents()) records.putAgent(movedAgent(agent, move));
  for (const delivery of records.deliveries()) records.putDelivery(movedDelivery(delivery, move));
  for (const task of records.tasks()) records.putTask(movedTask(task, move));
  // The end of a run is a time of day, which the person has given, so it stays.
  const run = records.run();
  if (run) records.putRun(moved(run, ['startedAt', 'since', 'seenAt'], move));
  for (const coordinator of records.coordinators()) records.putCoordinator(coordinator.id, movedCoordinator(coordinator, move));
}

/** Returns the smallest step that explains the ledger's times, for a clock that was set back while nobody supervised. */
export function stepShownBy(records: TimedRecords, now: number): ClockStep | undefined {
  const latestOf = ({ since, lastActivity, quietSince = 0, closedAt = 0, launch, intent }: Agent): number =>
    Math.max(since, lastActivity, quietSince, closedAt, launch?.at ?? 0, intent?.at ?? 0);
  const times = [
    ...records.agents().map(latestOf),
    ...records.deliveries().map(({ since }) => since),
    ...records.coordinators().map(({ quietSince }) => quietSince),
  ];
  const byMs = times.reduce((latest, time) => Math.max(latest, time), 0) - now;
  return byMs > CLOCK_SLACK_MS ? { at: now, byMs } : undefined;
}
