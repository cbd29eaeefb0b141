// What delivery needs of an agent's pane and logs. `supervisor/pane-terminal.ts` provides it for tmux.
import type { Intent } from '../core/agent/agent.ts';
import type { Composer, Facts } from '../core/agent/facts.ts';
import type { HoldReason } from '../core/messages/outbox.ts';

/** A pane as it was read just now. Each method types nothing, and returns false, if the pane has changed since. */
export interface PaneReading {
  facts: Facts;
  composer: Composer;
  /** Why tmux would send keys astray just now, if it would. */
  tmuxHoldReason?: HoldReason;
  /** The actions for which the CLI's settings have left no key that we can send. */
  missingKeys?: { submit: boolean; interrupt: boolean };
  /** Whether it can be interrupted and given commands only through an API, which this process does not serve. */
  lacksApi?: boolean;
  paste(text: string, token: string): Promise<boolean>;
  /** Runs one of the CLI's own commands, such as `/clear`, and waits to see that it is taken. `busy` stands for false. */
  command(text: string): Promise<'sent' | 'busy' | 'left-in-composer'>;
  submit(): Promise<boolean>;
  interrupt(): Promise<boolean>;
  clearDraft(): Promise<boolean>;
  choose(digit: number): Promise<boolean>;
}

export interface Terminal {
  /** Whether the agent keeps a log, in which a delivery can be confirmed. */
  keepsLog: boolean;
  /** Returns undefined if the agent's process is no longer there. */
  read(): Promise<PaneReading | undefined>;
  /** Returns the present size of each log in which a receipt could appear. */
  marks(): Promise<Record<string, number>>;
  hasReceipt(intent: Intent): Promise<boolean>;
  /** Returns whether the paste with this token happened, and makes sure that it never will if it has not. */
  settle(token: string): Promise<boolean>;
}
