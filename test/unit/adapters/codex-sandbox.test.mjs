import assert from 'node:assert/strict';
import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { profileSettings } from '../../../src/adapters/codex/sandbox.ts';
import { outboxOf } from '../../../src/storage/outbox.ts';
import { sandboxFolderOf, worktreeFolder } from '../../../src/storage/worktree-folders.ts';
import { GitProject } from '../../support/git-project.mjs';

describe("Codex's sandbox", () => {
  GitProject.each();

  it('names no folder that goes when another task ends, and hides the rest of ours', function () {
    const { workspace } = this.project;
    const foldersOf = (id) => {
      const worktree = worktreeFolder(workspace, `run-1-${id}`);
      return [worktree, join(sandboxFolderOf(workspace, worktree), 'home'), outboxOf(workspace, `run-1/${id}`)];
    };
    const hidden = [join(workspace.private, 'launch'), worktreeFolder(workspace, 'by-day')];
    for (const folder of [...foldersOf('own'), ...foldersOf('other'), ...hidden]) mkdirSync(folder, { recursive: true });
    const paths = [[dirname(workspace.private), 'hidden'], ...foldersOf('own').map((folder) => [folder, 'write'])];
    const profile = profileSettings('/bin/sh', { paths, hasNetwork: false }).join(' ');
    assert.doesNotMatch(profile, /run-1-other/);
    for (const folder of hidden) assert.ok(profile.includes(`"${folder}"="none"`), folder);
  });
});
