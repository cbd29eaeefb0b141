import assert from 'node:assert/strict';
import { findAgentProcess, knownClis } from '../../../src/adapters/registry.ts';
import { parseProcessList } from '../../../src/system/processes-ps.ts';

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
