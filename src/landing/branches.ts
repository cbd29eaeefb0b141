// Gives each task a checked branch of its own, from the person's branch, for a pull request.
import { UserError } from '../core/errors.ts';
import { subjectOf } from '../core/landing/message.ts';
import { DoesNotFit, type Landed, type PlannedCommit } from '../core/landing/plan.ts';
import { commitsLandedIn, commitsNamed } from '../git/landed.ts';
import { type Building, checkedCommit, placed } from './commits.ts';

const BRANCH_PREFIX = 'tx-task/';

/** The tip of a task's branch, and all the work that it has. */
type Built = Map<PlannedCommit, { tip: string; has: PlannedCommit[] }>;

/** A task's branch begins with the work of the tasks that it comes after, and of those without which it would conflict. */
async function startOf(building: Building, each: PlannedCommit, built: Built): Promise<{ tip: string; has: PlannedCommit[] }> {
  const { commits, head } = building.plan;
  const fitsAlone = await placed(building, each, head).then(
    () => true,
    () => false,
  );
  const isNeeded = ({ task, files }: PlannedCommit): boolean =>
    (task !== null && [each.task, ...each.after].includes(task)) ||
    (!fitsAlone && files.some((path) => each.files.includes(path)));
  const needed = commits.slice(0, commits.indexOf(each)).filter(isNeeded);
  const missing = needed.find((other) => !built.has(other));
  if (missing) throw new DoesNotFit('failed', `It needs the work of ${missing.id}, which has no branch.`);
  const all = new Set(needed.flatMap((other) => built.get(other)?.has ?? []));
  let { tip, has } = built.get(needed.at(-1) ?? each) ?? { tip: head, has: [] };
  for (const other of commits.filter((one) => all.has(one) && !has.includes(one))) {
    tip = await checkedCommit(building, other, tip);
    has = [...has, other];
  }
  return { tip, has };
}

/** A branch that an earlier landing has made stays as it is, since the person may have pushed it or added to it. */
async function existingTip({ repository, plan }: Building, each: PlannedCommit, branch: string): Promise<string | undefined> {
  const tip = await repository.tipOf(branch);
  if (tip === undefined) return undefined;
  const commits = await commitsNamed(repository, [each.work.commit]);
  if ((await commitsLandedIn(repository, tip, { commits, since: plan.head })).size > 0) return tip;
  throw new DoesNotFit('refused', `The branch ${branch} exists, and has other work.`, 'Rename or delete it.');
}

export async function landOnBranches(building: Building): Promise<Landed> {
  const { repository, plan, signal } = building;
  const landed: Landed = { commits: [], unchanged: [], failures: [] };
  const built: Built = new Map();
  for (const each of plan.commits) {
    const branch = `${BRANCH_PREFIX}${each.task ?? each.id}`;
    // A revised task's branch is made at its last commit.
    const isLast = each.task === null || plan.commits.findLast(({ task }) => task === each.task) === each;
    try {
      const existing = isLast ? await existingTip(building, each, branch) : undefined;
      const start = await startOf(building, each, built);
      const commit = existing ?? (await checkedCommit(building, each, start.tip));
      signal.throwIfAborted();
      built.set(each, { tip: commit, has: [...start.has, each] });
      if (!isLast) continue;
      if (commit !== plan.head && !existing) await repository.moveBranch(branch, commit);
      if (commit === plan.head) landed.unchanged.push(each.id);
      else landed.commits.push({ id: each.id, subject: subjectOf(each.message), commit, branch });
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      landed.failures.push({ id: each.id, problem: error instanceof DoesNotFit ? error.problem : error.message });
    }
  }
  return landed;
}
