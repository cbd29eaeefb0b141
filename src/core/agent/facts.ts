import type { ProcessEnding, WakeUp } from './agent.ts';
import type { Proposal } from './proposals.ts';
import type { Turn } from './transcript.ts';

export type Waiting = 'permission' | 'question' | 'dialog' | 'login';

/** A permission prompt or a question, read whole from the screen. */
export interface Menu {
  /** The command, or the question. */
  subject: string;
  text: string[];
  choices: { key: string; label: string }[];
}

/** A permission prompt together with all that it is about, which the screen need not show whole. */
export interface Review extends Menu {
  proposal: Proposal;
}

/** What one look found out about one agent. Each fact has a single source, which `sources` names. */
export interface Facts {
  /** `launching` means that the pane lives, and the CLI's process has not been found in it yet. */
  life: 'launching' | 'running' | 'paused' | Exclude<ProcessEnding, 'stopped'>;
  /** Whether the CLI is past its start-up. */
  started: boolean;
  turnOpen: boolean;
  waiting?: Waiting;
  menu?: Menu;
  review?: Review;
  /** If the dialog is a usage limit's menu, the digit of the choice that neither spends money nor changes the model. */
  waitingChoice?: string;
  /** The latest turn of this process. */
  turn?: Turn;
  /** What makes silence inside a turn expected. */
  busyWith?: 'tool' | 'sub-agent' | 'compaction';
  backgroundShell?: boolean;
  looping?: boolean;
  repeatsEmptyTurns?: boolean;
  /** The wake-ups that the log, as far as it was read, has scheduled or cancelled. */
  wakeUps?: readonly WakeUp[];
  /** The end of a sleep inside the open turn. */
  sleepsUntil?: number;
  /** When the open turn will ask the model again, if its provider has told it to wait for long. */
  retriesAt?: number;
  /** The end of the last thing that the model said. */
  lastAnswer?: string;
  /** When a person last pressed a key in a terminal that shows its pane. */
  viewedAt?: number;
  /** When the log last showed progress. This is absent without a log, and then a stall cannot be told. */
  progressAt?: number;
  /** When the pane last drew anything. This is absent when a pane that draws nothing would prove nothing. */
  drawnAt?: number;
  /** The time of the last output, for a CLI whose turns are only inferred from output. */
  quietSince?: number;
  /** Whether this CLI is one that no text can be delivered to. */
  watchOnly?: boolean;
  /** Whether the agent's turns run in another process, which outlives this one. */
  detached?: boolean;
  /** Whether the log is our own copy, which can lack the last things that an ended process did. */
  logIsCopy?: boolean;
  /** Whether the pane shows something other than its conversation, so a composer or a dialog there is not its own. */
  offScreen?: boolean;
  /** Whether the process was ended from outside, in which case its end says nothing about its conversation. */
  signalled?: boolean;

  conversation?: string;
  log?: string;
  doing?: string;
  /** Whether the open tool call is a `tx coord wait`, or may continue one. */
  inCoordWait?: boolean;
  model?: string;
  context?: { used: number; window?: number };
  /** An error's own words, a dialog's first words, or a dead pane's last lines. */
  detail?: string;
  /** Why there is no log, when that deserves saying. */
  doubt?: string;
  /** A warning that the log has stopped making sense, which is shown once. */
  warning?: string;
  sources: Partial<Record<'pin' | 'turn' | 'waiting' | 'life', string>>;
}

export const isGone = ({ life }: Facts): boolean => life === 'exited' || life === 'crashed' || life === 'vanished';

/**
 * The composer, as read from the screen just before typing. A draft has `pastedLength` if all that shows of it is its length,
 * and `isStartHidden` if the CLI says that its first lines have scrolled out of view.
 */
export type Composer =
  { kind: 'empty' } | { kind: 'draft'; text: string; pastedLength?: number; isStartHidden?: boolean } | { kind: 'absent' };
