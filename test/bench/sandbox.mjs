// `npm run bench:sandbox`: what the sandbox adds to a check, which is the time of `true` in it, less that of `true` without it.
import assert from 'node:assert/strict';
import { NO_OPENINGS } from '../../src/core/sandbox/rules.ts';
import { PACKAGE_FOLDERS, SETTINGS_FILES, TOOL_FOLDERS } from '../../src/core/sandbox/tools.ts';
import { runInWorktree } from '../../src/worktrees/preparing.ts';
import { GitProject } from '../support/git-project.mjs';

const TARGET_MS = 100;
const WORKTREES = 30;
const HOME_ENTRIES = 30;
const CONFINED = { purpose: 'check', openings: NO_OPENINGS };

const median = (values) => Math.round(values.toSorted((a, b) => a - b)[values.length >> 1]);

/** Each folder that a sandbox shows is a mount, so the home has every tool that we know of, and folders of the person's own. */
function fillHome(project) {
  const own = Array.from({ length: HOME_ENTRIES }, (_, index) => [`folder-${index}`, `.private-${index}`]).flat();
  const files = [...TOOL_FOLDERS, ...PACKAGE_FOLDERS, ...own].map((folder) => `${folder}/file`);
  const settings = SETTINGS_FILES.filter((path) => path !== '.gitconfig');
  project.write(Object.fromEntries([...files, ...settings].map((path) => [path, ''])), project.home);
}

async function timeOfCheck({ env, secrets }, worktree, confinement) {
  const check = { command: 'true', cwd: '', env, timeoutMs: 60_000, hide: secrets.hide };
  const startedAt = performance.now();
  const { result } = await runInWorktree(worktree, check, confinement);
  assert.equal(result.outcome, 'passed', result.tail);
  return performance.now() - startedAt;
}

const project = new GitProject();
try {
  fillHome(project);
  project.commit({ 'a.txt': 'a\n' });
  const times = { without: [], first: [], later: [] };
  for (let index = 0; index < WORKTREES; index += 1) {
    const worktree = await project.worktree(`w${index}`);
    times.first.push(await timeOfCheck(project, worktree, CONFINED));
    times.later.push(await timeOfCheck(project, worktree, CONFINED));
    times.without.push(await timeOfCheck(project, worktree));
  }
  const [without, first, later] = Object.values(times).map(median);
  console.log(`Medians of ${WORKTREES} worktrees. A check takes ${without} ms without the sandbox.`);
  console.log(`The sandbox adds ${first - without} ms to a worktree's first check, and ${later - without} ms to a later one.`);
  if (first - without >= TARGET_MS) process.exitCode = 1;
} finally {
  await project.close();
}
