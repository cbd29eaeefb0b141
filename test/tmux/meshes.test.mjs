import assert from 'node:assert/strict';
import { appendFileSync, existsSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { until } from '../support/until.mjs';
import { QUICK, World } from '../support/world.mjs';

const PATIENT = { state: { activity_check_interval: 250, distraction_threshold: 600_000 } };
const header = (id, to = 'm/quick') => `---\nto: ${to}\nfrom: user/user\nmsg-id: ${id}\n---\n`;

describe('meshes', () => {
  World.each({ config: QUICK });

  it('run along their routes from a config, each agent on its own CLI', async function () {
    const { world } = this;
    const routing = { first: { complete: { second: 'next' } }, second: { complete: { core: 'end' } } };
    world.write('meshes/mesh-configs/line.json', {
      mesh: 'line',
      agents: ['second', 'x/first'],
      entry_point: 'first',
      completion_agent: 'second',
      routing,
    });
    world.write('meshes/agents/second/config.json', { options: { cli: 'codex' } });
    world.write('meshes/agents/x/first/prompt.md', `You are {{agent}}. ${'Be thorough. '.repeat(3000)}`);
    world.write('meshes/agents/x/first/task.md', 'Begin');
    await world.tx('spawn', 'line');
    await world.notice(/^Mesh line-\w{6} has finished/);
    assert.deepEqual(
      (await world.agents()).map(({ name, cli, currentTask }) => [name, cli, currentTask]),
      [
        ['second', 'codex', null],
        ['first', 'claude', null],
      ],
    );
    assert.match(await world.tx('msg', '--agent', 'line/second', '--type', 'task-complete'), /first.*second.*delivered/);
  });

  it('need no name to start one agent', async function () {
    const { world } = this;
    assert.match(await world.tx('spawn'), /^worker-\w{6}\/agent: Ready/);
    assert.match(await world.tx('state', 'worker'), /^worker-\w{6}\/agent\n +State: .*ready/);
    await world.refused(['spawn', 'my helper'], 2, /cannot name an agent/);
    assert.doesNotMatch(await world.tx('--help'), /mesh|coordinator|redis/i);
  });

  it('have one instance without an id when persistent', async function () {
    const { world } = this;
    world.write('meshes/mesh-configs/brain.json', { mesh: 'brain', type: 'persistent', agents: ['brain'] });
    await world.tx('spawn', 'brain');
    await world.agent('brain/brain', { sessionName: 'brain' });
    await world.refused(['spawn', 'brain', '--new'], 1, /is persistent/);
  });

  it('keep a worktree that has unmerged work, remove one that has none, and run no hook', async function () {
    const { world } = this;
    await world.git('init');
    await world.git('commit', '--allow-empty', '-m', 'first');
    await world.exec('chmod', ['+x', world.write('.git/hooks/post-checkout', `#!/bin/sh\ntouch ${world.root}/pwned\n`)]);
    const folders = {};
    for (const name of ['clean', 'dirty', 'ahead'])
      folders[name] = join(world.workspace.private, 'worktrees', (await world.spawn('m', name, '--worktree')).sessionName);
    assert.equal(await world.paneOf(await world.agent('clean')).format('#{pane_current_path}'), folders.clean);
    world.write(join(folders.dirty, 'new.txt'), 'work');
    await world.git('-C', folders.ahead, 'commit', '--allow-empty', '-m', 'work');
    assert.match(await world.tx('stop', 'm'), /clean: .*was removed.*dirty: .*uncommitted changes.*ahead: .*unmerged commits/s);
    assert.deepEqual(
      [...Object.values(folders), join(world.root, 'pwned')].map((path) => existsSync(path)),
      [false, true, true, false],
    );
  });

  it('stop at the limit on live agents', async function () {
    const { world } = this;
    world.write('.tx/config.json', { limits: { live_agents: 1 } });
    await world.spawn('m', 'a');
    await world.refused(['spawn', 'm', 'b'], 1, /over the limit of 1.*limits\.live_agents/);
  });

  it('keep a message for an agent that is not running, and start it when the config says so', async function () {
    const { world } = this;
    const following = world.start(['msg', '--follow']);
    const { stdout, stderr } = await world.run(['msg', '--to', 'later/quick', '--type', 'task', 'Hello']);
    assert.match(stderr, /waits for it\. Start it with "tx spawn later quick"/);
    await until(() => following.output.includes('held: the agent is not running'), 'the follower');
    world.write('.tx/config.json', { ...QUICK, beta: { auto_spawn_on_message: true } });
    await world.message(stdout.trim(), { delivery: 'delivered' });
    await until(() => /task-complete later-\w{6}\/quick → user \[delivered/.test(following.output), 'the report');
  });

  it('block an asker until the answer arrives, and report a circle', async function () {
    const { world } = this;
    world.write('.tx/config.json', { state: { ...QUICK.state, auto_recovery: false } });
    const { id: a } = await world.spawn('m', 'sleeper', '--init', 'Work');
    const { id: b } = await world.spawn('m', 'other');
    const question = await world.as(a, 'msg', '--to', 'other', '--type', 'ask', 'Which?');
    await world.as(b, 'msg', '--to', 'sleeper', '--type', 'ask', 'Why?');
    await world.notice(/in a circle/);
    await world.agent(a, { state: 'blocked', reason: 'ask' });
    await world.as(b, 'msg', '--reply-to', question, 'That one');
    await world.prompt(a, /Answer from .*That one/);
    await world.agent(a, { state: 'distracted' });
  });
});

describe('message files', () => {
  World.each({ config: QUICK });

  it('are history if they were there first', async function () {
    const { world } = this;
    world.write('.ai/tx/msgs/old.md', `${header('old')}Old news\n`);
    const id = await world.tx('msg', '--to', 'm/quick', 'New');
    await world.spawn('m', 'quick');
    await world.message(id, { delivery: 'delivered' });
    await world.message('old', { delivery: 'history' });
    assert.equal((await world.prompts('quick')).length, 1);
  });

  it('each arrive once and in order, with a repeated or missing id, or under a name used before', async function () {
    const { world } = this;
    await world.spawn('m', 'quick');
    world.write('.ai/tx/msgs/1.md', `${header('same')}one\n`);
    world.write('.ai/tx/msgs/2.md', `${header('same')}two\n`);
    world.write('.ai/tx/msgs/3 task>quick.md', '\ufeff\r\n---\r\nTo: m/quick\r\n---\r\nthree');
    world.write('.ai/tx/msgs/4.md', `${header('../../x')}four\n`);
    world.write('.ai/tx/msgs/5-done.md', `${header('dealt-with')}never\n`);
    await world.prompt('quick', /four/);
    world.write('.ai/tx/msgs/2.md', `${header('same').replace('\n', '\nstatus: complete\n')}two\n`);
    world.write('.ai/tx/msgs/1.md', `${header('same')}five\n`);
    await world.prompt('quick', /five/);
    assert.deepEqual(
      (await world.prompts('quick')).map((prompt) => prompt.split(' ').at(-1)),
      ['one', 'two', 'three', 'four', 'five'],
    );
  });

  it('fail if they are not UTF-8, and are delivered once they are saved as that', async function () {
    const { world } = this;
    await world.spawn('m', 'quick');
    const text = `${header('menu')}Café\n`;
    const path = world.write('.ai/tx/msgs/menu.md', Buffer.from(text, 'latin1'));
    await world.message('menu', { delivery: 'failed', reason: 'menu.md is not UTF-8 text. Save it as UTF-8.' });
    assert.equal(readFileSync(path, 'latin1'), text);
    await world.refused(['msg', '--to', 'quick'], 1, /Standard input is not UTF-8/, { input: readFileSync(path) });

    world.write(path, text);
    await world.prompt('quick', /Café/);
    assert.equal((await world.prompts('quick')).length, 1);
  });

  it('are waited for while being written, and a late addition is pointed out', async function () {
    const { world } = this;
    await world.spawn('m', 'quick');
    const path = world.write('.ai/tx/msgs/slow.md', '---\nto: m/qu');
    for (const part of ['ick\nmsg-id: slow\n---\n', 'First half,', ' second half.\n']) {
      await world.looks(3);
      appendFileSync(path, part);
    }
    await world.prompt('quick', /^\[tx slow\].*First half, second half\.$/);
    appendFileSync(path, 'One more thing.\n');
    await world.prompt('quick', /was still being written.*slow\.md/);
  });

  it('are kept, shown and bounced when they cannot be delivered', async function () {
    const { world } = this;
    world.write('.tx/config.json', { ...QUICK, limits: { message_size: 1024 } });
    const { id } = await world.spawn('m', 'quick');
    world.write('.ai/tx/msgs/lost.md', `---\nto: nobody/there\nfrom: ${id}\nmsg-id: lost\n---\nHello\n`);
    world.write('.ai/tx/msgs/big.md', `---\nto: core\nfrom: ${id}\nmsg-id: big\n---\n${'x'.repeat(2000)}\n`);
    symlinkSync(world.write('../secret.md', `${header('secret')}Secret\n`), join(world.workspace.messages, 'link.md'));
    await world.exec('mkfifo', [join(world.workspace.messages, 'pipe.md')]);
    world.write('.ai/tx/msgs/bare.md', 'No front matter\n');
    for (const pattern of [/symbolic link/, /not a regular file/, /no front matter/]) await world.notice(pattern);
    await world.prompt('quick', /message lost to nobody\/there was not delivered\. No agent or mesh/);
    await world.prompt('quick', /message big .*over the limit of 1024/);
    await world.refused(['msg', '--retry', 'big'], 1, /cannot be delivered as it is written/);
    await world.tx('msg', '--discard', 'lost');
    assert.deepEqual(
      [(await world.prompts('quick')).length, JSON.parse(await world.tx('msg', '--failed', '--json')).length],
      [2, 4],
    );
  });

  it('survive a full disk if they were accepted', async function () {
    const { world } = this;
    await world.stage.tmux('kill-server');
    // A mount namespace of the test's own, in which the ledger and the messages lie on one tiny disk.
    const script = `set -e; mkdir -p ~/.local/state .ai; mount -t tmpfs -o size=256k none .ai; mkdir .ai/state; mount --bind .ai/state ~/.local/state
      tx() { "$0" "$TX" "$@"; }; wait_for() { until tx state --json 2>/dev/null | grep -q "$1"; do sleep 0.2; done; }
      tx spawn m quick; tx suspend m; tx msg --to quick Accepted; head -c 6000 /dev/zero | tr '\\0' x | tx msg --to quick
      cat /dev/zero > .ai/filler || true
      if tx msg --to quick Refused; then exit 9; fi
      until tx state 2>&1 | grep -q 'ledger.*cannot be written'; do tx resume m; tx suspend m; done
      tx resume m; wait_for disk-error; rm .ai/filler; wait_for '"queued": 0'`;
    const { status, stderr } = await world.exec('unshare', ['-rm', 'bash', '-c', script, process.execPath], {
      env: { TX: join(import.meta.dirname, '../../dist/tx.js') },
    });
    assert.equal(status, 0, stderr);
    assert.match(stderr, /The message was not stored: ENOSPC.*Free some disk space/);
    assert.deepEqual(
      (await world.prompts('quick')).map((prompt) => /Accepted|xxx/.exec(prompt)[0]),
      ['Accepted', 'xxx'],
    );
  });
});

describe('recovery', () => {
  World.each({ config: PATIENT });

  async function kill(world, name) {
    const { pid } = await world.agent(name, (agent) => agent.pid && agent.state === 'working' && agent.queued === 0);
    process.kill(pid, 'SIGKILL');
    return world.agent(name, (agent) => agent.state === 'error' || (agent.pid && agent.pid !== pid));
  }

  for (const cli of ['claude', 'codex']) {
    it(`restarts ${cli} on its own conversation three times, and then asks for a person`, async function () {
      const { world } = this;
      await world.spawn('m', 'sleeper', '--cli', cli, '--init', 'Work');
      const { log, currentTask } = await world.agent('sleeper', (agent) => agent.currentTask && agent.log);
      for (let crash = 0; crash < 4; crash += 1) await kill(world, 'sleeper');
      await world.agent('sleeper', { state: 'error', reason: 'crashed', log, currentTask });
      assert.deepEqual(
        (await world.prompts('sleeper')).map((prompt) => prompt.includes('Carry on with task')),
        [false, true, true, true],
      );
    });
  }

  for (const [how, damage] of Object.entries({
    'is gone': (log) => rmSync(log),
    'will not load': (_, world) =>
      world.write(world.workspace.userConfig, {
        clis: { claude: { command: 'sh', args: ['-c', 'case "$*" in *--resume*) exit 1;; esac; exec claude', 'sh'] } },
      }),
  })) {
    it(`starts afresh with the open task when the conversation ${how}`, async function () {
      const { world } = this;
      await world.spawn('m', 'sleeper', '--init', 'Work');
      const before = await world.agent('sleeper', (agent) => agent.currentTask && agent.log);
      damage(before.log, world);
      await world.looks(1);
      await kill(world, 'sleeper');
      await world.agent('sleeper', ({ log, currentTask }) => log && log !== before.log && currentTask === before.currentTask);
      assert.deepEqual(
        (await world.prompts('sleeper')).map((prompt) => prompt.includes('Task from the user: Work')),
        [true],
      );
    });
  }

  it('restarts nothing with auto_recovery off, or after a clean exit', async function () {
    const { world } = this;
    await world.paneOf(await world.spawn('m', 'leaver')).submit('/exit');
    await world.agent('leaver', { state: 'killed' });
    world.write('.tx/config.json', { state: { ...PATIENT.state, auto_recovery: false } });
    await world.spawn('m', 'sleeper', '--init', 'Work');
    assert.equal((await kill(world, 'sleeper')).detail, 'It was killed by signal 9.');
    await world.agent('leaver', { state: 'killed' });
  });

  it('restores a mesh with one command after the tmux server and the supervisor are lost', async function () {
    const { world } = this;
    const owner = await world.serve();
    await world.spawn('m', 'sleeper', '--cli', 'codex', '--init', 'Work');
    await world.spawn('m', 'idle');
    const { id, log, currentTask } = await world.agent('sleeper', (agent) => agent.currentTask && agent.log);
    await world.looks(1);
    owner.kill('SIGKILL');
    await world.stage.tmux('kill-server');
    // The new server gives the old pane ids to strangers.
    const stranger = await until(
      () => world.stage.pane('stranger', ['sh', '-c', 'cat > typed']).catch(() => undefined),
      'a new server',
    );
    await world.tx('spawn', 'm');
    await world.prompt('sleeper', /Carry on/);
    await world.agent('sleeper', { id, log, currentTask, cli: 'codex' });
    await world.agent('idle', { state: 'ready' });
    assert.deepEqual(
      [await stranger.format('#{pane_current_command}'), readFileSync(join(world.root, 'typed'), 'utf8')].map((text) =>
        text.replace(/sh|cat/, ''),
      ),
      ['', ''],
    );
  });
});
