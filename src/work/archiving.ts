// Moves ended tasks from the ledger to the archive, copies each run there as it ends, and keeps the archive within its bound.
import { tasksInUse } from '../core/coordination/retry-tasks.ts';
import { messageOf } from '../core/errors.ts';
import { counted } from '../core/text.ts';
import { archivableTasks } from '../core/work/retention.ts';
import { tasksKeptByRun } from '../core/work/run.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { boundArchive } from '../storage/archive-bound.ts';
import { archiveLatestRun } from '../storage/run-archive.ts';
import { archiveTasks } from '../storage/task-archive.ts';

const ARCHIVE_EVERY_MS = 60_000;
const BATCH_SIZE = 200;
/** Measuring the archive takes a call for each of its files, so it is done seldom, and not by an owner that has just started. */
const BOUND_EVERY_MS = 3_600_000;
const FIRST_BOUND_MS = 8000;

export type ArchivingDeps = Pick<Runtime, 'workspace' | 'log' | 'problems' | 'records' | 'ledger' | 'config'>;

export class Archiver {
  #archiveAt = 0;
  #boundAt = Date.now() + FIRST_BOUND_MS;
  #boundBytes: number | undefined;

  constructor(private readonly deps: ArchivingDeps) {}

  async update(now: number): Promise<void> {
    const { workspace, records, config, problems } = this.deps;
    const { maxArchiveBytes } = config.policy;
    const hasNewBound = maxArchiveBytes !== (this.#boundBytes ?? maxArchiveBytes);
    this.#boundBytes = maxArchiveBytes;
    try {
      if (records.run()?.status === 'ended') archiveLatestRun(workspace, records);
      if (now < this.#archiveAt && now < this.#boundAt && !hasNewBound) return;
      this.#archive(now);
      if (now >= this.#boundAt || hasNewBound) await this.#bound(now, maxArchiveBytes);
      problems.set('task archive', 'tasks', undefined);
    } catch (error) {
      problems.set('task archive', 'tasks', `The archive cannot be kept: ${messageOf(error)}`);
    }
  }

  #archive(now: number): void {
    const { workspace, records, ledger, config } = this.deps;
    const old = archivableTasks(records.tasks(), new Set([...tasksInUse(records), ...tasksKeptByRun(records, now)]), now);
    // A large backlog is worked off a batch at each look.
    this.#archiveAt = now + ARCHIVE_EVERY_MS;
    archiveTasks(workspace, records, old.slice(0, BATCH_SIZE), config.policy.maxMessageBytes);
    if (old.length > BATCH_SIZE) this.#archiveAt = now;
    ledger.store();
  }

  async #bound(now: number, limitBytes: number): Promise<void> {
    const { workspace, log } = this.deps;
    this.#boundAt = now + BOUND_EVERY_MS;
    const deleted = await boundArchive(workspace, limitBytes);
    if (deleted > 0) log('info', 'tasks', `Deleted the archive's ${counted(deleted, 'oldest file')} (limits.archive_size).`);
  }
}
