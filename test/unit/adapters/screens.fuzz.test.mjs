import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import * as claudeScreen from '../../../src/adapters/claude/screen.ts';
import * as codexScreen from '../../../src/adapters/codex/screen.ts';
import { knownClis } from '../../../src/adapters/registry.ts';
import { DEFAULT_POLICY } from '../../../src/core/policy.ts';
import { parseScreen } from '../../../src/system/screen.ts';
import { damagedText, runs } from '../../support/fuzzing.mjs';
import { filled, MIB, oneOf, recorded, unstalled } from '../../support/fuzz-helpers.mjs';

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
  const dialogs = Object.values(JSON.parse(readFileSync(join(import.meta.dirname, '../fixtures/dialogs.json'), 'utf8')));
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
