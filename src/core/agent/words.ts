// States, reasons and their remedies in words, for whichever surface shows them.
import { ignoredInterrupt, type Reason, type State } from './states.ts';
import { shellWord } from '../text.ts';

const REASON_WORDS: Record<Reason, string> = {
  permission: 'waiting for permission',
  question: 'waiting for your answer',
  dialog: 'a dialog is open',
  ask: 'waiting for an answer',
  delegated: 'waiting for a task it handed out',
  signal: 'waiting for a signal',
  'usage-limit': 'at its usage limit',
  person: 'a person has stepped in',
  sleeping: 'asleep until a wake-up that it has scheduled',
  unfinished: 'announced a step, and stopped without taking it',
  'context-full': 'its context is full',
  'dropped-task': 'stopped without finishing its task',
  'turn-failed': 'its last turn failed',
  frozen: 'its process is frozen',
  stalled: 'its turn makes no progress',
  looping: 'repeating the same tool calls, or empty turns',
  chronic: 'keeps stopping despite nudges',
  crashed: 'crashed',
  login: 'needs you to log in',
  'start-failed': 'did not start',
  undeliverable: 'a message could not be delivered',
  reported: 'another program has reported an error',
};

/** A sidebar of the default width has room for about 25 characters. */
const SHORT_WORDS: Record<Reason, string> = {
  permission: 'needs permission',
  question: 'asks you',
  dialog: 'at a dialog',
  ask: 'awaits an answer',
  delegated: 'awaits a task',
  signal: 'awaits a signal',
  'usage-limit': 'usage limit',
  person: 'left to you',
  sleeping: 'asleep',
  unfinished: 'stopped early',
  'context-full': 'context full',
  'dropped-task': 'stopped early',
  'turn-failed': 'turn failed',
  frozen: 'frozen',
  stalled: 'no progress',
  looping: 'looping',
  chronic: 'keeps stopping',
  crashed: 'crashed',
  login: 'needs a login',
  'start-failed': 'did not start',
  undeliverable: 'message undelivered',
  reported: 'error reported',
};

const MESSAGE_WORDS = new Map([
  ['task', 'task'],
  ['ask', 'question'],
  ['ask-human', 'question'],
  ['ask-response', 'answer'],
  ['task-complete', 'report'],
]);

/** Returns what the manual calls a message of this type. */
export const messageTypeWords = (type: string): string => MESSAGE_WORDS.get(type) ?? 'message';

export const shortReasonWords = (reason: Reason): string => SHORT_WORDS[reason];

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
export function remedyFor({
  id,
  reason,
  spawned,
  question,
  resumeCommand,
}: {
  id: string;
  reason: Reason | null;
  spawned: boolean;
  question?: object;
  resumeCommand?: string;
}): string | undefined {
  if (question && (!reason || reason === 'question' || reason === 'sleeping')) return `tx reply ${shellWord(id)} "your answer"`;
  switch (reason) {
    case 'unfinished':
      return `Ask it to carry on with "tx nudge ${id}", or leave it with "tx dismiss ${id}".`;
    case 'context-full':
      return `Shorten its conversation with "tx compact ${id}", or start over with "tx reset ${id}".`;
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
        : `${resumeCommand ? `Resume it in its pane with: ${resumeCommand}` : `"tx state ${id}" says how to resume it`}. Or dismiss it: tx dismiss ${id}`;
    case 'undeliverable':
      return 'See "tx msg --failed".';
    default:
      return undefined;
  }
}
