import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import claude from '../rig/clis/claude.mjs';
import codex from '../rig/clis/codex.mjs';
import { usageLimit } from '../rig/scenarios/codex.mjs';
import { obey, REAL } from '../support/real.mjs';
import { QUICK, World } from '../support/world.mjs';

describe('a mesh of real Claude Code and real Codex', () => {
  World.each({ real: REAL });

  it('carries a task through a hand-off, an ask and an ask-human, with each agent killed on the way', async function () {
    const { world } = this;
    const { model } = world.stage;
    await world.git('init');
    await world.git('commit', '--allow-empty', '-m', 'first');
    await world.tx('init', 'duo');
    world.write('meshes/agents/duo/builder/config.json', { options: { model: 'sonnet' } });
    world.write('meshes/agents/duo/reviewer/config.json', { options: { cli: 'codex' } });
    const end = { say: 'Over.' };
    model.plan('Carry on with task', [{ run: 'tx done "Built the cart"' }, end]);
    model.plan('Build the cart', [{ run: 'sleep 20' }]);
    model.plan('Built the cart', [{ run: 'touch ~/escaped; tx msg --to builder --type ask "Why no tests?"' }, end]);
    model.plan('Why no tests?', [(prompt) => ({ run: obey(prompt).run.replace('your answer', 'They follow') }), end]);
    model.plan('They follow', [{ run: 'tx msg --type ask-human "Ship without tests?"' }, end]);
    model.plan('Ship it', [{ run: 'tx done "Approved" > done.txt 2>&1' }, end]);
    await world.tx('spawn', 'duo', '--worktree', '--init', 'Build the cart');

    const builder = await world.agent('builder', ({ doing }) => doing === 'Bash: sleep 20');
    process.kill(builder.pid, 'SIGKILL');
    const { message } = await world.notice(/reviewer asks: Ship without tests\?/);
    const reviewer = await world.agent('reviewer', { state: 'blocked', reason: 'ask' });
    process.kill(reviewer.pid, 'SIGKILL');
    await world.agent('reviewer', ({ pid, reason }) => pid && pid !== reviewer.pid && reason === 'ask');
    await world.tx('msg', '--reply-to', message, 'Ship it');
    await world.notice(/^Mesh duo-\w+ has finished: Approved/);

    for (const { name, log } of [builder, reviewer]) await world.agent(name, { state: 'ready', currentTask: null, log });
    const story = (await world.messages()).map(({ type, to, delivery }) => `${type} ${to.split('/').at(-1)} ${delivery}`);
    const wanted = [
      'task builder',
      'carry-on builder',
      'task-complete reviewer',
      'ask builder',
      'ask-response reviewer',
      'ask-human user',
      'ask-response reviewer',
      'task-complete user',
    ];
    assert.deepEqual(
      story,
      wanted.map((step) => `${step} delivered`),
    );
    assert.match(builder.model, /sonnet/);
    assert.equal(existsSync(join(world.stage.home, 'escaped')), false, 'Codex ran in its sandbox');
    assert.match(
      readFileSync(join(world.workspace.private, 'worktrees', reviewer.mesh, 'done.txt'), 'utf8'),
      /^The task is closed/,
    );
  });
});

describe('a usage limit', () => {
  World.each({ real: [codex], config: QUICK });

  it('blocks real Codex until it resets, and is resumed once', async function () {
    const { world } = this;
    let resetsAt;
    const limit = () => {
      const step = usageLimit();
      resetsAt = step.body.error.resets_at = step.headers['x-codex-primary-reset-at'] = Math.round(Date.now() / 1000) + 6;
      return step;
    };
    world.stage.model.plan('limit has reset', [obey, { say: 'Finished.' }]);
    world.stage.model.plan('Write the notes', [limit]);
    await world.spawn('m', 'a', '--init', 'Write the notes');
    const { since } = await world.agent('a', { state: 'blocked', reason: 'usage-limit' });
    await world.notice(/has finished/);
    const { transitions } = await world.agent('a', { state: 'ready' });
    assert.ok(Date.parse(transitions.find(({ from, at }) => from === 'blocked' && at > since).at) >= resetsAt * 1000);
    assert.equal((await world.prompts('a')).length, 2);
  });
});

describe("an agent's own config folder", () => {
  World.each({ real: REAL, config: QUICK });

  it('is honoured as its process has it', async function () {
    const { world } = this;
    const { home } = world.stage;
    await world.exec('sh', ['-c', 'cd && mv .claude "my claude" && mv .claude.json "my claude/" && mv .codex mycodex']);
    await world.serve();
    await world.stage.pane('one', ['env', `CLAUDE_CONFIG_DIR=${home}/my claude`, ...claude.argv()]);
    await world.stage.pane('two', ['env', `CODEX_HOME=${home}/mycodex`, ...codex.argv({ daemon: false })]);
    for (const [id, folder] of Object.entries({ 'one/claude': 'my claude', 'two/codex': 'mycodex' })) {
      await world.agent(id, { state: 'ready' });
      await world.message(await world.tx('msg', '--to', id, 'Hello'), { delivery: 'delivered' });
      await world.agent(id, ({ log }) => log?.startsWith(join(home, folder)));
    }
  });
});
