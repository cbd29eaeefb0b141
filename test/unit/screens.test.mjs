import assert from 'node:assert/strict';
import { claude } from '../../src/adapters/claude/index.ts';
import { codex } from '../../src/adapters/codex/index.ts';
import { findAgentProcess, knownClis } from '../../src/adapters/registry.ts';
import { parseProcessList } from '../../src/system/processes-ps.ts';
import { parseScreen } from '../../src/system/screen.ts';
import { readRecording, screenOf } from '../support/replay.mjs';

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

describe('recognising a CLI', () => {
  const clis = knownClis({ robot: { process: 'robot\\.jar' }, goose: {} });
  const find = (...commands) => {
    const tree = commands.map((command, index) => ({
      pid: index + 1,
      parent: index,
      name: '',
      argv: command.split(' '),
      foreground: true,
    }));
    const found = findAgentProcess(tree, clis.values());
    return found && `${found.cli.name} ${found.process.pid}`;
  };
  for (const [commands, wanted] of [
    [['bash', 'claude --resume'], 'claude 2'],
    [['node --no-warnings /lib/node_modules/@anthropic-ai/claude-code/cli.js'], 'claude 1'],
    [['node /bin/codex', '/vendor/codex --no-daemon'], 'codex 2'],
    [['claude', 'bash -c x', 'codex'], 'claude 1'],
    [['/bin/opencode.exe'], 'opencode 1'],
    [['node /usr/bin/gemini'], 'gemini 1'],
    [['/usr/bin/python3.11 /home/dev/.local/bin/aider'], 'aider 1'],
    [['goose session'], 'goose 1'],
    [['java -jar robot.jar'], 'robot 1'],
    [['vim claude'], undefined],
    [['claude -p hello'], undefined],
    [['node /bin/codex exec hello', '/vendor/codex exec hello'], undefined],
  ]) {
    it(`${commands.join(' > ')}: ${wanted}`, () => assert.equal(find(...commands), wanted));
  }

  it('reads ps in the form that macOS documents', () => {
    const [process] = parseProcessList(
      '  501   400   501   400 T    1-02:03:04 ttys003  Fri Dec  4 09:00:00 2026     /opt/claude --resume\n',
      1e9,
    );
    const { pid, stopped, foreground, argv, birth, startedAt } = process;
    const wanted = [501, true, false, ['/opt/claude', '--resume'], 'Fri Dec 4 09:00:00 2026', 1e9 - 93_785_000];
    assert.deepEqual([pid, stopped, foreground, argv, birth, startedAt], wanted);
  });
});
