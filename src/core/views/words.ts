// States, reasons and their remedies in words, for whichever surface shows them.
import { ignoredInterrupt, type Reason, type State } from '../agent/states.ts';

const REASON_WORDS: Record<Reason, string> = {
  permission: 'waiting for permission',
  question: 'waiting for your answer',
  dialog: 'a dialog is open',
  ask: 'waiting for an answer',
  delegated: 'waiting for a task it handed out',
  signal: 'waiting for a signal',
  'usage-limit': 'at its usage limit',
  person: 'a person has stepped in',
  'dropped-task': 'stopped without finishing its task',
  'turn-failed': 'its last turn failed',
  frozen: 'its process is frozen',
  stalled: 'its turn makes no progress',
  looping: 'repeating the same tool calls',
  chronic: 'keeps stopping despite nudges',
  crashed: 'crashed',
  login: 'needs you to log in',
  'start-failed': 'did not start',
  undeliverable: 'a message could not be delivered',
  reported: 'another program has reported an error',
};

export const reasonWords = (reason: Reason): string => REASON_WORDS[reason];

type Situation = { state: State; reason?: Reason | null };

/** Says why an agent is in its state. Without a reason, it names the state. */
export function causeWords({ state, reason }: Situation): string {
  if (!reason) return state;
  return `${REASON_WORDS[reason]}${ignoredInterrupt({ state, reason }) ? ', and an interrupt had no effect' : ''}`;
}

export const stateWords = ({ state, reason }: Situation): string =>
  reason ? `${state}: ${causeWords({ state, reason })}` : state;

/** Returns the command with which a person can deal with a reason, if it needs a person. */
export function remedyFor({ id, reason, spawned }: { id: string; reason: Reason | null; spawned: boolean }): string | undefined {
  switch (reason) {
    case 'permission':
    case 'question':
    case 'dialog':
      return `Answer it in its terminal: tx attach ${id}`;
    case 'login':
      return `Log in in its terminal: tx attach ${id}`;
    case 'frozen':
      return `Look at its terminal: tx attach ${id}`;
    case 'stalled':
    case 'looping':
      return `Look at its terminal with "tx attach ${id}", or start over with "tx reset ${id}".`;
    case 'chronic':
    case 'turn-failed':
    case 'reported':
      return `Try again with "tx nudge ${id}", or start over with "tx reset ${id}".`;
    case 'crashed':
    case 'start-failed':
      return spawned
        ? `Start it again: tx spawn ${id.replace('/', ' ')}`
        : `Start it again in its pane, or dismiss it: tx stop ${id}`;
    case 'undeliverable':
      return 'See "tx msg --failed".';
    default:
      return undefined;
  }
}
