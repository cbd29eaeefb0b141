import { UserError } from '../../core/errors.ts';
import { PERSON, resolveOne } from '../../core/messages/address.ts';
import { replyHeader, waitingWords } from '../../core/views/replying.ts';
import { refuseAgents } from '../caller.ts';
import { followUp, readText, store } from '../sending.ts';
import { freshState, warn, workspaceHere } from '../session.ts';

export async function run(address: string, words: string[]): Promise<void> {
  await refuseAgents('reply in the name of the user', 'To write to an agent: tx msg --to AGENT "text"');
  // The question is read before the text, so that an answer which takes long to type cannot go to a later one.
  const agent = resolveOne((await freshState()).agents, address);
  const text = await readText(words, 'reply');
  if (text.trim() === '')
    throw new UserError('usage', 'The reply is empty.', 'Give its text as an argument, or on standard input.');
  const workspace = workspaceHere();
  const id = await store(workspace, { ...replyHeader(agent), from: PERSON }, text, { byPerson: true });
  const sent = await followUp(workspace, id, { awaitsTyping: true });
  const waiting = sent && waitingWords(sent);
  if (waiting) warn(`${waiting} It is withdrawn if ${agent.id} moves on first.`);
  console.log(id);
}
