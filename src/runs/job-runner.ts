// Runs the jobs that are due, ends those that are no longer wanted, and decides what an error in one means.
import { setTimeout as delay } from 'node:timers/promises';
import { messageOf } from '../core/errors.ts';
import { type Job, jobsOf, usesBranch } from '../core/runs/jobs.ts';
import { isTaken, type Run, type RunContext } from '../core/runs/run.ts';
import { asHalted, asHaltedByFullDisk, failForOutsideCause } from '../core/runs/transitions.ts';
import { isHeldByRun } from '../core/tasks/task.ts';
import { Repository } from '../git/repository.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { isDiskFull, isNoRoomError, noRoomError } from '../system/disk.ts';
import { BRANCH_JOBS } from './branch-jobs.ts';
import type { JobContext, JobDeps } from './job-context.ts';
import { merge } from './merge-job.ts';
import { OutsideError } from './run-agents.ts';
import type { RunSession } from './run-session.ts';
import { TASK_JOBS } from './task-jobs.ts';

/** git fails for a moment when another git holds a lock, such as the person's or one that a killed supervisor has left running. */
const GIT_TRIES = 3;
const GIT_RETRY_MS = 1000;

export interface JobRunnerDeps extends JobDeps, Pick<Runtime, 'ledger' | 'mayAct'> {
  session: RunSession;
  runContext: () => RunContext;
}

interface RunningJob {
  job: Job;
  stopping: AbortController;
  finished: Promise<void>;
}

export class JobRunner {
  readonly #running = new Map<string, RunningJob>();
  /** The failures so far of the jobs that are being tried again, by key. */
  readonly #failures = new Map<string, number>();

  constructor(
    private readonly deps: JobRunnerDeps,
    private readonly onFinished: () => void,
  ) {}

  /** Returns when to ask again. */
  update(run: Run, now: number): number {
    const { records, ledger, config } = this.deps;
    const wanted = jobsOf(records, run);
    const isWanted = (key: string): boolean => wanted.some((job) => job.key === key);
    for (const [key, { stopping }] of this.#running) if (!isWanted(key)) stopping.abort();
    for (const key of this.#failures.keys()) if (!isWanted(key)) this.#failures.delete(key);
    for (const job of wanted.filter(({ dueAt }) => dueAt <= now)) {
      const others = [...this.#running.values()].map((running) => running.job);
      const mustWait =
        others.some((other) => (usesBranch(other) && usesBranch(job)) || (other.task !== undefined && other.task === job.task)) ||
        (job.kind === 'check' && others.filter(({ kind }) => kind === 'check').length >= config.policy.maxRunningChecks);
      // A job acts on what the ledger says, so the next supervisor must find the same there.
      if (!mustWait && ledger.store({ durable: true })) this.#start(job, run);
    }
    return Math.min(...wanted.map(({ dueAt }) => dueAt).filter((dueAt) => dueAt > now));
  }

  async stop(): Promise<void> {
    const running = [...this.#running.values()];
    for (const { stopping } of running) stopping.abort();
    await Promise.all(running.map(({ finished }) => finished));
  }

  #start(job: Job, run: Run): void {
    const stopping = new AbortController();
    const startedAt = performance.now();
    const subject = job.task ?? (job.kind === 'land' ? run.landing?.task : run.branch);
    const finished = this.#perform(job, run, stopping.signal)
      .then(() => this.deps.log('info', 'run', `${subject}: ${job.kind} took ${Math.round(performance.now() - startedAt)} ms`))
      .catch((error: unknown) => this.#takeError(job, run, error, stopping.signal))
      .finally(() => {
        this.#running.delete(job.key);
        this.onFinished();
      });
    this.#running.set(job.key, { job, stopping, finished });
  }

  /** Returns the latest record of the run, if the job is still wanted in it. */
  #wantedIn({ key }: Job, { id }: Run, signal: AbortSignal): Run | undefined {
    const { records, mayAct } = this.deps;
    const run = records.run();
    const isWanted = !signal.aborted && mayAct() && run?.id === id && jobsOf(records, run).some((job) => job.key === key);
    return isWanted ? run : undefined;
  }

  async #perform(job: Job, run: Run, signal: AbortSignal): Promise<void> {
    const { deps } = this;
    const { records, ledger, session, runContext } = deps;
    const env = await session.environmentOf(run);
    const repository = await Repository.open(deps.workspace, env, run.author);
    const latestRun = (): Run => {
      const latest = this.#wantedIn(job, run, signal);
      if (!latest) throw new Error('The job is no longer wanted.');
      return latest;
    };
    const record: JobContext['record'] = (change) => {
      change(runContext(), latestRun());
      if (!ledger.store({ durable: true })) throw noRoomError();
    };
    const context = {
      deps,
      run: latestRun(),
      env,
      signal,
      repository,
      record,
      throwIfUnwanted: latestRun,
    };
    if (job.task === undefined) return BRANCH_JOBS[job.kind](context);
    const latestTask = () => {
      const task = records.task(job.task);
      if (!task || !isTaken(task)) throw new Error('The task has left the run.');
      return task;
    };
    return { ...TASK_JOBS, merge }[job.kind]({
      ...context,
      task: latestTask(),
      recordTask: (change) => record((decisions, latest) => change(decisions, latest, latestTask())),
    });
  }

  /** A fault in one task's worktree fails that task. One that concerns the branch or the disk would fail all, and so pauses the run. */
  async #takeError(job: Job, before: Run, error: unknown, signal: AbortSignal): Promise<void> {
    const { workspace, log, records, runContext } = this.deps;
    const run = this.#wantedIn(job, before, signal);
    if (!run) return;
    const message = messageOf(error);
    log('warn', 'run', `${job.task ?? run.branch}: ${job.kind} has failed: ${message}`);
    if (isNoRoomError(error) || isDiskFull(workspace)) return records.putRun(asHaltedByFullDisk(run, Date.now()));

    const failures = (this.#failures.get(job.key) ?? 0) + 1;
    this.#failures.set(job.key, failures);
    // The delay rejects only if the job is ended, and then nothing is left to do either.
    if (!(error instanceof OutsideError) && failures < GIT_TRIES)
      return delay(GIT_RETRY_MS, undefined, { signal }).catch(() => {});
    this.#failures.delete(job.key);
    const task = records.task(job.task ?? '');
    const cause = error instanceof OutsideError ? error.outside : { kind: 'git' as const, why: message.replace(/\.$/, '') };
    if (task && isHeldByRun(task)) failForOutsideCause(runContext(), run, task, cause);
    else records.putRun(asHalted(run, 'git', message, Date.now()));
  }
}
