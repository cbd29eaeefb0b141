// The worktrees of a run that are set up, and which task or check has each. Only this supervisor knows them: the next begins anew.
import { basename } from 'node:path';
import { meshOfRun, type Run } from '../core/work/run.ts';
import type { TaskState } from '../core/work/task.ts';
import { type FileRecord, hasRecord } from '../git/file-record.ts';
import { Repository } from '../git/repository.ts';
import { Worktree } from '../git/worktree.ts';
import { worktreeFolders } from '../storage/worktree-folders.ts';
import { attempt, randomHex } from '../system/files.ts';
import { PreparedWorktree } from '../worktrees/prepared-worktree.ts';

/** An agent's worktree is never used for a check, so that no file which an agent has left can change a verdict. */
export interface AgentWorktree {
  prepared: PreparedWorktree;
  /** Its record from before any work. */
  record: FileRecord;
}

export interface CheckWorktree {
  folder: string;
  prepared: PreparedWorktree;
}

/** No task's id has a dot in it, so these are apart from the folders that are named after a task's branch. */
export const isFolderOfRun = (run: Run, folder: string): boolean => `${basename(folder)}.`.startsWith(`${meshOfRun(run)}.`);

export class RunWorktrees {
  /** These go by their names. */
  readonly forAgents = new Map<string, AgentWorktree>();
  /** A check takes one out for as long as it runs. */
  readonly freeForChecks = new Set<CheckWorktree>();
  /** The ledger has a task's worktree only once the job that chose it has ended. */
  readonly #chosenBy = new Map<string, string>();

  constructor(
    private readonly run: Run,
    private readonly records: Pick<TaskState, 'tasks'>,
  ) {}

  newName(): string {
    return `${meshOfRun(this.run)}.${randomHex(3)}`;
  }

  #holderOf(name: string): string | undefined {
    return this.records.tasks().find(({ run }) => run?.worktree === name)?.id ?? this.#chosenBy.get(name);
  }

  /** Returns the name of a worktree that no other task has. It is one that is set up already, if there is one. */
  chooseFor(task: string): string {
    const name = [...this.forAgents.keys()].find((each) => (this.#holderOf(each) ?? task) === task) ?? this.newName();
    this.#chosenBy.set(name, task);
    return name;
  }

  releaseFrom(task: string): void {
    for (const [name, holder] of this.#chosenBy) if (holder === task) this.#chosenBy.delete(name);
  }

  /**
   * Deletes the run's worktrees that have no task's work. One with a record has such work, even if its task has been archived. One
   * that cannot be deleted is left for `tx clean`.
   */
  async discardUnused(repository: Repository): Promise<void> {
    this.forAgents.clear();
    this.freeForChecks.clear();
    for (const folder of worktreeFolders(repository.workspace).filter((each) => isFolderOfRun(this.run, each))) {
      if (this.#holderOf(basename(folder)) || attempt(() => hasRecord(Worktree.open(repository, folder)))) continue;
      await Worktree.discard(repository, folder).catch(() => undefined);
    }
  }
}
