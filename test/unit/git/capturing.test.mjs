import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { commitForAgent } from '../../../src/git/capturing.ts';
import { runGit } from '../../../src/git/git.ts';
import { watchForBuildOutput } from '../../../src/git/kept-files.ts';
import { planRemoval } from '../../../src/git/removing.ts';
import { Worktree } from '../../../src/git/worktree.ts';
import { GitProject } from '../../support/git-project.mjs';

const LINES = 'one\ntwo\nthree\nfour\nfive\nsix\n';
const FILES = { 'a.txt': 'a\n', 'lock.txt': LINES, 'src/b.txt': 'b\n', '.gitignore': 'lib/\n*.log\nnode_modules\n.env\n' };
const UPDATE_SUBMODULES = 'git submodule update -q --init';

describe("capturing a worktree's work", () => {
  GitProject.each();

  const cases = [
    { name: 'finds nothing where nothing was done', work: 'touch a.txt', diff: [] },
    {
      name: 'sees through assume-unchanged',
      work: 'git update-index --assume-unchanged a.txt; echo x > a.txt',
      diff: ['M a.txt'],
    },
    { name: 'sees through skip-worktree', work: 'git update-index --skip-worktree a.txt; rm a.txt', diff: ['D a.txt'] },
    {
      name: 'sees an edit that keeps the size and the time',
      before: 'git config core.trustctime false; git config core.checkStat minimal',
      work: 'cp -p a.txt ~/time; echo x > a.txt; touch -r ~/time a.txt',
      diff: ['M a.txt'],
    },
    {
      name: 'sees a mode under core.fileMode=false',
      before: 'git config core.fileMode false',
      work: 'chmod +x a.txt',
      diff: ['M a.txt'],
    },
    {
      name: 'has all files in spite of a sparse checkout',
      before: 'git sparse-checkout set other',
      work: 'echo x >> src/b.txt',
      diff: ['M src/b.txt'],
    },
    {
      name: 'tells names apart by their case',
      before: 'git config core.ignoreCase true',
      work: 'mv a.txt A.txt',
      diff: ['A A.txt', 'D a.txt'],
    },
    {
      name: 'takes a folder in place of a file',
      work: 'rm a.txt; mkdir a.txt; echo x > a.txt/x',
      diff: ['D a.txt', 'A a.txt/x'],
    },
    {
      name: 'takes a folder that was moved, whose files keep their stamps',
      work: 'mv src other',
      diff: ['A other/b.txt', 'D src/b.txt'],
    },
    {
      name: 'takes odd names',
      work: `echo x > ':(top)*'; echo x > -n; echo x > 'é [1]'; mkdir ü; echo x > ü/x`,
      diff: ['A -n', 'A :(top)*', 'A é [1]', 'A ü/x'],
    },
    {
      name: 'commits the files of a repository that the agent began, and keeps its history',
      work: 'git init -q web; echo x > web/x; git -C web add .; git -C web commit -qm Web; git add -A 2>/dev/null',
      diff: ['A web/x'],
      kept: ['web/.git'],
    },
    {
      name: 'leaves out only what the set-up made',
      setup: 'mkdir docs; echo made > docs/api.md',
      work: 'echo x > docs/guide.md; git add -A; git commit -qm Mine',
      diff: ['A docs/guide.md'],
    },
    {
      name: "keeps the agent's edit of a file that the set-up made",
      setup: 'echo made > settings.json',
      work: 'echo x >> settings.json',
      diff: [],
      kept: ['settings.json'],
    },
    {
      name: "leaves out the set-up's dependencies, also when git does not ignore them",
      before: 'git rm -q .gitignore; git commit -qm Less',
      setup: 'mkdir -p node_modules/x; echo x > node_modules/x/index.js',
      work: 'echo x > node_modules/cache; git add -A',
      diff: [],
    },
    {
      name: 'keeps ignored files, but no dependencies',
      work: 'mkdir -p web/lib node_modules; echo x > web/lib/prices.js; echo x > node_modules/x',
      diff: [],
      kept: ['web/lib/prices.js'],
    },
    {
      name: "keeps what the person's own ignore file hides",
      before: 'echo notes.md > ~/ignored; git config core.excludesFile ~/ignored',
      work: 'echo x > notes.md',
      diff: [],
      kept: ['notes.md'],
    },
    {
      name: 'commits an ignored file that was added by force, also as an intent to add it',
      work: 'echo x > x.log; git add -f x.log; echo y > y.log; git add -fN y.log',
      diff: ['A x.log', 'A y.log'],
    },
    {
      name: 'commits data that looks like a cache',
      work: 'mkdir -p data/__pycache__; echo x > data/__pycache__/x',
      diff: ['A data/__pycache__/x'],
    },
    {
      name: 'stops tracking a file that the agent has begun to ignore',
      work: 'git rm -q --cached a.txt; echo a.txt >> .gitignore',
      diff: ['M .gitignore', 'D a.txt'],
    },
    {
      name: "leaves out the set-up's change to a tracked file",
      setup: 'echo made >> lock.txt; rm a.txt',
      work: 'true',
      diff: [],
    },
    {
      name: 'keeps what a filter takes out',
      before: `git config filter.strip.clean 'sed /output/d'; echo '*.nb filter=strip' > .git/info/attributes`,
      work: 'printf "code\\noutput\\n" > x.nb',
      diff: ['A x.nb'],
      kept: ['x.nb'],
    },
    {
      name: 'does not count the ends of lines as lost',
      before: 'git config core.autocrlf input; git config core.safecrlf true',
      work: 'printf "x\\r\\ny\\n" > x.txt',
      diff: ['A x.txt'],
    },
    {
      name: 'leaves alone a file that was committed against its attributes',
      before: `printf 'x\\r\\n' > x.bat; git add x.bat; echo '*.bat text eol=crlf' > .gitattributes; git add .gitattributes; git commit -qm Bat`,
      work: 'touch x.bat; echo x > a.txt',
      diff: ['M a.txt'],
    },
    { name: 'keeps a file whose name git refuses', work: 'mkdir .GIT; echo x > .GIT/x', diff: [], kept: ['.GIT/x'] },
  ];
  for (const { name, before = 'true', setup, work, diff, kept = [] } of cases)
    it(name, async function () {
      const { project } = this;
      project.commit(FILES);
      project.sh(before);
      const found = await project.work(await project.worktree('a', { setup }), work);
      assert.deepEqual([found.diff, found.kept, found.stranded, found.withheld], [diff, kept, [], []]);
    });

  it("commits only the agent's own changes to a file that the set-up has changed, attempt after attempt", async function () {
    const { project } = this;
    project.commit(FILES);
    const worktree = await project.worktree('a', { setup: 'sed -i s/one/made/ lock.txt' });
    await project.work(worktree, 'sed -i s/six/6/ lock.txt');
    const { commit } = await project.work(worktree, 'sed -i s/four/4/ lock.txt');
    assert.equal(project.show(commit, 'lock.txt'), 'one\ntwo\nthree\n4\nfive\n6');
  });

  it('commits a kept file once the agent has stopped ignoring it', async function () {
    const { project } = this;
    project.commit(FILES);
    const worktree = await project.worktree();
    await project.work(worktree, 'mkdir lib; echo x > lib/x.js');
    const { diff, kept } = await project.work(worktree, 'sed -i /lib/d .gitignore');
    assert.deepEqual([diff, kept], [['M .gitignore', 'A lib/x.js'], []]);
  });

  it('keeps what was written by hand ahead of a large build, and names the rest', async function () {
    const { project } = this;
    project.commit(FILES);
    const work = 'mkdir lib src/lib; echo x > src/lib/x.js; truncate -s 101M lib/big; echo x > lib/small';
    const { kept, notKept } = await project.work(await project.worktree(), work);
    assert.deepEqual([kept, notKept], [['lib/small', 'src/lib/x.js'], ['lib']]);
  });

  it('drops a kept file that the check makes in a fresh checkout', async function () {
    const { project } = this;
    const commit = project.commit(FILES);
    const worktree = await project.worktree();
    await project.work(worktree, 'mkdir lib; date +%N > lib/built.js; echo x > lib/mine.js');
    const fresh = await Worktree.add(worktree.repository, join(project.home, 'fresh'), commit);
    const dropBuildOutput = watchForBuildOutput(worktree, fresh);
    project.sh('mkdir lib; date +%N > lib/built.js', fresh.folder);
    await dropBuildOutput();
    assert.deepEqual((await project.work(worktree)).kept, ['lib/mine.js']);
  });

  for (const [name, work] of Object.entries({
    'on no branch': 'git checkout -q --detach; echo x > x; git add x; git commit -qm Mine; git checkout -q tx/a',
    'on its branch': 'echo x > x; git add x; git commit -qm Mine; git checkout -q --detach HEAD^',
  }))
    it(`keeps a commit that was left behind ${name}`, async function () {
      const { project } = this;
      project.commit(FILES);
      project.sh('git config core.logAllRefUpdates false');
      const { leftBehind } = await project.work(await project.worktree(), work);
      assert.deepEqual(
        leftBehind.map((branch) => project.show(branch, 'x')),
        ['x'],
      );
    });

  it("withholds a copied file's values and a link to the outside, until the agent has mended them", async function () {
    const { project } = this;
    project.commit({ ...FILES, 'README.md': 'The database is shop_local.\n' });
    project.write({ '.env': 'API_KEY="sk-4f9a1c77"\nDATABASE=shop_local\nNODE_ENV=development\n' });
    const worktree = await project.worktree('a', { copy: ['.env'] });
    const first = await project.work(worktree, 'cp .env .env.example; ln -s "$PWD/a.txt" link; ln -s /dev/null null');
    assert.deepEqual(first.withheld, [
      { path: '.env.example', why: 'secret', source: '.env' },
      { path: 'link', why: 'link' },
    ]);
    assert.deepEqual([first.diff, (await project.work(worktree)).withheld.length], [['A null'], 2]);
    const mended = await project.work(worktree, 'sed -i s/sk-4f9a1c77/yours/ .env.example; ln -sf a.txt link');
    assert.deepEqual([mended.diff, mended.withheld, mended.kept], [['A .env.example', 'A link', 'A null'], [], []]);
  });

  it('leaves a file whose name is not UTF-8 in its worktree', async function () {
    const { project } = this;
    project.commit(FILES);
    const { stranded } = await project.work(await project.worktree(), `echo x > "$(printf 'caf\\351')"`);
    assert.deepEqual(stranded, [{ path: 'caf\ufffd', kind: 'name', isIgnored: false }]);
  });

  it("adds a commit for an agent on top of its own, without the set-up's files", async function () {
    const { project } = this;
    project.commit(FILES);
    const worktree = await project.worktree('a', { setup: 'echo made >> lock.txt; echo made > made' });
    project.sh('echo x > x; git add x; git commit -qm Mine; rm x; echo y > y', worktree.folder);
    await commitForAgent(worktree, 'tx/a', 'Ours', project.secrets.sourceIn);
    assert.equal(project.sh('git log --format=%s --name-status main..tx/a').replace(/\s+/g, ' '), 'Ours D x A y Mine A x');
  });
});

describe('a submodule in a worktree', () => {
  GitProject.each();

  const COMMIT = 'echo x > lib/lib.txt; git -C lib commit -qam Mine';
  const cases = [
    { name: 'is no work as the set-up left it', setup: UPDATE_SUBMODULES, work: 'git -C lib status; touch lib/lib.txt' },
    { name: 'is no work when the agent checks it out', work: UPDATE_SUBMODULES },
    { name: 'has its ignored files kept', setup: UPDATE_SUBMODULES, work: 'echo x > lib/x.o', kept: ['lib/x.o'] },
    { name: 'is stranded with an edit', setup: UPDATE_SUBMODULES, work: 'echo x > lib/lib.txt', isStranded: true },
    { name: 'is stranded with a deletion', setup: UPDATE_SUBMODULES, work: 'rm lib/lib.txt', isStranded: true },
    { name: 'is stranded with a commit', setup: UPDATE_SUBMODULES, work: `${COMMIT}; git commit -qam Bump`, isStranded: true },
    {
      name: 'is stranded with a commit that was left',
      work: `${UPDATE_SUBMODULES}; ${COMMIT}; ${UPDATE_SUBMODULES}`,
      isStranded: true,
    },
    {
      name: 'is stranded with a stash',
      setup: UPDATE_SUBMODULES,
      work: 'echo x > lib/lib.txt; git -C lib stash -q',
      isStranded: true,
    },
    { name: 'is stranded with a file, although it is not checked out', work: 'echo x > lib/new.txt', isStranded: true },
    {
      name: 'is moved to a commit that its remote has',
      setup: UPDATE_SUBMODULES,
      work: 'git -C ~/lib commit -q --allow-empty -m Next; git submodule update -q --remote',
      diff: ['M lib'],
    },
    { name: 'is removed', setup: UPDATE_SUBMODULES, work: 'git rm -q lib', diff: ['M .gitmodules', 'D lib'] },
    { name: 'is added', work: 'git submodule add -q "$HOME/lib" other', diff: ['M .gitmodules', 'A other'] },
  ];
  for (const { name, setup, work, diff = [], kept = [], isStranded = false } of cases)
    it(name, async function () {
      const { project } = this;
      project.addSubmodule();
      project.sh('git config submodule.recurse true; git config diff.ignoreSubmodules dirty');
      const worktree = await project.worktree('a', { setup });
      const found = await project.work(worktree, work);
      const stranded = isStranded ? [{ path: 'lib', kind: 'submodule', isIgnored: false }] : [];
      assert.deepEqual([found.diff, found.kept, found.stranded], [diff, kept, stranded]);
      assert.deepEqual((await project.work(worktree)).stranded, stranded);
    });
});

describe("removing a spawned agent's worktree", () => {
  GitProject.each();

  const cases = [
    { work: 'git update-index --assume-unchanged a.txt; echo x > a.txt', why: 'it has uncommitted changes' },
    { work: 'echo x > x; git add x; rm x', why: 'it has uncommitted changes' },
    { work: 'git init -q lib; echo x > lib/x', why: 'lib in it is a repository of its own' },
    { work: 'git worktree lock .', why: 'it is locked' },
  ];
  for (const { work, why } of cases)
    it(`is not possible after ${work}`, async function () {
      const { project } = this;
      project.commit(FILES);
      const worktree = await project.worktree();
      project.sh(work, worktree.folder);
      assert.deepEqual(await planRemoval(worktree), { isPossible: false, why });
    });

  it('names a commit that was left on no branch, and not one that was amended', async function () {
    const { project } = this;
    project.commit(FILES);
    const worktree = await project.worktree();
    const commit = 'git commit -q --allow-empty';
    const script = `${commit} -m One; ${commit} --amend -m Two; git rev-parse HEAD; git checkout -q --detach; ${commit} -m Left; git rev-parse HEAD; git checkout -q tx/a`;
    const commits = project.sh(script, worktree.folder).split('\n');
    assert.deepEqual((await planRemoval(worktree)).commits, commits);
  });

  it("keeps the ignored files that its agent wrote, and not the set-up's", async function () {
    const { project } = this;
    project.commit(FILES);
    const worktree = await project.worktree('a', { setup: 'echo made > made.log; echo made >> lock.txt' });
    project.sh('echo notes > notes.log', worktree.folder);
    const { folder, files } = await (await planRemoval(worktree)).remove();
    assert.deepEqual([files, readFileSync(join(folder, 'notes.log'), 'utf8')], [['notes.log'], 'notes\n']);
    assert.deepEqual([existsSync(worktree.folder), existsSync(worktree.gitFolder)], [false, false]);
  });
});

describe('a call of git that fails', () => {
  GitProject.each();

  it('names its time limit, also while a program that it started holds its output open', async function () {
    const { root, env } = this.project;
    const { ok, output } = await runGit(root, ['-c', 'alias.hang=!sleep 600 | cat', 'hang'], { env, timeLimitMs: 1000 });
    assert.deepEqual([ok, output], [false, 'it was ended at its time limit of 1s.']);
  });

  it('names the signal that killed it', async function () {
    const { root, env } = this.project;
    const { output } = await runGit(root, ['-c', 'alias.die=!kill -KILL 0', 'die'], { env });
    assert.equal(output, 'it was killed by SIGKILL.');
  });
});
