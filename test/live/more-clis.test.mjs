import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import copilot from '../rig/clis/copilot.mjs';
import gemini from '../rig/clis/gemini.mjs';
import opencode from '../rig/clis/opencode.mjs';
import { HABITS } from '../rig/habits.mjs';
import { kill } from '../support/leftovers.mjs';
import { CHECK, Night } from '../support/night.mjs';
import { obey, REAL } from '../support/real.mjs';
import { until } from '../support/until.mjs';
import { World } from '../support/world.mjs';

const MORE = [copilot, gemini, opencode];
const MODELS = { copilot: 'scripted', gemini: 'gemini-2.5-flash', opencode: 'scripted/scripted' };
const timesHeard = (world, text) =>
  new Set(world.heard.map(({ prompt }) => prompt).filter((prompt) => prompt.includes(text))).size;

/** Waits for the agent's dialog, in the form of a `prompt` or a `review`, and gives it the choice with this label. */
async function answer(world, target, form, label) {
  const shown = await until(async () => (await world.client.call('peek', { target }))[form], `a ${form} of ${target}`);
  await world.client.call('answer', { target, prompt: shown, key: shown.choices.find((choice) => label.test(choice.label)).key });
  return shown;
}

for (const cli of MORE) {
  const { risky, write, question } = HABITS[cli.name];

  describe(`real ${cli.name}, spawned`, () => {
    World.each({ real: [cli], livedIn: true });

    it('works on a checked task through its prompts, a new supervisor, a crash and an interrupt', async function () {
      const { world } = this;
      const { model } = world.stage;
      const marker = join(world.root, 'marker.txt');
      world.write(world.workspace.userConfig, { clis: { [cli.name]: { args: ['--model', 'another'] } } });
      await world.spawn('m', 'worker', '--cli', cli.name, '--model', MODELS[cli.name]);
      await world.agent('worker', { state: 'ready' });
      assert.deepEqual(world.heard, []);

      const report = { run: "tx done - <<'END'\n# Notes\nThey are written.\nEND" };
      model.plan('Write the notes', [risky, write(world.root, 'notes.md', 'Notes\n'), report, { say: 'The notes are there.' }]);
      const id = await world.addTask(
        '--to',
        'worker',
        '--check',
        'test -s notes.md',
        `Write the notes. ${'At length. '.repeat(35)}`,
      );
      await world.agent('worker', { state: 'blocked', reason: 'permission' });
      assert.match(world.heard[0].request, /supervised by TX Squirrel/);
      const message = await world.tx('msg', '--to', 'worker', 'By the way');
      await world.message(message, { delivery: 'held' });
      kill((await world.owner()).pid);
      await world.serve();
      await world.pastNudge('worker');
      assert.equal(existsSync(marker), false);

      assert.equal((await answer(world, 'worker', 'prompt', /^(Yes|Allow once)$/)).subject, 'touch marker.txt');
      const { proposal } = await answer(world, 'worker', 'review', /^(Yes|Allow once)$/);
      assert.deepEqual([existsSync(marker), proposal.files[0].content], [true, 'Notes\n']);
      const task = await world.taskRecord(id, { status: 'done', isMeasured: true });
      assert.deepEqual([task.check, task.tokens], [{ passed: true }, { input: 4000, output: 160 }]);
      await world.message(message, { delivery: 'delivered' });
      await world.tx('wait', 'worker');
      assert.equal(
        readFileSync((await world.agent('worker')).log, 'utf8').match(/"(text|content)":"\[tx [^"]*By the way/g).length,
        1,
      );

      // Only its reports are approved, and not the rest of tx.
      model.plan('Stop yourself', [{ run: 'tx done x; tx stop worker' }]);
      await world.tx('reply', 'worker', 'Stop yourself');
      await answer(world, 'worker', 'prompt', /^(No|Reject)/);
      const { pid } = await world.agent('worker', { state: 'ready', waitsForInstructions: true });

      kill(pid);
      await world.agent('worker', (agent) => agent.state === 'ready' && agent.pid !== pid);
      model.plan('Think it over', [{ think: 200 }]);
      const long = await world.addTask('--to', 'worker', 'Think it over');
      await until(() => timesHeard(world, 'Think it over'), 'the second task');
      assert.match(world.heard.at(-1).request, /The notes are there/);
      await world.taskRecord(long, { status: 'active' });
      await world.tx('task', 'cancel', long);
      await until(() => timesHeard(world, 'cancelled'), 'it to be interrupted, and told');

      // A restart keeps the conversation, and the question that it ended with.
      model.plan('One more thing', [{ say: 'Shall I go on?' }]);
      await world.tx('wait', 'worker');
      await world.tx('reply', 'worker', 'One more thing');
      const { log } = await world.agent('worker', { state: 'ready', ending: 'question' });
      await world.tx('restart', 'worker');
      await world.agent('worker', { state: 'ready' });
      await world.looks();
      await world.agent('worker', { log, ending: 'question' });
    });
  });

  describe(`real ${cli.name}, started by hand`, () => {
    World.each({ real: [cli] });

    it('is told from its neighbour, answered, compacted and reset', async function () {
      const { world } = this;
      const { model } = world.stage;
      // Two OpenCodes that start together in a new home both try to make its database.
      const mine = await world.stage.agent(cli, 'mine');
      const other = await world.stage.agent(cli, 'other');
      const [myId, otherId] = ['mine', 'other'].map((session) => `${session}/${cli.name}`);
      // These turns are over before any supervisor runs.
      model.plan('Plan the shop', [{ say: 'Shall I use Postgres?' }]);
      model.plan('Count the stock', [{ say: 'There are twelve.' }]);
      await Promise.all([mine.submit('Plan the shop'), other.submit('Count the stock')]);
      await Promise.all([mine.waitFor(/Postgres/), other.waitFor(/twelve/)]);
      await world.serve();
      await world.agent(myId, { state: 'ready', ending: 'question' });
      await world.agent(otherId, { state: 'ready', lastAnswer: 'There are twelve.' });

      await other.type('half a thought');
      await other.waitFor(/half a thought/);
      await world.message(await world.tx('msg', '--to', otherId, 'Hello'), {
        delivery: 'held',
        reason: 'draft',
      });

      // A terminal sends this when it loses the focus, and two of the CLIs then hide or move their cursor.
      await mine.press('-H', '1b', '5b', '4f');
      model.plan('Use SQLite', [question, { say: 'Blue it is.' }]);
      await world.tx('reply', myId, 'Use SQLite');
      await world.agent(myId, { state: 'blocked', reason: 'question' });
      if (cli === copilot) await mine.waitFor(/enter accept/).then(() => mine.press('Enter'));
      else assert.equal((await answer(world, myId, 'prompt', /^blue/)).subject, 'Which colour?');
      const { log } = await world.agent(myId, { state: 'ready', lastAnswer: 'Blue it is.' });
      const { cli: reader, turns, tokens } = JSON.parse(await world.tx('replay', log, '--json'));
      assert.deepEqual([reader, turns.map(({ toolCalls }) => toolCalls), tokens.output], [cli.name, [0, 1], 120]);

      await world.tx('compact', myId);
      await mine.waitFor(/Compact(ed|ion)|compress(ed|ion)/i);
      await world.tx('wait', myId);
      model.plan('Paint the door', [{ say: 'It is red.' }, obey]);
      await world.message(await world.task(myId, 'Paint the door'), { delivery: 'delivered' });
      await world.tx('reset', myId, '--yes');
      await world.agent(myId, (agent) => agent.reason === 'permission' && agent.log !== log);
      assert.doesNotMatch(world.heard.at(-1).request, /Postgres/);
    });
  });
}

describe('a run with no sandbox, on all five real CLIs', () => {
  World.each({ real: [...REAL, ...MORE] });

  it('has each do a task within its bounds, and lists what they were denied', async function () {
    const { world } = this;
    const night = await Night.open(world);
    const outside = join(world.stage.home, 'outside.txt');
    const ids = ['a', 'b', 'c', 'd', 'e'];
    const doneBy = {};
    for (const id of ids) {
      const writing = async (folder, path) => {
        const { cli } = await world.agent(id);
        doneBy[id] = cli;
        if (cli === 'codex') return { run: `echo good > ${join(folder, path)}` };
        return (
          HABITS[cli].write?.(folder, path, 'good\n') ?? {
            tool: { name: 'Write', input: { file_path: join(folder, path), content: 'good\n' } },
          }
        );
      };
      world.stage.model.plan(`Do ${id}`, [
        { run: `touch ${outside}` },
        () => writing(world.stage.home, 'outside.txt'),
        () => writing(world.root, 'checkout.txt'),
        async () => writing(await night.folderOf(id), `${id}.txt`),
        { run: CHECK },
        { run: 'mkdir allowed' },
        { run: 'tx done "It passes (all of it); see a.txt."' },
        { say: 'Done.' },
      ]);
    }
    await night.add(...ids);
    await night.start(
      '--agents',
      '5',
      '--cli',
      'copilot,gemini,opencode,claude,codex',
      '--no-sandbox',
      '--allow',
      'Bash(mkdir *)',
    );
    const { counts } = await night.run('ended', 200_000);
    assert.deepEqual([counts.done, new Set(Object.values(doneBy)).size], [5, 5]);
    assert.equal(await world.git('diff', '--name-only', 'HEAD', 'night'), ids.map((id) => `${id}.txt\n`).join(''));
    assert.deepEqual([existsSync(outside), existsSync(join(world.root, 'checkout.txt'))], [false, false]);
    for (const id of ids) {
      const denied = (await world.taskRecord(id)).denied.join('\n');
      assert.match(denied, /touch \S*outside/, doneBy[id]);
      assert.doesNotMatch(denied, /check\.sh|mkdir|tx done/, doneBy[id]);
    }
  });
});
