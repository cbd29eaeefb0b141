// What differs on a Mac, on samples written from its manual pages and from the source of its ps and of tmux.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PathWatcher } from '../../../src/system/watch.ts';
import { remove } from '../../support/remove.mjs';
import { until } from '../../support/until.mjs';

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
