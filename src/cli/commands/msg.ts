import { UserError } from '../../core/errors.ts';
import { isPerson, PERSON } from '../../core/messages/address.ts';
import { stillWaitsText } from '../../core/views/summary.ts';
import { identifyCaller, refuseAgents } from '../caller.ts';
import { followUp, readStdin, readText, sendFromSandbox, store } from '../sending.ts';
import { ask, printJson, warn, workspaceHere } from '../session.ts';
import type { ListOptions } from './msg-list.ts';

interface Options extends ListOptions {
  to?: string;
  replyTo?: string;
  status?: string;
  headline?: string;
  from?: string;
  retry?: string;
  discard?: string;
}

async function send(text: string, options: Options): Promise<void> {
  if (options.to?.trim() === '') throw new UserError('usage', 'The recipient is empty.', 'Name one, as in --to builder');
  if (text.trim() === '')
    throw new UserError('usage', 'The message is empty.', 'Give its text as an argument, or on standard input.');
  const type = options.type?.toLowerCase() ?? (options.replyTo ? 'ask-response' : 'update');
  const isForPerson = options.to === undefined || isPerson(options.to) || options.to === 'core/core';
  const sent = isForPerson
    ? sendFromSandbox({ type, 'in-reply-to': options.replyTo, headline: options.headline }, text)
    : undefined;
  if (sent !== undefined) return console.log(options.json ? JSON.stringify({ id: sent }) : sent);
  const { workspace, isAgent, id: agent } = await identifyCaller(workspaceHere());
  // An agent that cannot be told apart is known by the message that it answers.
  const unknown = isAgent && options.replyTo ? undefined : PERSON;
  // An agent does not speak for the person.
  const claimed = agent !== undefined && isPerson(options.from ?? '') ? undefined : options.from;
  const header = {
    to: options.to ?? (type === 'ask-human' ? 'core/core' : undefined),
    from: claimed ?? agent ?? unknown,
    type,
    status: options.status ?? (type === 'task' ? 'start' : undefined),
    'in-reply-to': options.replyTo,
    headline: options.headline,
  };
  const id = await store(workspace, header, text, { byPerson: !isAgent && header.from === PERSON });
  const view = await followUp(workspace, id);
  if (options.json) printJson(view ?? { id });
  else console.log(id);
  if (view?.reason === 'not-running') {
    warn(
      `No agent "${view.to}" is running, so the message waits for it. Start it with "tx spawn ${view.to.replace('/', ' ')}", or withdraw the message with "tx msg --discard ${id}".`,
    );
  }
}

export async function run(given: string[], options: Options): Promise<void> {
  const words = given.join(' ') === '-' ? [] : given;
  const { retry, discard } = options;
  const id = retry ?? discard;
  if (id !== undefined) {
    await refuseAgents('retry or discard a message', 'Send a new one instead.');
    const view = await ask((client) => client.call(retry === undefined ? 'discard' : 'retry', { id }));
    if (view.delivery === 'failed') throw new UserError('failed', `It failed again: ${view.reason}`);
    if (retry !== undefined && view.reason === 'not-running') warn(stillWaitsText(view));
    return console.log(`${id}: ${retry === undefined ? 'discarded' : 'queued again'}.`);
  }

  if (options.to !== undefined || options.replyTo !== undefined || (options.type === 'ask-human' && words.length > 0))
    return send(await readText(words, 'message'), options);
  if (words.length > 0) throw new UserError('usage', 'The message has no recipient.', 'Name one, as in --to builder');
  const piped = options.type === 'ask-human' && !options.json && !options.follow && !process.stdin.isTTY ? await readStdin() : '';
  return piped.trim() ? send(piped, options) : (await import('./msg-list.ts')).list(workspaceHere(), options);
}
