import assert from 'node:assert/strict';
import { appendFileSync, existsSync, mkdirSync, statSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { boundArchive } from '../../../src/storage/archive-bound.ts';
import { keepOwnText } from '../../../src/storage/own-texts.ts';
import { readTaskArchive, taskArchiveFiles } from '../../../src/storage/task-archive-reader.ts';
import { archiveTasks } from '../../../src/storage/task-archive.ts';
import { aTask, scratchEach } from '../../support/fixtures.mjs';

const MIB = 1024 * 1024;
const LONG_TEXT = 'word '.repeat(20_000).trim();

describe('the archive of tasks', () => {
  scratchEach();

  function archive({ workspace }, records, id) {
    const file = keepOwnText(workspace, id, LONG_TEXT);
    const task = aTask(id, { text: LONG_TEXT, file, outcome: 'done' });
    records.putTask(task);
    archiveTasks(workspace, records, [task], MIB);
    return join(workspace.messages, file);
  }

  it('keeps the whole text, also after a line that was cut short', async function () {
    const { records } = this.runtime();
    const file = archive(this, records, 'a');
    appendFileSync(taskArchiveFiles(this.workspace)[0], '\n{"v":1,"id":"cut');
    archive(this, records, 'b');
    const tasks = await readTaskArchive(this.workspace);
    assert.deepEqual(
      [tasks.map(({ id }) => id), tasks[0].text === LONG_TEXT, records.tasks(), existsSync(file)],
      [['a', 'b'], true, [], false],
    );
  });

  it('loses its oldest messages and tasks past the bound, and nothing below it', async function () {
    const { records } = this.runtime();
    const message = this.write(join(this.workspace.shared, 'archive/2020-01/old.md'), 'Hello');
    for (let index = 0; index < 30; index += 1) archive(this, records, `t${index}`);
    for (const [index, path] of [message, ...taskArchiveFiles(this.workspace)].entries()) utimesSync(path, index, index);
    assert.equal(await boundArchive(this.workspace, 10 * MIB), 0);
    await boundArchive(this.workspace, MIB);
    const ids = (await readTaskArchive(this.workspace)).map(({ id }) => id);
    const size = taskArchiveFiles(this.workspace).reduce((sum, path) => sum + statSync(path).size, 0);
    assert.deepEqual([existsSync(message), ids[0], ids.at(-1), size <= MIB], [false, 't21', 't29', true]);
  });

  it('deletes nothing behind a link', async function () {
    const theirs = this.write('elsewhere/big.md', 'x'.repeat(2 * MIB));
    mkdirSync(join(this.workspace.shared, 'archive'), { recursive: true });
    symlinkSync(join(this.folder, 'elsewhere'), join(this.workspace.shared, 'archive/2020-01'));
    await assert.rejects(boundArchive(this.workspace, MIB), /link/);
    assert.ok(existsSync(theirs));
  });
});
