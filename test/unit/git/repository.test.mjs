import assert from 'node:assert/strict';
import { GitProject } from '../../support/git-project.mjs';

describe('a repository that is opened again', () => {
  GitProject.each();

  it('gives the tree of a commit, and follows a name that has moved', async function () {
    const { project } = this;
    const first = project.commit({ 'a.txt': 'one\n' });
    const earlier = await project.repository();
    const firstTree = project.sh('git rev-parse HEAD^{tree}');
    assert.deepEqual([await earlier.treeOf(first), await earlier.treeOf('HEAD')], [firstTree, firstTree]);
    project.commit({ 'a.txt': 'two\n' });
    const later = await earlier.reopen(project.env);
    assert.deepEqual(
      [await later.treeOf(first), await later.treeOf('HEAD')],
      [firstTree, project.sh('git rev-parse HEAD^{tree}')],
    );
  });

  it('switches off a hook that has been set since', async function () {
    const { project } = this;
    project.commit();
    const earlier = await project.repository();
    await earlier.commitOf('HEAD');
    project.sh('git config hook.late.command true');
    const later = await earlier.reopen(project.env);
    assert.equal(await later.git.line(['config', 'hook.late.enabled']), 'false');
  });

  it('commits as the author that it is given then', async function () {
    const { project } = this;
    const later = await (await project.repository()).reopen(project.env, { name: 'Night', email: 'night@example.invalid' });
    assert.deepEqual(await later.author(), { name: 'Night', email: 'night@example.invalid' });
  });
});
