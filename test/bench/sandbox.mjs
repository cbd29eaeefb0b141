// `npm run bench:sandbox`: what it costs to make a check's sandbox and to run `true` in it.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { NO_OPENINGS } from '../../src/core/sandbox/rules.ts';
import { PACKAGE_FOLDERS, SETTINGS_FILES, TOOL_FOLDERS } from '../../src/core/sandbox/tools.ts';
import { placeInWorktree } from '../../src/sandbox/places.ts';
import { runAndJudge } from '../../src/system/shell-command.ts';
import { confined } from '../../src/worktrees/preparing.ts';
import { GitProject } from '../support/git-project.mjs';

const TARGET_MS = 100;
const WORKTREES = 20;
const HOME_ENTRIES = 30;
const TICK_MS = 10;

/** Returns the processor time of this process and of its children that have ended. */
function processorMs() {
  const fields = readFileSync('/proc/self/stat', 'utf8').split(') ')[1].split(' ');
  return fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks) * TICK_MS, 0);
}

/** Each folder that a sandbox shows is a mount, so the home has every tool that we know of, and folders of the person's own. */
function fillHome(project) {
  const own = Array.from({ length: HOME_ENTRIES }, (_, index) => [`folder-${index}`, `.private-${index}`]).flat();
  const files = [...TOOL_FOLDERS, ...PACKAGE_FOLDERS, ...own].map((folder) => `${folder}/file`);
  const settings = SETTINGS_FILES.filter((path) => path !== '.gitconfig');
  project.write(Object.fromEntries([...files, ...settings].map((path) => [path, ''])), project.home);
}

/** Runs one check in each worktree, and returns the mean times. */
async function timesOfChecks({ env, secrets }, worktrees) {
  const [startedAt, usedBefore] = [performance.now(), processorMs()];
  for (const worktree of worktrees) {
    const check = { command: 'true', cwd: worktree.folder, env, timeoutMs: 60_000, hide: secrets.hide };
    const { result } = await runAndJudge(await confined(check, { ...placeInWorktree(worktree, 'check'), openings: NO_OPENINGS }));
    assert.equal(result.outcome, 'passed', result.tail);
  }
  const mean = (ms) => Math.round(ms / worktrees.length);
  return { wallMs: mean(performance.now() - startedAt), processorMs: mean(processorMs() - usedBefore) };
}

const project = new GitProject();
try {
  fillHome(project);
  project.commit({ 'a.txt': 'a\n' });
  const worktrees = [];
  for (let index = 0; index < WORKTREES; index += 1) worktrees.push(await project.worktree(`w${index}`));
  const first = await timesOfChecks(project, worktrees);
  const later = await timesOfChecks(project, worktrees);
  console.table({ "a worktree's first check": first, 'a later one': later });
  if (first.wallMs >= TARGET_MS) process.exitCode = 1;
} finally {
  await project.close();
}
