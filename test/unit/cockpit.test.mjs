import assert from 'node:assert/strict';
import { appendFileSync, readdirSync, readFileSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { claude } from '../../src/adapters/claude/index.ts';
import { codex } from '../../src/adapters/codex/index.ts';
import { longTurnOf, needsOf } from '../../src/core/views/needs.ts';
import { agentView, iso } from '../../src/core/views/snapshot.ts';
import { addEntry, emptyTimeline, parseEntry, totalsOf } from '../../src/core/views/timeline.ts';
import { JOURNAL_LIMITS, JournalReader, JournalWriter } from '../../src/storage/journal.ts';
import { openWorkspace } from '../../src/storage/workspace.ts';
import { anAgent, scratchEach } from '../support/fixtures.mjs';

const SCREENS = JSON.parse(readFileSync(join(import.meta.dirname, 'fixtures/dialogs.json'), 'utf8'));

describe('a dialog on the screen', () => {
  const read = (name, edit = (lines) => lines) =>
    ({ claude, codex })[name.split(' ')[0]].typing.menu({ lines: edit(SCREENS[name]) });
  const gist = (menu) => menu && [menu.subject, menu.choices.map(({ key }) => key).join('')];

  for (const [name, expected] of Object.entries({
    'claude bash': ['touch marker.txt', '1234'],
    'claude question': ['Which database 1?', '12'],
    'claude many': undefined,
    'claude long': undefined,
    'codex bash': ['touch ../marker.txt', '123'],
    'codex two': ['Which database 1?', '123'],
    'codex long': undefined,
  }))
    it(`${name} is ${expected ? 'read' : 'left to the terminal'}`, () => assert.deepEqual(gist(read(name)), expected));

  it('is read whole though its command imitates a rule, a choice or a heading', () => {
    for (const name of ['claude multi', 'codex multi']) assert.match(read(name).text.join('\n'), /touch \S*a\.txt.*1\. Yes" >/s);
    const forged = read('codex multi', (lines) =>
      lines.map((line) => (line.includes('echo') ? '  Would you like to run the following command?' : line)),
    );
    assert.match(forged.text.join('\n'), /touch \.\.\/a\.txt/);
  });

  it('is left to the terminal when its top is off the screen, or the cursor is in a text field', () => {
    const moved = (lines) => lines.map((line) => line.replace('❯ 1. SQ', '  1. SQ').replace('  3. Type', '❯ 3. Type'));
    assert.deepEqual(
      [
        read('claude bash', (lines) => lines.slice(-10)),
        read('codex bash', (lines) => lines.slice(-9)),
        read('claude question', moved),
      ],
      Array(3).fill(undefined),
    );
  });
});

describe('what needs a person', () => {
  const view = (id, fields, more) => ({ ...agentView(anAgent(id, fields), [], { hasPane: true }), ...more });

  it('is listed by the length of its wait, without what cannot be vouched for', () => {
    const agents = [
      view('m/a', { state: 'blocked', reason: 'permission', since: 30 }, { prompt: 'rm -r build' }),
      view('m/b', { state: 'error', reason: 'crashed', since: 10 }),
      view('m/c', { state: 'blocked', reason: 'signal' }),
      view('far:m/d', { state: 'error', reason: 'crashed' }, { stale: true }),
    ];
    const notices = [
      { id: 'q', kind: 'question', text: 'm/c asks: Ship it?', question: { from: 'm/c', text: 'Ship it?' }, message: 'm1' },
      { id: 'n', kind: 'message', text: 'Done' },
    ];
    assert.deepEqual(
      needsOf({ agents, notices, messages: [{ id: 'm1', at: iso(20) }] }).map(({ text }) => text),
      ['m/b: crashed', 'Ship it?', 'rm -r build'],
    );
  });

  it('shows the whole sentence of a question that an older owner sends without its parts', () => {
    const notices = [{ id: 'q', kind: 'question', text: 'm/c asks: Ship it?' }];
    assert.equal(needsOf({ agents: [], notices, messages: [] })[0].text, 'm/c asks: Ship it?');
  });

  it('counts a turn from its start, through its dialogs', () => {
    const moves = [
      ['ready', 0],
      ['working', 1000],
      ['blocked', 2000, 'permission'],
      ['working', 3000],
      ['ready', 9000],
    ];
    const history = moves.map(([to, at, reason]) => ({ to, at, reason }));
    assert.deepEqual(
      [history, [history[0], history[4]]].map((each) => longTurnOf(view('m/a', { since: 9000, history: each }))),
      [8000, undefined],
    );
  });
});

describe('the timeline', () => {
  const state = (seconds, to, reason = '', task = 'Notes') => [seconds * 1000, 'state', 'm/a', to, reason, task, ''];
  function fold(entries) {
    const timeline = emptyTimeline();
    for (const entry of entries) addEntry(timeline, parseEntry(JSON.stringify(entry)));
    return timeline;
  }
  const spans = (entries) =>
    fold(entries)
      .lanes.get('m/a')
      .spans.map(({ state: name, from, to }) => `${name} ${from / 1000}-${to / 1000}`);

  it('adds up where the time went, and which nudges worked', () => {
    const nudge = (seconds) => [seconds * 1000, 'nudge', 'm/a'];
    const stops = [
      state(20, 'distracted', 'dropped-task'),
      nudge(25),
      state(25, 'working'),
      state(35, 'distracted', 'dropped-task'),
      nudge(40),
    ];
    const timeline = fold([
      state(0, 'working'),
      state(10, 'blocked', 'permission'),
      ...stops,
      state(40, 'working'),
      state(49, 'completing'),
      state(50, 'ready', '', ''),
    ]);
    assert.deepEqual(totalsOf([timeline], 5000, 60_000, 60_000), {
      ms: { working: 25_000, person: 10_000, distracted: 10_000, error: 0, waiting: 0, idle: 10_000 },
      nudges: { sent: 2, worked: 1 },
    });
  });

  it('leaves a gap where nobody was looking, and none at a takeover or a new file', () => {
    const again = (seconds) => [[seconds * 1000, 'start'], state(seconds, 'working')];
    assert.deepEqual(
      spans([
        state(0, 'working'),
        state(20, 'working'),
        ...again(21),
        [50_000, 'beat'],
        ...again(70),
        [80_000, 'beat'],
        state(900, 'ready'),
      ]),
      ['working 0-50', 'working 70-80', 'ready 900-Infinity'],
    );
    assert.equal(totalsOf([fold([state(0, 'working'), [30_000, 'beat']])], 0, 1e7, 1e7).ms.working, 30_000);
  });

  it('keeps spans in order when the clock is set back', () =>
    assert.deepEqual(spans([state(10, 'working'), state(20, 'ready'), state(5, 'working'), state(30, 'killed')]), [
      'working 10-20',
      'working 20-30',
    ]));
});

describe('the journal', () => {
  scratchEach();
  const read = async (reader) => {
    const lines = [];
    await reader.read((more) => lines.push(...more));
    return lines.map(parseEntry).filter(Boolean);
  };

  it('opens version 1, follows new files, and passes over damage and later formats', async function () {
    const path = (number) => join(this.workspace.private, 'journal', `000000000000${number}.jsonl`);
    this.write(
      path(1),
      '{"format":"tx-journal","version":1}\n[1,"start"]\n[2,"state","m/a","blocked","permission","Notes","ls"]\n[3,"sta\n[4,"nudge",7]\n[5,"new","m/a"]\n',
    );
    const reader = new JournalReader(this.workspace);
    assert.deepEqual(await read(reader), [
      [1, 'start'],
      [2, 'state', 'm/a', 'blocked', 'permission', 'Notes', 'ls'],
    ]);
    appendFileSync(path(1), '[6,"beat"]\n[7,"be');
    this.write(path(2), '{"format":"tx-journal","version":2}\n[8,"beat"]\n');
    new JournalWriter(this.workspace).append([[9, 'beat']], 9, () => [[9, 'reset', 'm/a']]);
    assert.deepEqual(await read(reader), [
      [6, 'beat'],
      [9, 'beat'],
      [9, 'reset', 'm/a'],
    ]);
  });

  it('stays within its limits of age and size', function () {
    const folder = join(this.workspace.private, 'journal');
    utimesSync(this.write(join(folder, '0000000000001.jsonl'), 'old'), 1, 1);
    const writer = new JournalWriter(this.workspace);
    for (let count = 0; count < 30; count += 1) writer.append([[0, 'doing', 'm/a', 'x'.repeat(2_100_000)]], Date.now(), () => []);
    const sizes = readdirSync(folder).map((name) => readFileSync(join(folder, name)).length);
    assert.deepEqual([sizes.length, sizes.reduce((sum, size) => sum + size) < JOURNAL_LIMITS.bytes], [23, true]);
  });
});

describe('Windows', () => {
  it('is told plainly that it needs WSL', () => {
    const real = Object.getOwnPropertyDescriptor(process, 'platform');
    Object.defineProperty(process, 'platform', { value: 'win32' });
    try {
      assert.throws(() => openWorkspace('/', {}), /does not run on Windows itself.*wsl --install/);
    } finally {
      Object.defineProperty(process, 'platform', real);
    }
  });
});
