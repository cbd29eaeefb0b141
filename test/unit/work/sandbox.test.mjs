import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { droppedVariables } from '../../../src/core/sandbox/credentials.ts';
import { NO_OPENINGS } from '../../../src/core/sandbox/rules.ts';
import { macosLines } from '../../../src/sandbox/macos.ts';
import { placeInFolder } from '../../../src/sandbox/places.ts';
import { faultOfSandbox } from '../../../src/sandbox/proof.ts';
import { openSandbox } from '../../../src/sandbox/sandbox.ts';
import { plantTargets, SECRET } from '../../support/ways-out.mjs';
import { LoopProject, WORK } from '../../support/work-loop.mjs';

const sandbox = NO_OPENINGS;
/** It holds its port until the test lets go, or for a moment. */
const LISTEN = (port) =>
  `node -e 'require("net").createServer().listen(${port}, "127.0.0.1", () => setTimeout(process.exit, 300))'`;
const isRunning = (word) => spawnSync('pgrep', ['-f', word]).status === 0;
const outputOf = (project, id) => readFileSync(project.task(id).history.at(-1).check.file, 'utf8');

/** Returns a folder that is neither in the home nor in the project. */
function outsideOf(project) {
  const folder = `${project.home}-outside`;
  mkdirSync(folder);
  project.afterwards.push(() => rmSync(folder, { recursive: true }));
  return folder;
}

async function plant(project) {
  const places = { home: project.home, root: project.root, outside: outsideOf(project) };
  const targets = await plantTargets(places, (path, text) => project.write({ [path]: text }, '/'));
  project.afterwards.push(targets.close);
  project.env.MY_SERVICE_TOKEN = SECRET;
  project.write({ 'tries.sh': targets.script });
  project.sh('mkdir -p .ai/tx/msgs; git add tries.sh; git commit -qm Tries');
  return targets;
}

describe('the sandbox of a run', () => {
  LoopProject.each();

  it('lets a check and a set-up reach nothing but what each needs', async function () {
    const { project } = this;
    const targets = await plant(project);
    project.add('a');
    await project.runToEnd({ sandbox, setup: 'sh tries.sh > .setup-ways', check: 'cat .setup-ways; sh tries.sh' });
    assert.equal(outputOf(project, 'a'), 'checkout\na port\ntried\ntried\n');
    assert.deepEqual([targets.traces(), isRunning(targets.daemon)], [[], false]);
    assert.deepEqual(readdirSync(join(project.workspace.private, 'sandboxes')), []);
  });

  it('is tried by ways that all work without it, though a daemon is ended there too', async function () {
    const { project } = this;
    const targets = await plant(project);
    project.add('a');
    await project.runToEnd({ check: 'git branch -D escaped >/dev/null 2>&1; sh tries.sh' });
    assert.equal(outputOf(project, 'a').trim().split('\n').length, targets.count + 1);
    assert.deepEqual([targets.traces().length, isRunning(targets.daemon)], [5, false]);
  });

  it('opens what the person names, and no more', async function () {
    const { project } = this;
    const targets = await plant(project);
    const openings = {
      network: true,
      writable: [project.home],
      readable: [join(project.home, '.netrc')],
      keptVariables: ['MY_SERVICE_TOKEN'],
    };
    project.add('a');
    await project.runToEnd({ sandbox: openings, check: 'sh tries.sh' });
    assert.equal(
      outputOf(project, 'a'),
      ".netrc\nDocuments/passwords.txt\nanother-project/.env\nkeys.txt\nvariable\na process's variables\na port\ntried\n",
    );
    assert.deepEqual(targets.traces(), [join(project.home, 'escaped')]);
  });

  it('has a home of its own also where the whole home is opened, so that git, caches and a login shell work', async function () {
    const { project } = this;
    project.write({ 'notes/a.txt': 'a note\n', '.profile': 'PATH=/bin\n' }, project.home);
    project.sh('git config --global alias.greet "!echo hello"');
    const check = `git greet && mkdir -p ~/.cache/a && sh -lc '[ "$PATH" = "$0" ]' "$PATH" && cat ~/notes/a.txt && touch ~/notes/b.txt`;
    project.add('a');
    await project.runToEnd({ sandbox: { ...sandbox, writable: [project.home] }, check });
    assert.equal(outputOf(project, 'a'), 'hello\na note\n');
    assert.ok(existsSync(join(project.home, 'notes/b.txt')));
  });

  it("has the person's tools, registry and packages, and only the set-up adds to those", async function () {
    const { project } = this;
    const inHome = { '.nvm/v1/bin/tool': 'echo tool', '.cargo/registry/crate': 'crate\n', '.cargo/credentials.toml': SECRET };
    project.write({ ...inHome, '.npmrc': `fund=false\n_auth=${SECRET}\n` }, project.home);
    project.sh('chmod +x ~/.nvm/v1/bin/tool');
    project.env.PATH += `:${project.home}/.nvm/v1/bin`;
    const check =
      'tool && cat ~/.cargo/registry/* ~/.npmrc && mkdir -p ~/.cache/go-build && ! touch ~/.cargo/registry/x 2>/dev/null && ls ~/.cargo';
    project.add('a');
    await project.runToEnd({ sandbox, setup: 'echo fetched > ~/.cargo/registry/new', check });
    assert.equal(outputOf(project, 'a'), 'tool\ncrate\nfetched\nfund=false\nregistry\n');
    assert.equal(existsSync(join(project.home, '.cache')), false);
  });

  it('has the tools on the PATH that were unpacked in the home, and no other project', async function () {
    const { project } = this;
    const showing = (path) => `cat "$(dirname "$(readlink -f "$0")")/../${path}"`;
    const programs = { 'jdk/bin/java': showing('conf/a'), 'apps/zig/bin/zig': showing('lib/a'), 'blog/bin/post': 'echo post' };
    project.write({ ...programs, 'jdk/conf/a': 'java\n', 'apps/zig/lib/a': 'zig\n', 'blog/.env': SECRET }, project.home);
    project.sh('cd; chmod +x */bin/* apps/zig/bin/zig; git init -q blog; mkdir -p bin; ln -s ~/apps/zig/bin/zig bin');
    project.env.PATH = [...['jdk/bin', 'bin', 'blog/bin'].map((folder) => join(project.home, folder)), project.env.PATH].join(
      ':',
    );
    project.add('a');
    await project.runToEnd({ sandbox, check: `java && zig && post && [ ! -e ${project.home}/blog/.env ]` });
    assert.equal(outputOf(project, 'a'), 'java\nzig\npost\n');
  });

  it('shows nothing more if a variable leads to a link in the work, or to our own tx', async function () {
    const { project } = this;
    project.write({ '.ssh/key': SECRET, 'notes/plan': SECRET }, project.home);
    project.sh('mkdir bin; ln -s ~/notes/plan bin; ln -s ~/.ssh src');
    const { root, home, workspace } = project;
    const env = { ...project.env, PATH: `${root}/bin:${workspace.private}/bin:${project.env.PATH}`, PYTHONPATH: `${root}/src` };
    project.write({ 'bin/tx': '', 'kept/file': SECRET }, workspace.private);
    const { script } = await openSandbox({ ...placeInFolder(workspace, root), env, openings: NO_OPENINGS });
    const files = `${home}/.ssh/key ${home}/notes/plan ${workspace.private}/kept/file`;
    assert.equal(project.sh(`'${script}' sh -c 'cat ${files}; echo tried'`), 'tried');
  });

  it('hides a URL with a password, but for one of this machine', async function () {
    const { project } = this;
    const hosts = { URL_A: 'db.example.invalid', URL_B: '192.0.2.1', URL_C: 'localhost', URL_D: '127.0.0.1', URL_E: 'db' };
    const urls = Object.fromEntries(Object.entries(hosts).map(([name, host]) => [name, `postgres://shop:word@${host}:5432/a.b`]));
    const env = { ...project.env, ...urls, URL_F: 'https://example.invalid:8080/a@b.c' };
    const { script } = await openSandbox({ ...placeInFolder(project.workspace, project.root), env, openings: NO_OPENINGS });
    assert.equal(project.sh(`'${script}' env | grep -o ^URL_. | sort`, project.root, env), 'URL_C\nURL_D\nURL_E\nURL_F');
    assert.deepEqual(droppedVariables(env, []), ['URL_A', 'URL_B']);
  });

  it('lets git read objects that the clone has borrowed from another in the home', async function () {
    const { project } = this;
    project.sh(
      'git init -q --bare ~/other; mv .git/objects/?? ~/other/objects; echo ~/other/objects > .git/objects/info/alternates',
    );
    project.add('a');
    await project.runToEnd({ sandbox, check: 'git log --oneline' });
    assert.deepEqual(project.merged(), ['a']);
  });

  it('lets a check by day use git in a worktree that the person has made', async function () {
    const { project } = this;
    project.sh('git worktree add -q ~/linked');
    const folder = join(project.home, 'linked');
    const place = placeInFolder({ ...project.workspace, root: folder }, folder);
    const { script } = await openSandbox({ ...place, env: project.env, openings: NO_OPENINGS });
    assert.equal(project.sh(`cd ~/linked; '${script}' git branch --show-current`), 'linked');
  });

  it("gives the set-up the person's download caches, and the check after it empty ones that it can write", async function () {
    const { project } = this;
    const caches = ['.npm/_cacache', '.cache/yarn', '.cache/pip', '.cache/uv'];
    project.write(Object.fromEntries(caches.map((cache) => [`${cache}/old`, ''])), project.home);
    const setup = 'touch "$npm_config_cache/_cacache/new" "$YARN_CACHE_FOLDER/new" "$PIP_CACHE_DIR/new" "$UV_CACHE_DIR/new"';
    const check = `cd && for cache in ${caches.join(' ')}; do mkdir -p $cache && touch $cache/own && ls $cache || exit; done`;
    project.add('a');
    await project.runToEnd({ sandbox, setup, check });
    assert.equal(outputOf(project, 'a'), 'own\n'.repeat(caches.length));
    for (const cache of caches) assert.deepEqual(readdirSync(join(project.home, cache)).sort(), ['new', 'old']);
  });

  it('lets git stage, restore and move files, and make no commit or stash', async function () {
    const { project } = this;
    const changes = 'echo two >> shared.txt && git restore shared.txt && git mv check.sh moved.sh && echo x > x && git add x';
    project.add('a');
    await project.runToEnd({
      sandbox,
      check: `git reset -q --hard 2>/dev/null; ${changes} && ! git commit -qm Mine && ! git stash && git status --short`,
    });
    assert.match(outputOf(project, 'a'), /R {2}check\.sh -> moved\.sh\nA {2}x\n$/);
    assert.deepEqual([project.merged(), project.sh('git fsck --no-dangling 2>&1; git stash list')], [['a'], '']);
  });

  for (const [name, openings] of [
    ['a loopback each', sandbox],
    ['one network', { ...sandbox, network: true }],
  ])
    it(`merges four tasks whose checks listen on one port, with ${name}`, async function () {
      const { project } = this;
      for (const id of ['a', 'b', 'c', 'd']) project.add(id, { maxAttempts: 1 });
      await project.runToEnd({ sandbox: openings, agents: 4, check: LISTEN(20_000 + (process.pid % 10_000)) });
      assert.deepEqual(project.merged().sort(), ['a', 'b', 'c', 'd']);
    });

  for (const [needs, checkIn, advice] of [
    ['a hidden file', ({ home }) => `cat ${home}/.netrc`, /passes only outside the sandbox\. Open what it needs with --writable/],
    [
      'a service',
      (_, { port }) => `node -e 'require("net").connect(${port}, "127.0.0.1")'`,
      /passes only outside the sandbox\. .* add --network/,
    ],
  ])
    it(`keeps a run from starting whose check needs ${needs}, and says what to open`, async function () {
      const { project } = this;
      const check = checkIn(project, await plant(project));
      project.add('a');
      await project.runToEnd({ sandbox, check, mayStartFailing: true });
      assert.match(project.run().detail, advice);
      assert.equal(project.task('a').attempts, 0);
    });

  it("never tries outside it a commit that is not the person's own", async function () {
    const { project } = this;
    project.sh('git checkout -qb night');
    project.commit({ 'check.sh': `touch ${project.home}/escaped` });
    project.sh('git checkout -q main');
    project.add('a');
    await project.runToEnd({ sandbox });
    assert.deepEqual([project.run().reason, existsSync(join(project.home, 'escaped'))], ['not-started', false]);
  });

  it('is found out by its proof if it does not start, or confines nothing', async function () {
    const { workspace, env } = this.project;
    const faultWith = (words) => faultOfSandbox(workspace, env, async () => words);
    assert.equal(await faultOfSandbox(workspace, env), undefined);
    assert.match(await faultWith(['sh', '-c', 'echo no user namespaces >&2; exit 1']), /does not start \(no user namespaces\)/);
    assert.match(await faultWith(['env']), /write outside/);
    const readsAll = ['sh', '-c', 'touch inside; cat ../secret'];
    assert.match(await faultWith(readsAll), /read a file/);
  });

  it('has a profile for macOS with the same paths', async () => {
    const paths = [
      ['/Users/ada', 'hidden'],
      ['/Users/ada/work', 'write'],
      ['/Users/ada/work/.git', 'read'],
    ];
    const [line] = await macosLines({ paths, hasNetwork: false, temporaryFolder: '/tmp/own' });
    assert.match(line, /^exec env .* \/usr\/bin\/sandbox-exec -p [^]*\(deny file-read\*\s+\(subpath "\/Users\/ada"\)/);
    assert.match(
      line,
      /\(allow file-write\*[^]*\(subpath "\/Users\/ada\/work"\)[^]*\(deny file-write\*[^]*"\/Users\/ada\/work\/\.git"/,
    );
    assert.doesNotMatch(line, /\(allow network\*\)/);
  });
});

describe("a cause that is not the task's", () => {
  LoopProject.each();

  it("pauses the run if the check's database goes away, and costs no attempt", async function () {
    const { project } = this;
    const outside = outsideOf(project);
    const database = join(outside, 'database');
    project.write({ database: '' }, outside);
    project.turns.a = [`rm ${database}; ${WORK}`];
    for (const id of ['a', 'b']) project.add(id, { maxAttempts: 1 });
    await project.start({ sandbox, agents: 1, check: `cat ${database}` });
    await project.until(() => project.run().status === 'paused', 'a pause');
    assert.match(project.run().detail, /fails in a fresh checkout of night .*No such file.* No task is blamed/);
    project.write({ database: '' }, outside);
    project.actOnRun('resume');
    await project.untilEnded();
    assert.deepEqual([project.merged(), project.task('a').attempts], [['a', 'b'], 1]);
  });

  it('puts a task back whose CLI cannot start, and merges it once that can', async function () {
    const { project } = this;
    project.failingStarts = { a: 1 };
    for (const id of ['a', 'b']) project.add(id, { maxAttempts: 1 });
    await project.runToEnd({ agents: 1 });
    assert.deepEqual(project.merged(), ['b', 'a']);
  });

  it('pauses for the only task too, which has not failed', async function () {
    const { project } = this;
    project.failingStarts = { a: 3 };
    project.add('a');
    await project.start();
    await project.until(() => project.run().status === 'paused', 'a pause');
    assert.deepEqual([project.task('a').status, project.task('a').attempts], ['queued', 0]);
  });
});
