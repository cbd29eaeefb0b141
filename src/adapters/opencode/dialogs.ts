// Describes and answers the permission prompts and the questions that OpenCode's API lists. No key is sent.
import type { Facts, Menu } from '../../core/agent/facts.ts';
import type { Transcript } from '../../core/agent/transcript.ts';
import { plain } from '../../core/text.ts';
import type { Json } from '../../core/json.ts';
import { object, objects, string } from '../json.ts';
import { reviewOf } from '../menu.ts';
import type { Server } from './server.ts';

export interface Dialog {
  facts: Pick<Facts, 'waiting' | 'menu' | 'review'>;
  /** The answer is posted here. */
  path: string;
  /** It holds what to post, by the choice's key. */
  answers: Map<string, object>;
}

const strings = (value: unknown): string[] => [value].flat().map(string).filter(Boolean);

function numbered(options: [label: string, answer: object][]): { choices: Menu['choices']; answers: Dialog['answers'] } {
  return {
    choices: options.map(([label], index) => ({ key: `${index + 1}`, label: plain(label) })),
    answers: new Map(options.map(([, answer], index) => [`${index + 1}`, answer])),
  };
}

function permissionDialog({ id, permission, patterns, metadata, always, tool }: Json, { openCalls }: Transcript): Dialog {
  const { choices, answers } = numbered([
    ['Allow once', { reply: 'once' }],
    [`Allow always · ${strings(always).join(', ')}, until OpenCode is restarted`, { reply: 'always' }],
    ['Reject', { reply: 'reject' }],
  ]);
  const { command, diff } = object(metadata);
  const asked = plain(`${string(permission)}: ${strings(patterns).join(', ')}`);
  const subject = permission === 'bash' && command ? plain(string(command)) : asked;
  const text = ['Permission required', ...subject.split('\n'), ...(diff ? plain(string(diff)).split('\n') : [])];
  const proposal = openCalls.find((call) => call.id === object(tool).callID)?.proposals?.find(({ kind }) => kind === 'edit');
  const review = permission === 'edit' ? reviewOf(proposal, text, choices) : undefined;
  const facts = { waiting: 'permission', menu: { subject, text, choices }, review } as const;
  return { facts, path: `/permission/${encodeURIComponent(string(id))}/reply`, answers };
}

/** Only a single question with a single answer has a menu. */
function questionDialog({ id, questions }: Json): Dialog {
  const [first, second] = objects(questions);
  const options = second || first?.multiple === true ? [] : objects(first?.options).slice(0, 9);
  const { choices, answers } = numbered(
    options.map(({ label, description }) => [strings([label, description]).join(' · '), { answers: [[label]] }]),
  );
  const subject = plain(string(first?.question));
  const menu = choices.length > 0 ? { subject, text: subject.split('\n'), choices } : undefined;
  return { facts: { waiting: 'question', menu }, path: `/question/${encodeURIComponent(string(id))}/reply`, answers };
}

/** Returns the dialog that OpenCode shows first. It may be a sub-agent's. */
export async function fetchDialog(server: Server, transcript: Transcript): Promise<Dialog | undefined> {
  const [permission] = objects(await server.get('/permission'));
  if (permission) return permissionDialog(permission, transcript);
  const [question] = objects(await server.get('/question'));
  return question && questionDialog(question);
}
