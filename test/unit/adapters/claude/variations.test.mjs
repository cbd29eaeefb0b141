import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { claude } from '../../../../src/adapters/claude/index.ts';
import { claudeKeys } from '../../../../src/adapters/claude/keys.ts';
import { PinnedLog } from '../../../../src/adapters/pinned-log.ts';
import { replayLog } from '../../../../src/adapters/replay.ts';
import { DEFAULT_POLICY } from '../../../../src/core/policy.ts';
import { parseScreen } from '../../../../src/system/screen.ts';
import { jsonLines, scratchEach } from '../../../support/fixtures.mjs';

const SCREENS = JSON.parse(readFileSync(join(import.meta.dirname, '../../fixtures/claude-screens.json'), 'utf8'));
const screenOf = (name, edit = (text) => text) => parseScreen(edit(SCREENS[name].rows.join('\n')), SCREENS[name].cursor);

describe("Claude Code's views", () => {
  for (const [kind, names] of Object.entries({
    empty: ['composer under the panel', 'parked', 'vim insert', 'vim normal', 'sub-agent listed', 'screen reader', 'inline'],
    draft: ['screen reader draft'],
    absent: [
      'list of agents',
      'sub-agent on show',
      'history search',
      'transcript',
      'shell mode',
      'prompt beside the panel',
      'screen reader prompt',
      'screen reader shell mode',
      'screen reader sub-agent',
      'inline prompt',
    ],
  }))
    for (const name of names)
      it(`${name}: its composer is ${kind}`, () => assert.equal(claude.typing.composer(screenOf(name)).kind, kind));

  it('leave the panel of changes out of a prompt, whatever the width of its letters', () => {
    for (const [shown, command] of [
      ['touch built', 'rm -rf build && touch built'],
      ['touch 日本 ', 'rm -rf build && touch 日本'],
      ['touch 👩‍👧👩‍👧👩‍👧👩‍👧👩‍👧', 'rm -rf build && touch 👩‍👧👩‍👧👩‍👧👩‍👧👩‍👧'],
      ['echo "a │b"', 'rm -rf build && echo "a │b"'],
    ]) {
      const menu = claude.typing.menu(screenOf('prompt beside the panel', (text) => text.replaceAll('touch built', shown)));
      assert.equal(menu.subject, command);
      assert.deepEqual(menu.text, ['Bash command', 'Run shell command', command, 'Do you want to proceed?']);
      assert.equal(menu.choices.at(-1).label, 'No');
    }
  });

  it("tell the command from the model's description of it where no rule parts them", () => {
    const command = 'rm -rf build && touch built';
    assert.equal(claude.typing.menu(screenOf('prompt of 2.1.240'), [command]).subject, command);
    assert.equal(claude.typing.menu(screenOf('prompt of 2.1.240')).subject, `${command} Clean up`);
  });

  it('give the command as it was logged, but only if it is the one on the screen', () => {
    const command = `python3 -c "print(1)" && echo ${'long-word '.repeat(14)}\ntouch b`;
    assert.equal(claude.typing.menu(screenOf('inline prompt'), ['ls', command]).subject, command);
    assert.equal(
      claude.typing.menu(screenOf('prompt beside the panel'), ['rm -rf build']).subject,
      'rm -rf build && touch built',
    );
  });
});

describe("Claude Code's command line", () => {
  const recognised = (line) => claude.recognises({ name: 'claude', argv: ['claude', ...line.split(' ')] });
  for (const line of [
    '-c',
    '--model opus',
    '-n agents',
    '--add-dir docs logs',
    'attach 797b6df7',
    '--append-system-prompt Use mkdir and -p',
  ])
    it(`${line} is a conversation`, () => assert.equal(recognised(line), true));
  for (const line of [
    'agents',
    '--dangerously-skip-permissions agents',
    '--model opus mcp serve',
    'logs 1',
    'daemon run',
    '--bg hi',
    '-c -p hi',
    '--model=opus --help',
  ])
    it(`${line} is none`, () => assert.equal(recognised(line), false));
});

describe("Claude Code's keys", () => {
  scratchEach();
  const file = (bindings, ...more) => JSON.stringify({ bindings: [{ context: 'Chat', bindings }, ...more] }, null, 2);
  const swapped = { enter: 'chat:newline', 'meta+enter': 'chat:submit' };

  for (const [name, text, submit] of [
    ['another key', file(swapped), 'M-Enter'],
    ['other spellings', file({ Return: 'chat:newline', 'Option+Return': 'chat:submit' }), 'M-Enter'],
    ['a byte order mark and CRLF', `\ufeff${file(swapped).replaceAll('\n', '\r\n')}`, 'M-Enter'],
    ['a binding for all contexts', file({}, { context: 'Global', bindings: swapped }), 'M-Enter'],
    ['a binding for another context', file({}, { context: 'Select', bindings: swapped }), 'Enter'],
    ['a comment, for which it ignores the file', `// Mine\n${file(swapped)}`, 'Enter'],
    ['a malformed block, for which it ignores the file', file(swapped, { context: 'Chat' }), 'Enter'],
    ['Enter unbound', file({ enter: null }), 'Enter'],
    ['a chord', file({ enter: 'chat:newline', 'ctrl+k ctrl+s': 'chat:submit' }), 'C-k C-s'],
    ['Ctrl+Enter', file({ enter: 'chat:newline', 'ctrl+enter': 'chat:submit' }), 'Escape 0x5b 0x31 0x33 0x3b 0x35 0x75'],
    ['only the chord that queues', file({ enter: 'chat:newline', 'ctrl+d': 'chat:submit' }), 'C-x Enter'],
    ['no key at all', file({ enter: 'chat:newline', 'ctrl+x enter': null }), undefined],
  ]) {
    it(`with ${name}, submit by ${submit}`, function () {
      this.write(join(this.folder, 'keybindings.json'), text);
      assert.equal(claudeKeys(this.folder, this.folder, screenOf('inline')).submit?.join(' '), submit);
    });
  }

  it('interrupt by Ctrl+C wherever Escape might do something else', function () {
    const interrupt = (name) => claudeKeys(this.folder, this.folder, screenOf(name)).interrupt.join();
    assert.deepEqual([interrupt('vim normal'), interrupt('vim insert')], ['Escape', 'C-c']);
    this.write(join(this.folder, 'settings.json'), { statusLine: { hideVimModeIndicator: true } });
    assert.equal(interrupt('vim normal'), 'C-c');
  });
});

describe('a conversation that Claude Code has moved to the background', () => {
  scratchEach();

  it('has the status of its job, for as long as the process of that job lives', async function () {
    const status = (pid, fields) => this.write(join(this.folder, `sessions/${pid}.json`), { pid, procStart: '1', ...fields });
    const job = { sessionId: 'job-session', jobId: '797b6df7' };
    status(7, { sessionId: 'own-session', status: 'busy', parkedJobId: job.jobId });
    status(8, { sessionId: 'other-session', jobId: '3c61d3dc', name: 'Other work', status: 'idle' });
    const living = new Map([8, 9].map((pid) => [pid, { pid, birth: '1', startedAt: 0 }]));
    const observer = claude.observer({
      process: { pid: 7, birth: '1', startedAt: 0, argv: ['claude'] },
      processes: { statuses: async () => living },
      cwd: this.folder,
      env: { CLAUDE_CONFIG_DIR: this.folder },
      known: { started: true },
    });
    const look = async (now, title = 'Its own') => {
      const { facts } = await observer.observe({ pane: { drawnAt: now, title }, now, lookedAt: now, policy: DEFAULT_POLICY });
      return [facts.conversation, facts.turnOpen, facts.offScreen, facts.detached];
    };
    assert.deepEqual(await look(10_000), ['own-session', true, true, true]);
    status(9, { ...job, status: 'idle', unwatched: true });
    assert.deepEqual(await look(11_000), ['job-session', false, true, true]);
    status(9, { ...job, status: 'busy' });
    assert.deepEqual(await look(12_000), ['job-session', true, false, true]);
    assert.deepEqual(await look(12_500, '✳ Other work'), ['job-session', true, true, true]);
    living.delete(9);
    await look(13_000);
    assert.deepEqual(await look(20_000), ['job-session', false, true, true]);
  });
});

describe('a log of Claude Code whose answers have no stop reason', () => {
  scratchEach();
  const prompt = { type: 'user', message: { content: 'Go' } };
  const said = (block) => ({ type: 'assistant', message: { content: [block], stop_reason: null } });
  const answer = said({ type: 'text', text: 'Here.' });
  const call = said({ type: 'tool_use', id: 'a', name: 'Bash', input: { command: 'ls' } });
  const result = { type: 'user', message: { content: [{ type: 'tool_result', tool_use_id: 'a', content: '' }] } };
  const hooks = (...hookErrors) => ({ type: 'system', subtype: 'stop_hook_summary', hookErrors });
  const escape = { type: 'user', message: { content: '[Request interrupted by user]' } };

  for (const [name, records, wanted] of [
    ['is done at the summary of its stop hooks', [prompt, answer, hooks(), prompt, call, result, hooks()], 'done done'],
    ['is done without stop hooks', [prompt, answer, prompt, answer], 'done done'],
    ['goes on when a hook objects', [prompt, answer, hooks('Run the tests'), said({ type: 'thinking' })], 'open'],
    [
      'is interrupted when it says so, or breaks off',
      [prompt, answer, escape, prompt, answer, call, prompt],
      'interrupted interrupted open',
    ],
    ['loops though it talks between its calls', [prompt, ...Array(5).fill([answer, call, result]).flat()], 'open looped'],
  ]) {
    it(name, async function () {
      const stamped = records.map((record, index) => ({
        ...record,
        version: '2.1.20',
        timestamp: new Date(1e12 + index * 1000),
      }));
      const { turns } = await replayLog(this.write('log.jsonl', jsonLines(stamped)));
      assert.equal(turns.map(({ outcome, looped }) => (looped ? `${outcome} looped` : outcome)).join(' '), wanted);
    });
  }
});

describe('a log of Claude Code whose first prompt was written after the answer', () => {
  scratchEach();

  it('has one turn, which is done', async function () {
    const at = (ms) => new Date(1e12 + ms);
    const records = [
      { type: 'assistant', timestamp: at(500), message: { content: [{ type: 'text', text: 'OK' }], stop_reason: 'end_turn' } },
      { type: 'system', subtype: 'turn_duration', timestamp: at(600) },
      { type: 'user', timestamp: at(0), message: { content: 'Go' } },
    ];
    const log = new PinnedLog(this.write('log.jsonl', jsonLines(records)), claude.log.parser);
    await log.update();
    assert.equal(log.transcript.turn.outcome, 'done');
    assert.equal((await replayLog(log.path)).turns.length, 1);
  });
});
