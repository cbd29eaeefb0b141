import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { DEFAULT_POLICY } from '../../src/core/policy.ts';
import { briefingFor } from '../../src/spawning/briefing.ts';
import { writeStarter } from '../../src/spawning/starter.ts';
import { loadConfig } from '../../src/storage/config.ts';
import { meshConfigPath, readMesh } from '../../src/storage/mesh-config.ts';
import { nearestRoot } from '../../src/storage/workspace.ts';
import { findProgram } from '../../src/system/files.ts';
import { scratchEach } from '../support/fixtures.mjs';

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

describe('mesh configs', () => {
  scratchEach();

  it('include a starter that reads back, briefs its agents, and replaces nothing', function () {
    this.write(this.workspace.config, '{}');
    assert.equal(writeStarter(this.workspace, 'duo').length, 5);
    const briefing = briefingFor('duo-0a0a0a', 'reviewer', readMesh(this.workspace, 'duo'), '/bin/tx');
    assert.match(briefing, /--status needs-work "summary"` passes it to builder.*You are the reviewer in duo-0a0a0a/s);
    assert.throws(() => writeStarter(this.workspace, 'duo'), /already exists/);
    assert.equal(readFileSync(this.workspace.config, 'utf8'), '{}');
  });

  it("take TX's other fields, and agents that have no folder", function () {
    this.write(meshConfigPath(this.workspace, 'm'), {
      mesh: 'm',
      type: 'persistent',
      agents: ['kind/a', 'b'],
      description: null,
      capabilities: [],
      brain: true,
    });
    this.write('project/meshes/agents/kind/a/config.json', {
      name: 'a',
      orchestrator: true,
      options: { model: 'sonnet', cli: 'codex' },
    });
    const { persistent, entryPoint, agents } = readMesh(this.workspace, 'm');
    assert.deepEqual(
      [persistent, entryPoint, agents.map(({ name, model, cli }) => [name, model, cli])],
      [
        true,
        'a',
        [
          ['a', 'sonnet', 'codex'],
          ['b', undefined, undefined],
        ],
      ],
    );
  });

  for (const [config, wanted] of [
    ['{\n"agents": [] }', /m\.json:2: "agents" must name at least one/],
    ['{ "agents": [\n"../../x"] }', /m\.json:2: "agents.0" must be "name" or "category\/name"/],
    ['{ "agents": ["a"],\n\n"entry_point": "z" }', /m\.json:3: "z" is not one of the mesh's agents\. Use one of a/],
    ['{ "agents": ["a"], "routing": { "a": { "complete": {\n"z": "" } } } }', /m\.json:2: "z" is not one/],
    ['{ "agents": ["x/a",\n"y/a"] }', /m\.json:2: two agents are called "a"/],
    ['{ "mesh": "other", "agents": ["a"] }', /the file is m\.json\. Make them the same/],
    ["{ 'agents': [] }", /m\.json:1 is not valid JSON: put text and keys in straight double quotes/],
  ]) {
    it(`name the file, the line and the fix: ${wanted.source}`, function () {
      this.write(meshConfigPath(this.workspace, 'm'), config);
      assert.throws(() => readMesh(this.workspace, 'm'), wanted);
    });
  }

  for (const options of [{ model: '--dangerously-skip-permissions' }, { cli: '/bin/sh' }]) {
    it(`cannot smuggle in ${JSON.stringify(options)}`, function () {
      this.write(meshConfigPath(this.workspace, 'm'), { agents: ['a'] });
      this.write('project/meshes/agents/a/config.json', { options });
      assert.throws(() => readMesh(this.workspace, 'm'), /config\.json:1: "options\.\w+" must be the name of/);
    });
  }

  it('cannot read a prompt through a link', function () {
    this.write(meshConfigPath(this.workspace, 'm'), { agents: ['a'] });
    mkdirSync(join(this.workspace.meshes, 'agents/a'), { recursive: true });
    symlinkSync(this.write('secret', 'x'), join(this.workspace.meshes, 'agents/a/prompt.md'));
    assert.throws(() => readMesh(this.workspace, 'm'), /symbolic link/);
  });
});

describe('the root', () => {
  scratchEach();

  it('is the main checkout of a worktree, but not of a folder that only claims to be one', function () {
    const admin = join(this.workspace.root, '.git/worktrees/w');
    this.write(join(admin, 'gitdir'), `${this.write('linked/.git', `gitdir: ${admin}\n`)}\n`);
    this.write('liar/.git', `gitdir: ${admin}\n`);
    assert.deepEqual(
      ['linked/src', 'liar'].map((path) => nearestRoot(join(this.folder, path))),
      [this.workspace.root, join(this.folder, 'liar')],
    );
  });
});
