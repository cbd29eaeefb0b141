// The job that gathers the evidence on a candidate. Work that touches no test costs no further check here.
import type { CheckResult } from '../../core/check.ts';
import { KEPT_FINDINGS } from '../../core/evidence/findings.ts';
import { lacksOnlyCoverage, weaknessesInCounts } from '../../core/evidence/test-output.ts';
import { isTestPath } from '../../core/evidence/test-paths.ts';
import { startOf } from '../../core/text.ts';
import { lastCheckOf, type Verdict } from '../../core/work/candidate.ts';
import { toTellOf } from '../../core/work/gates.ts';
import type { BranchJobResult, TaskJobResult } from '../../core/work/job-results.ts';
import { isDependencyList } from '../../core/work/setup-advice.ts';
import { candidateOf } from '../../core/work/task.ts';
import { commitWith, diffOf } from '../../git/comparing.ts';
import { withoutCommits } from '../../git/rewriting.ts';
import { sharesNetwork } from '../../sandbox/places.ts';
import { withOutputStored } from '../../storage/check-outputs.ts';
import type { JudgedCommand } from '../../system/shell-command.ts';
import { checkCommit, type CheckedCommit } from './checking.ts';
import { runTaskChecks } from './commands.ts';
import type { TaskJobContext } from './context.ts';
import { commitsOfTask } from './replaying.ts';
import { inCheckWorktree } from './setting-up.ts';
import { type SortedWork, sortWork } from './sorting.ts';
import { faultOfTip } from './trying.ts';
import { scratchFolderOf } from './worktrees.ts';

const DIFF_CHARACTERS = 3000;

interface Examined extends SortedWork {
  base: string;
  commit: string;
}

const outcomeOf = (hasPassed: boolean): Verdict['outcome'] => (hasPassed ? 'passed' : 'failed');

const countsAt = ({ run }: TaskJobContext, commit: string) => run.testCounts?.findLast((each) => each.commit === commit)?.tests;

async function excerptOf(job: TaskJobContext, { base, commit }: Examined, paths: readonly string[]): Promise<string | undefined> {
  if (paths.length === 0) return undefined;
  const diff = await diffOf(job.repository, base, commit, [...new Set(paths)].slice(0, KEPT_FINDINGS));
  return startOf(job.deps.secrets.hide(diff.replace(/^(diff --git|index|(new|deleted) file mode) .*\n/gm, '')), DIFF_CHARACTERS);
}

function withOutput({ deps, task }: TaskJobContext, ran: JudgedCommand, name: string): CheckResult {
  const number = `${task.attempts.length}.${task.attempts.at(-1)?.candidates.length}`;
  return withOutputStored(deps.workspace, ran, task.id, `${number}-${name}`);
}

async function onlyWork(job: TaskJobContext, work: Examined): Promise<Verdict> {
  const extras = work.extras.slice(0, KEPT_FINDINGS);
  const settings = extras.filter(({ kind }) => kind.endsWith('-rights')).map(({ path }) => path);
  return { gate: 'only-work', outcome: outcomeOf(extras.length === 0), extras, diff: await excerptOf(job, work, settings) };
}

/** New files go too, since one of them can disarm the tests that were there. */
async function earlierTests(job: TaskJobContext, work: Examined): Promise<Verdict> {
  const { run, repository } = job;
  const restored = work.tests.filter((test) => !work.neededTests.includes(test));
  if (work.tests.length === 0) return { gate: 'earlier-tests', outcome: 'passed', paths: [] };
  const checkWith = async (files: typeof restored): Promise<JudgedCommand | undefined> => {
    if (files.length === 0) return undefined;
    return checkCommit(job, await commitWith(repository, work.commit, files, 'was'));
  };
  let ran = await checkWith(restored);
  // A check that did not pass before the work may be waiting for the very tests that the work adds.
  const hadFailed = run.isTipFailing || ran?.result.command !== run.check.command;
  const edited = restored.filter(({ change }) => change !== 'added');
  if (ran && ran.result.outcome !== 'passed' && hadFailed && edited.length < restored.length) ran = await checkWith(edited);
  const hasPassed = !ran || ran.result.outcome === 'passed' || lacksOnlyCoverage(ran.result, countsAt(job, work.base));
  const paths = (hasPassed || edited.length === 0 ? work.tests : edited).slice(0, KEPT_FINDINGS).map(({ path }) => path);
  const diff = hasPassed ? undefined : await excerptOf(job, work, paths);
  return { gate: 'earlier-tests', outcome: outcomeOf(hasPassed), paths, ran: ran && withOutput(job, ran, 'earlier-tests'), diff };
}

async function checkStrength(job: TaskJobContext, work: Examined, earlier: Verdict): Promise<Verdict> {
  const own = lastCheckOf(job.task.attempts.at(-1));
  const ran =
    'ran' in earlier && earlier.ran?.outcome === 'passed' && earlier.ran.command === own?.command ? earlier.ran : undefined;
  const before = (own?.command === job.run.check.command ? countsAt(job, work.base) : undefined) ?? ran?.tests;
  const counted = own ? weaknessesInCounts(before, own.tests, work.fewerTests) : [];
  const weaknesses = [...work.weaknesses, ...counted].slice(0, KEPT_FINDINGS);
  const named = weaknesses.flatMap((weakness) => ('path' in weakness ? weakness.path : []));
  // If only the counts tell, the cause may be in any file.
  const paths = named.length > 0 || counted.length === 0 ? named : [...work.tests, ...work.files].map(({ path }) => path);
  return {
    gate: 'check-strength',
    outcome: outcomeOf(weaknesses.length === 0),
    weaknesses,
    diff: await excerptOf(job, work, paths),
  };
}

/** The new dependencies stay, or a test would fail only for lack of those. */
async function showsChange(job: TaskJobContext, work: Examined): Promise<Verdict[]> {
  const kept = [...work.tests, ...work.files.filter(({ path }) => isDependencyList(path) && !isTestPath(path))];
  if (work.tests.every(({ change }) => change === 'deleted') || kept.length >= work.files.length) return [];
  const commit = await commitWith(job.repository, work.base, kept, 'is');
  const once = (): Promise<CheckedCommit> => inCheckWorktree(job, { commit }, (worktree) => runTaskChecks(job, worktree));
  const ran = await job.deps.checkTurns.take(once, { isAlone: sharesNetwork(job.run.sandbox) });
  // A check that failed before the work would fail here whatever the new tests are.
  const hadPassed = !job.run.isTipFailing && ran.result.command === job.run.check.command;
  const isShown = ran.result.outcome === 'failed' && !ran.isOfSetup && (hadPassed || (ran.result.tests?.failed ?? 0) > 0);
  return [{ gate: 'shows-change', outcome: outcomeOf(isShown), ran: withOutput(job, ran, 'without-change') }];
}

export async function examine(job: TaskJobContext): Promise<TaskJobResult | BranchJobResult> {
  const { run, task, repository } = job;
  const { base: start, commit } = candidateOf(task)?.work ?? { base: task.run.base, commit: task.run.base };
  // A revision is judged together with the task's merged work, whose tests are its own and not the person's.
  const { commit: base } = await withoutCommits(repository, await commitsOfTask(job, task, start), start, scratchFolderOf(job));
  const commands = [run.check.command, task.check?.command ?? ''];
  const check = { commands, folder: run.check.folder ?? '', hasSetup: run.setup !== undefined, testPaths: run.testPaths ?? [] };
  const work = { base, commit, ...(await sortWork(repository, { base, commit, ...check })) };
  const earlier = await earlierTests(job, work);
  const fault = earlier.outcome === 'passed' ? undefined : await faultOfTip(job);
  if (fault) return fault;
  const anyWork = { gate: 'any-work', outcome: outcomeOf(start === base ? work.files.length > 0 : commit !== start) } as const;
  const verdicts = [anyWork, await onlyWork(job, work), earlier, await checkStrength(job, work, earlier)];
  // Work that goes back to its agent will be examined again.
  const goesBack = toTellOf(task, verdicts).length > 0;
  const all = [...verdicts, ...(goesBack ? [] : await showsChange(job, work))];
  return { kind: 'examined', verdicts: all.map((verdict) => ({ ...verdict, commit })) };
}
