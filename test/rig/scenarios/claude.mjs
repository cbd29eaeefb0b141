// Things that happen to a Claude Code agent. Truth comes from what the driver typed and what the
// model served, never from the logs. The screen is only read to see that a dialog is ready for keys.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sleep } from '../stage.mjs';
import { scenario } from './moves.mjs';

export const PERMISSION = /Do you want to/;
export const NOTIFICATION = '<task-notification>';
export const failure = (status, type, message, headers) => ({
  status,
  headers,
  body: { type: 'error', error: { type, message } },
});
export const overloaded = failure(529, 'overloaded_error', 'Overloaded');
export const broken = failure(500, 'api_error', 'Internal server error');
export const agent = (description, prompt) => ({
  name: 'Agent',
  input: { description, prompt, subagent_type: 'general-purpose' },
});
export const background = (command) => ({ name: 'Bash', input: { command, run_in_background: true } });

const brief = [{ think: 2, say: 'Done.' }];
const survey = [{ run: 'sleep 15' }, { think: 1, say: 'Nothing to report.' }];

/** Starts a turn that stops at a permission dialog, and leaves it there for `seconds`. */
async function askPermission({ ask, served, truth, pane }, seconds) {
  await ask('Create the marker', [{ think: 1, say: 'I will create it.', run: 'touch marker.txt' }, ...brief]);
  await served('Create the marker', 1);
  truth('waiting', 'permission');
  await pane.waitFor(PERMISSION);
  await sleep(seconds);
}

const approveAfter = (seconds) => async (moves) => {
  await askPermission(moves, seconds);
  await moves.key('Enter', 'busy', 'approved');
  await moves.finish('Create the marker');
};

export default {
  'simple-turn': scenario('One prompt and one answer.', ({ turn }) => turn('Say hello', [{ think: 2, say: 'Hello.' }])),

  'tool-chain': scenario('Seven tools with gaps of 0 to 4 s and text between them.', ({ turn }) =>
    turn('Check the project', [
      { say: 'First a look around.', run: 'ls' },
      { run: 'echo one' },
      { think: 1, pace: 1.5, say: 'That worked.', run: 'echo two' },
      { think: 1, run: 'sleep 1; echo three' },
      { think: 3, say: 'Nearly there.', run: 'pwd' },
      { say: 'Two more.', run: 'echo four' },
      { think: 2, run: 'echo five' },
      { think: 1, pace: 2, say: 'All checks pass.' },
    ]),
  ),

  'slow-stream': scenario('Each block of a message takes 5 s to stream: thought, text, tool call, answer.', ({ turn }) =>
    turn('Explain and check', [
      { think: 1, pace: 5, say: 'Here is the idea.', run: 'echo checked' },
      { think: 1, pace: 5, say: 'It holds.' },
    ]),
  ),

  'long-tool': scenario('A tool that is silent for 25 s.', ({ turn }) =>
    turn('Run the slow job', [{ run: 'sleep 25' }, ...brief]),
  ),

  'long-think': scenario('The model streams thoughts for 25 s.', ({ turn }) =>
    turn('Think it over', [{ think: 25, say: 'Decided.' }]),
  ),

  'parallel-tools': scenario('Three tool calls in one message, of different lengths.', ({ turn }) =>
    turn('Run all three', [{ say: 'All at once.', run: ['sleep 8; echo slow', 'echo quick', 'sleep 3; echo middle'] }, ...brief]),
  ),

  'permission-prompt': scenario('A permission dialog, approved after 12 s.', approveAfter(12)),

  'permission-denied': scenario('A permission dialog, answered "No" after 5 s.', async (moves) => {
    await askPermission(moves, 5);
    await moves.key(/(\d)\. No/.exec(await moves.pane.screen())[1], 'idle', 'denied');
  }),

  question: scenario(
    'The agent asks a multiple-choice question, answered after 10 s.',
    async ({ ask, served, truth, key, finish }) => {
      const options = [
        { label: 'SQLite', description: 'One file' },
        { label: 'Postgres', description: 'A server' },
      ];
      const questions = [{ question: 'Which database should I use?', header: 'Database', multiSelect: false, options }];
      await ask('Set up storage', [{ think: 1, tool: { name: 'AskUserQuestion', input: { questions } } }, ...brief]);
      await served('Set up storage', 1);
      truth('waiting', 'question');
      await sleep(10);
      await key('Enter', 'busy', 'answered');
      await finish('Set up storage');
    },
  ),

  interrupt: scenario('Esc while a tool runs.', async ({ ask, served, key }) => {
    await ask('Run the slow job', [{ say: 'Starting.', run: 'sleep 20' }]);
    await served('Run the slow job');
    await sleep(5);
    await key('Escape', 'idle', 'interrupted');
  }),

  'interrupt-early': scenario('Esc before the model has sent anything.', async ({ ask, key }) => {
    await ask('Say hello', [{ hang: true }]);
    await sleep(2);
    await key('Escape', 'idle', 'interrupted');
    await sleep(5);
  }),

  'queued-prompt': scenario(
    'A prompt typed during a tool joins the turn; one typed during the last answer starts the next.',
    async (moves) => {
      const { ask, served, requested, pane, model, finish } = moves;
      model.plan('Mind the logs too', [{ think: 6, say: 'The job is done.' }]);
      model.plan('Then say goodbye', [{ think: 3, say: 'Goodbye.' }]);
      await ask('Run the slow job', [{ run: 'sleep 6' }]);
      await served('Run the slow job');
      await sleep(2);
      await pane.submit('Mind the logs too');
      await requested('Mind the logs too');
      await sleep(2);
      await pane.submit('Then say goodbye');
      await finish('Then say goodbye');
    },
  ),

  // A third 529 in a row would end the turn, as in 'api-overloaded'.
  'api-retry': scenario('Two 529 and two 500 answers, then success.', async ({ ask, served, requested, truth, finish }) => {
    await ask('Say hello', [overloaded, overloaded, broken, broken, { think: 3, say: 'Hello.' }]);
    await served('Say hello', 4);
    truth('limited', 'retrying');
    await served('Say hello', 1);
    await requested('Say hello');
    truth('busy', 'retry accepted');
    await finish('Say hello');
  }),

  'api-overloaded': scenario('Three 529 answers, after which the CLI gives up.', async ({ ask, served, truth }) => {
    await ask('Say hello', [overloaded, overloaded, overloaded]);
    await served('Say hello', 2);
    truth('limited', 'retrying');
    await served('Say hello');
    truth('failed', '529');
    await sleep(3);
  }),

  'api-error': scenario('A 400 answer ends the turn.', async ({ ask, served, truth }) => {
    const invalid = failure(400, 'invalid_request_error', 'Scripted bad request');
    // The CLI repeats a refused request a few times within milliseconds, with fewer features.
    await ask('Say hello', [{ think: 1, run: 'echo hello' }, ...Array(20).fill(invalid)]);
    await served('Say hello', 19);
    truth('failed', '400');
    await sleep(3);
  }),

  'rate-limit': scenario(
    'A subscriber runs into the five-hour usage limit.',
    async ({ ask, served, truth }) => {
      const limit = failure(429, 'rate_limit_error', 'Scripted usage limit', {
        'anthropic-ratelimit-unified-status': 'rejected',
        'anthropic-ratelimit-unified-reset': Math.round(Date.now() / 1000) + 7200,
        'anthropic-ratelimit-unified-representative-claim': 'five_hour',
        'anthropic-ratelimit-unified-overage-status': 'rejected',
        'retry-after': 7200,
      });
      await ask('Say hello', [{ think: 1, run: 'echo hello' }, ...Array(12).fill(limit)]);
      await served('Say hello', 11);
      truth('limited', 'usage limit');
      await sleep(10);
    },
    { subscription: true },
  ),

  hang: scenario('The model accepts a request and sends nothing for 25 s.', async ({ ask, served, requested, truth }) => {
    await ask('Say hello', [{ think: 1, run: 'echo hello' }, { hang: true }]);
    await served('Say hello', 1);
    await requested('Say hello');
    truth('stalled', 'no answer will come');
    await sleep(25);
  }),

  // Sub-agents run in the background unless background tasks are switched off.
  subagent: scenario(
    'The turn waits for a sub-agent that runs a 15 s tool.',
    async ({ turn, model }) => {
      model.plan('Survey the files', survey);
      await turn('Delegate it', [{ say: 'Delegating.', tool: agent('Survey', 'Survey the files') }, ...brief]);
    },
    { env: ['CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1'] },
  ),

  'subagent-background': scenario(
    'The turn ends while a sub-agent runs a 15 s tool; its report wakes the agent.',
    async (moves) => {
      const { ask, model, served, truth, finish } = moves;
      model.plan('Survey the files', survey);
      model.plan(NOTIFICATION, [{ think: 2, say: 'The survey is in.' }]);
      await ask('Delegate it', [
        { say: 'Delegating.', tool: agent('Survey', 'Survey the files') },
        { think: 1, say: 'It is under way.' },
      ]);
      await served('Delegate it');
      truth('busy', 'own turn ended, sub-agent still working');
      await finish(NOTIFICATION);
    },
  ),

  'background-shell': scenario('The turn ends while its background command runs on; the exit wakes the agent.', async (moves) => {
    const { ask, model, served, requested, truth, finish } = moves;
    model.plan(NOTIFICATION, [{ think: 3, say: 'The build has finished.' }]);
    await ask('Start the build', [{ tool: background('sleep 14; echo built') }, { think: 1, say: 'It runs in the background.' }]);
    await served('Start the build');
    truth('idle', 'background command still running');
    await requested(NOTIFICATION);
    truth('busy', 'woken by the command');
    await finish(NOTIFICATION);
  }),

  clear: scenario('A turn, /clear, and another turn.', async ({ turn, pane }) => {
    await turn('Say hello', brief);
    await sleep(2);
    await pane.submit('/clear');
    await sleep(4);
    await turn('Say goodbye', brief);
  }),

  compact: scenario('A turn, /compact, and another turn.', async ({ turn, pane, model, truth, finish }) => {
    await turn('Say hello', [{ run: 'echo hello' }, ...brief]);
    await sleep(2);
    model.plan('keep-the-greeting', [{ think: 5, say: '<summary>The user asked for a greeting.</summary>' }]);
    await pane.submit('/compact keep-the-greeting');
    truth('busy', 'compacting');
    await finish('keep-the-greeting');
    await sleep(4);
    await turn('Say goodbye', brief);
  }),

  'slash-local': scenario(
    'Local commands, which are not turns: /context prints, /help and /cost open a panel.',
    async ({ turn, pane, truth, key }) => {
      await turn('Say hello', brief);
      await sleep(2);
      await pane.submit('/context');
      await sleep(4);
      for (const command of ['/help', '/cost']) {
        await pane.submit(command);
        truth('waiting', 'menu');
        await sleep(4);
        await key('Escape', 'idle', 'menu closed');
        await sleep(2);
      }
    },
  ),

  draft: scenario('A person types half a prompt and leaves it.', async ({ turn, pane, truth }) => {
    await turn('Say hello', brief);
    await sleep(3);
    await pane.type('Now please refactor the');
    truth('idle', 'draft in the composer');
    await sleep(8);
  }),

  suggestion: scenario(
    'The idle composer shows a dim suggested prompt, which is not a draft.',
    async ({ turn, model }) => {
      model.plan('SUGGESTION', Array(3).fill({ say: 'run the tests' }));
      await turn('Say hello', [{ run: 'echo hello' }, ...brief]);
      await sleep(2);
      await turn('Say goodbye', brief);
      await sleep(4);
    },
    { env: ['CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION=true'] },
  ),

  'permission-draft': scenario(
    'A draft is in the composer when a permission dialog opens.',
    async ({ ask, served, pane, truth, key, finish }) => {
      await ask('Create the marker', [{ think: 4, run: 'touch marker.txt' }, ...brief]);
      await sleep(1);
      await pane.type('and after that');
      await served('Create the marker', 1);
      truth('waiting', 'permission, with a draft');
      await sleep(6);
      await pane.press('C-u');
      await sleep(3);
      await key('Enter', 'busy', 'approved');
      await finish('Create the marker');
    },
  ),

  'trust-dialog': scenario(
    'The first run in a folder that is not trusted yet.',
    async ({ pane, truth, ready, turn }) => {
      await pane.waitFor(/trust/i, 60);
      truth('waiting', 'trust');
      await sleep(8);
      if (/❯.*No/.test(await pane.screen())) await pane.press('Down');
      await sleep(0.5);
      await pane.press('Enter');
      truth('starting', 'trusted');
      await ready();
      await turn('Say hello', brief);
    },
    { cold: true, cwd: '../untrusted' },
  ),

  'startup-dialog': scenario(
    'An offer to change the permission mode covers the composer just after start.',
    async ({ pane, truth, key, turn }) => {
      await pane.waitFor(/Make auto mode your default/, 60);
      truth('waiting', 'menu');
      await sleep(6);
      await key('Escape', 'idle', 'declined');
      await sleep(2);
      await turn('Say hello', brief);
    },
    {
      cold: true,
      prepare({ home }) {
        const file = join(home, '.claude.json');
        writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file)), hasSeenAutoDefaultNudge: false }));
      },
    },
  ),

  'clean-exit': scenario('A turn, then /exit.', async ({ turn, pane, truth }) => {
    await turn('Say hello', brief);
    await sleep(2);
    await pane.submit('/exit');
    truth('gone', '/exit');
  }),

  crash: scenario('SIGKILL while a tool runs.', async ({ ask, served, pid, truth }) => {
    await ask('Run the slow job', [{ say: 'Starting.', run: 'sleep 8' }]);
    await served('Run the slow job');
    await sleep(4);
    process.kill(await pid(), 'SIGKILL');
    truth('gone', 'SIGKILL');
    await sleep(2);
  }),

  // Under a shell, because tmux at once continues a pane's own process when it stops.
  frozen: scenario(
    'SIGSTOP in the middle of a turn, and SIGCONT 15 s later.',
    async ({ ask, served, pid, truth, finish }) => {
      await ask('Run the job', [{ run: 'sleep 4' }, { think: 3, say: 'Done.' }]);
      await served('Run the job', 1);
      await sleep(2);
      const frozen = await pid();
      process.kill(frozen, 'SIGSTOP');
      truth('stalled', 'SIGSTOP');
      await sleep(15);
      process.kill(frozen, 'SIGCONT');
      truth('busy', 'SIGCONT');
      await finish('Run the job');
    },
    { shell: true },
  ),

  narrow: scenario('A permission dialog in a pane of 60 by 20.', approveAfter(8), { cols: 60, rows: 20 }),
};
