import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CodexPin } from '../../../../src/adapters/codex/pin.ts';

const [MAIN, CHILD, GRANDCHILD] = ['f6', 'f7', 'f8'].map((part) => `01a2c5${part}-0221-7220-8444-8891b92ae159`);
const [PROCESS, DAEMON] = [1, 2];

for (const [name, holder] of Object.entries({ 'its own turns': PROCESS, 'the daemon': DAEMON })) {
  describe(`the conversation of a Codex with ${name}, while a sub-agent is on show`, () => {
    let home, held, pin, main;

    function rollout(id, parent) {
      const path = join(home, `rollout-2026-12-30T07-59-21-${id}.jsonl`);
      writeFileSync(path, `${JSON.stringify({ type: 'session_meta', payload: { id, parent_thread_id: parent } })}\n`);
      return path;
    }

    async function logWhileShowing(thread, ...paths) {
      held = paths;
      await pin.update({ thread: thread.slice(0, 29) }, 0, true);
      return pin.log?.path;
    }

    beforeEach(() => {
      home = mkdtempSync(join(tmpdir(), 'codex-'));
      mkdirSync(join(home, 'app-server-daemon'));
      writeFileSync(join(home, 'app-server-daemon/daemon.pid'), JSON.stringify({ pid: DAEMON }));
      const processes = { writableFiles: async (pid) => (pid === holder ? held : []) };
      pin = new CodexPin({ process: { pid: PROCESS }, processes, known: {} }, home);
      main = rollout(MAIN);
    });
    afterEach(() => rmSync(home, { recursive: true }));

    it('stays if the sub-agent has begun since the last look, and when its file is closed', async () => {
      assert.equal(await logWhileShowing(MAIN, main), main);
      assert.equal(await logWhileShowing(CHILD, main, rollout(CHILD, MAIN)), main);
      assert.equal(await logWhileShowing(CHILD, main), main);
      assert.equal(await logWhileShowing(CHILD, main), main);
    });

    it('comes back once the sub-agent has written its first line', async () => {
      await logWhileShowing(MAIN, main);
      await logWhileShowing(CHILD, main, join(home, `thread-writer-locks/${CHILD}.lock`));
      assert.equal(await logWhileShowing(CHILD, main, rollout(CHILD, MAIN)), main);
    });

    it("is found at the first look, also from a sub-agent's sub-agent", async () => {
      assert.equal(await logWhileShowing(GRANDCHILD, main, rollout(CHILD, MAIN), rollout(GRANDCHILD, CHILD)), main);
    });
  });
}
