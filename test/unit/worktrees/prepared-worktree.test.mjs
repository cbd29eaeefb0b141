import assert from 'node:assert/strict';
import { Worktree } from '../../../src/git/worktree.ts';
import { worktreeFolder } from '../../../src/storage/worktree-folders.ts';
import { PreparedWorktree } from '../../../src/worktrees/prepared-worktree.ts';
import { watchSetup } from '../../../src/worktrees/watching-setup.ts';
import { GitProject } from '../../support/git-project.mjs';

const FILES = {
  '.gitignore': 'deps\n*.log\n',
  'install.sh': 'mkdir -p deps/a; cat list plugins/* > deps/a/all; test ! -f extra || cp extra deps\n',
  list: 'one\n',
  'plugins/p': 'p\n',
  'src/a': 'a\n',
  'src/b': 'b\n',
  'old/only': 'x\n',
  becomes: 'a file\n',
};
const SETUP = 'sh install.sh';
const DESCRIBE = `find . -name .git -prune -o -printf '%p %y %m %l\\n' | sort; find . -type f ! -name .git | sort | xargs cat
  git status --porcelain --ignored; git ls-files -v; git rev-parse --abbrev-ref HEAD; git rev-parse HEAD`;

async function setUp(project, name, commit) {
  const worktree = await Worktree.add(await project.repository(), worktreeFolder(project.workspace, name), commit);
  const inputsSince = await watchSetup(worktree.folder, SETUP, []);
  project.sh(SETUP, worktree.folder);
  const inputs = await inputsSince();
  return { worktree, inputs, prepared: await PreparedWorktree.note(worktree, { commit, settings: '' }, inputs) };
}

const commitAfter = (project, script) => project.sh(`${script}; git add -A; git commit -qm Change; git rev-parse HEAD`);

describe('a worktree that is used again', () => {
  GitProject.each();
  beforeEach(async function () {
    this.project.commit(FILES);
    this.first = this.project.sh('git rev-parse HEAD');
    Object.assign(this, await setUp(this.project, 'used', this.first));
  });

  it('is just like a fresh one, whatever was done in it', async function () {
    const { project, worktree, prepared, first } = this;
    const second = commitAfter(
      project,
      'echo new > src/c; chmod +x src/a; rm -r old becomes; mkdir becomes; touch becomes/in; ln -s src link',
    );
    const third = commitAfter(project, 'rm -r link becomes; mkdir link; echo own > link/a; ln -s src becomes');
    project.write({ 'outside/a': 'mine\n' }, project.home);
    const uses = [
      [second, 'echo x > run.log; mkdir -p deps/a/cache empty; echo x > deps/a/cache/x; echo A > src/a'],
      [third, 'cp -p src/b copy; echo B > src/b; touch -r copy src/b; git update-index --skip-worktree src/b'],
      [first, 'rm -r src; ln -s ~/outside src'],
      [third, 'git switch -qc other; git rm -q list; git commit -qm Gone; chmod 700 src'],
      [second, 'git init -q src; git bisect start >/dev/null; rm list; mkdir list'],
    ];
    for (const [index, [commit, use]] of uses.entries()) {
      project.sh(use, worktree.folder);
      assert.ok(await prepared.resetTo(worktree, commit), use);
      const fresh = await setUp(project, `fresh-${index}`, commit);
      assert.equal(project.sh(DESCRIBE, worktree.folder), project.sh(DESCRIBE, fresh.worktree.folder), use);
    }
    assert.equal(project.sh('cat ~/outside/a'), 'mine');
  });

  for (const use of [
    'echo two > deps/a/all',
    'rm -r deps',
    'ln deps/a/all ~/linked; sed s/one/two/ ~/linked > ~/new; cat ~/new > ~/linked',
  ])
    it(`is given up after "${use}"`, async function () {
      this.project.sh(use, this.worktree.folder);
      assert.equal(await this.prepared.resetTo(this.worktree, this.first), undefined);
    });

  it('suits no commit that changes what the set-up has read, listed, looked for or made', async function () {
    const { project, worktree, prepared, inputs, first } = this;
    const suits = (script) =>
      prepared.suits(worktree.repository, {
        commit: commitAfter(project, `git reset -q --hard ${first}; ${script}`),
        settings: '',
      });
    const inputChanges = ['echo two >> list', 'echo q > plugins/q', 'touch extra', 'echo >> install.sh', 'touch .npmrc'];
    for (const script of [...inputChanges, 'mkdir deps; touch deps/x; git add -f deps', 'echo "* eol=crlf" > src/.gitattributes'])
      assert.equal(await suits(script), false, script);
    // A disk that keeps no times of access cannot tell these from the others.
    for (const script of ['echo more >> src/a', 'touch src/c new', 'rm -r old'])
      assert.equal(await suits(script), inputs.readFiles !== undefined, script);
  });
});
