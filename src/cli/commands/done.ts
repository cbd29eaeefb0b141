import { UserError } from '../../core/errors.ts';
import { PERSON, SUPERVISOR } from '../../core/messages/address.ts';
import { parseConfidence } from '../../core/messages/message.ts';
import { succeeded } from '../../core/work/task.ts';
import { identifyCaller, spawnedAgent } from '../caller.ts';
import { followUp, readStdin, sendFromSandbox, store } from '../sending.ts';
import { workspaceHere } from '../session.ts';

interface Options {
  status: string;
  task?: string;
  confidence?: string;
}

const END_YOUR_TURN = "End your turn now: the task's check then runs, and you are told if it fails.";

export async function run(words: string[], { status, task, confidence }: Options): Promise<void> {
  if (confidence !== undefined && parseConfidence(confidence) === undefined)
    throw new UserError('usage', `"${confidence}" is no confidence.`, 'Give a number from 0 to 1, such as 0.8.');
  // Standard input is read only when asked for, as a caller may leave it open or be reading it itself.
  const given = words.length === 1 && words[0] === '-' ? await readStdin() : words.join(' ');
  const summary = given.trim() || 'No summary was given.';
  const header = { type: 'task-complete', status, confidence, 'in-reply-to': task };
  const sent = sendFromSandbox(header, summary);
  if (sent !== undefined)
    return console.log(`Reported as message ${sent}. ${succeeded(status) ? END_YOUR_TURN : 'End your turn now.'}`);

  const { workspace, id: caller } = await identifyCaller(workspaceHere());
  // The task says who has it. Only TX_AGENT is surer, and keeps one agent from closing another's by mistake.
  const from = task === undefined ? caller : spawnedAgent(workspace.env);
  if (from === undefined && task === undefined) {
    throw new UserError(
      'usage',
      'Cannot tell whose task is done.',
      'Add --task with the id that came with the task; "tx state" shows it too.',
    );
  }
  const id = await store(workspace, { from, ...header }, summary);
  const view = await followUp(workspace, id);
  if (!view) console.log(`Reported as message ${id}.`);
  else if (view.to === SUPERVISOR && caller === undefined)
    console.log(`Reported as message ${id}. The task's check runs once its agent's turn has ended.`);
  else if (view.to === SUPERVISOR) console.log(`Reported as message ${id}. ${END_YOUR_TURN}`);
  else console.log(`The task is closed, and ${view.to === PERSON ? 'the user' : view.to} is told (message ${id}).`);
}
