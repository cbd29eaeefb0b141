import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { briefingFor } from '../../../src/spawning/briefing.ts';
import { writeStarter } from '../../../src/spawning/starter.ts';
import { meshConfigPath, readMesh } from '../../../src/storage/mesh-config.ts';
import { scratchEach } from '../../support/fixtures.mjs';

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
