// What makes a new worktree fit to work in, and which of that a person must approve first.
import { UserError } from '../errors.ts';
import type { Policy } from '../policy.ts';
import { shellWord } from '../text.ts';
import type { TaskState } from './task.ts';

export interface Preparation {
  /** These are git's pathspecs for files of the person's checkout that git does not track. */
  copy?: string[];
  setup?: string;
}

/** Approvals are of texts that a person has read. This one is a comment, so that it approves no command. */
const copyText = (copy: readonly string[]): string => `# Copy into each worktree: ${copy.map(shellWord).join(' ')}`;

function textsToApprove({ worktreeCopy, worktreeSetup }: Pick<Policy, 'worktreeCopy' | 'worktreeSetup'>): string[] {
  return [
    ...(worktreeCopy?.source === 'workspace' ? [copyText(worktreeCopy.paths)] : []),
    ...(worktreeSetup?.source === 'workspace' ? [worktreeSetup.command] : []),
  ];
}

/** Returns all in the workspace's config that is used only once a person has approved it. */
export function workspaceCommands(policy: Policy): string[] {
  const checks = [policy.defaultCheck, ...policy.meshChecks.values()];
  return [
    ...new Set([...checks.flatMap((check) => (check?.source === 'workspace' ? check.command : [])), ...textsToApprove(policy)]),
  ];
}

export const notApproved = (text: string): UserError =>
  new UserError(
    'refused',
    `.tx/config.json has this, and you have not approved it: ${text}`,
    '→ Run "tx trust", or "TX: Approve Checks" in the editor.',
  );

/** What the person has given takes the place of what the configs say. */
export function preparationFor(records: Pick<TaskState, 'isApproved'>, policy: Policy, given: Preparation = {}): Preparation {
  const worktreeCopy = given.copy ? undefined : policy.worktreeCopy;
  const worktreeSetup = given.setup === undefined ? policy.worktreeSetup : undefined;
  const unapproved = textsToApprove({ worktreeCopy, worktreeSetup }).find((text) => !records.isApproved(text));
  if (unapproved !== undefined) throw notApproved(unapproved);
  return { copy: given.copy ?? worktreeCopy?.paths, setup: (given.setup ?? worktreeSetup?.command)?.trim() || undefined };
}
