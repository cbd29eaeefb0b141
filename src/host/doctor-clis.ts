// Checks, for `tx doctor`, that each agent CLI is installed and recent enough.
import { knownClis } from '../adapters/registry.ts';
import type { Config } from '../storage/config.ts';
import type { Workspace } from '../storage/workspace.ts';
import { findProgram } from '../system/files.ts';
import { type Check, isOlder, versionOf } from './doctor-check.ts';

/** `running` names the CLIs of the agents that are running. */
export async function checkClis(
  workspace: Workspace,
  config: Config,
  running: ReadonlySet<string>,
  waitMs?: number,
): Promise<Check[]> {
  const clis = [...knownClis(config.clis).values()].map((cli) => ({
    ...cli,
    program: findProgram(cli.command, workspace.env.PATH),
  }));
  const anyFound = running.size > 0 || clis.some(({ program }) => program);
  const listed = clis.filter(
    ({ name, program, isSuggested }) => program || isSuggested || running.has(name) || name in config.clis,
  );
  return Promise.all(
    listed.map(async ({ name, program, command, install, releases, isSuggested }): Promise<Check> => {
      const fix = `${install ? `Run "${install}"` : 'Install it'}, or set clis.${name}.command in ${workspace.userConfig}.`;
      if (!program && running.has(name))
        return {
          name,
          result: 'note',
          text: `It is running and followed, but cannot be spawned: ${command} is not on PATH here.`,
          fix: `Set clis.${name}.command in ${workspace.userConfig}.`,
        };
      if (!program)
        return { name, result: anyFound ? 'note' : 'fail', text: `${command} is not installed, or not on PATH.`, fix };
      // An unknown program may take --version for anything.
      if (!releases) return { name, result: 'ok', text: `at ${program}` };
      const { version, isSlow } = await versionOf(program, releases.versionFlag, workspace, waitMs);
      if (version === undefined && isSlow)
        return {
          name,
          result: 'note',
          text: `It is installed, but "${program} ${releases.versionFlag}" was too slow to tell its release.`,
          fix: 'A first start or a busy machine can cause that. Check again in a moment.',
        };
      if (version === undefined && running.has(name))
        return { name, result: 'note', text: `It is running and followed, but "${program} ${releases.versionFlag}" failed.` };
      if (version === undefined)
        return {
          name,
          result: isSuggested ? 'fail' : 'note',
          text: `"${program} ${releases.versionFlag}" failed.`,
          fix,
        };
      const { oldest, tested } = releases;
      // Nothing keeps an older release from being tried, and another CLI may be the one in use.
      if (isOlder(version, oldest)) {
        const text = `${version} is older than ${oldest}, the oldest release that is known to work.`;
        return { name, result: 'note', text, fix: `Run "${install}".` };
      }
      const range = `The oldest release that works is ${oldest}.`;
      if (!isOlder(version, tested)) return { name, result: 'ok', text: `${version}, at ${program}. ${range}` };
      return {
        name,
        result: 'note',
        text: `${version} is older than the tested ${tested}, so its states may be less exact. ${range}`,
        fix: `Run "${install}".`,
      };
    }),
  );
}
