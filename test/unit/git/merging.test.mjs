import assert from 'node:assert/strict';
import { join } from 'node:path';
import { hasWorkOf } from '../../../src/git/history.ts';
import { applyWork } from '../../../src/git/merging.ts';
import { moveWorktree } from '../../../src/git/own-changes.ts';
import { removeSides, showConflicts, unresolvedConflicts } from '../../../src/git/resolving.ts';
import { GitProject } from '../../support/git-project.mjs';

const FILES = { 'old/a.txt': 'a\nb\nc\nd\ne\n', 'old/b.txt': 'other\n', logo: 'plain\n' };

/** Has two tasks work on the same commit, and puts the second's work on top of the first's. */
async function meet(project, theirs, yours) {
  const first = await project.work(await project.worktree('first'), theirs);
  const worktree = await project.worktree('second');
  const second = await project.work(worktree, yours);
  const options = { onto: first.commit, message: 'Second', scratch: join(project.home, 'scratch') };
  return { worktree, base: first.commit, ...(await applyWork(worktree.repository, second, options)) };
}

describe('merging the work of two tasks', () => {
  GitProject.each();

  const bothEdit = { theirs: 'echo theirs > logo', yours: 'echo yours > logo', resolve: 'echo both > logo' };
  const attribute = (text) => `echo 'logo ${text}' > .gitattributes; git add .; git commit -qm Attributes`;
  const cases = [
    { name: 'a text', ...bothEdit, kinds: ['markers'] },
    { name: 'a binary file', before: attribute('binary'), ...bothEdit, kinds: ['both-changed'] },
    { name: 'a file with no diff', before: attribute('-diff'), ...bothEdit, kinds: ['markers'] },
    {
      name: 'a file whose merge driver would drop a side',
      before: `${attribute('merge=ours')}; git config merge.ours.driver true; git config pull.twohead ours`,
      ...bothEdit,
      kinds: ['markers'],
    },
    { name: 'a link', theirs: 'ln -s one link', yours: 'ln -s two link', resolve: 'ln -sf both link', kinds: ['both-changed'] },
    {
      name: 'an edit against a deletion',
      theirs: 'rm logo',
      yours: 'echo x > logo',
      resolve: 'touch logo',
      kinds: ['deleted-by-them'],
    },
    {
      name: 'a rename against a deletion',
      theirs: 'mv logo icon',
      yours: 'rm logo',
      resolve: 'rm icon',
      kinds: ['deleted-by-you'],
    },
    { name: 'a rename against a rename', theirs: 'mv logo icon', yours: 'mv logo sign', resolve: 'rm sign', kinds: ['moved'] },
    {
      name: 'a new file in a folder that was renamed',
      before: 'git config merge.directoryRenames false',
      theirs: 'mv old new',
      yours: 'echo x > old/x.txt',
      resolve: 'touch new/x.txt',
      kinds: ['moved'],
    },
    {
      name: 'a file against a folder',
      theirs: 'echo x > x',
      yours: 'mkdir x; echo x > x/x',
      resolve: 'mv x~* y',
      kinds: ['moved'],
    },
  ];
  for (const { name, before = 'true', theirs, yours, resolve, kinds } of cases)
    it(`leaves a conflict in ${name} unresolved until the agent has dealt with it`, async function () {
      const { project } = this;
      project.commit(FILES);
      project.sh(before);
      const { worktree, base, commit, conflicts: found } = await meet(project, theirs, yours);
      await moveWorktree(worktree, { branch: 'tx/second', base, commit });
      const conflicts = await showConflicts(worktree, found);
      const kindsAfter = async (script) =>
        (await unresolvedConflicts(worktree, conflicts, await project.work(worktree, script))).map(({ kind }) => kind);
      assert.deepEqual([await kindsAfter('echo x > unrelated'), await kindsAfter(resolve)], [kinds, []]);
    });

  it('shows both sides of a binary file, commits neither, and keeps the one that no commit has', async function () {
    const { project } = this;
    project.commit({ ...FILES, '.gitattributes': 'logo binary\n' });
    const { worktree, base, commit, conflicts } = await meet(project, bothEdit.theirs, bothEdit.yours);
    await moveWorktree(worktree, { branch: 'tx/second', base, commit });
    await showConflicts(worktree, conflicts);
    const { diff, readKept } = await project.work(worktree, 'cat logo.tx-theirs logo.tx-yours > logo; git add -A');
    await removeSides(worktree, conflicts);
    assert.deepEqual(
      [diff, project.sh('cat logo*', worktree.folder), readKept('logo.tx-yours')],
      [['M logo'], 'theirs\nyours', 'yours\n'],
    );
  });

  it('merges an edit of a file that was committed against its attributes', async function () {
    const { project } = this;
    project.commit({ 'x.bat': 'x\r\n' });
    project.sh("echo '*.bat text eol=crlf' > .gitattributes; git add .gitattributes; git commit -qm Attributes");
    const { commit, conflicts } = await meet(project, 'echo x > other', 'printf "y\\r\\n" > x.bat');
    assert.deepEqual([conflicts, project.show(commit, 'x.bat'), project.show(commit, 'other')], [[], 'y', 'x']);
  });
});

describe("where a task's work is", () => {
  GitProject.each();

  const cases = [
    ['merged', 'git merge -q tx/a', true],
    [
      'squashed, and changed since',
      'git merge -q --squash tx/a; git commit -qm All; echo later > logo; git commit -qam Later',
      true,
    ],
    ['picked with its trailer', 'git commit -q --allow-empty -m Picked -m "Tx-Task: a"', true],
    ['not merged, beside a task with a longer name', 'git commit -q --allow-empty -m Other -m "Tx-Task: a-b"', false],
    ['merged only in part', 'git checkout -q tx/a -- logo; git commit -qm Part', false],
  ];
  for (const [name, script, isThere] of cases)
    it(`is known when it is ${name}`, async function () {
      const { project } = this;
      project.commit(FILES);
      const worktree = await project.worktree();
      const { base, commit } = await project.work(worktree, 'echo new > logo; rm old/b.txt');
      const tip = project.sh(`(${script}) >/dev/null; git rev-parse HEAD`);
      for (const after of [commit, `${commit}^{tree}`].map((name) => project.sh(`git rev-parse '${name}'`)))
        assert.equal(await hasWorkOf(worktree.repository, tip, { before: base, after, trailer: 'Tx-Task: a' }), isThere);
    });
});

describe('a branch', () => {
  GitProject.each();

  for (const [name, script] of Object.entries({
    rebased: 'git checkout -q night; GIT_SEQUENCE_EDITOR="sed -i s/pick/edit/" git rebase -qi HEAD^ 2>/dev/null',
    'rebased along with another':
      'git commit -q --allow-empty -m Top; GIT_SEQUENCE_EDITOR="sed -i 1ibreak" git rebase -qi --update-refs HEAD~2 2>/dev/null',
    bisected: 'git checkout -q night; git bisect start HEAD HEAD~2 >/dev/null',
  }))
    it(`counts as checked out while it is ${name}`, async function () {
      const { project } = this;
      for (const file of ['a', 'b', 'c']) project.commit({ [file]: file });
      project.sh('git branch night');
      const repository = await project.repository();
      assert.equal(await repository.checkoutOf('night'), undefined);
      project.sh(script);
      assert.equal(await repository.checkoutOf('night'), project.root);
    });
});
