import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { agent as claudeSubAgent } from '../rig/scenarios/claude.mjs';
import { spawn as codexSubAgent, waitForAgents } from '../rig/scenarios/codex.mjs';
import { obey, REAL } from '../support/real.mjs';
import { until } from '../support/until.mjs';
import { STEADY, World } from '../support/world.mjs';
import { allowEdits, EDITS, writeProject } from '../support/sum-project.mjs';

const DELEGATES = {
  claude: [{ tool: claudeSubAgent('Survey', 'Survey the files') }],
  codex: [{ tool: codexSubAgent('survey', 'Survey the files') }, { tool: waitForAgents }],
};

const recordsIn = (path) =>
  readFileSync(path, 'utf8')
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));
const sum = (values) => values.reduce((total, value) => total + value, 0);

/** What each CLI itself says that the conversation has used, with its sub-agents. Claude Code says so only as it exits. */
const OWN_TOTALS = {
  async claude(world, agent) {
    await world.paneOf(agent).submit('/exit');
    const { modelUsage } = await until(
      () => recordsIn(agent.log).findLast(({ type }) => type === 'cost-state'),
      'its own totals',
    );
    const models = Object.values(modelUsage);
    return {
      input: sum(models.flatMap((usage) => [usage.inputTokens, usage.cacheReadInputTokens, usage.cacheCreationInputTokens])),
      output: sum(models.map((usage) => usage.outputTokens)),
    };
  },
  codex(world) {
    const folder = join(world.stage.home, '.codex/sessions');
    const rollouts = readdirSync(folder, { recursive: true }).filter((name) => name.endsWith('.jsonl'));
    assert.equal(rollouts.length, 2);
    const totals = rollouts.map(
      (name) => recordsIn(join(folder, name)).findLast(({ type }) => type === 'token_usage_record').payload.thread_token_usage,
    );
    return { input: sum(totals.map((usage) => usage.input_tokens)), output: sum(totals.map((usage) => usage.output_tokens)) };
  },
};

for (const cli of REAL) {
  describe(`tasks of real ${cli.name}`, () => {
    World.each({ real: [cli], config: STEADY });

    it('have a false claim sent back and then passed, and fail after three', async function () {
      const { world } = this;
      const { model } = world.stage;
      writeProject(world);
      allowEdits(world);
      await world.spawn('m', 'a');
      model.plan('expected 5, got -1', [EDITS[cli.name](world.root), obey, { say: 'It is mended.' }]);
      model.plan('Write the sum', [obey, { say: 'All tests pass.' }]);
      const mended = await world.addTask('--to', 'a', '--check', 'npm test', 'Write the sum');
      assert.match(await world.tx('task', 'wait', mended), /done, check passed/);
      assert.ok(world.heard.every(({ prompt }) => !prompt.includes('pasted_content')));

      model.plan(
        'Do the impossible',
        [1, 2, 3].flatMap(() => [obey, { say: 'This time it works.' }]),
      );
      const hopeless = await world.addTask('--to', 'a', '--check', 'echo still wrong; exit 2', 'Do the impossible');
      await world.refused(['task', 'wait', hopeless], 1, /still fails after 3 attempts/);
      const tasks = JSON.parse(await world.tx('task', 'list', '--json'));
      assert.deepEqual(
        tasks.map(({ attempts, check, tokens }) => [attempts, check.passed, tokens.output]),
        [
          [2, true, 200],
          [3, false, 240],
        ],
      );
      assert.deepEqual(
        (await world.history('a')).filter((state) => state.startsWith('distracted')),
        [],
      );
    });

    it('cost together what the CLI itself counts, with a sub-agent', async function () {
      const { world } = this;
      const { model } = world.stage;
      // Claude Code also counts its request for the conversation's title, which no log records.
      const env = { CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1', CLAUDE_CODE_DISABLE_TERMINAL_TITLE: '1' };
      await world.tx('spawn', 'm', 'a', { env });
      model.plan('Survey the files', [{ say: 'Nothing to report.' }]);
      model.plan('Delegate it', [...DELEGATES[cli.name], obey, { say: 'Done.' }]);
      model.plan('Do it yourself', [obey, { say: 'Done.' }]);
      const ids = [await world.addTask('--to', 'a', 'Delegate it'), await world.addTask('--to', 'a', 'Do it yourself')];
      const tasks = [];
      for (const id of ids) tasks.push(await world.taskRecord(id, { status: 'done', isMeasured: true }));
      const total = (key) => sum(tasks.map(({ tokens }) => tokens[key]));
      assert.equal(tasks[1].tokens.output, 80);
      assert.deepEqual(
        { input: total('input'), output: total('output') },
        await OWN_TOTALS[cli.name](world, await world.agent('a')),
      );
    });

    it('are interrupted by a cancel, before any output too, and by their budget', async function () {
      const { world } = this;
      const { model } = world.stage;
      await world.spawn('m', 'a');
      for (const [text, steps] of [
        ['Think for ever', [{ hang: true }]],
        ['Run for ever', [{ run: 'sleep 200' }]],
      ]) {
        model.plan(text, steps);
        const id = await world.addTask('--to', 'a', text);
        await until(() => world.heard.some(({ prompt }) => prompt.includes(text)), 'the model to be asked');
        await world.agent('a', ({ state, doing }) => state === 'working' && (steps[0].hang || doing));
        await world.tx('task', 'cancel', id);
        assert.doesNotMatch(await world.prompt('a', new RegExp(`Task ${id} is cancelled`)), /for ever/);
        await world.agent('a', { state: 'ready' });
      }
      model.plan('Spend a lot', [{ run: 'echo one' }, { run: 'sleep 200' }]);
      const id = await world.addTask('--to', 'a', '--budget', '100', 'Spend a lot');
      await world.refused(['task', 'wait', id], 1, /past its token budget/);
      model.plan('The next one', [obey, { say: 'Done.' }]);
      await world.tx('task', 'wait', await world.addTask('--to', 'a', 'The next one'));
    });
  });
}
