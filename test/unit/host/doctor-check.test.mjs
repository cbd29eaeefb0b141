import assert from 'node:assert/strict';
import { chmodSync } from 'node:fs';
import { versionOf } from '../../../src/host/doctor-check.ts';
import { checkClis } from '../../../src/host/doctor-clis.ts';
import { scratchEach } from '../../support/fixtures.mjs';

describe("a program's version", () => {
  scratchEach();

  for (const [printed, version] of [
    ['GitHub Copilot CLI 1.0.102.', '1.0.102'],
    ['tmux 3.3a', '3.3a'],
    ['2.1.358 (Claude Code)', '2.1.358'],
  ]) {
    it(`is ${version} in "${printed}"`, async function () {
      const program = this.write('program', `#!/bin/sh\necho '${printed}'\n`);
      chmodSync(program, 0o755);
      assert.equal((await versionOf(program, '--version', this.workspace)).version, version);
    });
  }

  for (const [script, waitMs, result, fix] of [
    ['sleep 5', 100, 'note', /Check again/],
    ['exit 1', undefined, 'fail', /npm install/],
  ]) {
    it(`is a ${result} when the CLI does "${script}"`, async function () {
      const command = this.write('program', `#!/bin/sh\n${script}\n`);
      chmodSync(command, 0o755);
      const workspace = { ...this.workspace, env: { PATH: '/usr/bin:/bin' } };
      const [check] = await checkClis(workspace, { clis: { claude: { command } } }, new Set(), waitMs);
      assert.equal(check.result, result);
      assert.match(check.fix, fix);
    });
  }
});
