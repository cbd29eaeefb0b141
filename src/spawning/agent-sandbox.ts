// Confines the commands of a run's agent, and keeps what the repository holds from configuring its CLI.
import { mkdirSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import type { AgentSandbox, Cli } from '../adapters/cli.ts';
import type { Launch } from '../core/agent/agent.ts';
import { UserError } from '../core/errors.ts';
import type { Openings } from '../core/sandbox/rules.ts';
import { shellWord } from '../core/text.ts';
import { leavingOut, takeOutOfWorktree } from '../git/own-changes.ts';
import { Repository } from '../git/repository.ts';
import { Worktree } from '../git/worktree.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { rulesFor } from '../sandbox/paths.ts';
import { placeInWorktree } from '../sandbox/places.ts';
import { openSandbox } from '../sandbox/sandbox.ts';
import { outboxOf } from '../storage/outbox.ts';
import { findProgram, makeFolder, writeAtomic } from '../system/files.ts';
import { environmentIn } from '../worktrees/environment.ts';

/** A CLI runs git for itself, outside the sandbox, and an agent can write the settings of a repository inside its worktree. */
export const CLI_GIT_SETTINGS = { GIT_CONFIG_PARAMETERS: "'core.fsmonitor=false' 'diff.ignoreSubmodules=all'" };

interface SandboxedAgent {
  id: string;
  cli: Cli;
  launch: Launch;
  openings: Openings;
  /** The environment of the CLI itself, in which nothing leads to a program that the agent could write. */
  env: Record<string, string>;
  /** No agent can write to this folder. */
  launchFolder: string;
}

async function replaceProjectSettings(worktree: Worktree, { unattended }: Cli): Promise<void> {
  const { folder } = worktree;
  if (unattended?.alwaysLoadsProjectSettings) await takeOutOfWorktree(worktree, unattended.projectSettings);
  for (const [path, text] of Object.entries(unattended?.settingsInWorktree ?? {}))
    await leavingOut(worktree, async () => {
      makeFolder(folder, dirname(join(folder, path)));
      writeAtomic(join(folder, path), text);
    });
}

export async function confineAgent(
  { workspace, agentPaths }: Pick<Runtime, 'workspace' | 'agentPaths'>,
  { id, cli, launch, openings, env: given, launchFolder }: SandboxedAgent,
): Promise<AgentSandbox> {
  const bash = findProgram('bash', given.PATH);
  if (!bash)
    throw new UserError('not-found', 'bash is not installed, or not on PATH.', "Install it, as agents' commands need it.");
  const worktree = Worktree.open(await Repository.open(workspace, given), launch.cwd);
  await replaceProjectSettings(worktree, cli);
  const env = await environmentIn(worktree.repository, worktree.folder, given);
  const outbox = outboxOf(workspace, id);
  const shell = join(launchFolder, 'shell/bash');
  for (const folder of [outbox, dirname(shell)]) mkdirSync(folder, { recursive: true, mode: 0o700 });

  const place = placeInWorktree(worktree, launch.bounds?.mayEdit ? 'agent' : 'reviewer');
  const forTx = [dirname(agentPaths.tx), join(workspace.private, 'releases'), workspace.messages];
  const redirected = Object.entries(env).filter(([name, value]) => given[name] !== value);
  const { rules, script } = await openSandbox({
    ...place,
    env,
    openings,
    paths: [...place.paths, ...rulesFor(forTx, 'read'), ...rulesFor([outbox], 'write')],
    variables: {
      ...Object.fromEntries(redirected),
      PATH: [dirname(agentPaths.tx), env.PATH].join(delimiter),
      TX_OUTBOX: outbox,
      TX_MESSAGES: workspace.messages,
    },
  });
  const unset = Object.keys(given).filter((name) => !(name in env));
  const lines = ['#!/bin/sh', ...unset.map((name) => `unset ${name}`), `exec ${shellWord(script)} ${shellWord(bash)} "$@"`];
  writeAtomic(shell, `${lines.join('\n')}\n`, { mode: 0o700 });
  const rulesFile = join(launchFolder, 'paths.json');
  writeAtomic(rulesFile, JSON.stringify(rules.paths));
  return { rules, shell, rulesFile };
}
