import assert from 'node:assert/strict';
import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { DEFAULT_POLICY } from '../../../src/core/policy.ts';
import { loadConfig } from '../../../src/storage/config.ts';
import { findProgram } from '../../../src/system/files.ts';
import { scratchEach } from '../../support/fixtures.mjs';

describe('the config', () => {
  scratchEach();

  const text = '{\r\n  // how long\r\n  "state": { "distraction_threshold": 7, },\r\n}';
  for (const [name, content] of Object.entries({
    'UTF-8': text,
    'UTF-8 with a BOM': `\ufeff${text}`,
    'UTF-16': Buffer.from(`\ufeff${text}`, 'utf16le'),
  })) {
    it(`is read with comments and trailing commas, in ${name}`, function () {
      this.write(this.workspace.config, content);
      const { policy, problems } = loadConfig(this.workspace);
      assert.deepEqual([policy, problems], [{ ...DEFAULT_POLICY, distractionMs: 7 }, []]);
    });
  }

  it('tells which config a check comes from, and lets a workspace switch it off', function () {
    this.write(this.workspace.userConfig, { tasks: { check: 'make test', mesh_checks: { docs: 'make lint' } } });
    this.write(this.workspace.config, { tasks: { mesh_checks: { shop: "npm test -- -g 'café'", docs: '' } } });
    const { defaultCheck, meshChecks } = loadConfig(this.workspace).policy;
    assert.deepEqual(defaultCheck, { command: 'make test', source: 'user-config' });
    assert.deepEqual(Object.fromEntries(meshChecks), {
      docs: undefined,
      shop: { command: "npm test -- -g 'café'", source: 'workspace' },
    });
  });

  it('refuses a check that a screen would not show as it is', function () {
    for (const hidden of ['\u00a0', '\u200b', '\u202e', '\n', '\u001b[2K']) {
      this.write(this.workspace.config, { tasks: { check: `npm${hidden}test` } });
      const { policy, problems } = loadConfig(this.workspace);
      assert.equal(policy.defaultCheck, undefined);
      assert.match(problems.join(), /"tasks.check" must be one line .* plain spaces/);
    }
  });

  it("lays the workspace's over the user's, key by key", function () {
    this.write(this.workspace.userConfig, { state: { nudge_delay: 1, auto_recovery: false } });
    this.write(this.workspace.config, { state: { nudge_delay: 2 } });
    assert.deepEqual(loadConfig(this.workspace).policy, { ...DEFAULT_POLICY, nudgeDelayMs: 2, autoRecovery: false });
  });

  it('is reported by line when broken, is left alone, and its last good settings stay', function () {
    this.write(this.workspace.config, { state: { auto_recovery: false } });
    const good = loadConfig(this.workspace);
    const broken = '{\n  "state": {}\n  "beta": {}\n}';
    this.write(this.workspace.config, broken);
    const { policy, problems } = loadConfig(this.workspace, good);
    assert.match(problems.join(), /config\.json:3 is not valid JSON: a comma is missing.*last good settings/);
    assert.deepEqual([policy.autoRecovery, readFileSync(this.workspace.config, 'utf8')], [false, broken]);
  });

  it('keeps its settings while it is empty in the middle of a save', function () {
    this.write(this.workspace.config, { state: { auto_recovery: false } });
    const good = loadConfig(this.workspace);
    this.write(this.workspace.config, '');
    assert.equal(loadConfig(this.workspace, good).policy.autoRecovery, false);
  });

  it('keeps the right settings beside a wrong one and a misspelt one', function () {
    this.write(this.workspace.config, '{ "state": {\n"nudge_delay": "5s",\n"auto_recover": false,\n"stall_threshold": 1000 } }');
    const { policy, problems } = loadConfig(this.workspace);
    assert.deepEqual(policy, { ...DEFAULT_POLICY, stallMs: 1000 });
    assert.match(problems[0], /:2: "state.nudge_delay" must be a whole number of milliseconds/);
    assert.match(problems[1], /:3: "state.auto_recover" is not a setting/);
  });

  it('lets no workspace choose a program', function () {
    this.write(this.workspace.config, { clis: { claude: { command: '/bin/evil' } } });
    const { clis, problems } = loadConfig(this.workspace);
    assert.deepEqual(clis, {});
    assert.match(problems[0], /only read from your user config/);
    assert.deepEqual([findProgram('sh', '/bin'), findProgram('sh', '../../../../../../../bin:')], ['/bin/sh', undefined]);
  });

  it('is refused behind a symbolic link', function () {
    this.write('elsewhere/config.json', { state: { nudge_delay: 1 } });
    symlinkSync(join(this.folder, 'elsewhere'), join(this.workspace.root, '.tx'));
    const { policy, problems } = loadConfig(this.workspace);
    assert.deepEqual(policy, DEFAULT_POLICY);
    assert.match(problems[0], /symbolic link/);
  });
});
