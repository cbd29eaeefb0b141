// Decides what to do about a command that runs on in an agent's background after its task was called off.
import type { Agent } from './agent.ts';
import { type Facts, isGone } from './facts.ts';
import { SETTLE_MS } from './judge.ts';

/** A CLI gets this long to take the command that ends its background commands, and to show that they have ended. */
const STOP_LIMIT_MS = 5000;

export interface CommandWatch {
  /** Nothing ran in the background before the task began, so all that runs there now is the task's. */
  wasClear?: boolean;
  /** The task that the agent has, or has just lost. */
  taskId?: string;
  /** When a command was first seen to have outlived the task. */
  foundAt?: number;
  isStopSent?: boolean;
}

/** No message may be typed along with `stop` or `wait`, as the command would then run on into the next turn. */
export type CommandAction = 'stop' | 'wait' | 'tell';

/** A CLI can only end all of its background commands at once. If one may be from earlier work, the person decides. */
export function watchCommands(
  watch: CommandWatch,
  agent: Agent,
  facts: Facts,
  { now, wasCalledOff, canStop }: { now: number; wasCalledOff: boolean; canStop: boolean },
): { watch: CommandWatch; action?: CommandAction } {
  if (isGone(facts)) return { watch: {} };
  if (agent.task) return { watch: { wasClear: watch.wasClear, taskId: agent.task.id } };
  if (facts.turnOpen || facts.waiting) return { watch };
  const rested = { wasClear: !facts.backgroundShell };
  if (!wasCalledOff) return { watch: rested };
  if (now < (agent.closedAt ?? now) + SETTLE_MS) return { watch, action: 'wait' };
  if (!facts.backgroundShell) return { watch: rested };
  const foundAt = watch.foundAt ?? now;
  const mayStop = canStop && watch.wasClear && !agent.paused && now < foundAt + STOP_LIMIT_MS;
  if (!mayStop) return { watch: rested, action: 'tell' };
  return { watch: { ...watch, foundAt }, action: watch.isStopSent ? 'wait' : 'stop' };
}
