// Makes the commits of the run's branch anew on another commit, and checks each of them. Rejecting and revising both do that.
import { taskTrailer } from '../../core/work/commit-message.ts';
import { mergedCommitsOf } from '../../core/work/rebuilding.ts';
import type { Rewritten } from '../../core/work/rebuilt.ts';
import type { RunTask } from '../../core/work/run.ts';
import { changesBetween } from '../../git/changes.ts';
import type { AppliedWork } from '../../git/merging.ts';
import { commitsWithLine, copyCommit, parentOf } from '../../git/rewriting.ts';
import { checkCommit } from './checking.ts';
import { type TaskChecks, withOwnOutput } from './commands.ts';
import type { JobContext } from './context.ts';
import { freeMergeFolder } from './worktrees.ts';

/** Returns a task's commits in `tip`, oldest first. If someone has rebased the branch, they are found by their trailer. */
export async function commitsOfTask({ repository }: JobContext, task: RunTask, tip: string): Promise<string[]> {
  const recorded = mergedCommitsOf(task);
  if (recorded.length === 0) return [];
  for (const commit of recorded)
    if (!(await repository.isAncestor(commit, tip))) return commitsWithLine(repository, taskTrailer(task), tip, recorded.length);
  return recorded;
}

/** `copies` has what takes each commit's place. For one that was left out, that is the commit before. */
export type Replayed =
  | { is: 'whole'; tip: string; copies: Map<string, string> }
  | { is: 'stopped'; at: string; fault: 'conflict' | 'check'; ran?: TaskChecks };

/** It remembers each copy and each check, since a replay that has stopped is begun again without the commit that stopped it. */
export class Replayer {
  readonly #copies = new Map<string, AppliedWork>();
  readonly #checks = new Map<string, TaskChecks>();

  private constructor(
    private readonly job: JobContext,
    /** The task of each commit of the branch that has one, with each task's commits in order. */
    readonly owners: ReadonlyMap<string, RunTask>,
  ) {}

  static async open(job: JobContext, tip: string): Promise<Replayer> {
    const owners = new Map<string, RunTask>();
    for (const each of job.deps.records.tasks()) {
      const task = each.run && { ...each, run: each.run };
      if (task) for (const commit of await commitsOfTask(job, task, tip)) owners.set(commit, task);
    }
    return new Replayer(job, owners);
  }

  commitsOf({ id }: RunTask): string[] {
    return [...this.owners].filter(([, owner]) => owner.id === id).map(([commit]) => commit);
  }

  /** Runs the set-up and the run's check in a clean checkout, and for a task's commit also that task's own check. */
  async check(commit: string, task?: RunTask): Promise<TaskChecks> {
    const ran = this.#checks.get(commit) ?? (await checkCommit({ ...this.job, task }, commit));
    this.#checks.set(commit, ran);
    return ran;
  }

  hasPassed(commit: string): boolean {
    return this.#checks.get(commit)?.result.outcome === 'passed';
  }

  /** With `checksOnlyTasks`, a commit that is no task's may fail, which does no harm where the copies go on no branch. */
  async replay(
    commits: readonly string[],
    onto: string,
    { leftOut = [] as readonly string[], checksOnlyTasks = false } = {},
  ): Promise<Replayed> {
    const copies = new Map<string, string>();
    let tip = onto;
    for (const at of commits) {
      if (!leftOut.includes(at)) {
        const copy =
          this.#copies.get(`${at} ${tip}`) ?? (await copyCommit(this.job.repository, at, tip, await freeMergeFolder(this.job)));
        this.#copies.set(`${at} ${tip}`, copy);
        if (copy.conflicts.length > 0) return { is: 'stopped', at, fault: 'conflict' };
        const owner = this.owners.get(at);
        const ran = owner || !checksOnlyTasks ? await this.check(copy.commit, owner) : undefined;
        if (ran && ran.result.outcome !== 'passed') return { is: 'stopped', at, fault: 'check', ran };
        tip = copy.commit;
      }
      copies.set(at, tip);
    }
    return { is: 'whole', tip, copies };
  }

  /** Returns what the records of these tasks are to say, if their commits have been copied. */
  async rewritten(copies: ReadonlyMap<string, string>, isLeftOut?: (task: RunTask) => boolean): Promise<Rewritten[]> {
    const { deps, repository } = this.job;
    const rewritten: Rewritten[] = [];
    for (const task of new Set([...copies.keys()].flatMap((commit) => this.owners.get(commit) ?? []))) {
      if (isLeftOut?.(task)) continue;
      const commits = this.commitsOf(task).map((commit) => copies.get(commit) ?? commit);
      const last = commits.at(-1) ?? '';
      const changes = { branch: task.run.branch, ...(await changesBetween(repository, await parentOf(repository, last), last)) };
      rewritten.push({ task: task.id, commits, changes, result: withOwnOutput(deps, task, await this.check(last, task)) });
    }
    return rewritten;
  }
}
