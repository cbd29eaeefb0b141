// What differs on a Mac, on samples written from its manual pages and from the source of its ps and of tmux.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findAgentProcess, knownClis } from '../../src/adapters/registry.ts';
import { endingOf } from '../../src/core/agent/ending.ts';
import { splitCommandLine } from '../../src/system/command-line.ts';
import { parseOpenFiles, parseProcessList } from '../../src/system/processes-ps.ts';
import { signalNumber } from '../../src/system/signals.ts';
import { PathWatcher } from '../../src/system/watch.ts';
import { remove } from '../support/remove.mjs';
import { until } from '../support/until.mjs';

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

describe('on a Mac,', () => {
  it("lsof's answer for several processes is told apart", () => {
    const output = 'p7\nfcwd\nn/Users/a b\nf3\nn->0x1f\nf9\nn/Users/a b/rollout.jsonl\np8\nf0\nn/dev/ttys003';
    assert.deepEqual(Object.fromEntries(parseOpenFiles(output)), {
      7: ['/Users/a b', '/Users/a b/rollout.jsonl'],
      8: ['/dev/ttys003'],
    });
  });

  it('a signal that tmux names gets the number that it has there', () => {
    const table = { SIGINT: 2, SIGKILL: 9, SIGBUS: 10, SIGUSR1: 30 };
    const numbers = ['int', 'KILL', 'bus', 'usr1', '15', 'emt'].map((text) => signalNumber(text, table));
    assert.deepEqual(numbers, [2, 9, 10, 30, 15, 0]);
    const ending = (text) => endingOf({ pane: { alternateScreen: false }, exit: { signal: signalNumber(text) }, spawned: true });
    assert.deepEqual(['int', 'kill', 'emt'].map(ending), ['exited', 'crashed', 'crashed']);
  });
});

describe("on a Mac, where a folder's watch misses appends, a log that stays open", () => {
  const { watch } = fs;
  let folder, watcher;
  beforeEach(() => {
    folder = fs.mkdtempSync(join(tmpdir(), 'tx-watch-'));
    fs.watch = (path, options, listener) =>
      watch(path, options, (event, name) => (path !== folder || event === 'rename') && listener(event, name));
    syncBuiltinESMExports();
    watcher = new PathWatcher();
  });
  afterEach(async () => {
    fs.watch = watch;
    syncBuiltinESMExports();
    watcher.close();
    await remove(folder);
  });

  it('is heard, whether it was there, came later, or took the place of another', async () => {
    const log = join(folder, 'rollout.jsonl');
    let heard;
    const listener = () => (heard = fs.existsSync(log) ? fs.readFileSync(log, 'utf8') : undefined);
    fs.writeFileSync(log, '');
    watcher.set(listener, [log]);
    const replace = () => {
      fs.writeFileSync(`${log}.new`, '');
      fs.renameSync(`${log}.new`, log);
    };
    for (const [name, change] of Object.entries({ there: () => {}, later: () => fs.rmSync(log), replaced: replace })) {
      change();
      const file = fs.openSync(log, 'a');
      // The folder's own event may tell of the first line, but not of those after it.
      for (const line of [1, 2, 3].map((number) => `${name} ${number}\n`)) {
        fs.writeSync(file, line);
        await until(() => heard?.endsWith(line), line, 10_000);
      }
      fs.closeSync(file);
    }
  });
});
