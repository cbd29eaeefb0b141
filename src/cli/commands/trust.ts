import { UserError } from '../../core/errors.ts';
import { WHAT_APPROVAL_ALLOWS } from '../../core/views/approval-words.ts';
import { refuseAgents } from '../caller.ts';
import { confirm } from '../confirm.ts';
import { ask, warnOfProblems, workspaceHere } from '../session.ts';

export async function run({ yes = false, revoke = false }): Promise<void> {
  await refuseAgents('approve a command');
  if (revoke) {
    await ask((client) => client.call('approveCommands', { commands: [] }));
    console.log('No command of this workspace is approved any more.');
    return;
  }
  const { config } = workspaceHere();
  const commands = (await ask((client) => client.call('checkCommands', {}))).map(({ command }) => command);
  warnOfProblems(await ask((client) => client.state()));
  if (commands.length === 0) {
    console.log(`${config} names no check or set-up, so there is nothing to approve.`);
    return;
  }
  console.log(`${config} names these commands. ${WHAT_APPROVAL_ALLOWS}`);
  for (const command of commands) console.log(`    ${command}`);
  if (!yes && process.stdin.isTTY && !(await confirm('Approve them?'))) throw new UserError('refused', 'Nothing was approved.');
  await ask((client) => client.call('approveCommands', { commands }));
  console.log('Approved. A command that is changed needs approving again.');
}
