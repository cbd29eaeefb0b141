// A real git repository in a private home, for tests that call `src/git` in their own process.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { captureWork } from '../../src/git/capturing.ts';
import { readRecord } from '../../src/git/file-record.ts';
import { keptFilesOf } from '../../src/git/kept-files.ts';
import { addWorktree, leavingOut } from '../../src/git/own-changes.ts';
import { Repository } from '../../src/git/repository.ts';
import { Secrets } from '../../src/runtime/secrets.ts';
import { openWorkspace } from '../../src/storage/workspace.ts';
import { worktreeFolder } from '../../src/storage/worktree-folders.ts';
import { copyInto, runSetup } from '../../src/worktrees/preparing.ts';
import { remove } from './remove.mjs';

const GIT_CONFIG =
  '[user]\nname = Test\nemail = test@example.invalid\n[protocol "file"]\nallow = always\n[init]\ndefaultBranch = main\n';

export class GitProject {
  constructor() {
    this.home = realpathSync(mkdtempSync(join(process.env.RIG_TMP ?? tmpdir(), 'git-')));
    this.root = join(this.home, 'my project');
    this.env = { HOME: this.home, PATH: process.env.PATH, LANG: 'C.UTF-8' };
    mkdirSync(this.root);
    writeFileSync(join(this.home, '.gitconfig'), GIT_CONFIG);
    this.sh('git init -q');
    this.workspace = openWorkspace(this.root, this.env);
    mkdirSync(this.workspace.private, { recursive: true });
    this.secrets = new Secrets(this.workspace);
  }

  /** A project for each test of a suite, on `this.project`. */
  static each() {
    beforeEach(function () {
      this.project = new GitProject();
    });
    afterEach(function () {
      return this.project.close();
    });
  }

  /** Runs a script, which must succeed, and returns what it printed. */
  sh(script, cwd = this.root, env = this.env) {
    const { status, stdout, stderr } = spawnSync('sh', ['-ec', script], { cwd, env, encoding: 'utf8' });
    assert.equal(status, 0, `${script}\n${stderr}`);
    return stdout.trim();
  }

  write(files, folder = this.root) {
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), content);
    }
  }

  commit(files = {}) {
    this.write(files);
    return this.sh('git add -A; git commit -q --allow-empty -m More; git rev-parse HEAD');
  }

  /** Adds a submodule at `lib`, whose remote is a repository beside the project. */
  addSubmodule() {
    this.sh('git init -q lib; cd lib; echo one > lib.txt; echo "*.o" > .gitignore; git add .; git commit -qm Lib', this.home);
    this.sh('git submodule add -q "$HOME/lib" lib');
    return this.commit();
  }

  repository() {
    return Repository.open(this.workspace, this.env);
  }

  /** Makes a task's worktree at HEAD, and makes it ready. */
  async worktree(name = 'a', { setup, copy = [] } = {}) {
    const commit = this.sh('git rev-parse HEAD');
    const place = { branch: `tx/${name}`, base: commit, commit };
    const worktree = await addWorktree(await this.repository(), worktreeFolder(this.workspace, name), place);
    if (setup ?? copy.length > 0)
      await leavingOut(worktree, async () => {
        await copyInto(worktree, copy, this.secrets);
        const command = { command: setup ?? 'true', cwd: '', env: this.env, timeoutMs: 60_000, hide: this.secrets.hide };
        const { result } = await runSetup(worktree, command);
        assert.equal(result.outcome, 'passed', result.tail);
      });
    return worktree;
  }

  /** Runs a script as the worktree's agent, and captures its work. `diff` has a line such as "A path" for each file. */
  async work(worktree, script = 'true') {
    this.sh(script, worktree.folder);
    const work = await captureWork(worktree, `tx/${worktree.name}`, 'Work', this.secrets.sourceIn);
    const diff = this.sh(`git -c core.quotePath=false diff-tree -r --name-status ${work.base} ${work.commit}`);
    const kept = keptFilesOf(worktree, readRecord(worktree));
    const readKept = (path) => readFileSync(join(kept.folder, path), 'utf8');
    return {
      ...work,
      diff: diff.replaceAll('\t', ' ').split('\n').filter(Boolean),
      kept: kept?.files ?? [],
      readKept,
      notKept: kept?.notKept,
    };
  }

  show(commit, path) {
    return this.sh(`git cat-file blob '${commit}:${path}'`);
  }

  close() {
    return remove(this.home);
  }
}
