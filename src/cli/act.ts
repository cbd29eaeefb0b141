// `tx nudge`, `reset`, `cancel`, `suspend`, `resume` and `stop`, which differ only in their name.
import { createInterface } from 'node:readline/promises';
import { UserError } from '../core/errors.ts';
import type { AgentAction } from '../core/requests.ts';
import { oneLine } from '../core/text.ts';
import { addressOf, ask, printOutcomes } from './session.ts';

async function confirm(question: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(`${oneLine(question, 1000)} [y/N] `).catch(() => '');
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}

export async function run(action: AgentAction, mesh: string, agent: string | undefined, { yes = false }): Promise<void> {
  const request = (confirmed: boolean) =>
    ask((client) => client.call('act', { action, target: addressOf(mesh, agent), confirmed }));
  const outcomes = await request(yes).catch(async (error: unknown) => {
    if (!(error instanceof UserError && error.code === 'confirm' && process.stdin.isTTY)) throw error;
    if (!(await confirm(error.problem))) throw new UserError('refused', 'Nothing was done.');
    return request(true);
  });
  printOutcomes(outcomes);
}
