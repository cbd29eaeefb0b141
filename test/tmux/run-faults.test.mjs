import assert from 'node:assert/strict';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { nightRun } from '../support/night-run.mjs';
import { meddle } from '../support/meddle.mjs';
import { CHECK, Night, waitFor, WORK } from '../support/night.mjs';
import { until } from '../support/until.mjs';
import { STEADY, World } from '../support/world.mjs';

describe('a run that meets a fault', () => {
  World.each({ config: STEADY });

  it('is refused with the cause, before anything is started', async function () {
    const { world } = this;
    const run = (...options) => ['run', '--check', 'true', ...options];
    await world.refused(['run', 'status'], 1, /There has been no run/);
    await world.refused(run(), 1, /is not a git repository.*git init/);
    await world.git('init', '-q', '-b', 'main');
    await world.refused(run(), 1, /no commit yet/);
    await world.git('commit', '-qm', 'First', '--allow-empty');
    await world.refused(run(), 1, /git has no identity.*git config --global user\.name/);
    const night = await Night.open(world, {});
    await world.refused(run(), 1, /The backlog is empty/);
    await night.add('a');
    await world.refused(['run'], 2, /A run needs a check/);
    await world.refused(run('--into', 'main'), 1, /main is checked out in .*project/);
    await world.refused(run('--into', 'main/night'), 1, /beside your branch main/);
    await world.refused(run('--into', 'two words'), 2, /cannot name a branch/);
    await world.refused(run('--into', 'tx/night'), 2, /for the tasks' own branches/);
    await world.refused(run('--cli', 'aider'), 1, /Aider cannot work in a run.*Use --cli with claude, codex/);
    await world.refused(run('--cli', 'clod'), 1, /No CLI is called "clod"/);
    await world.refused(run('--allow=--dangerously-skip-permissions'), 2, /is no rule/);
    await world.refused(run(), 1, /Only a person can start a run/, { env: { TX_AGENT: 'm/a' } });
    await world.refused(
      ['run', '--check', 'echo broken; exit 3'],
      1,
      /no token was spent.*already fails.*exited with 3 \(broken\)/,
    );
    await world.refused(run('--setup', 'no-such-installer'), 1, /The set-up fails.*no-such-installer/);
    world.write('.tx/config.json', { worktrees: { setup: 'touch ~/ran' } });
    await world.refused(run(), 1, /you have not approved it: touch ~\/ran/);
    assert.deepEqual(
      [await night.branches(), await world.agents(), existsSync(join(world.stage.home, 'ran'))],
      [['main'], [], false],
    );

    await world.tx('run', '--check', 'test -f a.txt', '--setup', '', '--even-if-failing', '--watch');
    assert.deepEqual(await night.merged('tx-night'), ['a']);
  });

  it("shows its plan without starting, and never passes on the user's bypass flags", async function () {
    const { world } = this;
    const night = await Night.open(world, { '*': [`cp ~/.local/state/tx/*/launch/run-*-$NAME.sh ~/$NAME.sh; ${WORK}`] });
    const clis = {
      claude: { args: ['--verbose', '--dangerously-skip-permissions'] },
      codex: { args: ['--yolo', '-s', 'danger-full-access'] },
    };
    world.write(world.workspace.userConfig, { clis });
    await world.tx('task', 'add', '--file', '-', { input: '- Second (id: b) (after: a)\n- First (id: a)' });
    const options = ['--cli', 'claude', '--cli', 'codex', '--allow', 'Bash(git log *)'];
    const plan = await night.start(...options, '--setup', 'make deps', '--dry-run');
    assert.match(plan, /1\. a: First\n {2}2\. b: Second \(after a\)[^]*Set-up: make deps\n {2}Check: sh check\.sh/);
    assert.match(plan, /claude: It may run any command in the sandbox/);
    const unconfined = await night.start(...options, '--no-sandbox', '--dry-run');
    assert.match(unconfined, /dontAsk, with the rules Bash\(sh check\.sh \*\), Bash\(git log \*\)/);
    assert.match(plan, /--allow are not used for it.*left out: --yolo -s danger-full-access/);
    assert.deepEqual([await night.branches(), (await world.client.state()).run], [['main'], undefined]);

    await night.start(...options, '--watch');
    const [a, b] = ['a', 'b'].map((name) => readFileSync(join(world.stage.home, `${name}.sh`), 'utf8'));
    assert.match(a, /claude --verbose --setting-sources user .* --allowedTools .* --permission-mode dontAsk/);
    assert.match(b, /codex --no-daemon (?=.*--ask-for-approval never)(?=.*default_permissions="tx-run")/);
    assert.doesNotMatch(a + b, /danger|yolo/);
  });

  it('builds on commits that someone adds, and pauses if its branch is rewound or checked out', async function () {
    const { world } = this;
    const night = await Night.open(world, { '*': [`${waitFor('$NAME')}; ${WORK}`] });
    await night.add('a', 'b', 'c');
    await night.start('--agents', '3');
    await world.git(
      'update-ref',
      'refs/heads/night',
      (await world.git('commit-tree', '-p', 'night', '-m', 'Mine', 'night^{tree}')).trim(),
    );
    night.release('a');
    await world.taskRecord('a', { status: 'done' });
    assert.equal(await world.git('log', '--format=%s', 'night'), 'Do a\nMine\nFirst\n');

    await world.git('branch', '-f', 'night', 'main');
    night.release('b');
    const [, rescue] = /moved night from .* is on (tx\/\S+)\./.exec((await night.run('paused')).detail);
    assert.deepEqual(await night.merged(rescue), ['a']);
    await world.notice(/The run into night is paused/);
    await world.git('branch', '-f', 'night', rescue);
    await world.tx('run', 'resume');
    await world.taskRecord('b', { status: 'done' });

    await world.git('checkout', '-q', 'night');
    night.release('c');
    assert.match((await night.run('paused')).detail, /night is checked out in/);
    assert.equal(await world.git('status', '--porcelain', '-uno'), '');
    await world.git('checkout', '-q', 'main');
    await world.tx('run', 'resume');
    await night.run();
    assert.deepEqual(await night.merged(), ['a', 'b', 'c']);
    assert.match(await world.tx('report'), /Someone else moved night on/);
  });

  it('keeps a worktree that git cannot save, and never takes the checkout for it', async function () {
    const { world } = this;
    const night = await Night.open(world, {
      unhooked: [`rm .git; ${WORK}`],
      nested: [`git clone -q "$TX_ROOT" inner; echo x > inner/x; ${WORK}`],
    });
    world.write('mine.txt', 'not committed\n');
    await night.add('unhooked', 'nested', 'good');
    await night.start('--agents', '3');
    await night.run();
    const { unhooked, nested } = await night.tasks();
    assert.match(unhooked.detail, /is no worktree of this repository any more/);
    assert.match(nested.detail, /a repository of its own/);
    assert.ok(existsSync(join(await night.folderOf('unhooked'), 'unhooked.txt')));
    assert.ok(existsSync(join(await night.folderOf('nested'), 'inner/x')));
    assert.ok((await world.tx('report')).includes(await night.folderOf('nested')));
    assert.doesNotMatch(await world.tx('clean'), /Removed/);
    assert.deepEqual([await night.merged(), await world.git('status', '--porcelain', 'mine.txt')], [['good'], '?? mine.txt\n']);
  });

  it('pauses when git finds the disk full, and goes on once there is room', async function () {
    const { world } = this;
    const night = await Night.open(world, { a: [`touch ~/full; ${WORK}`] });
    const full = join(world.stage.home, 'full');
    await meddle(world, 'git', 'write-tree', `[ -f ${full} ] && echo "fatal: No space left on device" >&2 && exit 128`);
    await night.add('a');
    await night.start();
    assert.equal((await night.run('paused')).reason, 'disk-full');
    rmSync(full);
    await world.tx('run', 'resume');
    await night.run();
    assert.deepEqual([await night.merged(), (await night.tasks()).a.attempts], [['a'], 1]);
  });

  it('starts a supervisor by itself after a kill, and merges once a task whose commit had just landed', async function () {
    const { world } = this;
    const night = await Night.open(world, { '*': ['echo "$NAME $SECRET" >> shared.txt; tx done'] });
    const killed = join(world.stage.home, 'killed');
    // This git kills its caller the moment that the branch has its first task.
    await meddle(
      world,
      'git',
      '"refs/heads/night "*" "?',
      `"$real" "$@" || exit; mkdir ${killed} 2>/dev/null && kill -9 $PPID; exit 0`,
    );
    await night.add('a', 'b');
    await world.tx('run', '--check', CHECK, '--into', 'night', '--agents', '1', { env: { SECRET: 'kept' } });
    await until(() => existsSync(killed), 'the kill');
    const { counts, notes } = await night.run();
    assert.deepEqual([counts.done, notes], [2, []]);
    assert.equal(await world.git('show', 'night:shared.txt'), 'one\na kept\nb kept\n');
  });

  it('finishes a task whose agent was started, but not yet recorded, when the supervisor was killed', async function () {
    const { world } = this;
    const night = await Night.open(world, { a: [WORK] });
    const killed = join(world.stage.home, 'killed');
    // This tmux kills its caller the moment that the task's agent has a pane.
    const hasPane = `"$real" -S ${world.stage.socket} list-panes -a -F '#{@tx_agent}' 2>/dev/null | grep -q '/a$'`;
    await meddle(world, 'tmux', '', `"$real" "$@" || exit; ${hasPane} && mkdir ${killed} 2>/dev/null && kill -9 $PPID; exit 0`);
    await night.add('a');
    await night.start();
    await until(() => existsSync(killed), 'the kill');
    const { id } = await night.run();
    assert.deepEqual(await night.merged(), ['a']);
    assert.deepEqual(
      (await world.agents()).filter((agent) => agent.id !== `run-${id}/a`),
      [],
    );
  });

  it('loses no task, and merges none twice, under kills and a reboot', async function () {
    const result = await nightRun(this.world, { seed: 1, tasks: 12, agents: 4, kills: 5, reboots: 1 });
    assert.deepEqual(result.faults, { notDone: 0, missing: 0, mergedTwice: 0, failingCommits: 0, leftBehind: 0 });
  });
});
