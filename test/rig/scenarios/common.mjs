// The scenarios that every adapter passes. Truth comes from what the driver typed and what the model served.
import { HABITS, pressSlowly } from '../habits.mjs';
import { sleep } from '../stage.mjs';
import { scenario } from './moves.mjs';

const brief = [{ think: 3, say: 'Done.' }];

async function askPermission({ ask, served, truth, pane, cli }) {
  await ask('Create the marker', [{ think: 1, ...HABITS[cli.name].risky }, ...brief]);
  await served('Create the marker', 1);
  truth('waiting', 'permission');
  await pane.waitFor(HABITS[cli.name].dialog);
  await sleep(6);
}

/** A CLI may repeat a refused request several times, and may send the refused prompt again together with the next. */
async function failTurn({ ask, model, pane, truth }) {
  const error = { code: 400, type: 'invalid_request_error', message: 'Scripted failure' };
  await ask('Fail now', Array(20).fill({ status: 400, body: { error } }));
  await pane.waitFor(/Scripted failure/);
  truth('failed', 'request refused');
  // Claude Code shows the error while it still tries other models, so the refusals must last beyond that.
  await sleep(6);
  model.plan('Fail now', []);
}

/** Returns the scenarios for one CLI. */
export function commonScenarios(name) {
  const { interrupt, clear } = HABITS[name];
  return {
    'plain-turn': scenario('One prompt and one answer.', ({ turn }) => turn('Say hello', [{ think: 5, say: 'Hello.' }])),

    'quiet-tool': scenario('Several tools with text between them, one of which prints nothing for 20 s.', ({ turn }) =>
      turn('Check the project', [
        { say: 'First a look.', run: 'echo one' },
        { think: 1, run: 'sleep 20' },
        { say: 'One more.', run: 'echo two' },
        ...brief,
      ]),
    ),

    'long-thought': scenario('The model thinks for 25 s.', ({ turn }) => turn('Think hard', [{ think: 25, say: 'It holds.' }])),

    approval: scenario('A permission prompt is approved after 6 s.', async (moves) => {
      await askPermission(moves);
      await moves.key('Enter', 'busy', 'approved');
      await moves.finish('Create the marker');
    }),

    refusal: scenario('A permission prompt is refused, and another prompt follows.', async (moves) => {
      await askPermission(moves);
      await moves.key('Escape', 'idle', 'refused');
      await sleep(5);
      await moves.turn('Do something else', brief);
    }),

    interruption: scenario('A person stops a thought, and later a tool.', async ({ ask, pane, truth }) => {
      for (const [prompt, steps] of [
        ['Think for long', [{ think: 60 }]],
        ['Sleep for long', [{ run: 'sleep 25' }]],
      ]) {
        await ask(prompt, steps);
        await sleep(5);
        await pressSlowly(pane, interrupt);
        truth('idle', 'interrupted');
        await sleep(5);
      }
    }),

    'refused-request': scenario('The provider answers 400, and the next prompt works.', async (moves) => {
      await failTurn(moves);
      await moves.turn('Try again', brief);
    }),

    'fresh-conversation': scenario('A turn fails, and a fresh conversation forgets that.', async (moves) => {
      await failTurn(moves);
      await moves.pane.submit(clear);
      moves.truth('idle', 'cleared');
      await sleep(6);
      await moves.turn('Begin anew', brief);
    }),

    killed: scenario('The process is killed inside a turn.', async ({ ask, pid, truth }) => {
      await ask('Think for long', [{ think: 60 }]);
      await sleep(4);
      process.kill(await pid(), 'SIGKILL');
      truth('gone', 'killed');
      await sleep(4);
    }),

    neighbour: scenario(
      'Another agent in the same folder works, and fails, while this one is idle.',
      async ({ stage, model, cli, turn }) => {
        const other = await stage.agent(cli, 'neighbour');
        await sleep(2);
        model.plan('Work next door', [{ think: 4, run: 'echo one' }, ...Array(3).fill({ status: 400 })]);
        await other.submit('Work next door');
        await sleep(10);
        await turn('Work here', brief);
        await sleep(3);
      },
    ),
  };
}
