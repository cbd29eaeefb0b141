import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { inheritable } from '../../../src/adapters/environment.ts';
import { environmentIn } from '../../../src/worktrees/environment.ts';
import { wayFromWorktree, wayInCommand } from '../../../src/worktrees/ways-into-checkout.ts';
import { GitProject } from '../../support/git-project.mjs';

const FILES = {
  'src/shop/__init__.py': 'price = 1\n',
  'src/gone.py': '',
  'pyproject.toml': '',
  '.gitignore': '.venv\nnode_modules\n',
};

/** Makes a virtual environment with what `pip install -e .` leaves in one, and returns the environment that activates it. */
function activate(project, folder, files) {
  project.sh(`python3 -m venv --without-pip '${folder}'`);
  const site = project.sh('bin/python -c "import site; print(site.getsitepackages()[0])"', folder);
  project.write({ 'dependency.py': '', ...files }, site);
  project.write(
    { 'bin/runner': `#!/bin/sh\n'''exec' "${folder}/bin/python" "$0" "$@"\n' '''\nimport dependency, shop\nprint(shop.price)\n` },
    folder,
  );
  project.sh('chmod +x bin/runner', folder);
  return { ...project.env, VIRTUAL_ENV: folder, PATH: `${folder}/bin:${project.env.PATH}` };
}

describe("a worktree's environment", () => {
  GitProject.each();

  it('leads into the worktree wherever it led to the code in the checkout', async function () {
    const { project } = this;
    const { root, home } = project;
    project.commit({ 'src/a.js': '' });
    project.sh(`ln -s '${root}' link`, home);
    const { repository, folder } = await project.worktree();
    const unchanged = { CODEX_HOME: root, KEY_FILE: `${root}/key.json`, OTHER: `${root}2/src` };
    const { PATH, ...env } = await environmentIn(repository, folder, {
      ...unchanged,
      PATH: `${root}/node_modules/.bin:${project.env.PATH}`,
      NODE_PATH: `/opt/lib:${home}/link/src`,
      CLASSPATH: `${root}/build/classes`,
      NODE_OPTIONS: `--require "${root}/src/a.js"`,
      CFLAGS: `-O2 -I${root}/src`,
      PROJECT: root,
      CARGO_TARGET_DIR: '/var/cache/target',
    });
    assert.equal(PATH, `${folder}/node_modules/.bin:${project.env.PATH}`);
    assert.deepEqual(env, {
      ...unchanged,
      NODE_PATH: `/opt/lib:${folder}/src`,
      CLASSPATH: `${folder}/build/classes`,
      NODE_OPTIONS: `--require "${folder}/src/a.js"`,
      CFLAGS: `-O2 -I${folder}/src`,
      PROJECT: folder,
    });
  });

  const installs = {
    'a path': (root) => ({ '__editable__.shop-1.pth': `${root}/src\n` }),
    'a finder': (root) => ({
      '__editable__.shop-1.pth': 'import __editable___shop_finder\n',
      '__editable___shop_finder.py': `import sys\nsys.path.append('${root}/src')\n`,
    }),
  };
  for (const [kind, filesOf] of Object.entries(installs))
    for (const place of ['my project/.venv', 'environments/shop'])
      it(`has the worktree's code, where ${place} has an editable install by ${kind}`, async function () {
        const { project } = this;
        project.commit(FILES);
        const given = activate(project, join(project.home, place), filesOf(project.root));
        const { repository, folder } = await project.worktree();
        project.sh('echo "price = 2" > src/shop/__init__.py; rm src/gone.py', folder);
        const env = await environmentIn(repository, folder, given);
        const script = 'runner; python -c "import gone" 2>/dev/null || echo gone';
        assert.deepEqual([project.sh(script, folder, env), project.sh(script, folder, given)], ['2\ngone', '1']);
        assert.equal(project.sh(script, folder, await environmentIn(repository, folder, env)), '2\ngone');
      });

  it("keeps what the editor's GIT_ASKPASS needs", () => {
    const forGit = {
      GIT_ASKPASS: '/code/askpass.sh',
      VSCODE_GIT_ASKPASS_NODE: '/code/node',
      VSCODE_GIT_IPC_HANDLE: '/run/git.sock',
    };
    assert.deepEqual(inheritable({ ...forGit, VSCODE_IPC_HOOK_CLI: '/run/code.sock' }), forGit);
  });
});

describe('a way from a worktree into the checkout', () => {
  GitProject.each();

  const cases = [
    ['mkdir node_modules; ln -s ../src node_modules/shop', undefined],
    ['ln -s "$TX_ROOT/node_modules/left-pad" left-pad', undefined],
    [
      'ln -s "$TX_ROOT/node_modules" node_modules',
      /node_modules\/@shop\/sum leads to .*my project\/src, so the check would test your own/,
    ],
    ['mkdir node_modules; ln -s "$TX_ROOT/src" node_modules/sum', /node_modules\/sum leads to/],
    ['cp -r "$TX_ROOT/.venv" .', /\.venv has an editable install of your own copy/],
  ];
  for (const [setup, pattern] of cases)
    it(`is ${pattern ? '' : 'not '}made by ${setup}`, async function () {
      const { project } = this;
      project.commit(FILES);
      project.sh('mkdir -p node_modules/@shop node_modules/left-pad; ln -s ../../src node_modules/@shop/sum');
      if (setup.includes('.venv')) activate(project, join(project.root, '.venv'), { 'shop.pth': `${project.root}/src` });
      const way = await wayFromWorktree(await project.worktree('a', { setup }), project.env);
      if (pattern) assert.match(way, pattern);
      else assert.equal(way, undefined);
    });

  it('is a copy of the project that pip has installed', async function () {
    const { project } = this;
    project.commit(FILES);
    const origin = JSON.stringify({ url: `file://${encodeURI(project.root)}`, dir_info: {} });
    const env = activate(project, join(project.home, 'venv'), { 'shop-1.dist-info/direct_url.json': origin });
    assert.match(await wayFromWorktree(await project.worktree(), env), /has a copy of .*my project installed.*pip install -e/);
  });

  it("is a check that names the person's own files or environment", async function () {
    const { project } = this;
    project.commit(FILES);
    activate(project, join(project.home, 'venv'), { 'shop.pth': `${project.root}/src` });
    const wayIn = async (command) => wayInCommand(await project.repository(), command, project.home);
    assert.match(await wayIn(`cd '${project.root}' && npm test`), /The check names .*my project, so it would test your own copy/);
    assert.match(await wayIn('~/venv/bin/python -m pytest'), /venv, which has an editable install/);
    assert.equal(await wayIn(`/usr/bin/env sh '${project.root}/untracked.sh' src`), undefined);
  });
});

describe("the person's git settings", () => {
  GitProject.each();

  it('are unchanged by a set-up, which still shares their branches', async function () {
    const { project } = this;
    project.addSubmodule();
    project.sh('git submodule deinit -q lib; git pack-refs --all; echo mine > .git/hooks/pre-commit');
    const settings = () => project.sh('cat .git/config .git/hooks/pre-commit .git/info/exclude');
    const before = settings();
    const setup = `git config --local core.hooksPath "$PWD/hooks" && git submodule update -q --init &&
      echo theirs > "$(git rev-parse --git-common-dir)/hooks/pre-commit" && echo x >> "$(git rev-parse --git-path info/exclude)" &&
      git init -q ~/other && git -C ~/other config user.name Other && git rev-parse main > ~/seen && git config core.hooksPath >> ~/seen`;
    const { folder } = await project.worktree('a', { setup });
    assert.equal(settings(), before);
    assert.equal(readFileSync(join(project.home, 'seen'), 'utf8'), `${project.sh('git rev-parse main')}\n${folder}/hooks\n`);
    assert.equal(
      project.sh('git -C ~/other config --local user.name; git rev-parse --git-common-dir', folder),
      `Other\n${project.root}/.git`,
    );
  });
});
