// A git repository with a backlog, and the means to look at what a run has made of it.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { shellWord } from '../../src/core/text.ts';
import { readLedger } from '../../src/storage/ledger-reader.ts';
import { writeShim } from '../../src/storage/shim.ts';
import { until } from './until.mjs';
import { ROOT } from './world.mjs';

/** It fails on a file that says "bad", and on two files that may each be there alone. */
export const CHECK = 'sh check.sh';
const CHECK_SCRIPT = `if grep -l bad *.txt; then echo "a file is bad"; exit 1; fi
if [ -f left.txt ] && [ -f right.txt ]; then echo "left and right clash"; exit 1; fi
`;

export class Night {
  constructor(world) {
    this.world = world;
  }

  /** With `turns`, the world's stand-ins play them. Without, its CLIs stay as they are. */
  static async open(world, turns, files = {}) {
    for (const [path, content] of Object.entries({ 'check.sh': CHECK_SCRIPT, 'shared.txt': 'one\n', ...files }))
      world.write(path, content);
    await world.git('init', '-q', '-b', 'main');
    await world.git('config', 'user.name', 'Test');
    await world.git('config', 'user.email', 'test@example.invalid');
    await world.git('add', 'check.sh', 'shared.txt', ...Object.keys(files));
    await world.git('commit', '-qm', 'First');
    if (turns) {
      const outfile = join(world.stage.root, 'night-actor.cjs');
      buildSync({ entryPoints: [join(ROOT, 'test/support/night-actor.mjs')], outfile, bundle: true, platform: 'node' });
      for (const cli of ['claude', 'codex']) writeShim(join(world.bin, cli), outfile, { TX_STAND_IN: cli });
      world.write(join(world.stage.home, 'turns.json'), turns);
    }
    return new Night(world);
  }

  /** Adds a task for each id. */
  add(...ids) {
    return this.world.tx('task', 'add', '--file', '-', { input: ids.map((id) => `- Do ${id} (id: ${id})`).join('\n') });
  }

  start(...options) {
    return this.world.tx('run', '--check', CHECK, '--into', 'night', ...options);
  }

  /** Waits until the run has this status or passes this test. */
  run(wanted = 'ended', timeoutMs = 120_000) {
    const matches = typeof wanted === 'function' ? wanted : ({ status }) => status === wanted;
    const read = async () => (await this.world.client.state().catch(() => undefined))?.run;
    const what = async () => `the run to be ${wanted}; it is ${JSON.stringify(await read())}`;
    return until(() => read().then((run) => run && matches(run) && run), what, timeoutMs);
  }

  async tasks() {
    return Object.fromEntries(JSON.parse(await this.world.tx('task', 'list', '--json')).map((task) => [task.id, task]));
  }

  /** Returns the worktree that a task has. */
  async folderOf(id) {
    const name = await until(() => readLedger(this.world.workspace).records.task(id)?.run?.worktree, `the worktree of ${id}`);
    return join(this.world.workspace.private, 'worktrees', name);
  }

  /** Returns the ids of the tasks that the branch has commits of, oldest first. */
  async merged(branch = 'night') {
    return (await this.world.git('log', '--reverse', '--format=%(trailers:key=Tx-Task,valueonly)', branch))
      .split('\n')
      .filter(Boolean);
  }

  async filesOn(branch) {
    return (await this.world.git('ls-tree', '-r', '--name-only', branch)).trim().split('\n');
  }

  async branches() {
    return (await this.world.git('for-each-ref', '--format=%(refname:short)', 'refs/heads')).trim().split('\n');
  }

  /** Returns the commits of the branch at which the check fails, in a clone of its own. */
  async failingCommits(check = CHECK) {
    const script = `rm -rf "$1"; git clone -q -b night . "$1" && cd "$1" || echo "no clone"
      for commit in $(git rev-list night --not $2); do git checkout -q $commit; (${check}) >/dev/null 2>&1 || echo $commit; done`;
    return (
      await this.world.exec('sh', [
        '-c',
        script,
        'sh',
        join(this.world.stage.root, 'clone'),
        await this.world.git('rev-parse', 'HEAD'),
      ])
    ).stdout
      .split('\n')
      .filter(Boolean);
  }

  /** Returns what a stand-in has been sent. */
  heard(name) {
    const path = join(this.world.stage.home, `heard-${name}.jsonl`);
    return existsSync(path)
      ? readFileSync(path, 'utf8')
          .trim()
          .split('\n')
          .map((line) => JSON.parse(line))
      : [];
  }

  /** Lets the scripts go on that wait with `waitFor`. */
  release(name) {
    this.world.write(join(this.world.stage.home, `go-${name}`), '');
  }
}

/** Shell commands that wait for `night.release(name)`, and until another task is on the branch. */
export const waitFor = (name) => `until [ -f "$HOME/go-${name}" ]; do sleep 0.1; done`;
export const afterMergeOf = (id) => `until git log night --format=%B | grep -q "^Tx-Task: ${id}$"; do sleep 0.1; done`;
export const WORK = 'echo "$NAME" > "$NAME.txt"; tx done';

/** Has a stand-in for Claude Code run a script as the real one would, in the shell of its sandbox. */
export const confined = (script) => `"$CLAUDE_CODE_SHELL" -c ${shellWord(script)}`;
