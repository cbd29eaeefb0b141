// Works out what a run would do, and refuses one that could not work, before anything is started.
import { type ConfiguredCli, defaultCli, unattendedArgs } from '../adapters/registry.ts';
import { UserError } from '../core/errors.ts';
import { backlogInOrder, refuseEmptyBacklog, refuseSecondRun, type RunPlan, type RunRequest } from '../core/runs/requests.ts';
import { boundsOf, DEFAULT_RUN, type RunSettings } from '../core/runs/run.ts';
import { notApproved, preparationFor } from '../core/tasks/preparation.ts';
import type { Check } from '../core/tasks/task.ts';
import { oneLine, plain, shellWord } from '../core/text.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { findCli, type LaunchDeps } from '../spawning/launcher.ts';
import { filesToCopy } from '../spawning/preparing.ts';
import { OWN_BRANCH_PREFIX, Repository } from '../spawning/repository.ts';
import { checkLaunchOptions } from '../spawning/spawn.ts';
import { realPath } from '../storage/folder-record.ts';
import { findProgram } from '../system/files.ts';
import { tmuxMissing } from '../system/tmux.ts';

/** A rule begins with a tool's name. Anything else could be taken for an option of the CLI. */
const RULE = /^(?:[A-Z]\w*|mcp__\S+)(?:\(.*\))?(?:[ ,]+[A-Z].*)?$/;

export type PlanningDeps = LaunchDeps & Pick<Runtime, 'records'>;

function checkOf({ records, config }: PlanningDeps, { check, checkTimeoutMs: timeoutMs }: RunRequest): Check {
  const configured = check === undefined ? config.policy.defaultCheck : undefined;
  const command = check ?? configured?.command ?? '';
  if (plain(command).trim() === '')
    throw new UserError('usage', 'A run needs a check, which decides what is merged.', 'Give one, such as --check "npm test".');
  if (configured?.source === 'workspace' && !records.isApproved(command)) throw notApproved(command);
  return { command, source: 'person', timeoutMs };
}

function unattendedCli(deps: PlanningDeps, name: string, request: RunRequest): ConfiguredCli {
  const cli = deps.config.clis.get(name);
  if (!cli || cli.unattended) return findCli(deps, name, request.env.PATH ?? '').cli;
  const able = [...deps.config.clis.values()].flatMap((each) => (each.unattended ? each.name : []));
  const problem = `${cli.title} cannot work in a run, as we know of no way to limit what it may do without its asking.`;
  throw new UserError('refused', problem, `Use --cli with ${able.join(', ')}.`);
}

function settingsOf(deps: PlanningDeps, request: RunRequest): RunSettings {
  const { records, config } = deps;
  const {
    agents = DEFAULT_RUN.agents,
    branch = DEFAULT_RUN.branch,
    taskTimeMs = DEFAULT_RUN.taskTimeMs,
    allow = [],
    reviewCli,
  } = request;
  const { model, tokenBudget, endsAt, taskTokenBudget, maxAttempts, mayStartFailing } = request;
  const mistaken = allow.find((rule) => !RULE.test(rule));
  if (mistaken !== undefined)
    throw new UserError(
      'usage',
      `${JSON.stringify(oneLine(mistaken, 60))} is no rule.`,
      "Name a tool, as in --allow 'Bash(npm install *)' or --allow WebFetch.",
    );
  if (agents * (reviewCli === undefined ? 1 : 2) > config.policy.maxAgents)
    throw new UserError(
      'refused',
      `That is more agents than the limit of ${config.policy.maxAgents}.`,
      'Use fewer, or raise limits.live_agents.',
    );
  const check = checkOf(deps, request);
  const clis = request.clis ? [...new Set(request.clis)] : [defaultCli(config.clis.values(), request.env.PATH ?? '')];
  for (const name of clis) checkLaunchOptions(unattendedCli(deps, name, request), { model });
  const review =
    reviewCli === undefined
      ? undefined
      : { cli: reviewCli || (clis.at(-1) ?? ''), confidence: request.reviewConfidence ?? DEFAULT_RUN.reviewConfidence };
  const { copy = [], setup } = preparationFor(records, config.policy, request);
  const limits = { tokenBudget, endsAt, taskTokenBudget, taskTimeMs, maxAttempts };
  return { branch, agents, clis, model, allow, check, copy, setup, review, mayStartFailing, ...limits };
}

async function headOf(repository: Repository): Promise<string> {
  const { root } = repository.workspace;
  const top = await repository.try('rev-parse', '--show-toplevel');
  if (!top.ok)
    throw new UserError(
      'refused',
      `${root} is not a git repository that a run can use (${oneLine(top.output)}).`,
      'If it is none, run "git init", and commit your files.',
    );
  if (realPath(top.output) !== root)
    throw new UserError(
      'refused',
      `The workspace ${root} is only a part of the repository ${top.output}.`,
      'Add the tasks and start the run there.',
    );
  const head = await repository.commitOf('HEAD');
  if (head === undefined)
    throw new UserError('refused', 'This repository has no commit yet.', 'Make a first commit, from which the run starts.');
  return head;
}

async function authorOf(repository: Repository): Promise<RunPlan['author']> {
  const { output } = await repository.try('-c', 'user.useConfigOnly=true', 'var', 'GIT_AUTHOR_IDENT');
  const [, name, email] = /^(.+) <(.+)> \d+ [+-]\d+$/.exec(output) ?? [];
  if (name !== undefined && email !== undefined) return { name, email };
  const remedy = 'Set them: git config --global user.name "Your Name"; git config --global user.email you@example.com';
  throw new UserError('refused', "git has no identity for the run's commits: your name or your email is missing.", remedy);
}

async function refuseUnusableBranch(repository: Repository, branch: string): Promise<void> {
  const another = 'Choose another name for --into.';
  const isValid = !/^(-|HEAD$|@$|refs\/)/.test(branch) && (await repository.try('check-ref-format', `refs/heads/${branch}`)).ok;
  if (!isValid) throw new UserError('usage', `${JSON.stringify(oneLine(branch, 60))} cannot name a branch.`, another);
  if (`${branch}/`.startsWith(OWN_BRANCH_PREFIX))
    throw new UserError('usage', `The names under ${OWN_BRANCH_PREFIX} are for the tasks' own branches.`, another);
  const checkout = await repository.checkoutOf(branch);
  if (checkout !== undefined)
    throw new UserError(
      'refused',
      `${branch} is checked out in ${checkout}, and a run never touches a checkout.`,
      `${another.slice(0, -1)}, or switch to another branch there.`,
    );
  const existing = (await repository.run('for-each-ref', '--format=%(refname:lstrip=2)', 'refs/heads')).split('\n');
  const inTheWay = existing.find(
    (name) => name.startsWith(`${branch}/`) || [branch, OWN_BRANCH_PREFIX].some((ours) => ours.startsWith(`${name}/`)),
  );
  if (inTheWay !== undefined)
    throw new UserError(
      'refused',
      `git cannot make the run's branches beside your branch ${inTheWay}.`,
      `Rename that one. ${another}`,
    );
}

async function warningsAbout(
  repository: Repository,
  { branch, copy }: RunSettings,
  head: string,
  tip: string | undefined,
): Promise<string[]> {
  const warnings: string[] = [];
  // Without this option, `git status` would write the person's index.
  const status = await repository.try('--no-optional-locks', 'status', '--porcelain', '--untracked-files=no');
  if (status.ok && status.output) warnings.push('Your checkout has uncommitted changes, which the run will not have.');
  if (tip !== undefined && !(await repository.isAncestor(head, tip)))
    warnings.push(`${branch} exists already, and lacks commits that your HEAD has. The run goes on from ${branch}.`);
  await filesToCopy(repository, copy);
  for (const path of copy)
    if ((await filesToCopy(repository, [path])).length === 0)
      warnings.push(`Nothing is copied for ${path}: it does not exist, or git tracks it.`);
  return warnings;
}

function permissionsOf(deps: PlanningDeps, request: RunRequest, settings: RunSettings): RunPlan['permissions'] {
  const of = (name: string, isReviewer: boolean): RunPlan['permissions'][number] => {
    const cli = unattendedCli(deps, name, request);
    const kept = unattendedArgs(cli);
    const own =
      kept.length === cli.args.length
        ? []
        : [
            `Of your clis.${name}.args, these are left out: ${cli.args
              .filter((word) => !kept.includes(word))
              .map(shellWord)
              .join(' ')}`,
          ];
    return {
      cli: name,
      isReviewer,
      sentences: [...(cli.unattended?.describe(boundsOf(settings, undefined, { mayEdit: !isReviewer })) ?? []), ...own],
    };
  };
  return [...settings.clis.map((name) => of(name, false)), ...(settings.review ? [of(settings.review.cli, true)] : [])];
}

export async function planRun(deps: PlanningDeps, request: RunRequest): Promise<RunPlan> {
  const { workspace, records, config } = deps;
  refuseSecondRun(records);
  config.refresh();
  const repository = new Repository(workspace, request.env);
  const head = await headOf(repository);
  const settings = settingsOf(deps, request);
  const permissions = permissionsOf(deps, request, settings);
  if (!findProgram('tmux', request.env.PATH)) throw tmuxMissing();
  const author = await authorOf(repository);
  await refuseUnusableBranch(repository, settings.branch);
  refuseEmptyBacklog(records);
  const tip = await repository.tipOf(settings.branch);
  const warnings = await warningsAbout(repository, settings, head, tip);
  return {
    settings,
    start: tip ?? head,
    isNewBranch: tip === undefined,
    author,
    tasks: backlogInOrder(records),
    permissions,
    warnings,
  };
}
