// Things that happen to a Codex agent. Truth comes from what the driver typed and what the model
// served, never from the logs. The screen is only read to see that a dialog is ready for keys.
import { execFileSync } from 'node:child_process';
import { sleep } from '../stage.mjs';
import { scenario } from './moves.mjs';

export const APPROVAL = /Yes, proceed/;
export const failure = (status, error, headers) => ({ status, headers, body: { error } });
export const serverError = (headers) => failure(500, { type: 'server_error', message: 'Scripted failure' }, headers);
export const escalated = { run: 'touch ../marker.txt', escalate: 'May I write outside the project?' };
export const spawn = (task_name, message) => ({
  namespace: 'collaboration',
  name: 'spawn_agent',
  input: { task_name, message, fork_turns: 'none' },
});
export const waitForAgents = { namespace: 'collaboration', name: 'wait_agent', input: {} };

const inTwoHours = () => Math.round(Date.now() / 1000) + 7200;

/** The headers that report how much of the five-hour window is used. */
export const usage = (percent) => ({
  'x-codex-primary-used-percent': percent,
  'x-codex-primary-window-minutes': 300,
  'x-codex-primary-reset-at': inTwoHours(),
});

export const usageLimit = () =>
  failure(
    429,
    { type: 'usage_limit_reached', message: 'The usage limit has been reached', plan_type: 'plus', resets_at: inTwoHours() },
    usage(100),
  );

const brief = [{ think: 2, say: 'Done.' }];

const toolChain = ({ turn }) =>
  turn('Check the project', [
    { say: 'First a look around.', run: 'ls' },
    { run: 'echo one' },
    { think: 4, say: 'That worked.', run: 'echo two' },
    { think: 1, run: 'sleep 1; echo three' },
    { think: 3, say: 'Nearly there.', run: 'pwd' },
    { say: 'Two more.', run: 'echo four' },
    { think: 2, run: 'echo five' },
    { think: 1, say: 'All checks pass.' },
  ]);

const parallelTools = ({ turn }) =>
  turn('Run all three', [{ say: 'All at once.', run: ['sleep 8; echo slow', 'echo quick', 'sleep 3; echo middle'] }, ...brief]);

/** Starts a turn that stops at an approval dialog, and leaves it there for `seconds`. */
async function askApproval({ ask, served, truth, pane }, seconds) {
  await ask('Create the marker', [{ think: 1, say: 'I will create it.', ...escalated }, ...brief]);
  await served('Create the marker', 1);
  truth('waiting', 'permission');
  await pane.waitFor(APPROVAL);
  await sleep(seconds);
}

const approveAfter = (seconds) => async (moves) => {
  await askApproval(moves, seconds);
  await moves.key('Enter', 'busy', 'approved');
  await moves.finish('Create the marker');
};

/** Kills the process that draws the pane, 4 s into a tool of 8 s. */
async function crash({ ask, served, pid, truth }) {
  await ask('Run the slow job', [{ say: 'Starting.', run: 'sleep 8' }, ...brief]);
  await served('Run the slow job', 1);
  await sleep(4);
  process.kill(await pid(), 'SIGKILL');
  truth('gone', 'SIGKILL');
  await sleep(7);
}

export default {
  'simple-turn': scenario('One prompt and one answer.', ({ turn }) =>
    turn('Say hello', [{ think: 2, say: 'Hello.', headers: usage(12) }]),
  ),

  'tool-chain': scenario('Seven tools with gaps of 0 to 4 s and text between them.', toolChain),

  'long-tool': scenario('A tool that is silent for 25 s.', ({ turn }) =>
    turn('Run the slow job', [{ run: 'sleep 25' }, ...brief]),
  ),

  'long-think': scenario('The model reasons for 25 s.', ({ turn }) => turn('Think it over', [{ think: 25, say: 'Decided.' }])),

  'parallel-tools': scenario('Three commands at once, of different lengths, from one script.', parallelTools),

  'direct-tools': scenario(
    'An older model: an upgrade offer at launch, then a separate call for each of three commands.',
    async (moves) => {
      await moves.pane.waitFor(/Use existing model/, 60);
      moves.truth('waiting', 'menu');
      await sleep(4);
      await moves.key('2', 'starting', 'upgrade declined');
      await moves.ready();
      await parallelTools(moves);
    },
    { cold: true, args: ['--model', 'gpt-5.5'] },
  ),

  'background-shell': scenario('A turn ends while its command runs on, and is logged later.', async ({ turn }) => {
    await turn('Start the build', [
      { run: 'sleep 10; echo built', yieldMs: 1000 },
      { think: 1, say: 'It runs in the background.' },
    ]);
    await sleep(10);
  }),

  'permission-prompt': scenario('An approval dialog, approved after 12 s.', approveAfter(12)),

  'permission-denied': scenario('An approval dialog, answered "No" after 5 s.', async (moves) => {
    await askApproval(moves, 5);
    await moves.key(/(\d)\. No/.exec(await moves.pane.screen())[1], 'idle', 'denied');
  }),

  question: scenario('In Plan mode the agent asks a multiple-choice question, answered after 10 s.', async (moves) => {
    const { pane, ask, served, truth, key, finish } = moves;
    const options = [
      { label: 'SQLite', description: 'One file' },
      { label: 'Postgres', description: 'A server' },
    ];
    const questions = [{ id: 'database', header: 'Database', question: 'Which database should I use?', options }];
    await pane.submit('/plan');
    await sleep(2);
    await ask('Set up storage', [{ think: 1, tool: { name: 'request_user_input', input: { questions } } }, ...brief]);
    await served('Set up storage', 1);
    truth('waiting', 'question');
    await sleep(10);
    await key('Enter', 'busy', 'answered');
    await finish('Set up storage');
  }),

  'question-async': scenario('The agent asks without stopping, and ends its turn with no answer.', ({ turn }) => {
    const questions = [{ title: 'Which database should I use?', options: ['SQLite', 'Postgres'] }];
    return turn('Set up storage', [
      { think: 1, tool: { name: 'request_user_input_async', input: { questions } } },
      { run: 'sleep 8' },
      ...brief,
    ]);
  }),

  interrupt: scenario(
    'Esc while a tool runs. The command lives on, and is logged when it ends.',
    async ({ ask, served, key }) => {
      await ask('Run the slow job', [{ say: 'Starting.', run: 'sleep 10' }]);
      await served('Run the slow job');
      await sleep(5);
      await key('Escape', 'idle', 'interrupted');
      await sleep(6);
    },
  ),

  'interrupt-early': scenario('Esc before the model has sent anything.', async ({ ask, key }) => {
    await ask('Say hello', [{ hang: true }]);
    await sleep(2);
    await key('Escape', 'idle', 'interrupted');
    await sleep(2);
  }),

  'queued-prompt': scenario(
    'A prompt sent with Enter during a tool joins the turn; one sent with Tab starts the next.',
    async (moves) => {
      const { ask, served, pane, model, finish } = moves;
      await ask('Run the slow job', [{ run: 'sleep 6' }]);
      await served('Run the slow job');
      await sleep(2);
      model.plan('Mind the logs too', [{ think: 7, say: 'The job is done.' }]);
      await pane.submit('Mind the logs too');
      await sleep(2);
      model.plan('Then say goodbye', [{ think: 3, say: 'Goodbye.' }]);
      await pane.type('Then say goodbye');
      await sleep(0.5);
      await pane.press('Tab');
      await finish('Then say goodbye');
    },
  ),

  'api-retry': scenario(
    'Two 500 answers, then success. Codex retries these without showing it.',
    async ({ ask, served, requested, truth, finish }) => {
      await ask('Say hello', [serverError(), serverError(), { think: 3, say: 'Hello.' }]);
      await served('Say hello', 2);
      truth('limited', 'retrying after 500');
      await served('Say hello', 1);
      await requested('Say hello');
      truth('busy', 'retry accepted');
      await finish('Say hello');
    },
  ),

  'api-reconnect': scenario('Sixteen 500 answers, then success. From the fifth on, the screen says so.', async (moves) => {
    const { ask, served, requested, truth, finish } = moves;
    await ask('Say hello', [...Array(16).fill(serverError()), { think: 3, say: 'Hello.' }]);
    await served('Say hello', 16);
    truth('limited', 'retrying after 500');
    await served('Say hello', 1);
    await requested('Say hello');
    truth('busy', 'retry accepted');
    await finish('Say hello');
  }),

  'api-error': scenario('A 400 answer ends the turn.', async ({ ask, served, truth }) => {
    await ask('Say hello', [
      { think: 1, run: 'echo hello' },
      failure(400, { type: 'invalid_request_error', message: 'Scripted bad request' }),
    ]);
    await served('Say hello');
    truth('failed', '400');
    await sleep(3);
  }),

  'rate-limit': scenario('A subscriber runs into the five-hour usage limit.', async ({ ask, served, truth }) => {
    await ask('Say hello', [{ think: 1, run: 'echo hello', headers: usage(70) }, usageLimit()]);
    await served('Say hello');
    truth('limited', 'usage limit');
    await sleep(7);
  }),

  hang: scenario('The model accepts a request and sends nothing for 25 s.', async ({ ask, served, requested, truth }) => {
    await ask('Say hello', [{ think: 1, run: 'echo hello' }, { hang: true }]);
    await served('Say hello', 1);
    await requested('Say hello');
    truth('stalled', 'no answer will come');
    await sleep(22);
  }),

  subagent: scenario('A sub-agent runs a 12 s tool while its parent waits.', ({ model, turn }) => {
    model.plan('Survey the files', [{ run: 'sleep 12' }, { think: 1, say: 'Nothing to report.' }]);
    return turn('Delegate it', [
      { say: 'Delegating.', tool: spawn('survey', 'Survey the files') },
      { tool: waitForAgents },
      ...brief,
    ]);
  }),

  clear: scenario('A turn, /new, and another turn.', async ({ turn, pane }) => {
    await turn('Say hello', brief);
    await sleep(2);
    await pane.submit('/new');
    await sleep(4);
    await turn('Say goodbye', brief);
  }),

  compact: scenario('A turn, /compact, and another turn.', async ({ turn, pane, model, truth, finish }) => {
    await turn('Say hello', [{ run: 'echo hello' }, ...brief]);
    await sleep(2);
    model.plan('[compaction]', [{ think: 5, say: 'The user asked for a greeting.' }]);
    await pane.submit('/compact');
    truth('busy', 'compacting');
    await finish('[compaction]');
    await sleep(4);
    await turn('Say goodbye', brief);
  }),

  'slash-local': scenario(
    'Local commands, which are not turns: /ps prints, /status and /model open a panel.',
    async ({ turn, pane, truth, key }) => {
      await turn('Say hello', brief);
      await sleep(2);
      await pane.submit('/ps');
      await sleep(3);
      for (const command of ['/status', '/model']) {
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

  'trust-dialog': scenario(
    'The first run in a repository that is not trusted yet.',
    async ({ pane, truth, key, ready, turn }) => {
      await pane.waitFor(/Trust this folder/, 60);
      truth('waiting', 'trust');
      await sleep(8);
      await key('Enter', 'starting', 'trusted');
      await ready();
      await turn('Say hello', brief);
    },
    {
      cold: true,
      cwd: '../untrusted',
      prepare: ({ home, env }) => execFileSync('git', ['init', 'untrusted'], { cwd: home, env, stdio: 'ignore' }),
    },
  ),

  'clean-exit': scenario('A turn, then /quit.', async ({ turn, pane, truth }) => {
    await turn('Say hello', brief);
    await sleep(2);
    await pane.submit('/quit');
    truth('gone', '/quit');
  }),

  crash: scenario('SIGKILL while a tool runs.', crash),

  resume: scenario('A crash, then `resume` in the same pane. The log never closes the first turn.', async (moves) => {
    const { stage, pane, cli, truth, ready, turn } = moves;
    await crash(moves);
    await stage.tmux('respawn-pane', '-t', pane.id, '--', ...cli.argv({ args: ['resume', '--last'] }));
    truth('starting', 'resumed');
    await ready();
    await sleep(6);
    await turn('Carry on', brief);
  }),

  rewind: scenario('Esc, Esc, Enter takes back the last prompt. The same thread goes on in a new file.', async (moves) => {
    const { turn, pane, key, model, finish } = moves;
    await turn('Say hello', brief);
    await sleep(1);
    await turn('Say goodbye', brief);
    await sleep(2);
    await pane.press('Escape');
    await sleep(0.5);
    await key('Escape', 'waiting', 'menu');
    await sleep(3);
    await key('Enter', 'idle', 'draft in the composer');
    await sleep(3);
    model.plan('Say goodbye', brief);
    await key('Enter', 'busy', 'prompt submitted');
    await finish('Say goodbye');
  }),

  frozen: scenario('SIGSTOP in the middle of a turn, and SIGCONT 15 s later.', async ({ ask, served, pid, truth, finish }) => {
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
  }),

  narrow: scenario('An approval dialog in a pane of 60 by 20.', approveAfter(8), { cols: 60, rows: 20 }),

  'daemon-turn': scenario('Plain `codex`, whose shared server runs the turn: an approval, then an answer.', approveAfter(5), {
    daemon: true,
  }),

  'daemon-crash': scenario('Plain `codex`, killed while a tool runs. The shared server carries on with the turn.', crash, {
    daemon: true,
  }),
};
