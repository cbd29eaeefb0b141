// Makes the demo's workspace a git repository with a backlog, and starts a run on it.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { callerOf } from '../adapters/environment.ts';
import type { Client } from '../api/client.ts';
import { Repository } from '../spawning/repository.ts';
import { NIGHT_BACKLOG, NIGHT_CHECK, NIGHT_FILES } from './night-story.ts';

export const NIGHT_BRANCH = 'night';

export async function startNight(client: Client): Promise<void> {
  const { workspace } = client;
  const repository = new Repository(workspace);
  for (const [path, content] of Object.entries(NIGHT_FILES)) writeFileSync(join(workspace.root, path), content);
  await repository.run('init', '--quiet');
  await repository.run('config', 'user.name', 'TX Squirrel demo');
  await repository.run('config', 'user.email', 'demo@example.invalid');
  await repository.run('add', ...Object.keys(NIGHT_FILES));
  await repository.run('commit', '--quiet', '--message', 'Open the shop');
  await client.call('addTaskFile', { file: 'backlog.md', text: NIGHT_BACKLOG });
  const run = { agents: 3, clis: ['claude', 'codex'], check: NIGHT_CHECK, branch: NIGHT_BRANCH };
  await client.call('startRun', { ...callerOf(workspace.env), ...run });
}
