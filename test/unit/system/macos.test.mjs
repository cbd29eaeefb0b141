// What differs on a Mac, on samples written from its manual pages and from the source of its ps and of tmux.
import assert from 'node:assert/strict';
import { endingOf } from '../../../src/core/agent/process-ending.ts';
import { signalNumber } from '../../../src/system/panes.ts';
import { parseWritableFiles } from '../../../src/system/processes-ps.ts';

describe('on a Mac,', () => {
  it("lsof's answer for several processes is told apart", () => {
    const output =
      'p7\nfcwd\na \nn/Users/a b\nf3\nau\nn->0x1f\nf8\nar\nn/Users/a b/old.jsonl\nf9\naw\nn/Users/a b/rollout.jsonl\np8\nf0\nau\nn/dev/ttys003';
    assert.deepEqual(Object.fromEntries(parseWritableFiles(output)), {
      7: ['/Users/a b/rollout.jsonl'],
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
