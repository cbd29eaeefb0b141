import assert from 'node:assert/strict';
import { claude } from '../../../src/adapters/claude/index.ts';
import { codex } from '../../../src/adapters/codex/index.ts';
import { parseScreen } from '../../../src/system/screen.ts';
import { readRecording, screenOf } from '../../support/replay.mjs';

describe('the composer on recorded screens', () => {
  const [empty, absent, draft] = [{ kind: 'empty' }, { kind: 'absent' }, (text) => ({ kind: 'draft', text })];
  for (const [name, atMs, wanted] of [
    ['claude/simple-turn', 1500, empty],
    ['claude/suggestion', Infinity, empty],
    ['claude/draft', Infinity, draft('Now please refactor the')],
    ['claude/interrupt-early', Infinity, draft('Say hello')],
    ['claude/permission-prompt', 9000, absent],
    ['claude/narrow', 9000, absent],
    ['claude/question', 8000, absent],
    ['claude/trust-dialog', 4000, absent],
    ['claude/startup-dialog', 4000, absent],
    ['claude/slash-local', 14_000, absent],
    ['codex/simple-turn', 2000, empty],
    ['codex/draft', Infinity, draft('Now please refactor the')],
    ['codex/rewind', 16_500, draft('Say goodbye')],
    ['codex/rewind', 13_000, absent],
    ['codex/permission-prompt', 9000, absent],
    ['codex/question', 12_000, absent],
    ['codex/trust-dialog', 4000, absent],
    ['codex/direct-tools', 3000, absent],
    ['codex/clean-exit', Infinity, absent],
  ]) {
    it(`${name} at ${atMs}: ${wanted.kind}`, () => {
      const screen = screenOf(readRecording(name).findLast(({ kind, t }) => kind === 'screen' && t <= atMs));
      assert.deepEqual((name.startsWith('codex') ? codex : claude).typing.composer(screen), wanted);
    });
  }

  const between = (line, x) => claude.typing.composer(parseScreen(`────\n${line}\n────`, { x, y: 1, visible: false })).kind;
  it('takes a draft with the cursor at its start, a draft of spaces and a coloured one for drafts', () => {
    assert.deepEqual(
      [between('❯ \x1b[7mh\x1b[0mello', 2), between('❯', 5), between('❯ \x1b[38;2;2;2;2mhello', 2)],
      ['draft', 'draft', 'draft'],
    );
  });

  it('needs no lower rule when the cursor is on the last row', () => {
    const kinds = [1, 0].map((y) => claude.typing.composer(parseScreen('────\n❯ ', { x: 2, y, visible: false })).kind);
    assert.deepEqual(kinds, ['empty', 'absent']);
  });

  it('takes shell mode for no composer', () => assert.equal(between('! ', 2), 'absent'));
});
