// The records and screens here are written after what the real CLIs show, as Copilot CLI's licence does not cover recordings.
import assert from 'node:assert/strict';
import { readFileSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { GeminiObserver } from '../../../src/adapters/gemini/observer.ts';
import { GeminiPin } from '../../../src/adapters/gemini/pin.ts';
import { Conversation } from '../../../src/adapters/opencode/conversation.ts';
import { OpenCodeObserver } from '../../../src/adapters/opencode/observer.ts';
import { builtInCli, knownClis } from '../../../src/adapters/registry.ts';
import { EMPTY_TRANSCRIPT, foldEvent } from '../../../src/core/agent/transcript.ts';
import { holdsOnly } from '../../../src/core/messages/outbox.ts';
import { DEFAULT_POLICY } from '../../../src/core/policy.ts';
import { parseScreen } from '../../../src/system/screen.ts';
import { scratchEach } from '../../support/fixtures.mjs';

const screenOf = (lines, x, y, visible = true) => parseScreen(lines.join('\n'), { x, y, visible });
const RULE = '─'.repeat(40);
const framed = (...lines) => [`╭${RULE}╮`, ...lines.map((line) => `│ ${line.padEnd(38)} │`), `╰${RULE}╯`];

function fold(name, records) {
  const parse = builtInCli(name).log.parser();
  const timed = records.map((record, index) => ({ timestamp: new Date(1e12 + index * 1000).toISOString(), ...record }));
  return timed.flatMap((record) => parse(record)).reduce(foldEvent, EMPTY_TRANSCRIPT);
}

describe('Copilot CLI', () => {
  const { composer, menu } = builtInCli('copilot').typing;
  const prompt = [{ type: 'user.message', data: { content: 'Go' } }, { type: 'assistant.turn_start' }];

  it("takes the end of a sub-agent's turn for no end, and its permission prompt for one", () => {
    const inner = [
      { type: 'assistant.message', data: { content: 'Inner', toolRequests: [] } },
      { type: 'assistant.turn_end' },
      { type: 'permission.requested', data: { requestId: 'r', permissionRequest: { kind: 'shell', fullCommandText: 'make' } } },
    ];
    const { turn, lastAnswer, permissionRequests } = fold('copilot', [
      ...prompt,
      ...inner.map((record) => ({ ...record, agentId: 's' })),
    ]);
    assert.deepEqual([turn.outcome, lastAnswer, permissionRequests[0].proposal.text], ['open', undefined, 'make']);
  });

  it('tells a refused login and a usage limit from other failures', () => {
    const after = (statusCode) =>
      fold('copilot', [...prompt, { type: 'assistant.turn_end' }, { type: 'session.error', data: { statusCode } }]).turn;
    assert.deepEqual([after(401).login, after(429).outcome, after(400).outcome], [true, 'limited', 'failed']);
  });

  it('has a composer in a terminal that has lost the focus, and none in shell mode or in its list of sessions', () => {
    assert.equal(composer(screenOf([RULE, '❯', RULE, ' ← open sidebar'], 2, 1, false)).kind, 'empty');
    assert.equal(composer(screenOf([RULE, '! Execute shell command', RULE], 2, 1)).kind, 'absent');
    const beside = [`  │${RULE}`, '  │❯', `  │${RULE}`];
    assert.equal(composer(screenOf([...beside, '  │ ← use sidebar'], 5, 1)).kind, 'empty');
    assert.equal(composer(screenOf([...beside, ' ↑/↓ · enter open'], 5, 1, false)).kind, 'absent');
  });

  it('offers no choices while the cursor is in the text field of a dialog', () => {
    const dialog = (first, second) =>
      screenOf(framed('Do you want to go on?', `${first} 1. Yes`, `${second} 2. No, and say why (Esc to stop)`), 0, 0);
    assert.equal(menu(dialog('❯', ' ')).choices.length, 2);
    assert.equal(menu(dialog(' ', '❯')), undefined);
  });
});

describe('Gemini CLI', () => {
  scratchEach();
  const { composer, menu } = builtInCli('gemini').typing;
  const user = (text) => ({ type: 'user', content: [{ text }] });

  it('reopens a turn whose message gains a tool call, and counts that call once', () => {
    const message = { id: 'm', type: 'gemini', content: 'I will look.' };
    const withCall = (status) => ({
      ...message,
      toolCalls: [{ id: 'c', name: 'run_shell_command', args: { command: 'ls' }, status }],
    });
    const waiting = fold('gemini', [user('Go'), message, withCall('scheduled'), withCall('scheduled')]);
    assert.deepEqual([waiting.turn.outcome, waiting.openCalls.length], ['open', 1]);
    assert.equal(fold('gemini', [user('Go'), message, withCall('scheduled'), withCall('success')]).openCalls.length, 0);
  });

  it('takes what a compaction logs again for no new prompt', () => {
    const timestamp = new Date(2e12).toISOString();
    const reply = { type: 'gemini', content: [{ text: 'Got it. Thanks for the additional context!' }] };
    const copies = [user('<state_snapshot>…'), reply, user('Go')].map((record) => ({ ...record, timestamp }));
    const { turn } = fold('gemini', [user('Go'), { type: 'gemini', content: 'Done.' }, ...copies]);
    assert.deepEqual([turn.outcome, turn.wasCompacted], ['done', true]);
  });

  it('has no composer in shell mode, or where a past prompt stands above a dialog', () => {
    assert.equal(composer(screenOf([' >   Type your message or @path/to/file'], 3, 0)).kind, 'empty');
    assert.equal(composer(screenOf([' > Go', RULE, ' !   Type your shell command'], 3, 2)).kind, 'absent');
    assert.equal(composer(screenOf([' > Go', ...framed('● 1. Allow once'), ''], 0, 4)).kind, 'absent');
  });

  it('has a composer in a terminal that has lost the focus', () => {
    const footer = ['', '            workspace (/directory)          sandbox'];
    assert.equal(composer(screenOf([' > Go', '✦ OK', ' >   Type your message or @path/to/file', ...footer], 0, 5)).kind, 'empty');
    assert.deepEqual(composer(screenOf([' > one', '', '   two', ...footer], 0, 5)), { kind: 'draft', text: 'one\n\ntwo' });
  });

  it('keeps to the first log of a conversation that it resumes, while it has a second one and an empty screen', async function () {
    const logAt = (minute) => `.gemini/tmp/shop/chats/session-2026-01-01T22-${minute}-0738dd00.jsonl`;
    const prompt = { id: 'a', type: 'user', content: 'Go', timestamp: new Date(1000).toISOString() };
    this.write('.gemini/projects.json', { projects: { '/shop': 'shop' } });
    const first = this.write(logAt(20), `{"sessionId":"0738dd00-1"}\n${JSON.stringify(prompt)}\n`);
    utimesSync(first, 1, 1);
    this.write(logAt(21), '{"sessionId":"0738dd00-1"}\n');
    const process = { pid: 1, startedAt: 2000, argv: ['gemini', '--resume', '0738dd00-1'] };
    const pin = new GeminiPin({ process, known: {}, env: { HOME: this.folder }, cwd: '/shop' });
    const screen = screenOf([' >   Type your message or @path/to/file'], 3, 0);
    await pin.update({ screen: screenOf([''], 0, 0), lookedAt: Date.now() });
    await pin.update({ screen, lookedAt: Date.now() + 1000 });
    assert.deepEqual([pin.log?.path, pin.conversation], [first, '0738dd00-1']);
  });

  it('has not started before the conversation that it resumes shows, unless that never does', async function () {
    const box = ' >   Type your message or @path/to/file';
    const hasStarted = async (argv, lines, afterMs) => {
      const process = { pid: 1, startedAt: 0, argv };
      const observer = new GeminiObserver({ process, known: {}, env: { HOME: this.folder }, cwd: '/shop' });
      const look = (now) =>
        observer.observe({ now, lookedAt: now, screen: screenOf(lines, 3, lines.length - 1), pane: { title: '' } });
      await look(afterMs);
      return (await look(afterMs + 3000)).facts.started;
    };
    const resuming = ['gemini', '--resume', '0738dd00-1'];
    assert.equal(await hasStarted(['gemini'], [box], 1000), true);
    assert.equal(await hasStarted(resuming, [box], 1000), false);
    assert.equal(await hasStarted(resuming, [' > Go', '✦ OK', box], 1000), true);
    assert.equal(await hasStarted(resuming, [box], 60_000), true);
  });

  it('knows a long paste by its length', () => {
    const draft = composer(screenOf([' > [Pasted Text: 600 chars]'], 27, 0));
    assert.deepEqual([holdsOnly(draft, 'x'.repeat(600)), holdsOnly(draft, 'x'.repeat(601))], [true, false]);
  });

  it('offers no choice that opens an editor, and no dialog that is partly hidden', () => {
    const choices = ['● 1. Allow once', '  2. Modify with external editor', '  3. No'];
    assert.deepEqual(
      menu(screenOf(framed('Apply this change?', ...choices), 0, 9)).choices.map(({ key }) => key),
      ['1', '3'],
    );
    assert.equal(menu(screenOf(framed('... first 59 lines hidden ...', ...choices), 0, 9)), undefined);
  });
});

describe('OpenCode', () => {
  scratchEach();

  it('has no composer in shell mode', () => {
    const { composer } = builtInCli('opencode').typing;
    const ending = (line) => composer(screenOf(['', '  ┃', '  ┃', '  ┃', `  ┃  ${line}`, ''], 5, 2)).kind;
    assert.deepEqual([ending('Build · Scripted'), ending('Shell')], ['empty', 'absent']);
  });

  it('has each message copied once, however much happened while no supervisor ran', async function () {
    const messages = [];
    const addTurn = (n) =>
      messages.push(
        { info: { id: `u${n}`, role: 'user', time: { created: n * 10 } }, parts: [{ type: 'text', text: `Prompt ${n}` }] },
        {
          info: {
            id: `a${n}`,
            role: 'assistant',
            finish: 'stop',
            cost: 0.5,
            time: { created: n * 10 + 1, completed: n * 10 + 2 },
          },
          parts: [{ id: `p${n}`, type: 'text', text: `Answer ${n}` }],
        },
      );
    const server = { get: async (path) => messages.slice(-Number(path.split('limit=')[1])) };
    const path = join(this.folder, 'copies/ses_a.jsonl');
    addTurn(1);
    await new Conversation('ses_a', path).update(server);
    for (let n = 2; n <= 40; n += 1) addTurn(n);
    const later = new Conversation('ses_a', path);
    await later.update(server);
    await later.update(server);
    const records = readFileSync(path, 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    assert.equal(records.filter(({ type }) => type === 'prompt').length, 40);
    assert.deepEqual([later.transcript.lastAnswer, records.findLast(({ totalUsd }) => totalUsd).totalUsd], ['Answer 40', 20]);
  });

  describe('whose API is slow to answer', () => {
    const composer = (text) => ['  ┃', `  ┃  ${text}`, '  ┃', '  ┃  Build · Scripted'];
    const [EMPTY, AT_WORK] = [composer('Ask anything…'), [...composer(''), 'esc interrupt']];
    const never = new Promise(() => {});

    /** Returns a function that gives the facts at a time, for an OpenCode whose API answers with `get`. */
    function observing(get, known = {}) {
      const process = { pid: 1, name: 'opencode', argv: ['opencode'], startedAt: 0 };
      const observer = new OpenCodeObserver({ process, env: { HOME: '/nowhere' }, known }, { port: 1, get });
      return async (lines, now) => {
        const view = { pane: { title: 'OpenCode', drawnAt: now }, screen: screenOf(lines, 5, 1), now, lookedAt: now };
        const { started, turnOpen } = (await observer.observe(view)).facts;
        return { started, turnOpen };
      };
    }

    it('is followed by its screen from its start', async () => {
      const factsAt = observing(() => never);
      assert.deepEqual(await factsAt(EMPTY, 5000), { started: false, turnOpen: false });
      assert.deepEqual(await factsAt(EMPTY, 6000), { started: true, turnOpen: false });
      assert.deepEqual(await factsAt(AT_WORK, 7000), { started: true, turnOpen: true });
    });

    it('is at work once its screen or its status says so', async () => {
      for (const [status, lines] of [
        [never, AT_WORK],
        [{ ses_a: { type: 'busy' } }, composer('')],
      ]) {
        const statuses = [{}, status];
        const factsAt = observing(async (path) => (path === '/session/status' ? statuses.shift() : never), { started: true });
        assert.equal((await factsAt(EMPTY, 5000)).turnOpen, false);
        assert.equal((await factsAt(lines, 6000)).turnOpen, true);
      }
    });
  });

  it("is spawned on loopback with a password, and keeps the user's own config and port", async () => {
    const env = { OPENCODE_CONFIG_CONTENT: '{"permission":{"bash":"ask"},"instructions":["own.md"]}' };
    const request = { env, userArgs: [], folders: { private: '/state/launch/a' }, briefing: '', tx: ['tx'], extraFolders: [] };
    const launch = await builtInCli('opencode').launch(request);
    const { permission, instructions } = JSON.parse(launch.env.OPENCODE_CONFIG_CONTENT);
    assert.match(launch.args.join(' '), /^--port \d+ --hostname 127\.0\.0\.1$/);
    assert.match(launch.env.OPENCODE_SERVER_PASSWORD, /^[\da-f]{48}$/);
    assert.deepEqual([permission.bash, instructions.length], ['ask', 2]);
    const own = await builtInCli('opencode').launch({ ...request, userArgs: ['--port=5000'] });
    assert.deepEqual([own.args, own.env.OPENCODE_SERVER_PASSWORD], [[], undefined]);
  });
});

describe('Gemini CLI in a sandbox', () => {
  scratchEach();

  it('may run any command but those denied by a policy that its arguments name', function () {
    const own = this.write(
      'own.toml',
      '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "touch"\ndecision = "deny"\npriority = 50\n',
    );
    const { files } = builtInCli('gemini').launch({
      env: { HOME: this.folder },
      cwd: this.folder,
      project: this.folder,
      userArgs: ['--policy', own],
      folders: { private: '/private', shared: '/shared' },
      sandbox: { shell: '/shell/bash', rules: {} },
      briefing: '',
      tx: [],
      extraFolders: [],
    });
    assert.match(files['/private/policy.toml'], /"allow"[^]*priority = 998[^]*"touch"\ndecision = "deny"\npriority = 999/);
  });
});

describe("the user's patterns for a CLI that has an adapter", () => {
  const process = { pid: 1, name: 'node', argv: ['node', '/opt/fork.js'], startedAt: 0 };
  async function factsOf(config, lines, now) {
    const subject = { process, env: { HOME: '/nowhere' }, cwd: '/nowhere', known: {} };
    const view = { pane: { title: '', drawnAt: now }, screen: screenOf(lines, 0, 0), now, lookedAt: now, policy: DEFAULT_POLICY };
    return (await knownClis({ gemini: config }).get('gemini').observer(subject).observe(view)).facts;
  }

  it('still recognise its process and its dialogs', async () => {
    const recognises = (config) => knownClis({ gemini: config }).get('gemini').recognises(process);
    assert.deepEqual([{}, { process: 'fork\\.js' }, { command: '/opt/fork' }].map(recognises), [false, true, true]);
    assert.equal((await factsOf({ dialogs: ['^Shall I'] }, ['Shall I?'], 1000)).waiting, 'dialog');
  });

  it('still say where to type', () => {
    const { typing, log } = knownClis({ gemini: { composer: '^\\$ $' } }).get('gemini');
    assert.deepEqual([typing.composer(screenOf(['$'], 2, 0)).kind, log], ['empty', undefined]);
  });

  it('are not needed to follow a release whose screen is not known', async () => {
    const { started, watchOnly, doubt } = await factsOf({}, ['Some other screen'], 60_000);
    assert.deepEqual([started, watchOnly], [true, true]);
    assert.match(doubt, /read from its output/);
  });
});
