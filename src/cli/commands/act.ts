// Runs `tx nudge`, `tx stop` and the other commands from the table of actions, which differ only in their name.
import type { AgentAction } from '../../actions/table.ts';
import { UserError } from '../../core/errors.ts';
import { matching } from '../../core/messages/address.ts';
import { confirm } from '../confirm.ts';
import { addressOf, ask, printOutcomes } from '../session.ts';

export async function run(action: AgentAction, mesh: string, agent: string | undefined, { yes = false }): Promise<void> {
  const target = addressOf(mesh, agent);
  const request = (confirmed: boolean, episode?: string) =>
    ask((client) => client.call('act', { action, target, confirmed, episode }));
  const outcomes = await request(yes).catch(async (error: unknown) => {
    if (!(error instanceof UserError && error.code === 'confirm' && process.stdin.isTTY)) throw error;
    // The question can stay open for as long as the person likes, so the request quotes the episode that it was about.
    const [first, ...others] = matching((await ask((client) => client.state())).agents, target);
    if (!(await confirm(error.problem))) throw new UserError('refused', 'Nothing was done.');
    return request(true, others.length === 0 ? first?.episode : undefined);
  });
  printOutcomes(outcomes);
}
