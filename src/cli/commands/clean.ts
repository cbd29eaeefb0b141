import { UserError } from '../../core/errors.ts';
import { counted, oneLine } from '../../core/text.ts';
import { refuseAgents } from '../caller.ts';
import { confirm } from '../confirm.ts';
import { ask, printJson } from '../session.ts';

export async function run({ dryRun = false, yes = false, json = false }): Promise<void> {
  if (!dryRun) await refuseAgents('remove worktrees', 'Add --dry-run to list them.');
  const listed = await ask((client) => client.call('clean', { remove: [] }));
  const finished = listed.filter(({ isFinished }) => isFinished).map(({ name }) => name);
  const removes = !dryRun && finished.length > 0;
  if (removes && !yes && process.stdin.isTTY) {
    for (const name of finished) console.error(oneLine(`  ${name}`, 300));
    const question = `Remove ${counted(finished.length, 'finished worktree')} or branch?`;
    if (!(await confirm(question))) throw new UserError('refused', 'Nothing was removed.');
  }
  const leftovers = removes ? await ask((client) => client.call('clean', { remove: finished })) : listed;
  if (json) return printJson(leftovers);
  if (leftovers.length === 0) console.log('No worktree or branch of an agent is left.');
  for (const { name, isFinished, isRemoved, why } of leftovers)
    console.log(oneLine(`${isRemoved ? 'Removed' : isFinished ? 'Would remove' : 'Kept'} ${name}: ${why}.`, 2000));
}
