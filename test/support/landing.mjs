// What the tests of landing share.
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { land, planLanding } from '../../src/landing/land.ts';

/** Runs one task for each id, one after the other. */
export async function night(project, ids, settings = {}) {
  for (const id of ids) project.add(id);
  return project.runToEnd({ agents: 1, ...settings });
}

export async function landAll(project, options = {}) {
  return land(project.client, await planLanding(project.client, options), options);
}

export function writeScript(project, path, script) {
  project.write({ [path]: `#!/bin/sh\n${script}\n` });
  chmodSync(join(project.root, path), 0o755);
}

/** Returns all that a landing which fails must leave as it is. */
export const stateOf = (project) =>
  project.sh('git for-each-ref; git rev-parse HEAD; git status --porcelain; git diff HEAD; git worktree list; git stash list');

export async function landedOn(project, ...ids) {
  await project.client.call('tasks', {});
  return ids.map((id) => project.task(id).run.landedOn);
}
