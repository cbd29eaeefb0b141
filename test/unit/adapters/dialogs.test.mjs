import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { claude } from '../../../src/adapters/claude/index.ts';
import { codex } from '../../../src/adapters/codex/index.ts';

const SCREENS = JSON.parse(readFileSync(join(import.meta.dirname, '../fixtures/dialogs.json'), 'utf8'));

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
