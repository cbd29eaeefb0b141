import assert from 'node:assert/strict';
import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { profileSettings } from '../../../src/adapters/codex/sandbox.ts';
import { outboxOf } from '../../../src/storage/outbox.ts';
import { sandboxFolderOf, worktreeFolder } from '../../../src/storage/worktree-folders.ts';
import { GitProject } from '../../support/git-project.mjs';

describe("Codex's sandbox", () => {
  GitProject.each();

  it("hides the other tasks' folders without naming one, as it could go at any moment", function () {
    const { workspace } = this.project;
    const foldersOf = (id) => {
      const worktree = worktreeFolder(workspace, `run-1-${id}`);
      return [worktree, join(sandboxFolderOf(workspace, worktree), 'home'), outboxOf(workspace, `run-1/${id}`)];
    };
    const [launch, releases] = ['launch', 'releases'].map((name) => join(workspace.private, name));
    for (const folder of [...foldersOf('own'), ...foldersOf('other'), launch, releases]) mkdirSync(folder, { recursive: true });
    const [worktree] = foldersOf('own');
    const paths = [
      [dirname(workspace.private), 'hidden'],
      [releases, 'read'],
      ...foldersOf('own').map((folder) => [folder, 'write']),
      [join(worktree, '.git'), 'read'],
    ];
    const profile = profileSettings('/bin/sh', { paths, hasNetwork: false }).join(' ');
    assert.doesNotMatch(profile, /run-1-other/);
    for (const name of ['launch', 'worktrees', 'sandboxes', 'outboxes'])
      assert.ok(profile.includes(`"${join(workspace.private, name)}"="none"`), name);
    assert.ok(profile.includes(`"${worktree}"="write"`));
  });
});
