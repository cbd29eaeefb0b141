// A private home, project and tmux server with the built `tx` in them, and either real CLIs or stand-ins on its PATH.
import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { claude } from '../../src/adapters/claude/index.ts';
import { codex } from '../../src/adapters/codex/index.ts';
import { Client } from '../../src/api/client.ts';
import { loadConfig } from '../../src/storage/config.ts';
import { writeShim } from '../../src/storage/shim.ts';
import { openWorkspace } from '../../src/storage/workspace.ts';
import { Pane, Stage } from '../rig/stage.mjs';
import { kill } from './leftovers.mjs';
import { remove } from './remove.mjs';
import { until } from './until.mjs';

export const ROOT = resolve(import.meta.dirname, '../..');
export const TX = join(ROOT, 'dist/tx.js');

/** Thresholds that keep a test short. */
export const QUICK = { state: { distraction_threshold: 1000, nudge_delay: 300, activity_check_interval: 250 } };

/** For a stand-in whose turns last seconds, and which on a busy machine may not draw for one. */
export const STEADY = { state: { ...QUICK.state, distraction_threshold: 4000 } };

export const INHIBITOR = '#!/bin/sh\nwhile [ "${1#-}" != "$1" ]; do shift; done\nexec "$@"\n';

/** The prompts in a log, in order. */
export function promptsIn(path) {
  const records = readFileSync(path, 'utf8')
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));
  const parse = (path.includes('rollout-') ? codex : claude).log.parser();
  const events = records.filter(({ type }) => type !== 'queue-operation').flatMap((record) => parse(record));
  return events.filter(({ kind, typed }) => kind === 'prompt' && typed).map(({ text }) => text);
}

export class World {
  #children = [];
  /** What the scripted model has been asked, in order. */
  heard = [];

  static async open({ real = [], config, livedIn } = {}) {
    const world = new World();
    const stage = (world.stage = await Stage.open(real, { livedIn }));
    world.bin = join(stage.root, 'bin');
    for (const cli of real.length === 0 ? ['claude', 'codex'] : [])
      writeShim(join(world.bin, cli), join(ROOT, 'dist/stand-in.js'), { TX_STAND_IN: cli });
    // No test may reach the machine's own power manager. These only run the command that follows their options.
    mkdirSync(world.bin, { recursive: true });
    for (const name of ['systemd-inhibit', 'caffeinate']) writeFileSync(join(world.bin, name), INHIBITOR, { mode: 0o755 });
    stage.env.PATH = `${world.bin}:${stage.env.PATH}`;
    stage.model.on('prompt', (prompt, request) => world.heard.push({ prompt, request }));
    world.moveTo(stage.project);
    // A real CLI that has not been pointed at the scripted model counts as not installed.
    const unprepared = ['claude', 'codex', 'copilot', 'gemini', 'opencode'].filter(
      (name) => !real.some((cli) => cli.name === name),
    );
    const clis = Object.fromEntries(unprepared.map((name) => [name, { command: '/not/installed' }]));
    if (real.length > 0) world.write(world.workspace.userConfig, { clis });
    if (config) world.write('.tx/config.json', config);
    return world;
  }

  /** A world for each test of a suite, on `this.world`. A failed test prints the supervisor's log. */
  static each(options) {
    beforeEach(async function () {
      this.world = await World.open(options);
    });
    afterEach(async function () {
      if (this.currentTest.state === 'failed') this.currentTest.err.stack += `\n${await this.world.evidence()}`;
      // A test that is to be tried again has no state.
      else if (this.currentTest.state === undefined) console.error(await this.world.evidence());
      await this.world.close();
    });
  }

  moveTo(root) {
    this.root = root;
    this.env = { ...this.stage.env, TX_ROOT: root, TX_TMUX_SOCKET: this.stage.socket };
    this.workspace = openWorkspace(root, this.env);
    this.client = new Client(this.workspace);
  }

  write(path, content) {
    const full = resolve(this.root, path);
    mkdirSync(dirname(full), { recursive: true });
    writeFileSync(full, typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content));
    return full;
  }

  /** Runs a program in the project, and never rejects. */
  exec(program, args, { input = '', env, cwd = this.root } = {}) {
    return new Promise((done) => {
      const child = execFile(program, args, { cwd, env: { ...this.env, ...env }, maxBuffer: 1e8 }, (_error, stdout, stderr) =>
        done({ status: child.exitCode, stdout, stderr }),
      );
      child.stdin.on('error', () => {}).end(input);
    });
  }

  run(args, options) {
    return this.exec(process.execPath, [TX, ...args], options);
  }

  /** Runs `tx`, which must succeed, and returns what it printed. */
  async tx(...args) {
    const options = typeof args.at(-1) === 'object' ? args.pop() : undefined;
    const { status, stdout, stderr } = await this.run(args, options);
    assert.equal(status, 0, `tx ${args.join(' ')}: ${stderr}`);
    return stdout.trim();
  }

  /** Runs `tx` as an agent would. */
  as(agent, ...args) {
    return this.tx(...args, { env: { TX_AGENT: agent } });
  }

  /** Runs `tx`, which must fail with one line and no stack trace. */
  async refused(args, status, pattern, options) {
    const result = await this.run(args, options);
    assert.match(result.stderr, pattern);
    assert.match(result.stderr, /^tx: .*\n$/);
    assert.equal(result.status, status);
  }

  async git(...args) {
    const { status, stdout, stderr } = await this.exec('git', [
      '-c',
      'user.name=Test',
      '-c',
      'user.email=test@example.invalid',
      ...args,
    ]);
    assert.equal(status, 0, stderr);
    return stdout;
  }

  /** Starts a long-running `tx`, whose output gathers in `output`. */
  start(args, env, script = TX, wrapper = []) {
    const [program, ...words] = [...wrapper, process.execPath, script, ...args];
    const child = spawn(program, words, { cwd: this.root, env: { ...this.env, ...env } });
    Object.assign(child, { output: '', ended: once(child, 'close') });
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (child.output += chunk));
    this.#children.push(child);
    return child;
  }

  /** Resolves once the new process is the owner. */
  async serve(args = [], env = {}, wrapper = []) {
    const child = this.start(['serve', ...args], env, TX, wrapper);
    await until(
      async () => (await this.owner())?.pid === child.pid,
      () => `tx serve to own the workspace: ${child.output}`,
    );
    return child;
  }

  async owner() {
    return (await this.client.state().catch(() => undefined))?.owner;
  }

  /** Removing a folder fails if the owner writes in it meanwhile. The owner is held still for `work`, and then carries on. */
  async whileOwnerIsStopped(work) {
    const { pid } = await this.owner();
    process.kill(pid, 'SIGSTOP');
    try {
      await work();
    } finally {
      process.kill(pid, 'SIGCONT');
    }
  }

  async agents() {
    return (await this.client.state()).agents;
  }

  async notices() {
    return (await this.client.state()).notices;
  }

  async messages() {
    return JSON.parse(await this.tx('msg', '--json'));
  }

  /** Waits until the agent with this name or id has these fields, or passes this test. */
  agent(name, wanted = {}, timeoutMs = undefined) {
    const matches =
      typeof wanted === 'function' ? wanted : (agent) => Object.entries(wanted).every(([key, value]) => agent[key] === value);
    const find = async () => (await this.agents().catch(() => [])).find((agent) => agent.name === name || agent.id === name);
    const what = async () =>
      `${name} to be ${typeof wanted === 'function' ? wanted : JSON.stringify(wanted)}; it is ${JSON.stringify(await find())}`;
    return until(() => find().then((agent) => agent && matches(agent) && agent), what, timeoutMs);
  }

  /** Waits until the message has these fields. */
  message(id, wanted) {
    const find = async () => (await this.messages()).find((message) => message.id === id);
    const matches = (message) => message && Object.entries(wanted).every(([key, value]) => message[key] === value) && message;
    return until(
      () => find().then(matches),
      async () => `${id} to be ${JSON.stringify(wanted)}; it is ${JSON.stringify(await find())}`,
    );
  }

  notice(pattern) {
    const find = async () => (await this.notices()).find(({ text }) => pattern.test(text));
    return until(find, async () => `a notice like ${pattern} among ${JSON.stringify(await this.notices())}`);
  }

  async spawn(mesh, name, ...options) {
    await this.tx('spawn', mesh, name, ...options);
    return this.agent(name);
  }

  task(to, text) {
    return this.tx('msg', '--to', to, '--type', 'task', text);
  }

  addTask(...args) {
    return this.tx('task', 'add', ...args);
  }

  /** Waits until the task has these fields or passes this test, and returns all that is known of it. */
  taskRecord(id, wanted = {}) {
    const matches =
      typeof wanted === 'function' ? wanted : (task) => Object.entries(wanted).every(([key, value]) => task[key] === value);
    const find = () => this.client.call('task', { id, measure: false }).catch(() => undefined);
    return until(
      () => find().then((task) => task && matches(task) && task),
      async () =>
        `task ${id} to be ${typeof wanted === 'function' ? wanted : JSON.stringify(wanted)}; it is ${JSON.stringify(await find())}`,
    );
  }

  /** What is in the agent's present conversation. */
  async prompts(name) {
    const { log } = await this.agent(name);
    return log ? promptsIn(log) : [];
  }

  /** Waits for a prompt like this in the agent's log. */
  prompt(name, pattern) {
    return until(
      async () => (await this.prompts(name)).find((prompt) => pattern.test(prompt)),
      async () => `${pattern} in ${JSON.stringify(await this.prompts(name))}`,
    );
  }

  async history(name) {
    const { transitions } = await this.client.call('history', { target: (await this.agent(name)).id });
    return transitions.map(({ to, reason }) => (reason ? `${to}/${reason}` : to));
  }

  paneOf({ pane }) {
    return new Pane(this.stage, pane);
  }

  /** Has the supervisor take in what has changed. No time need pass, so this proves nothing about what waits for a timer. */
  async looks(count = 5) {
    for (let look = 0; look < count; look += 1) await this.client.call('look', { wait: true });
  }

  /** Waits until the supervisor has looked at the agent after any nudge for its present quiet was due, and returns the agent. */
  async pastNudge(name) {
    const { distractionMs, nudgeDelayMs } = loadConfig(this.workspace).policy;
    const ownerTime = async () => Date.parse((await this.client.state()).at);
    const { state } = await this.agent(name);
    const dueAt = (await ownerTime()) + (state === 'distracted' ? 0 : distractionMs) + nudgeDelayMs;
    // A second delay leaves a nudge the time to be typed and logged.
    await until(async () => (await ownerTime()) > dueAt + nudgeDelayMs, `a nudge for ${name} to be overdue`);
    await this.looks();
    return this.agent(name);
  }

  async evidence() {
    const panes = (await this.stage.tmux('list-panes', '-a', '-F', '#{pane_id}').catch(() => '')).split('\n').filter(Boolean);
    const screens = await Promise.all(panes.slice(0, 3).map((id) => new Pane(this.stage, id).screen().catch(() => '')));
    return [
      (await this.run(['logs', '-n', '40'])).stdout,
      ...screens.map((screen) => screen.replace(/\n\s*\n/g, '\n').replace(/─+/g, '─')),
    ].join('\n');
  }

  async close() {
    for (const child of this.#children) child.kill('SIGKILL');
    await Promise.all(this.#children.map((child) => child.ended));
    // Panes go before the owner, since a `tx` in one of them would start another. One that is still starting finds no workspace.
    await this.stage.killServer();
    const owner = await this.owner();
    if (owner?.role === 'background') kill(owner.pid);
    await this.stage.close();
    await remove(this.workspace.lock);
  }
}
