// States, reasons and their remedies in words, for whichever surface shows them.
import { ignoredInterrupt, type Reason, type State } from './states.ts';
import { shellWord } from '../text.ts';

/** The short words are for a sidebar, which at its default width has room for about 25 characters. */
const REASON_WORDS: Record<Reason, { short: string; long: string }> = {
  permission: { short: 'needs permission', long: 'waiting for permission' },
  question: { short: 'asks you', long: 'waiting for your answer' },
  dialog: { short: 'at a dialog', long: 'a dialog is open' },
  ask: { short: 'awaits an answer', long: 'waiting for an answer' },
  delegated: { short: 'awaits a task', long: 'waiting for a task it handed out' },
  signal: { short: 'awaits a signal', long: 'waiting for a signal' },
  'usage-limit': { short: 'usage limit', long: 'at its usage limit' },
  person: { short: 'left to you', long: 'a person has stepped in' },
  sleeping: { short: 'asleep', long: 'asleep until a wake-up that it has scheduled' },
  unfinished: { short: 'stopped early', long: 'announced a step, and stopped without taking it' },
  'context-full': { short: 'context full', long: 'its context is full' },
  'dropped-task': { short: 'stopped early', long: 'stopped without finishing its task' },
  'turn-failed': { short: 'turn failed', long: 'its last turn failed' },
  frozen: { short: 'frozen', long: 'its process is frozen' },
  stalled: { short: 'no progress', long: 'its turn makes no progress' },
  looping: { short: 'looping', long: 'repeating the same tool calls, or empty turns' },
  chronic: { short: 'keeps stopping', long: 'keeps stopping despite nudges' },
  crashed: { short: 'crashed', long: 'crashed' },
  login: { short: 'needs a login', long: 'needs you to log in' },
  'start-failed': { short: 'did not start', long: 'did not start' },
  undeliverable: { short: 'message undelivered', long: 'a message could not be delivered' },
  reported: { short: 'error reported', long: 'another program has reported an error' },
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

export const shortReasonWords = (reason: Reason): string => REASON_WORDS[reason].short;

export const reasonWords = (reason: Reason): string => REASON_WORDS[reason].long;

type Situation = { state: State; reason?: Reason | null };

/** Says why an agent is in its state. Without a reason, it names the state. */
export function causeWords({ state, reason }: Situation): string {
  if (!reason) return state;
  return `${reasonWords(reason)}${ignoredInterrupt({ state, reason }) ? ', and an interrupt had no effect' : ''}`;
}

export const stateWords = ({ state, reason }: Situation): string =>
  reason ? `${state}: ${causeWords({ state, reason })}` : state;

interface Trouble {
  id: string;
  reason: Reason | null;
  spawned: boolean;
  question?: object;
  resumeCommand?: string;
}

/** Returns the command with which a person can deal with a reason, if it needs a person. */
export function remedyFor({ id, reason, spawned, question, resumeCommand }: Trouble): string | undefined {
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
