// Runs on repositories with what real ones have: packages, hooks, submodules, secrets, and a person who goes on using them.
import assert from 'node:assert/strict';
import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterMergeOf, CHECK, confined, Night, waitFor, WORK } from '../support/night.mjs';
import { until } from '../support/until.mjs';
import { STEADY, World } from '../support/world.mjs';

const outcomes = async (night) =>
  Object.fromEntries(Object.values(await night.tasks()).map(({ id, status, reason }) => [id, reason ?? status]));

async function sh(world, script, options) {
  const { status, stdout, stderr } = await world.exec('sh', ['-ec', script], options);
  assert.equal(status, 0, stderr);
  return stdout.trim();
}

const SUM = 'module.exports = (a, b) => a + b;\n';
const NPM_WORKSPACE = {
  '.gitignore': 'node_modules\n',
  '.npmrc': 'offline=true\naudit=false\nfund=false\nupdate-notifier=false\n',
  'package.json': { name: 'shop', workspaces: ['packages/*'], scripts: { test: 'node test.js' } },
  'packages/sum/package.json': { name: 'sum', version: '1.0.0' },
  'packages/sum/index.js': SUM,
  'test.js': "require('node:assert').equal(require('sum')(2, 3), 5);\n",
};

describe('a run on a real project', () => {
  World.each({ config: STEADY });

  it("tests the task's packages and not the person's, and gives the command that sets them up", async function () {
    const { world } = this;
    const night = await Night.open(world, { broken: ['sed -i s/+/-/ packages/sum/index.js; tx done'] }, NPM_WORKSPACE);
    await sh(world, 'npm install; git add package-lock.json; git commit -qm Lock');
    await night.add('broken', 'good');
    const env = { NODE_PATH: join(world.root, 'node_modules') };
    const run = ['run', '--check', 'npm test', '--into', 'night', '--attempts', '1'];
    await world.refused([...run, '--setup', 'ln -s "$TX_ROOT/node_modules" .'], 1, /node_modules\/sum leads to .*packages\/sum/);
    const [, command] = /run: tx (run .*)/.exec((await world.run(run, { env })).stderr);
    assert.equal(command, "run --check 'npm test' --setup 'npm ci' --into night --cli claude --attempts 1");
    await sh(world, `${world.workspace.private}/bin/tx ${command}`, { env });
    await night.run();
    assert.deepEqual(await outcomes(night), { broken: 'check-failed', good: 'done' });
    assert.deepEqual(await night.failingCommits('npm ci && npm test'), []);
  });

  it("tests the task's Python and not the editable install, as does a check by day", async function () {
    const { world } = this;
    const files = { 'src/shop.py': 'price = 1\n', 'pyproject.toml': '', '.gitignore': '.venv\n__pycache__\n' };
    const breaking = 'echo "price = 22" > src/shop.py';
    const turns = { broken: [`${breaking}; ${confined('python -c "import shop; print(shop.price)"')} > ~/seen; tx done`] };
    const night = await Night.open(world, turns, files);
    await sh(world, 'python3 -m venv --without-pip .venv; echo "$PWD/src" > "$(echo .venv/lib/*/site-packages)/shop.pth"');
    const env = { VIRTUAL_ENV: join(world.root, '.venv'), PATH: `${join(world.root, '.venv/bin')}:${world.env.PATH}` };
    const check = ['--check', 'python -c "import shop; assert shop.price == 1"', '--attempts', '1'];
    await night.add('broken', 'good');
    assert.match(await world.tx('run', ...check, '--dry-run', { env }), /each worktree instead: PATH, the editable install in/);
    await world.tx('run', ...check, { env });
    await night.run();
    assert.deepEqual(await outcomes(night), { broken: 'check-failed', good: 'done' });
    assert.equal(readFileSync(join(world.stage.home, 'seen'), 'utf8'), '22\n');

    await world.tx('spawn', 'core', 'broken', '--worktree', { env });
    const task = await world.taskRecord(await world.addTask('--to', 'core/broken', ...check, 'Break it'), { status: 'failed' });
    assert.match(task.history[0].check.tail, /AssertionError/);
  });

  it('gives a check by day the environment of an agent that the person started', async function () {
    const { world } = this;
    await Night.open(world, { '*': ['true'] });
    await world.serve();
    await world.stage.pane('mine', ['sh', '-c', 'export VIRTUAL_ENV=/venv PATH=/venv/bin:$PATH; exec claude']);
    await world.agent('claude', { state: 'ready' });
    const id = await world.addTask('--to', 'claude', '--check', 'echo "$VIRTUAL_ENV ${PATH%%:*}"', 'Nothing');
    await world.taskRecord(id, { status: 'active' });
    await world.tx('done', '--task', id);
    assert.equal((await world.taskRecord(id, { status: 'done' })).history[0].check.tail, '/venv /venv/bin');
  });

  for (const isOwnWorkspace of [false, true])
    it(`checks where the person stood${isOwnWorkspace ? ', in a workspace below the top' : ''}`, async function () {
      const { world } = this;
      const files = { 'services/api/test.sh': 'test -f .env && test -f ready && ! grep -s bad *.txt\n' };
      const night = await Night.open(world, { '*': ['echo $NAME > services/api/$NAME.txt; tx done'] }, files);
      const cwd = join(world.root, 'services/api');
      world.write(join(cwd, '.env'), '');
      world.write(join(cwd, 'plan.md'), '');
      if (isOwnWorkspace) world.moveTo(cwd);
      await world.addTask('--id', 'good', 'Do what plan.md says, and run test.sh.');
      await night.add('bad');
      const run = [
        'run',
        '--check',
        'sh test.sh',
        '--setup',
        'touch ready',
        '--copy',
        '.env',
        '--into',
        'night',
        '--attempts',
        '1',
      ];
      const plan = await world.tx(...run, '--dry-run', { cwd });
      assert.match(plan, /Set-up, in services\/api: touch ready\n {2}Check, in services\/api: sh test\.sh/);
      assert.match(plan, /Task good names services\/api\/plan\.md, which git does not track/);
      await world.tx(...run, { cwd });
      await night.run();
      assert.deepEqual(await outcomes(night), { good: 'done', bad: 'check-failed' });
      assert.match(night.heard('good')[0], /only if "cd services\/api && sh test\.sh" then passes/);
    });

  it("keeps work in a submodule, and leaves the person's hooks on while it lasts", async function () {
    const { world } = this;
    const hooks = 'git config core.hooksPath "$PWD/hooks"';
    const night = await Night.open(world, {
      inner: ['echo mine > lib/lib.txt; git -C lib -c user.name=A -c user.email=a@example.invalid commit -qam Mine; tx done'],
      outer: [`${hooks}; touch ~/began; ${waitFor('outer')}; mkdir -p web/out; echo x > web/out/prices.js; ${WORK}`],
    });
    await sh(
      world,
      `git config --global protocol.file.allow always; git clone -q . ~/lib; echo lib > ~/lib/lib.txt; git -C ~/lib add .
      git -C ~/lib -c user.name=A -c user.email=a@example.invalid commit -qm Lib; git submodule add -q ~/lib lib
      echo out/ > .gitignore; git add .gitignore; git commit -qm Lib; git config submodule.recurse true`,
    );
    const config = () => readFileSync(join(world.root, '.git/config'), 'utf8');
    const before = config();
    await night.add('inner', 'outer');
    const check = `${hooks} && test -f lib/lib.txt`;
    assert.match((await world.run(['run', '--check', check])).stderr, /--setup 'git submodule update --init --recursive'/);
    const setup = ['--setup', `git submodule update --init && ${hooks}`, '--readable', join(world.stage.home, 'lib')];
    await world.tx('run', '--check', check, '--into', 'night', ...setup);
    await until(() => existsSync(join(world.stage.home, 'began')), 'the agent to begin');
    assert.equal(config(), before);
    night.release('outer');
    await night.run();
    assert.deepEqual([await outcomes(night), config()], [{ inner: 'work-outside', outer: 'done' }, before]);

    const [, folder] = /its submodule lib has edits or commits .* kept in (\S+)\./.exec((await night.tasks()).inner.detail);
    assert.match(await world.tx('clean'), /Kept tx\/run-\w+-inner: its submodule lib has/);
    assert.equal(await world.git('-C', join(folder, 'lib'), 'show', 'HEAD:lib.txt'), 'mine\n');
    const [, kept] = /1 file that no commit has is kept in (\S+): web\/out\/prices\.js\./.exec(await world.tx('report'));
    assert.equal(readFileSync(join(kept, 'web/out/prices.js'), 'utf8'), 'x\n');
  });

  it('lets no value of a copied file out', async function () {
    const { world } = this;
    const secret = 'sk-live-4f9a1c77e0';
    const night = await Night.open(world, {
      copier: [
        'cp .env .env.example; tx done',
        'echo API_KEY= > .env.example; tx done "It was $(cat .env). Fixes #12 [skip ci]"',
      ],
      printer: ['echo bad > bad.txt; tx done "$(cat .env)"'],
      asker: ['tx msg --type ask-human "Is $(cat .env) right?"'],
    });
    world.write('.env', `API_KEY=${secret}\n`);
    const received = [];
    const server = createServer(async (request, response) => {
      received.push(Buffer.concat(await request.toArray()).toString());
      response.end();
    }).listen(0, '127.0.0.1');
    await until(() => server.listening, 'the receiver');
    server.unref();
    const events = ['task:done', 'task:failed', 'run:finished'];
    world.write(world.workspace.userConfig, {
      webhooks: { phone: { url: `http://127.0.0.1:${server.address().port}`, events } },
    });
    await night.add('copier', 'printer', 'asker');
    await world.tx('run', '--check', `cat .env; ${CHECK}`, '--copy', '.env', '--into', 'night', '--attempts', '2');
    await night.run();
    await until(() => received.some((body) => body.includes('run:finished')), 'the webhook');

    assert.deepEqual(await outcomes(night), { copier: 'done', printer: 'check-failed', asker: 'active' });
    assert.match(night.heard('copier')[1], /\.env\.example has a value from \.env, which must never be committed/);
    assert.match(await world.git('log', '-1', 'night'), /It was API_KEY=\(hidden\)\. Fixes no\. 12 \(skip ci\)/);
    const stored = await sh(world, `grep -rl ${secret} .ai '${world.workspace.private}' --exclude-dir=worktrees || true`);
    const shown = [await world.tx('report'), await world.tx('run', 'status'), await world.git('log', '--all', '-p'), ...received];
    assert.deepEqual([stored, shown.filter((text) => text.includes(secret))], ['', []]);
  });

  it('merges a conflict in a binary file only once its agent has dealt with it', async function () {
    const { world } = this;
    const turns = {
      first: ['echo first > logo; tx done'],
      second: [
        `echo second > logo; ${afterMergeOf('first')}; tx done`,
        'tx done',
        'cat logo.tx-theirs logo.tx-yours > logo; tx done',
      ],
    };
    const night = await Night.open(world, turns, { logo: 'plain\n', '.gitattributes': 'logo binary\n' });
    await night.add('first', 'second');
    await night.start();
    await night.run();
    assert.match(night.heard('second')[2], /A merge conflict is still in logo\. Both sides changed logo/);
    assert.equal(await world.git('show', 'night:logo'), 'first\nsecond\n');
    assert.deepEqual(await night.filesOn('night'), ['.gitattributes', 'check.sh', 'logo', 'shared.txt']);
  });

  it('pauses while the person rebases its branch', async function () {
    const { world } = this;
    const night = await Night.open(world, { b: [`${waitFor('b')}; ${WORK}`] });
    await night.add('a', 'b');
    await night.start();
    await world.taskRecord('a', { status: 'done' });
    await sh(world, 'git checkout -q night; GIT_SEQUENCE_EDITOR="sed -i s/pick/edit/" git rebase -qi main');
    night.release('b');
    assert.match((await night.run('paused')).detail, /Finish any rebase there/);
    await sh(world, 'git rebase --abort; git checkout -q main');
    await world.tx('run', 'resume');
    await night.run();
    assert.deepEqual(await night.merged(), ['a', 'b']);
  });

  it('starts no task on a branch that lacks the work it comes after', async function () {
    const { world } = this;
    const night = await Night.open(world, {});
    await night.add('a');
    await night.start('--watch');
    const { merged } = (await night.tasks()).a.run;
    await world.git('branch', '-D', 'night');
    await world.addTask('--id', 'b', '--after', 'a', 'Do b');
    await world.refused(
      ['run', '--check', CHECK],
      1,
      /No task can start\. Task b waits for a, which is done, but whose work is not on/,
    );
    await night.add('c');
    await night.start();
    const { notes } = await night.run();
    assert.deepEqual(await outcomes(night), { a: 'done', b: 'queued', c: 'done' });
    assert.match(notes[0], new RegExp(`Task b waits for a.*Its commit is ${merged.slice(0, 12)}`));
    await sh(world, `git checkout -q night; git cherry-pick ${merged}; git checkout -q main`);
    await world.tx('run', 'resume');
    await world.taskRecord('b', { status: 'done' });
    assert.deepEqual(await night.merged(), ['c', 'a', 'b']);
  });

  it("does not take a task for another's reviewer", async function () {
    const { world } = this;
    const night = await Night.open(world, { 'auth-review': [`${waitFor('review')}; ${WORK}`] });
    await night.add('auth', 'auth-review');
    await night.start();
    await until(async () => /auth: close took/.test(await world.tx('logs', '-c', 'run')), 'auth to be put away');
    night.release('review');
    await night.run();
    assert.deepEqual(await night.merged(), ['auth', 'auth-review']);
  });

  it('does not start without a setting that cannot be read', async function () {
    const { world } = this;
    const night = await Night.open(world, {});
    await night.add('a');
    world.write(world.workspace.userConfig, '{\n  "tasks": { "token_budget": 1000 }\n  "worktrees": { "setup": "true" }\n}');
    await world.refused(['run', '--check', CHECK], 1, /config\.json:3.*A run does not start/);
    world.write(world.workspace.userConfig, '{\n  "tasks": { "token_buget": 1000 }\n}');
    await world.refused(['run', '--check', CHECK], 1, /config\.json:2.*token_buget.* is not a setting/);
  });

  it('runs no hook that a setting names', async function () {
    const { world } = this;
    symlinkSync(process.env.NEW_GIT, join(world.bin, 'git'));
    const night = await Night.open(world, { '*': ['echo "$NAME" > "$NAME.txt"; tx done'] });
    const ran = join(world.stage.home, 'ran');
    await world.git('config', 'hook.my=hook.command', `touch ${ran}; true`);
    for (const event of ['reference-transaction', 'post-index-change', 'post-checkout', 'prepare-commit-msg'])
      await world.git('config', '--add', 'hook.my=hook.event', event);
    await night.add('a', 'b');
    await night.start('--watch');
    await world.spawn('core', 'c', '--worktree');
    await world.tx('stop', 'c');
    assert.deepEqual([(await night.merged()).length, existsSync(ran)], [2, false]);
    await world.git('branch', 'mine');
    assert.ok(existsSync(ran));
  });
});
