import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { parse } from 'smol-toml';
import { readCommandLine } from '../../../../src/adapters/codex/command-line.ts';
import { launchArgs } from '../../../../src/adapters/codex/launch.ts';
import { codex } from '../../../../src/adapters/codex/index.ts';
import { chooseKeys } from '../../../../src/adapters/codex/keymap.ts';
import { readLeftThread, readTitle, showsWork } from '../../../../src/adapters/codex/screen.ts';
import { readSettings, settingOf } from '../../../../src/adapters/codex/settings.ts';

describe("Codex's command line", () => {
  const conversations = ['', 'resume --last', '-m exec', '-p review fork', '-- exec', 'explain exec --help', '--cd=e'];
  const others = ['agents', '-m x exec hi', '-mx e', '--model=x --search review', '-c a=b --oss app-server', '-m x -V', 'cloud'];
  for (const line of [...conversations, ...others]) {
    it(`"codex ${line}" is ${others.includes(line) ? 'no' : 'a'} conversation`, () => {
      assert.equal(codex.recognises({ argv: `codex ${line}`.trim().split(' ') }), conversations.includes(line));
    });
  }
});

describe("Codex's keys", () => {
  for (const [keymap, situation, submit, interrupt] of [
    ['', {}, 'Tab', ['Escape']],
    ['', { inserting: true }, 'Tab', ['Escape', 'Escape']],
    ['chat.interrupt_turn = "F12"', { inserting: true }, 'Tab', ['F12']],
    ['chat.interrupt_turn = ["ctrl-enter", "ctrl-x i"]', {}, 'Tab', ['C-x', 'i']],
    ['chat.interrupt_turn = "ctrl-x y"', {}, 'Tab', undefined],
    ['chat.interrupt_turn = []', {}, 'Tab', undefined],
    ['chat.interrupt_turn = "a ; kill-server"', {}, 'Tab', undefined],
    ['global.queue = "ctrl-q"', {}, 'C-q', ['Escape']],
    ['global.queue = "ctrl-q"\ncomposer.queue = "alt-f2"', {}, 'M-F2', ['Escape']],
    ['composer = { queue = "enter", submit = "tab" }', {}, 'Tab', ['Escape']],
    ['composer.queue = []', {}, undefined, ['Escape']],
    ['composer.queue = []', { idle: true }, 'Enter', ['Escape']],
    ['approval.approve = "tab"', {}, undefined, ['Escape']],
    ['composer = { queue = [], submit = "shift-enter" }', { idle: true }, undefined, ['Escape']],
  ]) {
    it(`${JSON.stringify([keymap, situation])} submits with ${submit}, and interrupts with ${interrupt}`, () => {
      assert.deepEqual(chooseKeys([parse(`[tui.keymap]\n${keymap}`)], situation), { submit, interrupt });
    });
  }
});

describe("Codex's signs of work", () => {
  const screen = (above, footer = '? for shortcuts') => ({ lines: [above, '───', '› Ask Codex', '───', `  ${footer}`] });
  for (const [above, footer, wanted] of [
    ['Working (4s • esc to interrupt)', undefined, true],
    ['◦ Working (1m 4s • ^x i to interrupt)', undefined, true],
    ['Working (0s • ctrl + q to interrupt)', undefined, true],
    ['• Working (4s)', undefined, true],
    ['Reading the tests (4s)', undefined, true],
    ['• Half an answer', '← for agents · f12 to interrupt', true],
    ['• The tests pass (4s)', undefined, false],
    ['• Press esc to interrupt', undefined, false],
    ['› Why "Working (4s • esc to interrupt)"?', undefined, false],
    ['Reconnecting to server… (1s)', undefined, false],
  ]) {
    it(`"${above}" is ${wanted ? 'work' : 'no work'}`, () => assert.equal(showsWork(screen(above, footer)), wanted));
  }

  it('finds the spinner anywhere in a title, and takes no folder for a run state', () => {
    assert.deepEqual(
      ['project ⠋', 'Notes | Working'].map((title) => readTitle(title).busy),
      [true, false],
    );
  });
});

describe('Codex 0.140', () => {
  function outcome(...events) {
    const payloads = [{ type: 'task_started' }, { type: 'user_message', message: 'Go' }, ...events];
    payloads.push({ type: 'task_complete', last_agent_message: null });
    const parser = codex.log.parser();
    return payloads.flatMap((payload) => parser({ type: 'event_msg', payload })).at(-1).outcome;
  }

  it('logs no errors, so a prompt that nothing follows has failed or met the limit', () => {
    const limit = { type: 'token_count', info: null, rate_limits: { primary: { used_percent: 100, resets_at: 1798289851 } } };
    assert.deepEqual([outcome(), outcome(limit), outcome({ type: 'agent_message' }, limit)], ['failed', 'limited', 'done']);
  });

  it('names the thread that /clear has left, until the next prompt', () => {
    const id = '01a2b1ff-a242-7891-a763-6c3a408816c2';
    const lines = [`To continue this session, run codex resume ${id}`, '', '› Explain this codebase'];
    assert.deepEqual([readLeftThread({ lines }), readLeftThread({ lines: [...lines, '• OK', '›'] })], [id, undefined]);
  });
});

describe("Codex's files", () => {
  let home;
  beforeEach(() => (home = mkdtempSync(join(tmpdir(), 'codex-'))));
  afterEach(() => rmSync(home, { recursive: true }));

  function write(path, text) {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    writeFileSync(join(home, path), text, { mode: 0o755 });
    return join(home, path);
  }

  it('rank an override, a trusted project, a profile and the user config in that order', () => {
    write('config.toml', `model = "user"\n[projects.${JSON.stringify(join(home, 'trusted'))}]\ntrust_level = "trusted"`);
    write('mine.config.toml', 'model = "profile"');
    write('broken.config.toml', 'model = = 1');
    write('trusted/.git', '');
    for (const project of ['trusted', 'cloned']) write(`${project}/.codex/config.toml`, 'model = "project"');
    const model = (folder, ...args) => settingOf(readSettings(home, join(home, folder), readCommandLine(args)), 'model');
    assert.deepEqual(
      [
        model('trusted', '-c', 'model="first"', '--config=model=last'),
        model('trusted/src', '-p', 'mine'),
        model('cloned', '-C', '../trusted'),
        model('cloned', '-p', 'mine'),
        model('cloned', '-p', 'broken'),
      ],
      ['last', 'project', 'project', 'profile', 'user'],
    );
  });

  const launch = (help) =>
    launchArgs({
      program: write('codex', `#!/bin/sh\necho '${help}'\n`),
      env: { CODEX_HOME: home },
      briefing: 'You are m/a.',
      path: '/bin',
      extraFolders: [],
    });

  it('give a spawn only the options that the installed release lists', async () => {
    assert.deepEqual((await launch('-c, --config --no-daemon')).slice(0, 2), ['--no-daemon', '-c']);
    assert.equal((await launch('-c, --config')).includes('--no-daemon'), false);
    assert.deepEqual(await launch('--model --no-daemon'), ['--no-daemon', 'You are m/a.']);
  });

  it("keep the person's standing instructions before the briefing", async () => {
    write('config.toml', 'developer_instructions = "Be brief."');
    assert.equal((await launch('--config')).at(-1), 'developer_instructions="Be brief.\\n\\nYou are m/a."');
  });
});
