import { UserError } from '../../core/errors.ts';
import { checkName, templateOf } from '../../core/messages/address.ts';
import type { Outcome } from '../../core/requests.ts';
import { plainCallerOf, refuseAgents } from '../caller.ts';
import { ask, printOutcomes, warnOfProblems, workspaceHere } from '../session.ts';

interface Options {
  cli?: string;
  init?: string;
  new?: boolean;
  worktree?: boolean;
  model?: string;
  permissionMode?: string;
  copy?: string[];
  setup?: string;
}

export async function run(target: string, name: string | undefined, options: Options): Promise<void> {
  if (options.init?.trim() === '') throw new UserError('usage', 'The task is empty.', 'Give it some text, or leave out --init.');
  const address = name === undefined ? /^([^/]+)\/([^/]+)$/.exec(target) : null;
  const mesh = address?.[1] ?? target;
  const agent = address?.[2] ?? name;
  if (agent === undefined) checkName('agent', templateOf(mesh));
  const { init, new: newInstance, ...settings } = options;
  const { model, permissionMode, copy, setup } = settings;
  if (copy || setup !== undefined) {
    if (!options.worktree) throw new UserError('usage', '--copy and --setup are for a new worktree.', 'Add --worktree.');
    await refuseAgents('choose how a worktree is set up', 'Leave out --copy and --setup.');
  }
  if (permissionMode !== undefined) await refuseAgents('choose a permission mode', 'Leave out --permission-mode.');
  const caller = await plainCallerOf(workspaceHere());
  const request = { ...settings, ...caller, mesh, agent, task: init, newInstance };
  const { outcomes, task } = await ask((client) => client.call('spawn', request));
  const snapshot = await ask((client) => client.state());
  warnOfProblems(snapshot);
  // An agent that was running already has not been given the options.
  const lacksOptions = ({ id, ok }: Outcome): boolean => {
    const given = snapshot.agents.find((each) => each.id === id)?.launchedWith;
    return (
      ok &&
      ((model !== undefined && given?.model !== model) ||
        (permissionMode !== undefined && given?.permissionMode !== permissionMode))
    );
  };
  const unchanged = (id: string): string =>
    `${id} runs without that model or permission mode. Stop it with "tx stop ${id}", and spawn it again.`;
  printOutcomes(
    outcomes.map((outcome) => (lacksOptions(outcome) ? { ...outcome, ok: false, text: unchanged(outcome.id) } : outcome)),
  );
  if (task) console.log(`Its first task is ${task}.`);
}
