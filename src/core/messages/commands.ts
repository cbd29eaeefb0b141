// Decides whether a CLI has taken one of its own commands, such as `/clear`, for which its log has no receipt.
import type { Composer, Facts } from '../agent/facts.ts';
import { holdsOnly, RESUBMIT_AFTER_MS } from './outbox.ts';

/** A CLI that is short of processor time can be this slow to draw what a second key has done. */
const COMMAND_LIMIT_MS = 15_000;

export interface TypedCommand {
  text: string;
  at: number;
  /** What was known of the agent just before the command was typed. */
  before: Pick<Facts, 'conversation'>;
  /** Whether the command has been seen in the composer. Until then, an empty composer may only be late to draw it. */
  wasShown: boolean;
  resubmitted: boolean;
}

export function judgeCommand(
  command: TypedCommand,
  { facts, composer }: { facts: Facts; composer: Composer },
  now: number,
): 'taken' | 'wait' | 'submit' | 'left-in-composer' {
  if (facts.turnOpen || facts.waiting || facts.conversation !== command.before.conversation) return 'taken';
  const isLate = now >= command.at + RESUBMIT_AFTER_MS;
  if (!holdsOnly(composer, command.text)) return command.wasShown || isLate ? 'taken' : 'wait';
  if (now >= command.at + COMMAND_LIMIT_MS) return 'left-in-composer';
  return isLate && !command.resubmitted ? 'submit' : 'wait';
}
