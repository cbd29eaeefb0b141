import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import fc from 'fast-check';
import { knownClis } from '../../../src/adapters/registry.ts';
import { UserError } from '../../../src/core/errors.ts';
import { routesFrom } from '../../../src/core/mesh/mesh.ts';
import { DEFAULT_POLICY } from '../../../src/core/policy.ts';
import { loadConfig } from '../../../src/storage/config.ts';
import { meshConfigPath, readMesh } from '../../../src/storage/mesh-config.ts';
import { scratchEach } from '../../support/fixtures.mjs';
import { damagedBytes, damagedJson, damagedText, nested, runs } from '../../support/fuzzing.mjs';
import { isLine, unstalled } from '../../support/fuzz-helpers.mjs';

describe('fuzzed configs', () => {
  scratchEach();

  const WORDS = ['a', 'kind/b', 'core', 'clis', 'http://', '(', '//', '/*', '```'];
  const SHARED = {
    version: 1,
    state: { enabled: false, distraction_threshold: 5000, activity_check_interval: 100 },
    beta: { auto_spawn_on_message: true },
    limits: { message_size: 2048, queue_depth: 5 },
    redis: { prefix: 'shop:', project: 'shop' },
  };
  const USER = {
    ...SHARED,
    clis: { mine: { command: 'mine', args: ['-é'], process: 'mine$', dialogs: ['Sure\\?'], composer: '^> $' } },
    webhooks: { chat: { url: 'https://example.invalid/hook', events: ['needs-you'], token: 'word', timeout: 500 } },
    scripts: { mend: { command: ['/bin/true'], counts: [1], replace: true } },
    sandbox: { network: true, writable: ['~/cache'], keep_env: ['NPM_TOKEN'] },
    redis: { url: 'redis://example.invalid', host: 'box', accept_remote: true },
  };
  const MESH = {
    mesh: 'm',
    description: 'Größe',
    agents: ['a', 'kind/b', 'c'],
    entry_point: 'a',
    completion_agent: 'b',
    routing: { a: { complete: { b: 'Ready' } }, b: { complete: { core: 'Done' } } },
    coordinators: ['c'],
    review_loop: { implementers: ['a'], validators: ['b'], product_owner: 'c', confidence: 0.5, max_rounds: 3 },
  };
  const files = (value) => {
    const json = damagedJson(fc.constant(value), WORDS);
    return fc.oneof({ arbitrary: json, weight: 3 }, damagedBytes(damagedText(json, WORDS)));
  };
  const members = (count, member) => Array.from({ length: count }, (_, index) => member(index)).join(',\n');

  /** One line that a person can act on, and none of the engine's own words. */
  function checkProblem(text) {
    assert.match(text, /\.json(:\d+| is not UTF-8)/);
    assert.ok(isLine(text, 2000), `${JSON.stringify(text.slice(0, 300))} is one short line`);
  }

  function meshOrRefusal(workspace) {
    try {
      return readMesh(workspace, 'm');
    } catch (error) {
      assert.ok(error instanceof UserError && error.remedy !== '', error);
      return checkProblem(error.message);
    }
  }

  it('always give a whole policy, and take programs and servers only from the user', function () {
    const holds = (text, file) => {
      rmSync(this.workspace[file === 'config' ? 'userConfig' : 'config'], { force: true });
      this.write(this.workspace[file], text);
      const { policy, clis, webhooks, scripts, redis, problems } = loadConfig(this.workspace);
      problems.forEach(checkProblem);
      for (const check of [policy.defaultCheck, policy.worktreeSetup, ...policy.meshChecks.values()].filter(Boolean))
        assert.equal(check.source, file === 'config' ? 'workspace' : 'user-config');
      for (const [key, value] of Object.entries(DEFAULT_POLICY).filter(
        ([name]) => !/^(defaultCheck|meshChecks|sandbox|testPaths|worktree\w+)$/.test(name),
      ))
        assert.ok(
          typeof value === 'number' ? Number.isSafeInteger(policy[key]) && policy[key] >= 0 : typeof policy[key] === typeof value,
          key,
        );
      assert.ok(policy.testPaths.every((path) => typeof path === 'string'));
      if (file === 'config') assert.deepEqual([clis, webhooks, scripts, redis], [{}, {}, {}, undefined]);
      if (file === 'config') assert.deepEqual(policy.sandbox, DEFAULT_POLICY.sandbox);
      for (const { command, args } of knownClis(clis).values())
        assert.ok([command, ...args].every((word) => typeof word === 'string'));
      for (const { url } of Object.values(webhooks)) assert.match(new URL(url).protocol, /^https?:$/);
      for (const { command } of Object.values(scripts)) assert.equal(typeof command[0], 'string');
      assert.equal({}.polluted, undefined);
    };
    fc.assert(fc.property(files(USER), fc.constantFrom('config', 'userConfig'), holds), runs(200));
  });

  it('keep a right setting beside any wrong ones', function () {
    const objects = damagedJson(fc.constant(USER), WORDS).filter((text) => text.startsWith('{') && text.length > 2);
    const holds = (text) => {
      this.write(this.workspace.userConfig, `{"coordination":{"max_workers":17},${text.slice(1)}`);
      const { policy, problems } = loadConfig(this.workspace);
      if (!/nested too deeply/.test(problems[0])) assert.equal(policy.maxWorkers, 17);
    };
    fc.assert(fc.property(objects, holds), runs(150));
  });

  it('give a mesh whose every part names its own agents, or say where to mend it', function () {
    const agent = { name: 'a', options: { cli: 'codex', model: 'sonnet' } };
    let read = 0;
    const holds = ([meshText, agentText]) => {
      this.write(meshConfigPath(this.workspace, 'm'), meshText);
      this.write('project/meshes/agents/a/config.json', agentText);
      const mesh = meshOrRefusal(this.workspace);
      if (!mesh) return;
      read += 1;
      const names = mesh.agents.map(({ name }) => name);
      const { implementers = [], validators = [], productOwner } = mesh.reviewLoop ?? {};
      const named = [mesh.entryPoint, mesh.completionAgent, productOwner, mesh.coordinators, implementers, validators];
      for (const name of [...named.flat(), ...Object.keys(mesh.routing)].filter(Boolean)) assert.ok(names.includes(name), name);
      assert.equal(new Set(names).size, names.length);
      for (const { name, cli = 'a', model = 'a' } of mesh.agents)
        for (const word of [name, cli, model]) assert.match(word, /^\w\S*$/);
    };
    const pairs = fc.oneof(fc.tuple(files(MESH), fc.constant(agent)), fc.tuple(fc.constant(MESH), files(agent)));
    fc.assert(fc.property(pairs, holds), runs(200));
    assert.ok(read > 30);
  });

  it('route from an agent that is written with its category', function () {
    this.write(meshConfigPath(this.workspace, 'm'), { agents: ['kind/a'], routing: { 'kind/a': { done: { core: 'Always' } } } });
    assert.deepEqual(routesFrom(readMesh(this.workspace, 'm'), 'a'), { done: { core: 'Always' } });
  });

  it('are refused in the same words at any great depth', function () {
    for (const depth of [100, 2000, 3000, 4000, 6000, 100_000]) {
      this.write(meshConfigPath(this.workspace, 'm'), `{"agents":["a"],\n"extra":${nested(depth)}}`);
      assert.throws(() => readMesh(this.workspace, 'm'), /m\.json:2 is nested too deeply\. Check its brackets/);
    }
  });

  it('quote a key or a name as one short line', function () {
    const key = `\x1b[2J\n${'x'.repeat(10_000)}`;
    this.write(this.workspace.userConfig, { [key]: 1, clis: { [key]: {} } });
    assert.equal(loadConfig(this.workspace).problems.map(checkProblem).length, 2);
    for (const wrong of [{ mesh: key }, { entry_point: key }, { review_loop: { ...MESH.review_loop, [key]: 1 } }]) {
      this.write(meshConfigPath(this.workspace, 'm'), { ...MESH, ...wrong });
      assert.equal(meshOrRefusal(this.workspace), undefined);
    }
  });

  it('do not stall on thousands of mistakes, and report the first few', function () {
    this.write(
      this.workspace.config,
      `${'\n'.repeat(900_000)}{${members(9000, (index) => `"k${index}":1`)},"limits":{"queue_depth":5}}`,
    );
    const { problems, policy } = unstalled(this, () => loadConfig(this.workspace));
    assert.match(problems[0], /config\.json:900001: "k0" is not a setting/);
    assert.match(problems.at(-1), /The file has 8980 more mistakes/);
    assert.equal(policy.maxQueueDepth, 5);
    this.write(meshConfigPath(this.workspace, 'm'), `${'\n'.repeat(900_000)}{"agents":[${members(9000, () => '0')}]}`);
    assert.equal(
      unstalled(this, () => meshOrRefusal(this.workspace)),
      undefined,
    );
  });
});
