import type { ProcessEnding } from './agent.ts';

export interface LastSigns {
  /** This is absent if the pane has gone too. */
  pane?: { alternateScreen: boolean };
  exit?: { status?: number; signal?: number };
  /** Whether the CLI's own files say that it exited in good order. */
  leftCleanly?: boolean;
  spawned: boolean;
}

const CTRL_C = { status: 130, signal: 2 };

/** Tells a crash from a clean exit. tmux does not always know the exit status, and a shell does not pass it on. */
export function endingOf({ pane, exit, leftCleanly, spawned }: LastSigns): Exclude<ProcessEnding, 'stopped'> {
  // Our own panes outlive their programs, so one that has gone was closed from outside.
  if (!pane) return !spawned && leftCleanly === false ? 'crashed' : 'vanished';
  if (exit?.signal !== undefined) return exit.signal === CTRL_C.signal ? 'exited' : 'crashed';
  if (exit?.status !== undefined) return exit.status === 0 || exit.status === CTRL_C.status ? 'exited' : 'crashed';
  // A program that leaves in good order switches back from the alternate screen.
  return (leftCleanly ?? !pane.alternateScreen) ? 'exited' : 'crashed';
}
