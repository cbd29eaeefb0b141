// Runs the jobs that are due, ends those that are no longer wanted, and hands each result to the core.
import { setTimeout as delay } from 'node:timers/promises';
import { inheritable } from '../adapters/environment.ts';
import { messageOf, UserError } from '../core/errors.ts';
import type { JobResult } from '../core/work/job-results.ts';
import { type Job, jobsOf, mayStart } from '../core/work/jobs.ts';
import { takeResult } from '../core/work/results.ts';
import { hasRunWorktree, type Run, type RunContext } from '../core/work/run.ts';
import { Repository } from '../git/repository.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { faultOfSandbox } from '../sandbox/proof.ts';
import { isDiskFull, isNoRoomError } from '../system/disk.ts';
import { restore, review } from './jobs/agents.ts';
import { CheckTurns } from './jobs/check-turns.ts';
import { capture, check, checkOutsideRun } from './jobs/check.ts';
import { close, save } from './jobs/close.ts';
import type { JobDeps, PassedChecks } from './jobs/context.ts';
import { examine } from './jobs/examine.ts';
import { land, tidy, verify } from './jobs/land.ts';
import { checkMerged, merge, refuse, stack } from './jobs/merge.ts';
import { locate, prepare } from './jobs/prepare.ts';
import { remove } from './jobs/remove.ts';
import { trial } from './jobs/trial.ts';
import { folderOfTask } from './jobs/worktrees.ts';
import { RunWorktrees } from './run-worktrees.ts';

const TASK_JOBS = {
  locate,
  prepare,
  restore,
  trial,
  capture,
  check,
  examine,
  review,
  stack,
  'check-merged': checkMerged,
  'recheck-merged': checkMerged,
  refuse,
  merge,
  save,
  close,
};
const BRANCH_JOBS = { verify, remove, land, tidy };

/** git fails for a moment when another git holds a lock, such as the person's or one that a killed supervisor has left running. */
const TRIES = 3;
const RETRY_MS = 1000;

export interface JobRunnerDeps
  extends Omit<JobDeps, 'records' | 'checkTurns' | 'hasSandbox'>, Pick<Runtime, 'records' | 'log' | 'ledger' | 'mayAct'> {
  environmentOfRun: (run: Run) => Promise<Record<string, string>>;
  context: () => RunContext;
}

/** Logs what has become of one job. */
type Note = (level: 'info' | 'warn', text: string) => void;

export class JobRunner {
  readonly #running = new Map<string, { job: Job; stopping: AbortController; finished: Promise<void> }>();
  readonly #checkTurns = new CheckTurns();
  readonly #passedChecks: PassedChecks = new Map();
  #worktrees: { run: string; opened: Promise<RunWorktrees> } | undefined;
  #opened: { run: string; repository: Repository } | undefined;
  #sandboxFault: Promise<string | undefined> | undefined;

  readonly #hasSandbox = async (): Promise<boolean> => {
    const { workspace } = this.deps;
    this.#sandboxFault ??= faultOfSandbox(workspace, inheritable(workspace.env));
    return (await this.#sandboxFault) === undefined;
  };

  constructor(
    private readonly deps: JobRunnerDeps,
    private readonly onFinished: () => void,
  ) {}

  /** Returns when to ask again. */
  update(now: number): number {
    const { records, ledger, config } = this.deps;
    const wanted = jobsOf(records);
    for (const [key, { stopping }] of this.#running) if (!wanted.some((job) => job.key === key)) stopping.abort();
    for (const job of wanted.filter(({ dueAt }) => dueAt <= now)) {
      const running = [...this.#running.values()].map((each) => each.job);
      // A job acts on what the ledger says, so the next supervisor must find the same there.
      if (mayStart(job, running, config.policy.maxRunningChecks) && ledger.store({ durable: true })) this.#start(job);
    }
    return Math.min(...wanted.map(({ dueAt }) => dueAt).filter((dueAt) => dueAt > now));
  }

  async stop(): Promise<void> {
    const running = [...this.#running.values()];
    for (const { stopping } of running) stopping.abort();
    await Promise.all(running.map(({ finished }) => finished));
  }

  #start(job: Job): void {
    const stopping = new AbortController();
    const finished = this.#run(job, stopping.signal)
      .catch((error: unknown) => this.deps.log('error', 'tasks', `The result of ${job.kind} is lost: ${messageOf(error)}`))
      .finally(() => {
        this.#running.delete(job.key);
        this.onFinished();
      });
    this.#running.set(job.key, { job, stopping, finished });
  }

  #isWanted({ key }: Job, signal: AbortSignal): boolean {
    const { records, mayAct } = this.deps;
    return !signal.aborted && mayAct() && jobsOf(records).some((job) => job.key === key);
  }

  async #run(job: Job, signal: AbortSignal): Promise<void> {
    const { records, log, ledger, context, mayAct } = this.deps;
    const run = records.run();
    const subject = job.task ?? (job.kind === 'land' ? run?.landing?.task : run?.branch);
    const startedAt = performance.now();
    const component = records.task(job.task ?? '')?.run || job.task === undefined ? 'run' : 'tasks';
    const note: Note = (level, text) => log(level, component, `${subject}: ${job.kind} ${text}`);
    note('info', 'starts');
    const result = await this.#performPatiently(job, signal, note);
    // An agent that is back makes its job unwanted, and that is how such a job ends.
    if (!result || !(this.#isWanted(job, signal) || (result.kind === 'restored' && mayAct()))) return;
    const checked = 'result' in result ? `; the command ${result.result.summary} after ${result.result.durationMs} ms` : '';
    note('info', `took ${Math.round(performance.now() - startedAt)} ms${checked}`);
    takeResult(context(), job, result);
    if (!ledger.store({ durable: true }) && run && run.status !== 'ended') takeResult(context(), job, { kind: 'disk-full' });
  }

  /** Returns nothing if the job is no longer wanted. */
  async #performPatiently(job: Job, signal: AbortSignal, note: Note): Promise<JobResult | undefined> {
    const { workspace, records } = this.deps;
    for (let tries = 1; this.#isWanted(job, signal); tries += 1) {
      try {
        return await this.#perform(job, signal);
      } catch (error) {
        if (!this.#isWanted(job, signal)) break;
        note('warn', `has failed: ${messageOf(error)}`);
        if (isNoRoomError(error) || isDiskFull(workspace)) return { kind: 'disk-full' };
        const task = records.task(job.task ?? '');
        const folder = task && hasRunWorktree(task) ? folderOfTask(workspace, task) : '';
        const problem = error instanceof UserError && job.kind === 'save' ? error.problem : messageOf(error);
        if (tries === TRIES) return { kind: 'error', problem, folder };
      }
      // The delay rejects only if the job is ended, and then nothing is left to do either.
      await delay(RETRY_MS, undefined, { signal }).catch(() => {});
    }
    return undefined;
  }

  /** A task has about a dozen jobs, so the repository is looked for only once in a run. */
  async #repositoryOf({ id, author }: Run, env: Record<string, string>): Promise<Repository> {
    if (this.#opened?.run === id) return this.#opened.repository.reopen(env, author);
    const repository = await Repository.open(this.deps.workspace, env, author);
    this.#opened = { run: id, repository };
    return repository;
  }

  /** Nobody knows what has run in the worktrees that an earlier supervisor has left, so they go before any job begins. */
  #worktreesOf(run: Run, repository: Repository): Promise<RunWorktrees> {
    if (this.#worktrees?.run !== run.id) {
      const worktrees = new RunWorktrees(run, this.deps.records);
      this.#worktrees = { run: run.id, opened: worktrees.discardUnused(repository).then(() => worktrees) };
    }
    return this.#worktrees.opened;
  }

  async #perform(job: Job, signal: AbortSignal): Promise<JobResult | undefined> {
    const deps = { ...this.deps, checkTurns: this.#checkTurns, hasSandbox: this.#hasSandbox };
    const { records } = deps;
    const given = records.task(job.task ?? '');
    if (given && !hasRunWorktree(given)) return checkOutsideRun(deps, given, job.kind, signal);
    const first = records.run();
    if (!first) return undefined;
    const env = await deps.environmentOfRun(first);
    const repository = await this.#repositoryOf(first, env);
    const worktrees = await this.#worktreesOf(first, repository);
    const throwIfUnwanted = (): void => {
      if (!this.#isWanted(job, signal)) throw new Error('The job is no longer wanted.');
    };
    throwIfUnwanted();
    const context = {
      deps,
      run: records.run() ?? first,
      env,
      signal,
      repository,
      worktrees,
      passedChecks: this.#passedChecks,
      throwIfUnwanted,
    };
    if (job.task === undefined) return BRANCH_JOBS[job.kind](context);
    const task = records.task(job.task);
    return task && hasRunWorktree(task) ? TASK_JOBS[job.kind]({ ...context, task }) : undefined;
  }
}
