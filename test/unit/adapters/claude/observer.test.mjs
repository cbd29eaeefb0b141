import assert from 'node:assert/strict';
import { join } from 'node:path';
import { projectFolder } from '../../../../src/adapters/claude/files.ts';
import { claude } from '../../../../src/adapters/claude/index.ts';
import { DEFAULT_POLICY } from '../../../../src/core/policy.ts';
import { jsonLines, scratchEach } from '../../../support/fixtures.mjs';

describe("Claude Code's idle status beside an open turn in its log", () => {
  scratchEach();
  const [sessionId, promptAt] = ['0a0a0a0a-session', 1_000_000];

  for (const [name, idleAt, afterMs, outcome] of [
    ['is a turn that has just begun, if the status is the older', promptAt - 3000, 600, 'open'],
    ['is an early Esc, if the status is the newer', promptAt + 100, 600, 'interrupted'],
    ['is an early Esc too, if no newer status ever comes', promptAt - 3000, 6000, 'interrupted'],
  ]) {
    it(name, async function () {
      const [home, cwd] = [join(this.folder, '.claude'), this.workspace.root];
      const prompt = {
        type: 'user',
        sessionId,
        timestamp: new Date(promptAt).toISOString(),
        message: { content: '[tx n1] Reminder' },
      };
      this.write(join(projectFolder(home, cwd), `${sessionId}.jsonl`), jsonLines([prompt]));
      this.write(join(home, 'sessions/7.json'), { sessionId, cwd, status: 'idle', statusUpdatedAt: idleAt });
      const process = { pid: 7, birth: '1', startedAt: 0, argv: ['claude'] };
      const observer = claude.observer({ process, cwd, env: { HOME: this.folder }, known: { started: true } });
      const now = promptAt + afterMs;
      const { facts } = await observer.observe({ pane: { drawnAt: now }, now, lookedAt: now, policy: DEFAULT_POLICY });
      assert.equal(facts.turn.outcome, outcome);
    });
  }
});
