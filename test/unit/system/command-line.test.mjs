// What differs on a Mac, on samples written from its manual pages and from the source of its ps and of tmux.
import assert from 'node:assert/strict';
import { findAgentProcess, knownClis } from '../../../src/adapters/registry.ts';
import { splitCommandLine } from '../../../src/system/command-line.ts';
import { parseProcessList } from '../../../src/system/processes-ps.ts';

describe('on a Mac, a command line from ps', () => {
  const support = '/Users/a b/Library/Application Support';
  const samples = [
    ['/Users/a b/.local/bin/claude', '--resume', 'x'],
    ['/Users/a  b/OneDrive - Work/bin/codex', 'exec', 'src/a.ts'],
    [`${support}/fnm/bin/node`, '--no-warnings', `${support}/npm/bin/codex`, 'resume'],
    ['node', `${support}/npm/bin/gemini`],
    ['/Applications/Code.app/Code Helper (Plugin)', '/Users/a b/tx.js', 'serve'],
    ['/usr/bin/vim', 'notes/claude'],
  ];
  for (const argv of samples) {
    it(`is split into ${JSON.stringify(argv)}`, () => {
      const isFile = (path) => argv.includes(path);
      assert.deepEqual(splitCommandLine(argv.join(' '), isFile), argv);
    });
  }

  // None of these files exists, as after a CLI has updated itself.
  for (const [line, wanted] of [
    ['/Users/a b/.local/share/claude/versions/2.1.358 --model opus', 'claude'],
    [`${support}/fnm/bin/node ${support}/npm/bin/codex resume`, 'codex'],
    [`node ${support}/npm/bin/codex exec hello`, undefined],
    ['/Users/a b/bin/claude -p hello', undefined],
    ['/Users/a b/bin/less /Users/a b/bin/claude', undefined],
    ['/Users/claude b/bin/vim', undefined],
  ]) {
    it(`${line} is ${wanted ?? 'no agent'}`, () => {
      const tree = parseProcessList(`  501   400   501   501 S+      03:04 ttys003  Fri Dec  4 09:00:00 2026     ${line}\n`, 1e9);
      assert.equal(tree.length, 1);
      assert.equal(findAgentProcess(tree, knownClis({}).values())?.cli.name, wanted);
    });
  }
});
