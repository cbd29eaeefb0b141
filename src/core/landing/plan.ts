// What a landing would do and what it has done, as data and in words.
import type { Check } from '../check.ts';
import { type ErrorCode, UserError } from '../errors.ts';
import { counted, oneLine } from '../text.ts';
import type { CheckSettings } from '../work/run.ts';

export interface PlannedCommit {
  /** A commit that is no task's, such as one that a person has added to the run's branch, has the start of its hash here. */
  id: string;
  task: string | null;
  subject: string;
  message: string;
  /** The change is that from `base` to `commit`. */
  work: { base: string; commit: string };
  files: string[];
  /** A commit that is no task's keeps its author. */
  author?: string;
  /** The task's own check, and the tasks that it comes after. */
  check?: Check;
  after: string[];
}

export interface LandingPlan {
  /** The top of the person's checkout, the branch that is checked out there, and its commit. */
  checkout: string;
  branch: string;
  head: string;
  /** The work is that of a run, or that of one task in an agent's worktree. */
  source: { run: string; branch: string } | { run: null; branch: string; tree: string };
  commits: PlannedCommit[];
  /** A task that was done by day may have no check. */
  settings: Omit<CheckSettings, 'check'> & { check?: Check; path?: string };
  /** The person's hooks that run for each commit. */
  hooks: string[];
  /** The files that those hooks run and that this work changes. The landing needs `trustsHooks` then. */
  hookChanges: { id: string; path: string }[];
  warnings: string[];
}

export interface Landed {
  /** With `branches`, each commit names its own branch. */
  commits: { id: string; subject: string; commit: string; branch: string }[];
  /** What was left out, as it changes nothing on the branch. */
  unchanged: string[];
  /** Only with `branches` can a part fail while the rest is done. */
  failures: { id: string; problem: string }[];
}

/** The person's branch has all that there is to land. */
export class AlreadyLanded extends UserError {
  constructor(problem: string) {
    super('refused', problem);
  }
}

/** One piece of work does not fit the person's branch. What was printed comes after the problem's first line. */
export class DoesNotFit extends UserError {
  constructor(
    code: ErrorCode,
    problem: string,
    remedy?: string,
    /** The task whose rejection lets the rest land. */
    readonly taskToReject?: string,
  ) {
    super(code, problem, remedy);
  }
}

export const nameOfCommit = ({ id, task }: Pick<PlannedCommit, 'id' | 'task'>): string =>
  task === null ? `commit ${id}` : `task ${task}`;

export function listed(paths: readonly string[]): string {
  const shown = paths.slice(0, 10).map((path) => oneLine(path, 200));
  return `${shown.join(', ')}${paths.length > shown.length ? ` and ${paths.length - shown.length} more` : ''}`;
}

export const hookChangeWords = ({ hookChanges }: LandingPlan): string =>
  `Your git hooks would run what this work has changed, outside the sandbox: ${listed(hookChanges.map(({ id, path }) => `${path} (${id})`))}.`;

/** Returns what a person should know before they land, each as a sentence and perhaps what follows from it. */
export function landingNotes({ settings, hooks, warnings }: LandingPlan): string[][] {
  const confined = settings.sandbox ? 'in the sandbox' : 'outside any sandbox';
  const ofHooks = [
    `Your git hooks run on each, outside the sandbox: ${hooks.join(', ')}.`,
    "One that builds or tests runs the agents' code with your rights.",
  ];
  return [
    [settings.check ? `Each is checked there first, ${confined}: ${settings.check.command}` : 'It has no check.'],
    ...(hooks.length > 0 ? [ofHooks] : []),
    ...warnings.map((warning) => [warning]),
  ];
}

export function landingPlanLines(plan: LandingPlan, { branches = false } = {}): string[] {
  const { commits, source, branch, head } = plan;
  const where = `${branches ? 'each on a branch of its own, from' : 'onto'} ${branch} (${head.slice(0, 7)})`;
  return [
    `${counted(commits.length, 'commit')} from ${source.branch}, ${where}:`,
    ...commits.map(({ id, subject }) => `  ${oneLine(`${id}: ${subject}`, 300)}`),
    ...landingNotes(plan).map((sentences) => oneLine(sentences.join(' '), 2000)),
  ];
}
