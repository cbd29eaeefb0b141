// Works out how a run would be confined and what its agents could do, and refuses a run whose sandbox does not hold.
import { unattendedArgs, type ConfiguredCli } from '../adapters/registry.ts';
import { UserError } from '../core/errors.ts';
import type { Policy } from '../core/policy.ts';
import { NO_OPENINGS, type Openings } from '../core/sandbox/rules.ts';
import { shellWord } from '../core/text.ts';
import type { RunRequest } from '../core/work/run-requests.ts';
import { boundsOf, type RunSettings } from '../core/work/run.ts';
import type { Repository } from '../git/repository.ts';
import { faultOfSandbox } from '../sandbox/proof.ts';
import { findCli, type LaunchDeps } from '../spawning/launcher.ts';
import { statOf } from '../system/files.ts';

export function openingsOf(policy: Policy, { sandbox: given }: RunRequest): Openings | undefined {
  if (given === false || !policy.sandbox) return undefined;
  const { network, writable = [], readable = [], keptVariables = [] } = given ?? NO_OPENINGS;
  const missing = [...writable, ...readable].find((path) => !statOf(path));
  if (missing !== undefined)
    throw new UserError(
      'usage',
      `${missing} does not exist, so the sandbox cannot open it.`,
      'Make it first, or correct the path.',
    );
  const joined = (configured: string[], more: string[]): string[] => [...new Set([...configured, ...more])];
  return {
    network: network === true || policy.sandbox.network,
    writable: joined(policy.sandbox.writable, writable),
    readable: joined(policy.sandbox.readable, readable),
    keptVariables: joined(policy.sandbox.keptVariables, keptVariables),
  };
}

export async function proveSandboxes(deps: LaunchDeps, { clis, review }: RunSettings, { env }: RunRequest): Promise<void> {
  const fault = await faultOfSandbox(deps.workspace, env);
  const otherwise = 'With --no-sandbox, agents may run only their checks, and those can do all that you can.';
  if (fault) throw new UserError('refused', `A run needs a sandbox, and this machine has none. ${fault}`, otherwise);
  for (const name of new Set([...clis, ...(review ? [review.cli] : [])])) {
    const { cli, program } = findCli(deps, name, env.PATH ?? '');
    const { ownSandbox } = cli.unattended ?? {};
    const own = ownSandbox && (await faultOfSandbox(deps.workspace, env, ({ rules }) => ownSandbox({ program, env }, rules)));
    if (own) throw new UserError('refused', `The sandbox of ${cli.title} does not work here. ${own}`, 'Or choose another --cli.');
  }
}

/** Returns the sentences that say what one CLI may do. `start` is the run's first commit. */
export async function permissionsOf(
  repository: Repository,
  cli: ConfiguredCli,
  { settings, start, isReviewer }: { settings: RunSettings; start: string; isReviewer: boolean },
): Promise<string[]> {
  const kept = unattendedArgs(cli);
  const dropped = cli.args.filter((word) => !kept.includes(word));
  const ofProject = await repository.pathsIn(start, cli.unattended?.projectSettings ?? []);
  const effect = settings.sandbox ? 'are not used' : 'apply too, as do any that an agent writes';
  return [
    ...(cli.unattended?.describe(boundsOf(settings, undefined, { mayEdit: !isReviewer })) ?? []),
    ...(ofProject.length > 0 ? [`The project's own settings ${effect}: ${ofProject.join(', ')}.`] : []),
    ...(dropped.length > 0 ? [`Of your clis.${cli.name}.args, these are left out: ${dropped.map(shellWord).join(' ')}`] : []),
  ];
}
