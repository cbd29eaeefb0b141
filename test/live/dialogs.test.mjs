import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import claude from '../rig/clis/claude.mjs';
import codex from '../rig/clis/codex.mjs';
import { until } from '../support/until.mjs';
import { QUICK, World } from '../support/world.mjs';

const options = [
  { label: 'SQLite', description: 'One file' },
  { label: 'Postgres', description: 'A server' },
];
const LONG = Array.from({ length: 60 }, (_, index) => `touch ../file-${index}`).join('\n');

async function open(world, cli) {
  await world.serve();
  const pane = await world.stage.agent(cli, 'work');
  const { id: target } = await world.agent(cli.name, { state: 'ready' });
  const peek = () => world.client.call('peek', { target });
  return {
    pane,
    peek,
    async ask(name, step, reason) {
      await world.agent(target, { state: 'ready' });
      world.stage.model.plan(name, [step, { say: `${name} is over.` }]);
      await pane.submit(name);
      await world.agent(target, { reason });
    },
    prompt: (pattern) =>
      until(
        () => peek().then(({ prompt }) => pattern.test(prompt?.text.join('\n')) && prompt),
        async () => `${pattern} on ${await pane.screen()}`,
      ),
    answer: (prompt, label) =>
      world.client.call('answer', { target, prompt, key: prompt.choices.find((choice) => label.test(choice.label)).key }),
  };
}

describe('the dialogs of real Claude Code', () => {
  World.each({ real: [claude], config: QUICK });

  it('are answered when they are whole, once, and not in copy mode', async function () {
    const { world } = this;
    const { pane, peek, ask, prompt, answer } = await open(world, claude);
    await ask(
      'Write',
      { tool: { name: 'Write', input: { file_path: join(world.root, 'new.txt'), content: 'the content\n' } } },
      'permission',
    );
    const writing = await prompt(/new\.txt.*the content/s);
    await world.stage.tmux('copy-mode', '-t', pane.id);
    await assert.rejects(answer(writing, /^Yes$/), /the pane is in copy mode/);
    await pane.press('q');
    const clicks = await Promise.allSettled([answer(writing, /^Yes$/), answer(writing, /^Yes$/)]);
    assert.deepEqual(clicks.map(({ status }) => status).sort(), ['fulfilled', 'rejected']);
    await until(async () => (await peek()).answer === 'Write is over.', 'the last answer');
    assert.ok(existsSync(join(world.root, 'new.txt')));

    const questions = [{ question: 'Which database?', header: 'Database', multiSelect: false, options }];
    await ask('Choose', { tool: { name: 'AskUserQuestion', input: { questions } } }, 'question');
    await answer(await prompt(/Which database\?/), /^Postgres/);
    await pane.waitFor(/→ Postgres/);

    await ask('Many', { run: LONG }, 'permission');
    await pane.waitFor(/1\. Yes/);
    assert.equal((await peek()).prompt, null, await pane.screen());
  });
});

describe('the dialogs of real Codex', () => {
  World.each({ real: [codex], config: QUICK });

  it('are left alone when they are cut short, and answered when they ask a question', async function () {
    const { world } = this;
    const { pane, peek, ask, prompt, answer } = await open(world, codex);
    await ask('Many', { run: LONG, escalate: 'May I?' }, 'permission');
    await pane.waitFor(/1\. Yes/);
    assert.equal((await peek()).prompt, null);
    await pane.press('Escape');

    await world.agent('codex', { state: 'ready' });
    await pane.submit('/plan');
    await pane.waitFor(/Plan mode/);
    const questions = [{ id: 'database', header: 'Database', question: 'Which database?', options }];
    await ask('Choose', { tool: { name: 'request_user_input', input: { questions } } }, 'question');
    await answer(await prompt(/Which database\?/), /^Postgres · A server/);
    await until(async () => (await peek()).answer === 'Choose is over.', 'the last answer');
    assert.match(world.heard.at(-1).request, /answers\W+Postgres/);
  });
});
