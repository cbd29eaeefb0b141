import assert from 'node:assert/strict';
import { appendFileSync, readdirSync, readFileSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { parseEntry } from '../../../src/core/views/timeline.ts';
import { JOURNAL_LIMITS, JournalReader, JournalWriter } from '../../../src/storage/journal.ts';
import { scratchEach } from '../../support/fixtures.mjs';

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
