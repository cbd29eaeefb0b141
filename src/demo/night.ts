// Makes the demo's workspace a git repository with a backlog, and starts a run on it.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { callerOf } from '../adapters/environment.ts';
import type { Client } from '../api/client.ts';
import { Repository } from '../git/repository.ts';
import { faultOfSandbox } from '../sandbox/proof.ts';
import { NIGHT_BACKLOG, NIGHT_CHECK, NIGHT_FILES } from './night-story.ts';

export const NIGHT_BRANCH = 'night';

export async function startNight(client: Client): Promise<void> {
  const { workspace } = client;
  for (const [path, content] of Object.entries(NIGHT_FILES)) writeFileSync(join(workspace.root, path), content);
  const author = { name: 'TX Squirrel demo', email: 'demo@example.invalid' };
  await Repository.create(workspace, author, Object.keys(NIGHT_FILES), 'Open the shop');
  await client.call('addTaskFile', { file: 'backlog.md', text: NIGHT_BACKLOG });
  const run = { agents: 3, clis: ['claude', 'codex'], check: NIGHT_CHECK, branch: NIGHT_BRANCH };
  const caller = callerOf(workspace.env);
  // The demo's agents and its check are our own, so it can do without a sandbox where the machine has none.
  const sandbox = (await faultOfSandbox(workspace, caller.env)) === undefined ? undefined : false;
  await client.call('startRun', { ...caller, ...run, sandbox });
}
