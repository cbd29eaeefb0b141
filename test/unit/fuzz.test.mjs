import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { runInNewContext } from 'node:vm';
import fc from 'fast-check';
import { readStatus } from '../../src/adapters/claude/files.ts';
import { claude } from '../../src/adapters/claude/index.ts';
import * as claudeScreen from '../../src/adapters/claude/screen.ts';
import { codex } from '../../src/adapters/codex/index.ts';
import * as codexScreen from '../../src/adapters/codex/screen.ts';
import { daemonPid } from '../../src/adapters/codex/threads.ts';
import { knownClis } from '../../src/adapters/registry.ts';
import { RequestFiles } from '../../src/coordination/request-files.ts';
import { UserError } from '../../src/core/errors.ts';
import { parseObject } from '../../src/core/json.ts';
import { routesFrom } from '../../src/core/mesh/mesh.ts';
import { DEFAULT_POLICY } from '../../src/core/policy.ts';
import { oneLine, plain } from '../../src/core/text.ts';
import { EMPTY_TRANSCRIPT, foldEvent } from '../../src/core/agent/transcript.ts';
import { loadConfig } from '../../src/storage/config.ts';
import { coordFolder } from '../../src/storage/coord-files.ts';
import { meshConfigPath, readMesh } from '../../src/storage/mesh-config.ts';
import { formatMessage, parseMessage } from '../../src/storage/message-file.ts';
import { decodeText } from '../../src/system/encoding.ts';
import { captureScreens, listPanes, readPane } from '../../src/system/panes.ts';
import { parseScreen } from '../../src/system/screen.ts';
import { TmuxError } from '../../src/system/tmux.ts';
import { fakeTmux } from '../support/fake-tmux.mjs';
import { scratchEach } from '../support/fixtures.mjs';
import { damagedBytes, damagedJson, damagedText, nested, oddText, runs } from '../support/fuzzing.mjs';
import { readRecording, RECORDINGS } from '../support/replay.mjs';

const MIB = 1024 * 1024;
const CONTROL = /[\p{Cc}\u2028\u2029\u202a-\u202e]/u;

const recorded = Object.fromEntries(
  ['claude', 'codex'].map((cli) => [
    cli,
    readdirSync(join(RECORDINGS, cli)).flatMap((file) => readRecording(`${cli}/${file.replace('.jsonl', '')}`)),
  ]),
);

const oneOf = (list) => fc.nat(list.length - 1).map((index) => list[index]);
const isLine = (text, limit) => typeof text === 'string' && Array.from(text).length <= limit && !CONTROL.test(text);
const isTime = (ms) => !Number.isNaN(new Date(ms).getTime());
const filled = (word, length) => word.repeat(length / word.length);

/** Mocha cannot stop code that never yields, so this holds it to the test's own time-out. */
const unstalled = (test, work) => runInNewContext('work()', { work }, { timeout: test.timeout() || undefined });

describe('fuzzed logs', () => {
  scratchEach();

  const WORDS = [
    'user',
    'assistant',
    'system',
    'tool_use',
    'tool_result',
    'end_turn',
    '<synthetic>',
    '[Request interrupted by user',
    'event_msg',
    'response_item',
    'function_call',
    'local_shell_call',
    'task_complete',
    'token_count',
    'usage_limit',
    'limit reached|',
    'hit your ',
    '[tx a]',
    'cmd:"',
    'Wall time:',
    '+275760-09-13T00:00:00.001Z',
  ];
  const fold = (cli, lines) => {
    const parse = cli.log.parser();
    return lines.flatMap((line) => parse(parseObject(line) ?? {})).reduce(foldEvent, EMPTY_TRANSCRIPT);
  };
  const said = (content, more) => JSON.stringify({ type: 'assistant', message: { content, ...more } });
  const failed = (content, more) => JSON.stringify({ type: 'assistant', isApiErrorMessage: true, message: { content }, ...more });
  const item = (payload) => JSON.stringify({ type: 'response_item', payload });
  const event = (payload) => JSON.stringify({ type: 'event_msg', payload });

  /** What is remembered of a log is small, and can be written as JSON and shown. */
  function checkTranscript(value, key = '') {
    if (value === undefined) return;
    if (key.endsWith('At') || key === 'at') assert.ok(typeof value === 'number' && isTime(value), `${key} is ${value}`);
    else if (/^(used|window)$/.test(key)) assert.ok(Number.isFinite(value) && value >= 0, `${key} is ${value}`);
    else if (key === 'model') assert.ok(isLine(value, 100), 'the model is one short line');
    else if (key === 'command') assert.ok(typeof value === 'string' && value.length <= 8000, 'a command fits on a screen');
    else if (/^(id|label|signature|error|lastPrompt|outcome|kind)$/.test(key))
      assert.ok(typeof value === 'string' && value.length <= 2000, `${key} is a short text`);
    else if (typeof value === 'object') for (const [name, each] of Object.entries(value)) checkTranscript(each, name);
    else assert.equal(typeof value, 'boolean', key);
  }

  for (const cli of [claude, codex]) {
    it(`of ${cli.name} fold into a small and well-typed transcript`, () => {
      // One record of each kind, or the commonest would get nearly all of the damage.
      const kinds = new Map();
      for (const { text } of recorded[cli.name].filter(({ path, text }) => text && path?.endsWith('.jsonl'))) {
        for (const record of text.split('\n').flatMap((line) => parseObject(line) ?? [])) {
          const kind = cli.log
            .parser()(record)
            .map(({ kind, outcome }) => kind + outcome);
          if (kind.length > 0) kinds.set([kind, record.type, record.payload?.type].join(), record);
        }
      }
      assert.ok(kinds.size >= 10);
      const json = damagedJson(oneOf([...kinds.values()]), WORDS);
      const line = fc.oneof({ arbitrary: json, weight: 5 }, damagedBytes(damagedText(json, WORDS)).map(String));
      const holds = (lines) => {
        const parse = cli.log.parser();
        let transcript = EMPTY_TRANSCRIPT;
        for (const record of lines.flatMap((each) => parseObject(each) ?? [])) {
          assert.equal(typeof cli.log.owns(record), 'boolean');
          assert.equal(typeof cli.log.answerIn(record), 'string');
          for (const each of parse(record)) {
            checkTranscript((transcript = foldEvent(transcript, each)));
            if (transcript.turn?.outcome !== 'open') assert.deepEqual(transcript.openCalls, []);
          }
        }
      };
      fc.assert(fc.property(fc.array(line, { minLength: 4, maxLength: 8 }), holds), runs(200));
    });
  }

  it('follow calls, results and errors that are nested too deeply to be written again', () => {
    const deep = (line) => line.replace('"DEEP"', nested(100_000));
    const call = deep(said([{ type: 'tool_use', id: 'a', input: { list: 'DEEP' } }]));
    const result = deep('{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"a","content":"DEEP"}]}}');
    const shell = deep(item({ type: 'local_shell_call', call_id: 'a', action: 'DEEP' }));
    const output = deep(item({ type: 'function_call_output', call_id: 'a', output: 'DEEP' }));
    assert.equal(fold(claude, [call, result]).finishedCalls.length, 1);
    assert.equal(fold(codex, [shell, output]).finishedCalls.length, 1);
    assert.equal(
      fold(codex, [deep(event({ type: 'task_complete', error: { codex_error_info: 'DEEP' } }))]).turn.outcome,
      'failed',
    );
  });

  it('take a reset time that is no date for an unknown one, and wait for no infinity', () => {
    const limits = event({ type: 'token_count', rate_limits: { primary: { resets_at: 1e15 } } });
    for (const { turn } of [
      fold(claude, [failed(`usage limit reached|${'9'.repeat(400)}`)]),
      fold(claude, [failed('You hit your limit', { quotaLimits: { resetsAt: 1e308 } })]),
      fold(codex, [event({ type: 'task_complete', error: { codex_error_info: 'usage_limit' } }), limits]),
    ])
      assert.deepEqual([turn.outcome, turn.resetsAt], ['limited', undefined]);
  });

  it('count no tokens that are negative or overflow', () => {
    const usage = { input_tokens: 1e308, cache_read_input_tokens: 1e308, cache_creation_input_tokens: -5, output_tokens: 7 };
    assert.equal(fold(claude, [said([], { usage })]).context.used, 7);
  });

  it('keep only the start of a long name, id, model or error', () => {
    const long = filled('\x1b[2Jx', 100_000);
    const call = said([{ type: 'tool_use', id: long, name: long }], { model: long });
    const result = JSON.stringify({ type: 'user', message: { content: [{ type: 'tool_result', tool_use_id: long }] } });
    checkTranscript(fold(claude, [call]));
    checkTranscript(fold(claude, [failed(long)]));
    checkTranscript(fold(codex, [item({ type: 'function_call', call_id: long, name: long })]));
    assert.deepEqual(fold(claude, [call, result]).openCalls, []);
  });

  it('do not stall on the longest line', function () {
    const content = Array.from({ length: 30_000 }, () => ({ type: 'tool_result' }));
    unstalled(this, () => {
      fold(claude, [JSON.stringify({ type: 'system', content: filled('continu', 4 * MIB) })]);
      fold(claude, [JSON.stringify({ type: 'user', timestamp: filled(' ', 3 * MIB), message: { content } })]);
      for (const word of [' ', '9', 'hit your ', '[tx a', 'Wall time:', 'cmd:["a",']) {
        const text = filled(word, MIB);
        fold(claude, [failed(text), JSON.stringify({ type: 'user', message: { content: text } })]);
        fold(codex, [item({ type: 'function_call', arguments: text }), item({ type: 'function_call_output', output: text })]);
      }
    });
  });

  it('give a status that names no path outside the projects, or none', function () {
    const files = recorded.claude.filter(({ path, text }) => text && /sessions\/\d+\.json$/.test(path));
    const statuses = files.flatMap(({ text }) => parseObject(text) ?? []);
    let read = 0;
    const holds = (bytes) => {
      const status = readStatus(this.write('status.json', bytes), { birth: 'unknown', startedAt: 0 });
      if (status === undefined || status === 'torn') return;
      read += 1;
      assert.match(status.sessionId, /^[\w-]+$/);
      assert.equal(typeof status.cwd, 'string');
      assert.ok(isLine(status.status, 100) && isLine(status.waitingFor, 100));
      assert.ok([status.changedAt, status.promptedAt].every((ms) => typeof ms === 'number' && isTime(ms)));
    };
    fc.assert(fc.property(damagedBytes(damagedJson(oneOf(statuses), ['busy', 'waiting'])), holds), runs(300));
    assert.ok(read > 100);
  });

  it('take no time from a status that is no date, and no pid that is no process', function () {
    const path = this.write('status.json', { sessionId: 'a-session', status: 'idle\x1b[2J', statusUpdatedAt: 9e15 });
    const { status, changedAt } = readStatus(path, { birth: '', startedAt: 0 });
    assert.deepEqual([status, changedAt], ['idle', 0]);
    const pidOf = (pid) => (this.write('app-server-daemon/daemon.pid', { pid }), daemonPid(this.folder));
    assert.deepEqual([42, -1, 0.5, 1e308].map(pidOf), [42, undefined, undefined, undefined]);
  });
});

describe('fuzzed messages', () => {
  const WORDS = ['---', '\n---\n', '\nto: other\n', '\ntx-format: 1\n', '```', ' # note', '**', '>-', '80%', 'task'];
  const text = oddText(WORDS);

  it('read back as tx wrote them, whatever is in the values and the body', () => {
    const header = fc.record({ to: text, from: text, requester: text, 'msg-id': text, 'in-reply-to': text, headline: text });
    const holds = (fields, body) => {
      const read = parseMessage(formatMessage(fields, body));
      const line = (key) => oneLine(fields[key], 300) || undefined;
      assert.deepEqual(
        [read.to, read.from, read.requester, read.alias, read.inReplyTo, read.type, read.body, read.whole],
        [line('to'), line('from') ?? '', line('requester'), line('msg-id'), line('in-reply-to'), 'update', body.trim(), true],
      );
      if (line('headline')) assert.equal(read.headline, oneLine(line('headline'), 120));
    };
    fc.assert(fc.property(header, text, holds), runs(300));
  });

  it('have fields of one plain line, however they were written', () => {
    const samples = fc.constantFrom(
      '---\nto: mesh/two\nfrom: mesh/one\ntype: task\nmsg-id: a1\nconfidence: 0.8\nheadline: Écrire 🐿\n---\n\n## Task\nWrite it.\n',
      '```markdown\n---\n**To:** "mesh/two" # them\n- From: \'one\'\nmeta:\n  to: nested\nheadline: >-\n---\n# Größe\n```\n',
    );
    let read = 0;
    const holds = (bytes) => {
      const message = parseMessage(decodeText(bytes));
      if (!message) return;
      read += 1;
      const { body, whole, confidence = 0, headline, ...fields } = message;
      assert.deepEqual([typeof body, typeof whole, confidence >= 0 && confidence <= 1], ['string', 'boolean', true]);
      assert.ok(isLine(headline, 120));
      for (const [key, value = ''] of Object.entries(fields)) assert.ok(isLine(value, 600), key);
      assert.doesNotMatch(plain(body).replaceAll('\n', ''), CONTROL);
    };
    fc.assert(fc.property(damagedBytes(damagedText(samples, WORDS)), holds), runs(500));
    assert.ok(read > 100);
  });

  it("keep a headline of tx's own that looks like YAML", () =>
    assert.equal(parseMessage(formatMessage({ headline: '|' }, 'Body')).headline, '|'));

  it('do not stall on a header full of white space, or on a body of one character', function () {
    const header = Array.from({ length: 190 }, (_, index) => `key${index}: a${'\t'.repeat(1900)}b\n`).join('');
    unstalled(this, () => {
      for (let count = 0; count < 20; count += 1) assert.equal(parseMessage(`---\n${header}to: a # b\n---\n`).to, 'a');
      for (const word of [' ', '\n', '-', '#', '`', '\x1b]', '\x1b[0']) {
        const long = filled(word, MIB);
        for (const whole of [long, `---\n${long}x\n---\n`, `---\n---\n${long}x`]) plain(parseMessage(whole)?.body ?? '');
      }
    });
  });
});

describe('fuzzed tmux output', () => {
  const aPane = (index, fields) => ({
    pid: 7,
    start_time: 1000,
    host: 'this-host',
    session_name: 'work',
    window_activity: 2000,
    pane_tty: '/dev/pts/1',
    pane_id: `%${index}`,
    pane_pid: 100 + index,
    pane_current_path: '/',
    pane_current_command: 'sh',
    ansi: '',
    pane_dead: 0,
    pane_input_off: 0,
    pane_in_mode: 0,
    pane_synchronized: 0,
    alternate_on: 0,
    cursor_x: 0,
    cursor_y: 0,
    cursor_flag: 1,
    ...fields,
  });
  let panes;

  before(async () => {
    // A forger knows the source, so it has what another process would be told about a pane that does not exist.
    const elsewhere = await import('../../src/system/panes.ts?copy.ts');
    const forgeries = [];
    const tmux = fakeTmux([aPane(99)], (output) => (forgeries.push(output, `\n${output}\n`), output));
    await Promise.all([elsewhere.listPanes(tmux), elsewhere.captureScreens(tmux, ['%99']), elsewhere.readPane(tmux, '%99')]);
    const text = oddText([...forgeries, '#{pane_id}', '%99', '-1-1-']);
    const fields = fc.record({
      pane_title: text,
      pane_current_path: text,
      pane_current_command: text,
      '@tx_sent': text,
      ansi: text,
      cursor_x: fc.nat(500),
      cursor_y: fc.nat(200),
      cursor_flag: fc.nat(1),
      pane_dead: fc.nat(1),
      pane_in_mode: fc.nat(2),
    });
    panes = fc.array(fields, { minLength: 1, maxLength: 4 }).map((list) => list.map((each, index) => aPane(index, each)));
  });

  const cursorOf = (pane) => ({ x: pane.cursor_x, y: pane.cursor_y, visible: pane.cursor_flag === 1 });
  const shown = ({ lines, cursor }) => [lines.join('\n').trimEnd(), cursor];
  const screenOf = (pane) => shown(parseScreen(pane.ansi, cursorOf(pane)));
  function checkPane({ id, pid, title, cwd, dead, inMode, cursor, fingerprint }, real) {
    assert.deepEqual(
      [id, pid, title, cwd, dead, inMode, cursor],
      [
        real.pane_id,
        real.pane_pid,
        real.pane_title,
        real.pane_current_path,
        !!real.pane_dead,
        !!real.pane_in_mode,
        cursorOf(real),
      ],
    );
    // It goes back to tmux inside a format.
    assert.doesNotMatch(fingerprint, /[#,{}'"\s]/);
  }

  it('lets no title, path or screen forge a pane or change another', async () => {
    const holds = async (real) => {
      const tmux = fakeTmux(real);
      const ids = real.map((pane) => pane.pane_id);
      const [listed, screens] = [await listPanes(tmux), await captureScreens(tmux, ids)];
      assert.deepEqual([listed.map(({ id }) => id), [...screens.keys()]], [ids, ids]);
      for (const [index, pane] of real.entries()) {
        const read = await readPane(tmux, pane.pane_id);
        for (const each of [listed[index], read.pane]) checkPane(each, pane);
        for (const each of [screens.get(pane.pane_id), read.screen]) assert.deepEqual(shown(each), screenOf(pane));
      }
    };
    await fc.assert(fc.asyncProperty(panes, holds), runs(100));
  });

  it('gives only whole panes when it is cut short', async () => {
    const holds = async (real, where) => {
      const tmux = fakeTmux(real, (output) => output.slice(0, where % (output.length + 1)));
      const listed = await listPanes(tmux).catch((error) => (assert.ok(error instanceof TmuxError, error), []));
      listed.forEach((pane, index) => checkPane(pane, real[index]));
      const ids = real.map((pane) => pane.pane_id);
      for (const [id, screen] of await captureScreens(tmux, ids))
        assert.deepEqual(shown(screen), screenOf(real[ids.indexOf(id)]));
    };
    await fc.assert(fc.asyncProperty(panes, fc.nat(), holds), runs(100));
  });
});

describe('fuzzed screens', () => {
  const WORDS = [
    '❯ ',
    '› ',
    '\n ❯ 1. Yes',
    '\n  2. No',
    '\n› 3. ',
    '\n───',
    '\n╌',
    '│ >',
    '\n■ ',
    '\n• ',
    '  $ ',
    '… +3 lines',
    '(1s • esc to',
    'Type something',
    '\n  Would you like to ',
    '\x1b[2m',
    '\x1b[7m',
    '\x1b[m',
    '\x1b[38;2;',
    '\x1b[38;5m',
    '\x1b]8;;',
  ];
  const dialogs = Object.values(JSON.parse(readFileSync(join(import.meta.dirname, 'fixtures/dialogs.json'), 'utf8')));
  const screens = [...recorded.claude, ...recorded.codex].flatMap(({ ansi }) => ansi || []);
  const cursors = fc.record({ x: fc.nat(130), y: fc.nat(40), visible: fc.boolean() });
  const clis = [...knownClis({ shell: { composer: '^\\$ $' } }).values()];

  /** Returns the menus. */
  function readEveryWay(screen) {
    for (const { typing } of clis.filter((cli) => cli.typing)) {
      const { kind, text } = typing.composer(screen);
      assert.ok(kind === 'draft' ? typeof text === 'string' : kind === 'empty' || kind === 'absent');
    }
    for (const kind of [claudeScreen.readDialog(screen) ?? 'dialog', codexScreen.dialogKind(screen, '')])
      assert.match(kind, /^(permission|question|dialog|login)$/);
    for (const [name, shows] of [claudeScreen, codexScreen].flatMap(Object.entries))
      if (name.startsWith('shows')) assert.equal(typeof shows(screen), 'boolean');
    assert.match(codexScreen.readEnding(screen)?.outcome ?? 'failed', /^(interrupted|limited|failed)$/);
    assert.match(codexScreen.readTitle(screen.lines[0]).thread ?? '', /^[0-9a-f-]*$/);
    return [claudeScreen.readMenu(screen), codexScreen.readMenu(screen)].filter(Boolean);
  }

  it('are read by every CLI, and offer only choices that are on them', () => {
    const ansi = damagedText(fc.oneof(oneOf(screens), oneOf(dialogs.map((lines) => lines.join('\n')))), WORDS);
    let menus = 0;
    const holds = (text, cursor) => {
      const screen = parseScreen(text, cursor);
      assert.equal(screen.solid.length, screen.lines.length);
      for (const [y, line] of screen.solid.entries())
        assert.ok(line.split('').every((character, x) => character === ' ' || character === screen.lines[y][x]));
      for (const { subject, text: lines, choices } of readEveryWay(screen)) {
        menus += 1;
        assert.ok([subject, ...lines].every((each) => typeof each === 'string'));
        assert.match(choices.map(({ key }) => key).join(''), /^(?=.)1?2?3?4?5?6?7?8?9?$/);
        for (const { key, label } of choices)
          assert.ok(screen.lines.some((line) => line.includes(`${key}. ${label.split(' ')[0]}`)));
      }
    };
    fc.assert(fc.property(ansi, cursors, holds), runs(500));
    assert.ok(menus > 50);
  });

  it('have the same text in any colours, and are solid unless dim', () => {
    const byte = fc.oneof(fc.constantFrom(0, 2, 7), fc.nat(255));
    const colour = fc.oneof(
      fc.tuple(fc.constantFrom(38, 48, 58), fc.constant(5), byte),
      fc.tuple(fc.constantFrom(38, 48, 58), fc.constant(2), byte, byte, byte),
    );
    const run = fc.tuple(colour, fc.boolean(), fc.stringMatching(/^[a-z0-9;[]{1,5}\n?$/));
    const holds = (list) => {
      const ansi = list.map(([codes, dim, text]) => `\x1b[${dim ? 2 : 22};${codes.join(';')}m${text}`).join('');
      const linesOf = (show) => list.map(show).join('').split('\n');
      const { lines, solid } = parseScreen(ansi, { x: 0, y: 0, visible: true });
      assert.deepEqual(
        lines,
        linesOf(([, , text]) => text),
      );
      assert.deepEqual(
        solid,
        linesOf(([, dim, text]) => (dim ? text.replace(/./g, ' ') : text)).map((line) => line.trimEnd()),
      );
    };
    fc.assert(fc.property(fc.array(run), holds), runs(100));
  });

  // Far wider than tmux allows, so that only time that grows with the square of the width reaches the time-out.
  it('do not stall when they are very wide', async function () {
    for (const word of ['9', ' ', '(1s', '… ', '↓ ', '\x1b[9;', '(Y)es/(N)o']) {
      const line = `${filled(word, word.length > 9 ? 4 * MIB : MIB / 2)}x`;
      const ansi = `• ${line}\n───\n  Would you like to run\n  ${line}\n❯ 1. Yes\n  2. No`;
      const screen = unstalled(this, () => parseScreen(ansi, { x: 2, y: 4, visible: true }));
      assert.equal(unstalled(this, () => readEveryWay(screen)).length, 2);
      const view = { screen, pane: { drawnAt: 0 }, now: 0, lookedAt: 0, policy: DEFAULT_POLICY };
      const { facts } = await unstalled(this, () => knownClis({}).get('aider').observer().observe(view));
      assert.equal(facts.waiting, undefined);
    }
  });
});

describe('fuzzed configs', () => {
  scratchEach();

  const WORDS = ['a', 'kind/b', 'core', 'clis', 'http://', '(', '//', '/*', '```'];
  const SHARED = {
    version: 1,
    state: { enabled: false, distraction_threshold: 5000, activity_check_interval: 100 },
    beta: { auto_spawn_on_message: true },
    limits: { message_size: 2048, queue_depth: 5 },
    redis: { prefix: 'shop:', project: 'shop' },
  };
  const USER = {
    ...SHARED,
    clis: { mine: { command: 'mine', args: ['-é'], process: 'mine$', dialogs: ['Sure\\?'], composer: '^> $' } },
    webhooks: { chat: { url: 'https://example.invalid/hook', events: ['needs-you'], token: 'word', timeout: 500 } },
    scripts: { mend: { command: ['/bin/true'], counts: [1], replace: true } },
    redis: { url: 'redis://example.invalid', host: 'box', accept_remote: true },
  };
  const MESH = {
    mesh: 'm',
    description: 'Größe',
    agents: ['a', 'kind/b', 'c'],
    entry_point: 'a',
    completion_agent: 'b',
    routing: { a: { complete: { b: 'Ready' } }, b: { complete: { core: 'Done' } } },
    coordinators: ['c'],
    review_loop: { implementers: ['a'], validators: ['b'], product_owner: 'c', confidence: 0.5, max_rounds: 3 },
  };
  const files = (value) => {
    const json = damagedJson(fc.constant(value), WORDS);
    return fc.oneof({ arbitrary: json, weight: 3 }, damagedBytes(damagedText(json, WORDS)));
  };
  const members = (count, member) => Array.from({ length: count }, (_, index) => member(index)).join(',\n');

  /** One line that a person can act on, and none of the engine's own words. */
  function checkProblem(text) {
    assert.match(text, /\.json:\d+/);
    assert.ok(isLine(text, 2000), `${JSON.stringify(text.slice(0, 300))} is one short line`);
  }

  function meshOrRefusal(workspace) {
    try {
      return readMesh(workspace, 'm');
    } catch (error) {
      assert.ok(error instanceof UserError && error.remedy !== '', error);
      return checkProblem(error.message);
    }
  }

  it('always give a whole policy, and take programs and servers only from the user', function () {
    const holds = (text, file) => {
      rmSync(this.workspace[file === 'config' ? 'userConfig' : 'config'], { force: true });
      this.write(this.workspace[file], text);
      const { policy, clis, webhooks, scripts, redis, problems } = loadConfig(this.workspace);
      problems.forEach(checkProblem);
      for (const [key, value] of Object.entries(DEFAULT_POLICY))
        assert.ok(
          typeof value === 'number' ? Number.isSafeInteger(policy[key]) && policy[key] >= 0 : typeof policy[key] === 'boolean',
          key,
        );
      if (file === 'config') assert.deepEqual([clis, webhooks, scripts, redis], [{}, {}, {}, undefined]);
      for (const { command, args } of knownClis(clis).values())
        assert.ok([command, ...args].every((word) => typeof word === 'string'));
      for (const { url } of Object.values(webhooks)) assert.match(new URL(url).protocol, /^https?:$/);
      for (const { command } of Object.values(scripts)) assert.equal(typeof command[0], 'string');
      assert.equal({}.polluted, undefined);
    };
    fc.assert(fc.property(files(USER), fc.constantFrom('config', 'userConfig'), holds), runs(200));
  });

  it('keep a right setting beside any wrong ones', function () {
    const objects = damagedJson(fc.constant(USER), WORDS).filter((text) => text.startsWith('{') && text.length > 2);
    const holds = (text) => {
      this.write(this.workspace.userConfig, `{"coordination":{"max_workers":17},${text.slice(1)}`);
      const { policy, problems } = loadConfig(this.workspace);
      if (!/nested too deeply/.test(problems[0])) assert.equal(policy.maxWorkers, 17);
    };
    fc.assert(fc.property(objects, holds), runs(150));
  });

  it('give a mesh whose every part names its own agents, or say where to mend it', function () {
    const agent = { name: 'a', options: { cli: 'codex', model: 'sonnet' } };
    let read = 0;
    const holds = ([meshText, agentText]) => {
      this.write(meshConfigPath(this.workspace, 'm'), meshText);
      this.write('project/meshes/agents/a/config.json', agentText);
      const mesh = meshOrRefusal(this.workspace);
      if (!mesh) return;
      read += 1;
      const names = mesh.agents.map(({ name }) => name);
      const { implementers = [], validators = [], productOwner } = mesh.reviewLoop ?? {};
      const named = [mesh.entryPoint, mesh.completionAgent, productOwner, mesh.coordinators, implementers, validators];
      for (const name of [...named.flat(), ...Object.keys(mesh.routing)].filter(Boolean)) assert.ok(names.includes(name), name);
      assert.equal(new Set(names).size, names.length);
      for (const { name, cli = 'a', model = 'a' } of mesh.agents)
        for (const word of [name, cli, model]) assert.match(word, /^\w\S*$/);
    };
    const pairs = fc.oneof(fc.tuple(files(MESH), fc.constant(agent)), fc.tuple(fc.constant(MESH), files(agent)));
    fc.assert(fc.property(pairs, holds), runs(200));
    assert.ok(read > 30);
  });

  it('route from an agent that is written with its category', function () {
    this.write(meshConfigPath(this.workspace, 'm'), { agents: ['kind/a'], routing: { 'kind/a': { done: { core: 'Always' } } } });
    assert.deepEqual(routesFrom(readMesh(this.workspace, 'm'), 'a'), { done: { core: 'Always' } });
  });

  it('are refused in the same words at any great depth', function () {
    for (const depth of [100, 2000, 3000, 4000, 6000, 100_000]) {
      this.write(meshConfigPath(this.workspace, 'm'), `{"agents":["a"],\n"extra":${nested(depth)}}`);
      assert.throws(() => readMesh(this.workspace, 'm'), /m\.json:2 is nested too deeply\. Check its brackets/);
    }
  });

  it('quote a key or a name as one short line', function () {
    const key = `\x1b[2J\n${'x'.repeat(10_000)}`;
    this.write(this.workspace.userConfig, { [key]: 1, clis: { [key]: {} } });
    assert.equal(loadConfig(this.workspace).problems.map(checkProblem).length, 2);
    for (const wrong of [{ mesh: key }, { entry_point: key }, { review_loop: { ...MESH.review_loop, [key]: 1 } }]) {
      this.write(meshConfigPath(this.workspace, 'm'), { ...MESH, ...wrong });
      assert.equal(meshOrRefusal(this.workspace), undefined);
    }
  });

  it('do not stall on thousands of mistakes, and report the first few', function () {
    this.write(
      this.workspace.config,
      `${'\n'.repeat(900_000)}{${members(9000, (index) => `"k${index}":1`)},"limits":{"queue_depth":5}}`,
    );
    const { problems, policy } = unstalled(this, () => loadConfig(this.workspace));
    assert.match(problems[0], /config\.json:900001: "k0" is not a setting/);
    assert.match(problems.at(-1), /The file has 8980 more mistakes/);
    assert.equal(policy.maxQueueDepth, 5);
    this.write(meshConfigPath(this.workspace, 'm'), `${'\n'.repeat(900_000)}{"agents":[${members(9000, () => '0')}]}`);
    assert.equal(
      unstalled(this, () => meshOrRefusal(this.workspace)),
      undefined,
    );
  });
});

describe('fuzzed requests of tx coord', () => {
  scratchEach();

  it('are each either well-typed, or set aside with one complaint, and hold up no other', function () {
    const asks = [
      { op: 'wait', coordinator: 'c', timeoutMs: 5 },
      { op: 'got', ack: 'é' },
      { op: 'retry', coordinator: 'c', file: 'a.ts', issues: ['Größe'], original: 'mesh/one', errorType: 'lint' },
      { op: 'resolve', file: 'a.ts', failed: false, note: 'Done' },
      { op: 'spawn', file: 'a.ts' },
      { op: 'signal', coordinator: 'c' },
      { op: 'status' },
    ].map((ask) => ({ v: 1, at: 1, agent: 'mesh/one', ...ask }));
    const ops = asks.map(({ op }) => op);
    const typeOf = (value) =>
      Array.isArray(value) ? [...new Set(['string', ...value.map(typeOf)])].join() + '[]' : typeof value;
    const example = Object.assign({}, ...asks);
    const folder = coordFolder(this.workspace, 'requests');
    this.write(join(folder, 'good.json'), asks[0]);
    const holds = (bytes) => {
      const path = this.write(join(folder, 'fuzzed.json'), bytes);
      const complaints = [];
      const received = new RequestFiles(this.workspace, (text) => complaints.push(text)).read(Date.now() + 10_000);
      const requestOf = (name) => received.find(({ id }) => id === name)?.request;
      const request = requestOf('fuzzed');
      assert.deepEqual([requestOf('good'), complaints.length, existsSync(path)], [asks[0], request ? 0 : 1, Boolean(request)]);
      if (!request) return assert.ok(isLine(complaints[0], 1000));
      assert.ok(ops.includes(request.op) && request.v === 1 && Number.isFinite(request.at));
      for (const [key, value] of Object.entries(request)) assert.equal(typeOf(value), typeOf(example[key]), key);
      assert.ok(!request.file?.includes('\n'));
    };
    fc.assert(fc.property(damagedBytes(damagedJson(oneOf(asks), ops)), holds), runs(200));
  });
});
