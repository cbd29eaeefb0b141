import assert from 'node:assert/strict';
import { heldThreads } from '../../../../src/adapters/codex/threads.ts';

const [OWN, OTHER] = ['01a2c5f6-0221-7220-8444-8891b92ae159', '01a2c5f5-f8d3-7593-bc7f-0f4331163d0f'];
const lock = (name) => `/home/a/.codex/thread-writer-locks/${name}.lock`;
const rollout = `/home/a/.codex/sessions/2026/12/30/rollout-2026-12-30T07-59-21-${OWN}.jsonl`;

async function threadsWith(...paths) {
  const processes = { writableFiles: async (_pid, pattern) => paths.filter((path) => pattern.test(path)) };
  return Object.fromEntries(await heldThreads(processes, 1));
}

describe("a Codex process's threads", () => {
  it('are those whose lock or rollout it holds', async () => {
    assert.deepEqual(await threadsWith(lock(OWN), rollout, lock(OTHER)), { [OWN]: rollout, [OTHER]: undefined });
  });

  it('do not include one whose lock it only tries, while it looks for stale locks', async () => {
    assert.deepEqual(await threadsWith(lock(OWN), rollout, lock('.coordination'), lock(OTHER)), { [OWN]: rollout });
  });
});
