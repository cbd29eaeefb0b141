// Removes the branches and the worktree that a landing has made needless. Whatever still has work of its own stays.
import type { Client } from '../api/client.ts';
import type { LandingPlan } from '../core/landing/plan.ts';
import type { Leftover } from '../core/requests.ts';
import { meshOfRun } from '../core/work/run.ts';
import { isIn } from '../core/work/task.ts';
import { commitForAgent, treeOfWork } from '../git/capturing.ts';
import { hasMerges } from '../git/landed.ts';
import { OWN_BRANCH_PREFIX, Repository } from '../git/repository.ts';
import { Worktree } from '../git/worktree.ts';
import { Secrets } from '../runtime/secrets.ts';
import { runsWith } from '../storage/run-archive.ts';
import { latestRunInto, unlandedCommits } from '../work/unlanded-work.ts';

async function cleanRunBranch(client: Client, repository: Repository, plan: LandingPlan): Promise<Leftover[]> {
  const { branch } = plan.source;
  const [tip, head] = [await repository.tipOf(branch), await repository.tipOf(plan.branch)];
  if (!tip || !head) return [];
  const { run: present, tasks } = await client.call('recordsForLanding', {});
  const run = latestRunInto(runsWith(client.workspace, present), branch);
  const found = { name: branch, worktree: null, branch };
  const stays = (why: string): Leftover[] => [{ ...found, isFinished: false, isRemoved: false, why }];
  if (!run?.base) return stays('no run is known to have made it');
  const isUndecided = tasks.some((task) => task.run?.id === run.id && (task.run.hasWorktree || isIn(task, 'held')));
  if (isUndecided || (present?.branch === branch && present.status !== 'ended')) return stays('more tasks may be merged into it');
  const left = await unlandedCommits(repository, { run, tip, head, taskNamed: () => undefined });
  if (left.length > 0 || (await hasMerges(repository, tip, head))) return stays(`it has work that ${plan.branch} lacks`);
  if (!(await repository.deleteBranch(branch, tip))) return stays('it is checked out, or has moved');
  return [{ ...found, isFinished: true, isRemoved: true, why: `its work is in ${plan.branch}` }];
}

/** Commits a worktree's files on its own branch if they are just as they were landed, by which `clean` can tell where they are. */
async function commitLandedWork(repository: Repository, { worktree: folder, name, why }: Leftover, tree: string): Promise<void> {
  if (folder === null || why.startsWith('it is in use')) return;
  const worktree = Worktree.open(repository, folder);
  const { sourceIn } = new Secrets(repository.workspace);
  if ((await treeOfWork(worktree, sourceIn)) === tree)
    await commitForAgent(worktree, name, 'Work that has been landed\n', sourceIn);
}

/** Returns what was removed, and why the rest stays. */
export async function cleanUpAfterLanding(client: Client, plan: LandingPlan): Promise<Leftover[]> {
  const { source } = plan;
  const repository = await Repository.open(client.workspace);
  const isOfSource = ({ name }: Leftover): boolean =>
    source.run === null ? name === source.branch : name.startsWith(`${OWN_BRANCH_PREFIX}${meshOfRun({ id: source.run })}-`);
  const listed = (await client.call('clean', { remove: [] })).filter(isOfSource);
  if (source.run === null) for (const each of listed) await commitLandedWork(repository, each, source.tree);
  // The run's branch goes first, or it would count as a place that has the work of the others.
  const ofRun = source.run === null ? [] : await cleanRunBranch(client, repository, plan);
  return [...ofRun, ...(await client.call('clean', { remove: listed.map(({ name }) => name) })).filter(isOfSource)];
}
