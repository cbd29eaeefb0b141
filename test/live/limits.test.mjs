import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import claude from '../rig/clis/claude.mjs';
import codex from '../rig/clis/codex.mjs';
import gemini from '../rig/clis/gemini.mjs';
import opencode from '../rig/clis/opencode.mjs';
import { Night } from '../support/night.mjs';
import { until } from '../support/until.mjs';
import { STEADY, World } from '../support/world.mjs';

const work = [{ run: 'echo a > a.txt' }, { run: 'tx done "All tests pass."' }, { say: 'Done.' }];
const refusal = (headers) => ({
  status: 429,
  headers,
  body: { type: 'error', error: { type: 'rate_limit_error', message: 'Rate limit exceeded' } },
});

async function startRun(world, cli, ...tasks) {
  const night = await Night.open(world);
  await night.add(...tasks);
  await night.start('--cli', cli.name, '--agents', '1');
  return night;
}

/** Waits until the first of two tasks is parked, and returns its agent. The second must not have been started. */
async function parkedAgent(world, night, cli) {
  const { limitedClis, counts } = await night.run((run) => run.limitedClis.length > 0);
  assert.deepEqual([limitedClis, counts.waiting, counts.failed], [[cli.name], 1, 0]);
  const [agent] = await world.agents();
  return agent;
}

describe('real Claude Code at its weekly limit', () => {
  World.each({ real: [claude], config: STEADY });

  // Only a subscriber has such a limit.
  beforeEach(function () {
    const { env } = this.world;
    Object.assign(env, { ANTHROPIC_API_KEY: '', CLAUDE_CODE_OAUTH_TOKEN: env.ANTHROPIC_API_KEY });
  });

  const weeklyLimit = (seconds) => () =>
    refusal({
      'anthropic-ratelimit-unified-status': 'rejected',
      'anthropic-ratelimit-unified-reset': Math.round(Date.now() / 1000) + seconds,
      'anthropic-ratelimit-unified-representative-claim': 'seven_day',
    });

  it('is parked, and its menu is closed by the choice that waits', async function () {
    const { world } = this;
    world.stage.model.plan('Do a', [weeklyLimit(3 * 86_400)]);
    const agent = await parkedAgent(world, await startRun(world, claude, 'a', 'b'), claude);
    await until(async () => /chose to wait/.test(await world.tx('logs')), 'the menu to be answered');
    assert.doesNotMatch(await world.paneOf(agent).waitFor(claude.ready), /automatically/);
    await world.looks();
    assert.match((await world.agent(agent.id, { reason: 'usage-limit' })).detail, /weekly limit/);
  });

  it('does its task once the limit has reset', async function () {
    const { world } = this;
    // With this setting the menu opens also for a reset that is near.
    world.write(join(world.stage.home, '.claude/settings.json'), { theme: 'dark', autoContinueAtUsageLimit: false });
    world.stage.model.plan('limit has reset', work);
    world.stage.model.plan('Do a', [weeklyLimit(3)]);
    const night = await startRun(world, claude, 'a');
    assert.equal((await night.run()).counts.done, 1);
    assert.match(await world.tx('logs'), /chose to wait/);
  });
});

describe('real Gemini CLI out of quota', () => {
  World.each({ real: [gemini], config: STEADY });

  it('waits for the reset, and then does its task with the same model', async function () {
    const { world } = this;
    const { model } = world.stage;
    const details = [
      { '@type': 'type.googleapis.com/google.rpc.ErrorInfo', reason: 'QUOTA_EXHAUSTED', domain: 'cloudcode-pa.googleapis.com' },
    ];
    const message = 'You have exceeded your daily quota. Your quota will reset after 1s.';
    // The rig's policy allows `echo` by its name, which must not make it ask about a redirection. A denial must still hold.
    const denial = '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "touch"\ndecision = "deny"\npriority = 50\n';
    world.write(join(world.stage.home, '.gemini/policies/denials.toml'), denial);
    model.plan('limit has reset', [{ run: 'touch denied.txt' }, ...work]);
    model.plan('Do a', [{ status: 429, body: { error: { code: 429, status: 'RESOURCE_EXHAUSTED', message, details } } }]);
    const night = await startRun(world, gemini, 'a');
    assert.equal((await night.run()).counts.done, 1);
    assert.deepEqual(await night.filesOn('night'), ['a.txt', 'check.sh', 'shared.txt']);
    assert.match(await world.tx('logs'), /usage-limit[^]*chose to wait/);
    // Gemini CLI has dropped the refused prompt, so the model can know its task only from this file.
    const [, file] = /Its text is in (.+) if you need it/.exec(world.heard.at(-1).prompt);
    assert.match(file, /\.md$/);
  });
});

describe('real OpenCode that is told to retry in two hours', () => {
  World.each({ real: [opencode], config: STEADY });

  it('is parked', async function () {
    const { world } = this;
    world.stage.model.plan('Do a', [refusal({ 'retry-after': '7200' })]);
    const agent = await parkedAgent(world, await startRun(world, opencode, 'a', 'b'), opencode);
    assert.deepEqual([agent.reason, agent.detail], ['usage-limit', 'Rate limit exceeded']);
  });
});

describe('real Codex with an update to offer', () => {
  World.each({ real: [codex], config: STEADY });

  beforeEach(function () {
    const { world } = this;
    const config = join(world.stage.home, '.codex/config.toml');
    world.write(config, readFileSync(config, 'utf8').replace('check_for_update_on_startup = false\n', ''));
    // It has only just looked, so it does not look again.
    world.write(join(config, '../version.json'), { latest_version: '99.0.0', last_checked_at: new Date().toISOString() });
  });

  it('has the first words of that dialog shown outside a run', async function () {
    const { world } = this;
    await world.stage.pane('mine', codex.argv());
    await world.tx('state');
    await world.agent('codex', ({ reason, detail }) => reason === 'dialog' && detail?.startsWith('Update available'));
  });

  it('is not asked about it in a run', async function () {
    const { world } = this;
    world.stage.model.plan('Do a', work);
    const night = await startRun(world, codex, 'a');
    await night.run();
    assert.deepEqual(await night.merged(), ['a']);
  });
});
