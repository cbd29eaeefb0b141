import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import claude from '../rig/clis/claude.mjs';
import codex from '../rig/clis/codex.mjs';
import { until } from '../support/until.mjs';
import { STEADY, World } from '../support/world.mjs';

const config = { state: { ...STEADY.state, distraction_threshold: 2000 } };
const numbered = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join('\n');
const LONG_PLAN = `# Plan\n\n${numbered(70, (index) => `${index + 1}. Step ${index}`)}`;
const LONG_COMMAND = numbered(60, (index) => `touch ../file-${index}`);

async function open(world, cli, options) {
  await world.serve();
  const pane = await world.stage.agent(cli, 'work', options);
  const { id: target } = await world.agent(cli.name, { state: 'ready' });
  return {
    pane,
    /** Returns the dialog that these steps lead to, with its proposal. */
    async review(prompt, ...steps) {
      await world.agent(target, { state: 'ready' });
      world.stage.model.plan(prompt, steps);
      await pane.submit(prompt);
      await world.agent(target, { reason: 'permission' });
      return until(
        async () => (await world.client.call('peek', { target })).review,
        async () => `a proposal in ${await pane.screen()}`,
      );
    },
    choose: (prompt, label) =>
      world.client.call('answer', { target, prompt, key: prompt.choices.find((choice) => label.test(choice.label)).key }),
  };
}

describe('what real Claude Code does by itself', () => {
  World.each({ real: [claude], config });

  it('sleeps with its task open, under any supervisor, and is not nudged until it cancels that', async function () {
    const { world } = this;
    const first = await world.serve();
    await world.spawn('m', 'one');
    const schedule = (input) => ({ tool: { name: 'ScheduleWakeup', input } });
    world.stage.model.plan('Watch the build', [
      schedule({ delaySeconds: 600, reason: 'The build', prompt: 'Look again', noop: false }),
      { say: 'Now I will wait for the build.' },
    ]);
    await world.task('one', 'Watch the build');
    const { wakesAt } = await world.agent('one', { state: 'blocked', reason: 'sleeping' });
    assert.ok(Math.abs(Date.parse(wakesAt) - Date.now() - 630_000) < 60_000, wakesAt);
    await world.message(await world.tx('msg', '--to', 'one', 'For your information'), { delivery: 'delivered' });
    await world.agent('one', { reason: 'sleeping', lastAnswer: 'OK' });
    first.kill();
    await first.ended;
    await world.serve();
    await world.agent('one', ({ reason, since }) => reason === 'sleeping' && Date.now() - Date.parse(since) > 4000);
    await world.agent('one', { wakesAt, nudges: 0 });
    world.stage.model.plan('Stop waiting', [schedule({ stop: true })]);
    await world.tx('msg', '--to', 'one', 'Stop waiting');
    await world.prompt('one', /Reminder/);
  });

  it('shows the whole of an edit, a command and a plan that are too long for its screen, and takes the answer', async function () {
    const { world } = this;
    const { pane, review, choose } = await open(world, claude);
    const [path, content] = [join(world.root, 'long.txt'), numbered(90, (index) => `line ${index}`)];
    const writing = await review('Write', { tool: { name: 'Write', input: { file_path: path, content } } });
    assert.deepEqual(writing.proposal, { kind: 'edit', files: [{ path, content }] });
    await assert.rejects(
      choose({ ...writing, proposal: { kind: 'edit', files: [{ path, content: 'other' }] } }, /^Yes$/),
      /no longer shows/,
    );
    await choose(writing, /^Yes$/);
    const editing = await review('Edit', {
      tool: { name: 'Edit', input: { file_path: path, old_string: 'ne 77', new_string: 'ght' } },
    });
    await choose(editing, /^Yes$/);
    await until(() => readFileSync(path, 'utf8').includes('\nlight\n'), 'the edit');
    const running = await review('Run', { run: LONG_COMMAND });
    assert.deepEqual(running.proposal, { kind: 'command', text: LONG_COMMAND });
    await choose(running, /^No$/);

    await world.agent('claude', { state: 'ready' });
    await pane.submit('/plan');
    await pane.waitFor(/plan mode on/);
    const writePlan = () => ({
      tool: {
        name: 'Write',
        input: { file_path: /\/[^ "]*\/plans\/[\w-]+\.md/.exec(world.heard.at(-1).request)[0], content: LONG_PLAN },
      },
    });
    const planning = await review('Plan it', writePlan, { tool: { name: 'ExitPlanMode', input: {} } });
    assert.deepEqual(
      [planning.proposal.text, planning.choices.map(({ label }) => label)],
      [LONG_PLAN, ['Yes, and use auto mode', 'Yes, manually approve edits']],
    );
    await choose(planning, /manually/);
    await until(() => world.heard.at(-1).request.includes('User has approved your plan'), 'the approval');
  });
});

describe('what real Codex does by itself', () => {
  World.each({ real: [codex], config });

  for (const daemon of [false, true]) {
    it(`loops under a goal until a nudge pauses it, and has its plan approved${daemon ? ', when it is read from its pane' : ''}`, async function () {
      const { world } = this;
      const { pane, review, choose } = await open(world, codex, { daemon });
      await pane.submit('/plan');
      await pane.waitFor(/Plan mode/);
      const planning = await review('Plan it', { say: '<proposed_plan>\n# Plan\n\n1. First\n2. Second\n</proposed_plan>' });
      assert.match(planning.proposal.text, /Plan\s+1\. First\s+2\. Second/);
      await choose(planning, /^Yes, implement/);
      await world.agent('codex', { state: 'ready', lastAnswer: 'OK' });

      await pane.submit('/goal Make it perfect');
      await world.agent('codex', { state: 'distracted', reason: 'looping' });
      const changes = (await world.history('codex')).length;
      await world.pastNudge('codex');
      assert.equal((await world.history('codex')).length, changes);
      await world.tx('nudge', 'codex');
      await pane.waitFor(/Goal paused/);
      await world.agent('codex', { state: 'ready' });
    });
  }

  it('has its goal paused, and is then reminded of its task, when each empty turn takes a while', async function () {
    const { world } = this;
    const pane = world.paneOf(await world.spawn('m', 'one', '--cli', 'codex'));
    world.write('.tx/config.json', { state: { ...config.state, distraction_threshold: 600_000 } });
    await world.task('one', 'Polish it');
    await world.agent('one', { lastAnswer: 'OK' });
    await pane.waitFor(/Worked for/);
    world.stage.model.plan(
      '',
      Array.from({ length: 40 }, () => ({ think: 1, say: 'Still fine.' })),
    );
    await pane.submit('/goal Make it perfect');
    await world.agent('one', { state: 'distracted', reason: 'looping' });
    await world.prompt('one', /Reminder/);
    await pane.waitFor(/Goal paused/);
    assert.deepEqual(
      (await world.history('one')).filter((state) => state.startsWith('error') || state.endsWith('dialog')),
      [],
    );
  });

  it('shows a patch and a long command whole, and sleeps inside its turn', async function () {
    const { world } = this;
    const { pane, review, choose } = await open(world, codex);
    const path = world.write('../outside.txt', 'one\ntwo\n');
    const patch = `*** Begin Patch\n*** Update File: ${path}\n@@\n one\n-two\n+2\n*** End Patch`;
    const editing = await review('Edit', { script: `text(await tools.apply_patch(${JSON.stringify(patch)}));` });
    assert.deepEqual(editing.proposal.files, [{ path, replacements: [{ from: 'one\ntwo\n', to: 'one\n2\n', after: '' }] }]);
    await choose(editing, /^Yes, proceed/);
    await until(() => readFileSync(path, 'utf8') === 'one\n2\n', 'the edit');
    const running = await review('Run', { run: LONG_COMMAND, escalate: 'May I?' });
    assert.equal(running.proposal.text, LONG_COMMAND);
    await choose(running, /^No/);

    await world.agent('codex', { state: 'ready' });
    world.stage.model.plan('Nap', [{ tool: { name: 'sleep', namespace: 'clock', input: { duration_ms: 600_000 } } }]);
    await pane.submit('Nap');
    const { wakesAt, context } = await world.agent('codex', { state: 'blocked', reason: 'sleeping' });
    assert.ok(Math.abs(Date.parse(wakesAt) - Date.now() - 600_000) < 60_000 && context.window > 0, wakesAt);
  });
});
