// Keeps the record of where each merged task has landed as git has it, also when a person has moved the work by hand.
import { join } from 'node:path';
import { Mutex } from 'async-mutex';
import { messageOf } from '../core/errors.ts';
import { taskOf } from '../core/landing/branch-commits.ts';
import type { Task } from '../core/work/task.ts';
import { type BranchTip, branchTips, commitsLandedIn, commitsNamed, commonAncestorOf } from '../git/landed.ts';
import { OWN_BRANCH_PREFIX, Repository } from '../git/repository.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { runsWith } from '../storage/run-archive.ts';
import { stampOf, statOf } from '../system/files.ts';

/** Files are compared in this many of the person's branches, and trailers are looked for in that many. */
const COMPARED_BRANCHES = 3;
const SEARCHED_BRANCHES = 50;
/** git changes one of these whenever a checkout's branch moves, or another is checked out. */
const SIGNS_OF_A_MOVE = ['HEAD', 'logs/HEAD', 'refs/heads', 'packed-refs', 'reftable/tables.list'];

export const personsBranches = async (repository: Repository, runs: readonly { branch: string }[]): Promise<BranchTip[]> =>
  (await branchTips(repository))
    .filter(({ branch }) => !branch.startsWith(OWN_BRANCH_PREFIX) && !runs.some((run) => run.branch === branch))
    .slice(0, SEARCHED_BRANCHES);

/** Returns the first of the branches that has each task's work, by the task's id. The tasks are those of one run. */
export async function whereLanded(
  repository: Repository,
  tasks: readonly Task[],
  branches: readonly BranchTip[],
): Promise<Map<string, string>> {
  const found = new Map<string, string>();
  const works = tasks.toSorted((a, b) => a.since - b.since).flatMap(({ id, run }) => (run?.merged ? { ...run, task: id } : []));
  if (works.length === 0) return found;
  const commits = await commitsNamed(
    repository,
    works.flatMap(({ merged = [], mergedBefore = [] }) => [mergedBefore, merged].flat()),
  );
  const since = await commonAncestorOf(
    repository,
    works.map(({ base }) => base),
  );
  for (const [index, { branch, tip }] of branches.entries()) {
    const left = commits.filter((each) => !found.has(taskOf(each) ?? ''));
    const landed = await commitsLandedIn(repository, tip, { commits: left, since, isQuick: index >= COMPARED_BRANCHES });
    for (const { task, merged = '' } of works) if (landed.has(merged) && !found.has(task)) found.set(task, branch);
  }
  // git drops a run's own commit some weeks after its branch has left it, and then only the record knows.
  for (const { task, merged, landedOn } of works)
    if (landedOn && !commits.some(({ commit }) => commit === merged)) found.set(task, landedOn);
  return found;
}

export const withLandedOn = (task: Task, landedOn: string | undefined): Task =>
  task.run && task.run.landedOn !== landedOn ? { ...task, run: { ...task.run, landedOn } } : task;

const workOf = ({ id, run }: Task): string => [id, run?.id, run?.merged, run?.landedOn].join(' ');

export class LandedWork {
  readonly #turns = new Mutex();
  #gitFolder: string | undefined;
  #stamp = '';
  #branches = '';
  /** The work that has been looked up in `#branches`. Each merge of a night would otherwise look up all those before it again. */
  readonly #lookedUp = new Set<string>();

  constructor(private readonly deps: Pick<Runtime, 'workspace' | 'records' | 'events' | 'log' | 'mayAct'>) {
    deps.events.on('looked', () => {
      if (!this.#turns.isLocked() && this.#stampNow() !== this.#stamp) void this.refresh();
    });
  }

  /** Asks git. It never rejects, as the record is then only as old as it was. */
  refresh(): Promise<void> {
    const note = (error: unknown): void => this.deps.log('warn', 'run', `Landed work cannot be found: ${messageOf(error)}`);
    return this.#turns.runExclusive(() => this.#refresh().catch(note));
  }

  stop(): Promise<void> {
    return this.#turns.waitForUnlock();
  }

  #merged(): Task[] {
    return this.deps.records.tasks().filter(({ run }) => run?.merged);
  }

  /** A look must not cost a process, so git is asked only after a branch has moved. */
  #stampNow(): string {
    const folder = this.#gitFolder;
    const files = folder === undefined ? [] : SIGNS_OF_A_MOVE.map((name) => stampOf(statOf(join(folder, name))));
    return [this.deps.records.run()?.tip, ...files].join();
  }

  async #refresh(): Promise<void> {
    const { workspace, records, mayAct } = this.deps;
    this.#stamp = this.#stampNow();
    const merged = this.#merged();
    if (merged.length === 0 || !mayAct()) return;
    const repository = await Repository.open(workspace);
    this.#gitFolder = repository.gitFolder;
    this.#stamp = this.#stampNow();
    const branches = await personsBranches(repository, runsWith(workspace, records.run()));
    if (JSON.stringify(branches) !== this.#branches) this.#lookedUp.clear();
    this.#branches = JSON.stringify(branches);
    const unknown = merged.filter((task) => !this.#lookedUp.has(workOf(task)));
    for (const id of new Set(unknown.map(({ run }) => run?.id))) {
      const tasks = unknown.filter(({ run }) => run?.id === id);
      const found = await whereLanded(repository, tasks, branches);
      if (!mayAct()) return;
      for (const task of tasks) {
        const landedOn = found.get(task.id);
        records.updateTask(task.id, (latest) =>
          latest.run?.merged === task.run?.merged ? withLandedOn(latest, landedOn) : latest,
        );
        this.#lookedUp.add(workOf(withLandedOn(task, landedOn)));
      }
    }
  }
}
