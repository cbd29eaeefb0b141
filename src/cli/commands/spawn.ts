import { UserError } from '../../core/errors.ts';
import { plainCallerOf } from '../caller.ts';
import { ask, printOutcomes, warnOfProblems, workspaceHere } from '../session.ts';

interface Options {
  cli?: string;
  init?: string;
  new?: boolean;
  worktree?: boolean;
}

export async function run(target: string, name: string | undefined, options: Options): Promise<void> {
  if (options.init?.trim() === '') throw new UserError('usage', 'The task is empty.', 'Give it some text, or leave out --init.');
  const address = name === undefined ? /^([^/]+)\/([^/]+)$/.exec(target) : null;
  const mesh = address?.[1] ?? target;
  const agent = address?.[2] ?? name;
  const caller = await plainCallerOf(workspaceHere());
  const request = {
    mesh,
    agent,
    cli: options.cli,
    task: options.init,
    newInstance: options.new,
    worktree: options.worktree,
    ...caller,
  };
  const { outcomes, task } = await ask((client) => client.call('spawn', request));
  warnOfProblems(await ask((client) => client.state()));
  printOutcomes(outcomes);
  if (task) console.log(`Its first task is ${task}.`);
}
