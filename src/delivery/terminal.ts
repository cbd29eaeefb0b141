import type { Intent } from '../core/agent/agent.ts';
import type { Composer, Facts } from '../core/agent/facts.ts';
import type { HoldReason } from '../core/messages/outbox.ts';

/** A pane as it is this instant. Each of its keys is refused, with `false`, if the pane has changed since. */
export interface Reading {
  facts: Facts;
  composer: Composer;
  /** What in tmux would send keys astray. */
  bar?: HoldReason;
  /** What the CLI's settings have left without a key that we can send. */
  missingKeys?: { submit: boolean; interrupt: boolean };
  paste(text: string, token: string): Promise<boolean>;
  submit(): Promise<boolean>;
  interrupt(): Promise<boolean>;
  choose(digit: number): Promise<boolean>;
}

/** All that delivery needs of one agent's pane and logs. */
export interface Terminal {
  /** Whether a delivery to it can be confirmed. */
  keepsLog: boolean;
  /** Undefined if the agent's process is no longer there. */
  read(): Promise<Reading | undefined>;
  /** The present size of each log in which a receipt could appear. */
  marks(): Promise<Record<string, number>>;
  hasReceipt(intent: Intent): Promise<boolean>;
  /** Whether the paste with this token happened. If not, it never will. */
  settle(token: string): Promise<boolean>;
}
