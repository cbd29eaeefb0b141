import assert from 'node:assert/strict';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { HAND_STARTED } from '../../src/demo/turn-plans.ts';
import { writeShim } from '../../src/storage/shim.ts';
import { until } from '../support/until.mjs';
import { STEADY, TX, World } from '../support/world.mjs';

const [FINISHES, ASKS, STOPS] = HAND_STARTED;

const startByHand = (world, session, { cli, prompt }, cwd = world.root) =>
  world.stage.pane(session, ['env', `TX_STAND_IN_PROMPT=${prompt}`, join(world.bin, cli)], { cwd });

describe('agents that are prompted by hand', () => {
  World.each({ config: STEADY });

  it('are unread until a key is pressed in a terminal that shows them, also under the next supervisor', async function () {
    const { world } = this;
    const first = await world.serve();
    await startByHand(world, 'work', FINISHES);
    const terminal = await world.stage.pane('terminal', [
      'env',
      '-u',
      'TMUX',
      'tmux',
      '-S',
      world.stage.socket,
      'attach',
      '-t',
      'work',
    ]);
    const { since } = await world.agent('claude', { unread: true, gist: FINISHES.answer });
    await world.as('other/agent', 'peek', 'claude');
    assert.match(await world.tx('state'), /ready, unread[^]*work\/claude: finished: Fixed the login test/);
    // tmux keeps the time of a key in whole seconds.
    await until(() => Date.now() - Date.parse(since) > 1000, 'the next second');
    await terminal.press('Left');
    await world.agent('claude', { unread: undefined });
    await world.stage.tmux('kill-session', '-t', 'terminal');
    first.kill();
    await first.ended;
    const [{ unread, lastAnswer }] = JSON.parse(await world.tx('state', '--json')).agents;
    assert.deepEqual([unread, lastAnswer], [undefined, FINISHES.answer]);
  });

  it('get no reply that was meant for an earlier question, and none from an agent', async function () {
    const { world } = this;
    await world.serve();
    const pane = await startByHand(world, 'work', ASKS);
    const { question } = await world.agent('codex', { ending: 'question' });
    assert.equal(await world.tx('state', '--brief'), '1 waiting for you');
    await world.refused(['reply', 'codex', 'Yes'], 1, /Only a person/, { env: { TX_AGENT: 'other/agent' } });
    await pane.submit('Keep it');
    await world.agent('codex', { ending: 'finished' });
    await world.refused(
      ['msg', '--to', 'codex', '--reply-to', question.id, 'Yes, drop it'],
      1,
      /moved on from the question.*Its text is kept/,
    );
    assert.deepEqual(await world.prompts('codex'), [ASKS.prompt, 'Keep it']);
  });

  it("are nudged by themselves only by the user's own setting, and stay closed to files in the workspace", async function () {
    const { world } = this;
    world.write('.tx/config.json', { state: { ...STEADY.state, nudge_unfinished: true } });
    await world.serve();
    await startByHand(world, 'work', STOPS);
    await world.agent('claude');
    assert.match(await world.tx('wait', 'work', '--until', 'distracted'), /announced a step/);
    await world.notice(/nudge_unfinished.* is only read from your user config/);
    assert.equal((await world.pastNudge('claude')).nudges, 0);
    assert.deepEqual(await world.prompts('claude'), [STOPS.prompt]);
    world.write(world.workspace.userConfig, { state: { nudge_unfinished: true } });
    await world.agent('claude', { state: 'ready', gist: STOPS.later, enlisted: false, nudges: 0 });
  });

  it('are listed for every repository, with their branches, and nothing is written or started there', async function () {
    const { world } = this;
    const [shop, blog, worktree] = ['shop', 'blog', 'shop-fix'].map((name) => join(world.stage.home, name));
    await world.git('init', '-q', '-b', 'main', shop);
    await world.git('-C', shop, 'commit', '-q', '--allow-empty', '-m', 'First');
    await world.git('-C', shop, 'worktree', 'add', '-q', '-b', 'fix/#(x)', worktree);
    await world.git('init', '-q', '-b', 'draft', blog);
    await startByHand(world, 'here', FINISHES);
    await startByHand(world, 'work', ASKS, join(shop, 'src'));
    await startByHand(world, 'fix', FINISHES, worktree);
    await startByHand(world, 'posts', STOPS, blog);
    const wanted = [
      [world.root, 'here/claude', undefined, 'ready', 'finished'],
      [blog, 'posts/claude', 'draft', 'distracted', 'unfinished'],
      [shop, 'fix/claude', 'fix/#(x)', 'ready', 'finished'],
      [shop, 'work/codex', 'main', 'ready', 'question'],
    ];
    let listed;
    const listsAll = async () => {
      const { agents } = JSON.parse(await world.tx('state', '--all', '--json'));
      listed = JSON.stringify(agents.map(({ root, id, branch, state, ending }) => [root, id, branch, state, ending]));
      return listed === JSON.stringify(wanted);
    };
    await until(listsAll, () => `every agent in ${listed}`);
    assert.match(
      await world.tx('state', '--all'),
      /home\/blog\n┌[^]*draft[^]*work\/codex asks: Drop the column\? → In \S+shop: tx reply/,
    );
    assert.equal(
      await world.tx('state', '--all', '--brief', { cwd: world.stage.home, env: { TX_ROOT: '' } }),
      '🐿️ 1 distracted, 1 waiting for you',
    );
    assert.deepEqual(
      [readdirSync(blog), existsSync(join(shop, '.ai')), existsSync(join(world.stage.home, '.ai'))],
      [['.git'], false, false],
    );

    // A repository's own supervisor knows more.
    const theirs = world.start(['serve'], { TX_ROOT: blog });
    await until(() => /Supervising/.test(theirs.output), 'its supervisor');
    await world.tx('dismiss', 'posts', { env: { TX_ROOT: blog } });
    wanted[1][3] = 'ready';
    await until(listsAll, () => `the dismissed agent in ${listed}`);
  });
});

describe('the terminal', () => {
  World.each({ config: STEADY });

  it('waits for an agent, restarts it on its conversation, and refuses options that its CLI does not have', async function () {
    const { world } = this;
    await world.refused(['spawn', 'm', 'one', '--permission-mode', 'yolo'], 2, /no permission mode "yolo".*acceptEdits/);
    await world.refused(['spawn', 'm', 'one', '--model=--help'], 2, /not the name of a model/);
    await world.refused(['spawn', 'm', 'one', '--cli', 'codex', '--model', 'opus'], 2, /codex cannot be given the model opus/);
    await world.refused(['spawn', 'm', 'one', '--permission-mode', 'plan'], 1, /Only a person/, {
      env: { TX_AGENT: 'other/agent' },
    });
    const { pid } = await world.spawn('m', 'one');
    await world.refused(['spawn', 'm', 'one', '--model', 'opus'], 1, /runs without that model/);
    await world.task('one', 'Do it');
    assert.match(await world.tx('wait', 'one'), /one is ready \(finished\): Done\./);
    await world.refused(['wait', 'one', '--until', 'blocked,error', '--timeout', '1s'], 1, /After 1s, .* is ready/);
    assert.equal((await world.run(['wait', 'one', '--until', 'asleep'])).status, 2);
    const { log } = await world.agent('one');
    await world.tx('restart', 'one');
    await world.tx('wait', 'one', '--until', 'ready');
    await world.agent('one', (agent) => agent.pid !== pid && agent.log === log && agent.lastAnswer === 'Done.');
    await world.tx('stop', 'one');
    await world.refused(['wait', 'one', '--until', 'ready'], 1, /is killed/);
    await startByHand(world, 'work', FINISHES);
    await world.agent('claude');
    await world.refused(['restart', 'work'], 1, /was not started by tx/);
  });

  for (const [shell, argv, setUp] of [
    ['bash', ['bash', '--norc'], 'PS1="ready> "; source <(tx completion bash)'],
    ['zsh', ['zsh', '-f'], 'autoload -U compinit; compinit -u; source <(tx completion zsh); PS1="ready> "'],
    [
      'fish',
      ['fish', '--no-config'],
      'set fish_autosuggestion_enabled 0; tx completion fish | source; function fish_prompt; echo -n "ready> "; end',
    ],
  ]) {
    it(`completes commands, options and agents in ${shell}, whatever a session is called`, async function () {
      const { world } = this;
      writeShim(join(world.bin, 'tx'), TX, { TX_ROOT: world.root, TX_TMUX_SOCKET: world.stage.socket });
      await world.serve();
      await startByHand(world, 'my `touch pwned`', FINISHES);
      await world.agent('claude', { ending: 'finished' });
      const pane = await world.stage.pane('shell', ['env', `PATH=${world.env.PATH}`, ...argv]);
      await pane.type(`${setUp}\r`);
      await pane.waitFor(/^ready>/m);
      for (const [typed, line] of [
        ['tx wai', /> tx wait$/m],
        ['my', /claude'?$/m],
        ['--unt', /--until$/m],
        ['rea', /--until ready$/m],
      ]) {
        await pane.type(`${typed}\t`);
        await pane.waitFor(line);
      }
      await pane.press('Enter');
      await pane.waitFor(/^my `touch pwned`\/claude is ready/m);
      assert.equal(existsSync(join(world.root, 'pwned')), false);
    });
  }
});
