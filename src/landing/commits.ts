// Makes the person's commit of one piece of work in a worktree of ours, and checks it there.
import { join } from 'node:path';
import { DoesNotFit, type LandingPlan, listed, nameOfCommit, type PlannedCommit } from '../core/landing/plan.ts';
import { plain } from '../core/text.ts';
import { tailOf } from '../core/work/check-output.ts';
import { commitAsPerson, type Hooks } from '../git/checkout.ts';
import { applyWork } from '../git/merging.ts';
import { Worktree } from '../git/worktree.ts';
import { withOutputStored } from '../storage/check-outputs.ts';
import { joinedPaths } from '../system/files.ts';
import type { JudgedCommand } from '../system/shell-command.ts';
import { checkFreshly } from '../work/fresh-check.ts';
import { setUp } from '../work/jobs/commands.ts';
import type { CommandContext } from '../work/jobs/context.ts';
import { filesToCopy } from '../worktrees/preparing.ts';

export interface Building extends CommandContext {
  plan: LandingPlan;
  hooks: Hooks;
  /** The worktree in which all is done. It never has work of its own. */
  folder: string;
  onProgress: (text: string) => void;
}

const indented = (output: string): string => (output.trim() ? `\n${plain(output).trimEnd().replace(/^/gm, '    ')}\n` : '');

function doesNotFit({ source }: LandingPlan, { task }: PlannedCommit, problem: string): DoesNotFit {
  if (source.run === null) return new DoesNotFit('failed', problem, "Its work is still in its agent's worktree.");
  if (task === null) return new DoesNotFit('failed', problem, `Mend or drop it on ${source.branch}, and land again.`);
  const remedy = `To land the rest: tx task reject ${task}, and then tx land. The next run has an agent mend it otherwise.`;
  return new DoesNotFit('failed', problem, remedy, task);
}

/** Returns a commit with the work on top of `onto`, which is `onto` itself if the work changes nothing there. */
export async function placed({ repository, folder, plan }: Building, each: PlannedCommit, onto: string): Promise<string> {
  await Worktree.discard(repository, folder);
  const { commit, conflicts } = await applyWork(repository, each.work, { onto, message: each.message, scratch: folder });
  if (conflicts.length === 0) return commit;
  const problem = `The work of ${nameOfCommit(each)} conflicts with ${plan.branch}, in ${listed(conflicts.flatMap(({ paths }) => paths))}.`;
  throw doesNotFit(plan, each, problem);
}

function failure({ deps: { workspace }, plan }: Building, each: PlannedCommit, ran: JudgedCommand): DoesNotFit {
  const { command, summary, tail, file } = withOutputStored(workspace, ran, 'landing', each.id.replace(/\W/g, '_'));
  const whole = file && ran.output ? `All of the output is in ${join(workspace.messages, file)}.` : '';
  const problem = `The work of ${nameOfCommit(each)} fails on top of ${plan.branch}: "${command}" ${summary}.${indented(tail)}${whole}`;
  return doesNotFit(plan, each, problem);
}

/** A hook that stages all that it finds would also commit the files that were copied in, which may have secrets. */
async function withoutCopiedFiles(
  { repository, run }: Building,
  each: PlannedCommit,
  commit: string,
  work: string,
): Promise<string> {
  const copied = await repository.pathsIn(commit, await filesToCopy(repository, run.copyFolder ?? '', run.copy));
  const ofWork = await repository.pathsIn(work, copied);
  const added = copied.filter((path) => !ofWork.includes(path));
  if (added.length === 0) return commit;
  const problem = `A hook of yours has added ${listed(added)} to the commit of ${nameOfCommit(each)}, and that is only a copy.`;
  throw new DoesNotFit('failed', problem, 'Have git ignore it, and land again.');
}

async function committed(building: Building, each: PlannedCommit, parent: string, work: string): Promise<string> {
  const { repository, folder, hooks, plan, signal, deps } = building;
  const hasHooks = hooks.scripts.length > 0;
  await Worktree.discard(repository, folder);
  const worktree = await Worktree.add(repository, folder, work, signal);
  // A hook needs the project's tools. Where no set-up installs them, the person's own are the last that it finds.
  const failed = hasHooks ? await setUp(building, worktree) : undefined;
  if (failed) throw failure(building, each, failed);
  const PATH = joinedPaths(repository.env.PATH, join(plan.checkout, 'node_modules/.bin'));
  const env = { ...repository.env, PATH, TERM: deps.workspace.env.TERM };
  const made = await commitAsPerson(worktree, { ...each, parent, hooks }, { env, signal });
  if ('commit' in made) return withoutCopiedFiles(building, each, made.commit, work);
  const who = hasHooks ? 'A hook of yours, or git itself,' : 'git';
  const problem = `${who} has refused the commit of ${nameOfCommit(each)}.${indented(tailOf(deps.secrets.hide(made.refusal)))}`;
  throw new DoesNotFit('failed', problem, 'Mend that, or edit its subject, and land again.');
}

/** Returns the checked commit, or `parent` if the work changes nothing. The check comes last, as a hook may have changed files. */
export async function checkedCommit(building: Building, each: PlannedCommit, parent: string): Promise<string> {
  const { plan, folder, onProgress } = building;
  const work = await placed(building, each, parent);
  if (work === parent) return parent;
  onProgress(`Committing ${nameOfCommit(each)}`);
  const commit = await committed(building, each, parent, work);
  if (!plan.settings.check) return commit;
  onProgress(`Checking ${nameOfCommit(each)}`);
  const ran = await checkFreshly({ ...building, task: { id: each.id, check: each.check } }, commit, folder);
  if (ran.result.outcome !== 'passed') throw failure(building, each, ran);
  return commit;
}
