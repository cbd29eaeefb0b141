// `tx check`: has the supervisor run the check of the calling agent's task, and prints the result.
import { setTimeout as delay } from 'node:timers/promises';
import { UserError } from '../../core/errors.ts';
import { CHECK_REQUEST } from '../../core/messages/from-sandbox.ts';
import { readTrialResult } from '../../storage/trial-results.ts';
import { identifyCaller } from '../caller.ts';
import { followUp, sendFromSandbox, store } from '../sending.ts';
import { workspaceHere } from '../session.ts';

const POLL_MS = 100;
const TEXT = 'Run my check.';

async function request(): Promise<{ id: string; messages: string }> {
  const sent = sendFromSandbox({ type: CHECK_REQUEST }, TEXT);
  if (sent !== undefined) return { id: sent, messages: process.env.TX_MESSAGES ?? '' };
  const { workspace, id: from } = await identifyCaller(workspaceHere());
  if (from === undefined)
    throw new UserError('usage', 'Only an agent that has a task can have its check run.', '"tx task show ID" names the command.');
  const id = await store(workspace, { from, type: CHECK_REQUEST }, TEXT);
  await followUp(workspace, id);
  return { id, messages: workspace.messages };
}

export async function run(): Promise<void> {
  const { id, messages } = await request();
  let result = readTrialResult(messages, id);
  for (; !result; result = readTrialResult(messages, id)) await delay(POLL_MS);
  console.log(result.text);
  if (!result.hasPassed) process.exitCode = 1;
}
