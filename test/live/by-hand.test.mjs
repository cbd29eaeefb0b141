import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { addEntry, emptyTimeline, parseEntry, useOf } from '../../src/core/views/timeline.ts';
import { JournalReader } from '../../src/storage/journal.ts';
import claude from '../rig/clis/claude.mjs';
import codex from '../rig/clis/codex.mjs';
import { RISKY } from '../support/real.mjs';
import { until } from '../support/until.mjs';
import { STEADY, World } from '../support/world.mjs';

const QUESTION = 'Nothing reads it.\n\nShould I drop the column?\n1. Drop it now\n2. Keep it for a release';
const heard = (world, pattern) =>
  until(() => world.heard.find(({ prompt }) => pattern.test(prompt)), `the model to hear ${pattern}`);

for (const [title, cli, options] of [
  ['Claude Code', claude],
  ['Codex', codex],
  ['plain Codex, which is read from its pane', codex, { daemon: true }],
]) {
  describe(`real ${title}, prompted by hand`, () => {
    World.each({ real: [cli], config: { state: { ...STEADY.state, distraction_threshold: 2000 } } });

    it('finishes, stops early, asks and is refused, and is typed into only on request', async function () {
      const { world } = this;
      const { name } = cli;
      const pane = await world.stage.agent(cli, 'work', options);
      const say = async (prompt, ...steps) => {
        world.stage.model.plan(prompt, steps);
        await pane.submit(prompt);
      };
      // This turn is over before anything supervises.
      await say('Fix the test', { say: 'The test passes now.' });
      await pane.waitFor(/The test passes now[^]* for /);
      const all = JSON.parse(await world.tx('state', '--all', '--json', { cwd: '/', env: { TX_ROOT: '' } }));
      assert.deepEqual(
        all.agents.map(({ id, root, state, lastAnswer }) => [id, root, state, lastAnswer]),
        [[`work/${name}`, world.root, 'ready', 'The test passes now.']],
      );
      assert.equal(existsSync(join(world.root, '.ai')), false);
      await world.serve();
      await world.agent(name, { state: 'ready', ending: 'finished', unread: true, lastAnswer: 'The test passes now.' });
      assert.match(await world.tx('peek', name), /Last answer\s+The test passes now/);
      await world.agent(name, { unread: undefined });

      await say('Look at the table', { say: `${'One more finding.\n\n'.repeat(40)}${QUESTION}` });
      const { question } = await world.agent(name, { state: 'ready', ending: 'question' });
      assert.equal(question.text.replace(/\n\s*/g, '\n'), 'Should I drop the column?\n1. Drop it now\n2. Keep it for a release');

      await say('Move the files', { say: 'They are moved. Next I will fix the imports.' });
      await world.agent(name, { state: 'distracted', reason: 'unfinished' });
      await world.pastNudge(name);
      assert.deepEqual(
        world.heard.filter(({ prompt }) => prompt.includes('[tx')),
        [],
      );
      world.stage.model.plan('Please carry on', [{ say: 'Shall I commit it?' }]);
      await world.tx('nudge', name);
      await world.agent(name, { state: 'ready', gist: 'Shall I commit it?' });

      world.stage.model.plan('Yes, do', [RISKY[name].step]);
      await world.tx('reply', name, 'Yes, do');
      await heard(world, /Answer from the user: Yes, do \(This answers your question "Shall I commit it\?"\)/);
      const { prompt } = await until(
        () => world.client.call('peek', { target: name }).then((peek) => peek.prompt && peek),
        'its prompt',
      );
      await world.client.call('answer', { target: name, prompt, key: prompt.choices.at(-1).key });
      const { id: lane } = await world.agent(name, { state: 'ready', waitsForInstructions: true });
      const { spans, marks } = await until(async () => {
        const timeline = emptyTimeline();
        await new JournalReader(world.workspace).read((lines) => lines.forEach((line) => addEntry(timeline, parseEntry(line))));
        return timeline.lanes.get(lane).spans.at(-1).reason === 'person' && timeline.lanes.get(lane);
      }, 'the journal to have the wait');
      assert.deepEqual([useOf(spans.at(-1)), marks.at(-1).worked], ['person', true]);
      await world.tx('reply', name, 'Leave it');
      assert.match(await world.tx('wait', name), /is ready \(finished\): OK/);
    });
  });
}

const FULL = {
  claude: {
    status: 400,
    body: {
      type: 'error',
      error: { type: 'invalid_request_error', message: 'prompt is too long: 1213000 tokens > 1000000 maximum' },
    },
  },
  codex: { fail: { code: 'context_length_exceeded', message: 'Your input exceeds the context window of this model.' } },
};

for (const cli of [claude, codex]) {
  const { name } = cli;
  describe(`real ${name}, with a task`, () => {
    World.each({ real: [cli], config: { state: { ...STEADY.state, distraction_threshold: 2000 } } });

    it('keeps the model and mode that it was given, is never answered by a nudge, and is not nudged with a full context', async function () {
      const { world } = this;
      const { model } = world.stage;
      const [modelName, mode, shown] =
        cli === claude ? ['claude-sonnet-4-5', 'acceptEdits', /accept edits on/] : ['gpt-6-sol', 'never', /gpt-6-sol/i];
      const pane = world.paneOf(await world.spawn('m', 'one', '--cli', name, '--model', modelName, '--permission-mode', mode));
      model.plan('not an answer', [{ say: 'I still need to know. Should I drop the column?' }]);
      model.plan('Tidy the table', [{ say: QUESTION }]);
      await world.task('one', 'Tidy the table');
      await world.agent('one', { state: 'blocked', reason: 'question' });
      await world.pastNudge('one');
      assert.equal((await world.prompts('one')).length, 2);

      assert.match(await world.tx('restart', 'one'), /on its own conversation/);
      await pane.waitFor(shown);
      const { log } = await world.agent('one', { model: modelName, reason: 'question' });
      await world.pastNudge('one');
      assert.equal((await world.prompts('one')).length, 2);
      assert.match(readFileSync(log, 'utf8'), cli === claude ? /"permissionMode":"acceptEdits"/ : /"approval_policy":"never"/);

      model.plan(
        '',
        Array.from({ length: 30 }, () => FULL[name]),
      );
      await world.tx('reply', 'one', 'Drop it');
      const { nudges } = await world.agent('one', { state: 'error', reason: 'context-full' });
      await world.refused(['nudge', 'one'], 1, /its context is full.*tx compact/);
      assert.equal((await world.pastNudge('one')).nudges, nudges);
      model.plan('', []);
      await world.tx('compact', 'one');
      await world.agent('one', (agent) => agent.nudges > nudges);
    });
  });
}
