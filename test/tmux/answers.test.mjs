import assert from 'node:assert/strict';
import { join } from 'node:path';
import { needsOf } from '../../src/core/views/needs.ts';
import { HAND_STARTED } from '../../src/demo/turn-plans.ts';
import { until } from '../support/until.mjs';
import { STEADY, World } from '../support/world.mjs';

const [FINISHES, ASKS] = HAND_STARTED;

/** The agent runs in a shell, as a person's does, so its pane outlives it. */
const startByHand = (world, session, { cli, prompt }, cwd = world.root) =>
  world.stage.pane(session, ['env', `TX_STAND_IN_PROMPT=${prompt}`, 'sh', '-c', `${join(world.bin, cli)}; sleep 600`], { cwd });

const needs = async (world) => needsOf(await world.client.state());

async function typeDraft(pane, text) {
  await pane.type(text);
  await pane.waitFor(new RegExp(text));
}

describe('a reply', () => {
  World.each({ config: STEADY });

  for (const story of [ASKS, FINISHES])
    it(`to "${story.answer.split('\n')[0]}" waits behind a draft, and is withdrawn once that is sent`, async function () {
      const { world } = this;
      await world.serve();
      const pane = await startByHand(world, 'work', story);
      await world.agent(story.cli, ({ ending }) => ending);
      await typeDraft(pane, 'Leave it alone');
      const { stdout, stderr } = await world.run(['reply', story.cli, 'Yes, go ahead']);
      assert.match(stderr, /Waiting: someone has typed a draft/);
      await world.agent(story.cli, { replyHeld: 'draft' });
      await pane.press('Enter');
      await world.message(stdout.trim(), { delivery: 'failed' });
      await world.notice(/was not delivered\. The agent has moved on/);
      await world.agent(story.cli, { gist: story.later });
      assert.deepEqual(await world.prompts(story.cli), [story.prompt, 'Leave it alone']);
    });

  it('to a question that was sent as a message gives way to a second, and is withdrawn if the person answers in the pane', async function () {
    const { world } = this;
    const pane = world.paneOf(await world.spawn('m', 'sleeper'));
    const { id } = await world.agent('sleeper');
    await world.as(id, 'msg', '--type', 'ask-human', 'Round or square?');
    await typeDraft(pane, 'Round');
    const [first, second] = [await world.tx('reply', id, 'Square'), await world.tx('reply', id, 'Oval')];
    await world.message(first, { delivery: 'discarded' });
    await world.message(second, { delivery: 'held' });
    await pane.press('Enter');
    await world.message(second, { delivery: 'failed' });
  });

  it('waits for an agent that has crashed, and reaches it on its own conversation', async function () {
    const { world } = this;
    world.write('.tx/config.json', { state: { ...STEADY.state, auto_recovery: false } });
    const agent = await world.spawn('m', 'a');
    const { id, pid } = agent;
    await world.paneOf(agent).submit('Hello there');
    await world.agent(id, { unread: true });
    await world.as(id, 'msg', '--type', 'ask-human', 'Blue or green?');
    process.kill(pid, 'SIGKILL');
    await world.agent(id, { reason: 'crashed' });
    assert.match((await world.run(['reply', id, 'Blue'])).stderr, /Waiting: the agent is not running/);
    await world.tx('restart', id);
    await world.prompt(id, /Blue \(This answers your question/);
  });
});

describe('a message that stays held', () => {
  World.each({ config: STEADY });

  it('needs the person, with the remedy', async function () {
    const { world } = this;
    const { pane } = await world.spawn('m', 'sleeper');
    await world.stage.tmux('select-pane', '-d', '-t', pane);
    await world.task('sleeper', 'Write the notes');
    const need = await until(async () => (await needs(world)).find(({ kind }) => kind === 'held'), 'the need');
    assert.match(`${need.text} ${need.about}`, /is held: input to the pane is switched off\. Switch it on with/);
  });
});

describe('a crash', () => {
  World.each({ config: STEADY });

  it('of a spawned agent is told of, and leaves its answer unread', async function () {
    const { world } = this;
    const agent = await world.spawn('m', 'a');
    await world.paneOf(agent).submit('Hello there');
    await world.agent('a', { unread: true });
    process.kill(agent.pid, 'SIGKILL');
    await world.notice(/\/a crashed, and was started again on its own conversation/);
    const { restartedAt } = await world.agent('a', { state: 'ready', unread: true, gist: 'Done.' });
    assert.ok(restartedAt);
  });

  it('of an agent that the person started says how to resume it, and can be dismissed', async function () {
    const { world } = this;
    await world.serve();
    const pane = await startByHand(world, 'work', FINISHES);
    process.kill((await world.agent('claude', { unread: true })).pid, 'SIGKILL');
    const { resumeCommand, unread } = await world.agent('claude', { reason: 'crashed' });
    assert.match(resumeCommand, new RegExp(`^cd ${world.root} && claude --resume [\\w-]+$`));
    assert.ok(unread && (await world.tx('state', 'work', 'claude')).includes('claude --resume'));
    await world.tx('dismiss', 'claude');
    await world.agent('claude', { state: 'killed' });
    assert.deepEqual([await needs(world), await pane.format('#{pane_dead}')], [[], '0']);
  });

  it('in another repository stays on the list', async function () {
    const { world } = this;
    await startByHand(world, 'posts', FINISHES, '../blog');
    const watching = world.start(['state', '--all', '--watch', '--json']);
    const latest = () => JSON.parse(watching.output.split('\n').at(-2) ?? '{}').agents?.[0];
    process.kill((await until(() => latest()?.unread && latest(), 'its answer')).pid, 'SIGKILL');
    await until(
      () => latest()?.reason === 'crashed',
      () => `its crash in ${watching.output.slice(-600)}`,
    );
  });

  it('of tmux is one notice, which says how to get each conversation back', async function () {
    const { world } = this;
    await world.serve();
    const { id } = await world.spawn('m', 'sleeper', '--init', 'Write the notes');
    await startByHand(world, 'work', FINISHES);
    await world.agent('claude', { unread: true });
    await world.stage.killServer();
    const { remedy } = await world.notice(/tmux has ended, and with it 2 agents: .* 1 task is still open/);
    assert.match(remedy, /sleeper: tx restart m-\w+\/sleeper; work\/claude: cd \S+ && claude --resume /);
    assert.deepEqual([(await needs(world)).length, (await world.notices()).length], [1, 1]);
    await world.tx('restart', id);
    await world.notice(/tmux has ended, and with it 1 agent: work\/claude\./);
    await world.tx('dismiss', 'claude');
    assert.deepEqual(
      (await world.notices()).filter(({ lostAgents }) => lostAgents),
      [],
    );
  });
});
