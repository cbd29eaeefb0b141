// Follows a conversation that runs as a background job. The Left key moves it there, and from then on the pane's process only shows it.
import { dirname, join, resolve } from 'node:path';
import type { Processes } from '../../system/processes.ts';
import type { Cli } from '../cli.ts';
import { homeOf, readJobName, readStatus, type Status, statusPathsIn } from './files.ts';

/** A job takes a moment to write its status, both at first and when its process is replaced. */
const ARRIVAL_MS = 5000;

export class BackgroundJob {
  /** The status file of the job's process, while it has one. */
  statusPath: string | undefined;
  #id: string | undefined;
  #missingSince: number | undefined;

  constructor(
    /** The job is wanted by its id, or by part of its name. */
    readonly wanted: string,
    private readonly folder: string,
    private readonly processes: Processes,
  ) {}

  /** Says whether the job's status is missing, and may yet appear. */
  isArriving(now: number): boolean {
    return this.#missingSince !== undefined && now - this.#missingSince < ARRIVAL_MS;
  }

  async read(now: number): Promise<Status | undefined> {
    const known = this.statusPath === undefined ? undefined : await this.#readFrom(this.statusPath);
    const status = known ?? (await this.#search());
    this.#missingSince = status?.status ? undefined : (this.#missingSince ?? now);
    return status?.status ? status : undefined;
  }

  /** A pane takes the name of the job on show as its title, after a sign of activity. */
  isAnotherOnShow(title: string): boolean {
    const isNamed = (path: string): boolean => {
      const name = readJobName(path)?.name;
      return name === title || name === title.replace(/^\S /u, '');
    };
    const own = this.statusPath !== undefined && isNamed(this.statusPath);
    return !own && statusPathsIn(this.folder).some(isNamed);
  }

  async #search(): Promise<Status | undefined> {
    this.statusPath = undefined;
    for (const path of statusPathsIn(this.folder)) {
      const status = await this.#readFrom(path);
      if (!status) continue;
      this.statusPath = path;
      return status;
    }
    return undefined;
  }

  /** A killed process leaves its file behind, so the file counts only while that process lives. */
  async #readFrom(path: string): Promise<Status | undefined> {
    const job = readJobName(path);
    if (!job || !this.#matches(job)) return undefined;
    const process = (await this.processes.statuses([job.pid])).get(job.pid);
    const status = process && !process.exit ? readStatus(path, process) : undefined;
    if (!status || status === 'torn') return undefined;
    this.#id = job.id;
    return status;
  }

  /** A job's name changes as it works, so its id is kept once it is known. */
  #matches({ id, name }: { id: string; name: string }): boolean {
    if (this.#id !== undefined) return id === this.#id;
    return /^[0-9a-f]{8}/.test(this.wanted) ? this.wanted.startsWith(id) : name.toLowerCase().includes(this.wanted.toLowerCase());
  }
}

/** Finds the background job that runs a conversation, which would outlive the pane that shows it. */
export const stopCommand: Cli['stopCommand'] = ({ conversation, log, env, cwd }) => {
  // The log is `<home>/projects/<project>/<id>.jsonl`, and so tells the home also when the pane's process has gone.
  const home = log === undefined ? homeOf(env, cwd) : resolve(dirname(log), '../..');
  const jobs = statusPathsIn(join(home, 'sessions')).map(readJobName);
  const job = jobs.find((each) => each?.sessionId === conversation);
  return job && { args: ['stop', job.id], env: home === homeOf(env, cwd) ? undefined : { CLAUDE_CONFIG_DIR: home } };
};
