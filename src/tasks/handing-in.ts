// Commits the work of a task that is done, for an agent whose sandbox keeps it from writing to git in a worktree.
// Opening git's folders to the sandbox instead would let the agent choose programs that git then runs outside it.
import { commitMessage } from '../core/tasks/commit-message.ts';
import type { Task } from '../core/tasks/task.ts';
import type { Worktree } from '../spawning/worktree.ts';

/** `tree` is the worktree's content. Nothing is done if the agent has left its branch, or has committed all. */
export async function commitForAgent(worktree: Worktree, task: Task, branch: string, tree: string): Promise<void> {
  const [head = '', headTree, ref] = (
    await worktree.run(['rev-parse', 'HEAD', 'HEAD^{tree}', '--symbolic-full-name', 'HEAD'])
  ).split('\n');
  if (tree === headTree || ref !== `refs/heads/${branch}`) return;
  await worktree.run(['update-ref', ref, await worktree.commitTree(tree, head, commitMessage(task)), head]);
  await worktree.run(['reset', '-q']);
}
