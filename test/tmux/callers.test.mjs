import assert from 'node:assert/strict';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileStem } from '../../src/core/agent/agent.ts';
import { writeShim } from '../../src/storage/shim.ts';
import { until } from '../support/until.mjs';
import { QUICK, TX, World } from '../support/world.mjs';

/** A pane whose shell outlives a CLI of the user's own, which runs each line that it is given and marks nothing. */
async function robotPane(world, options) {
  const robot = world.write(join(world.bin, 'robot.sh'), 'while printf "robot> "; read -r line; do sh -c "$line"; done');
  world.write(world.workspace.userConfig, { clis: { robot: { process: '^sh \\S*robot\\.sh' } } });
  writeShim(join(world.bin, 'tx'), TX);
  const pane = await world.stage.pane('own', ['env', 'PS1=person> ', 'sh', '-i'], options);
  // What is typed before the first prompt is echoed above it, and the next prompt would then share its line.
  await pane.waitFor(/^person>/m);
  await pane.type(`${options?.env ?? ''} sh ${robot}\n`);
  await pane.waitFor(/^robot>/m);
  return pane;
}

/** Has whoever reads the pane run a command, and returns what that printed. */
async function runIn(world, pane, command) {
  const output = join(world.stage.root, 'output');
  rmSync(output, { force: true });
  await pane.type(`${command} > ${output}.part 2>&1; mv ${output}.part ${output}\n`);
  await until(() => existsSync(output), command);
  return readFileSync(output, 'utf8').trim();
}

async function environmentOf(world, name) {
  const { pid } = await world.agent(name, { state: 'ready' });
  const entries = readFileSync(`/proc/${pid}/environ`, 'utf8').split('\0');
  return Object.fromEntries(entries.map((entry) => entry.split(/=(.*)/s)));
}

describe('who runs tx', () => {
  World.each({ config: QUICK });

  it('is an agent while an adopted CLI does, and the person once that has exited', async function () {
    const { world } = this;
    await world.stage.pane('mine', ['claude']);
    const pane = await robotPane(world);
    const run = (command) => runIn(world, pane, command);
    // No supervisor has seen the CLI when it sends the first.
    for (const command of [
      'tx msg --to mine One',
      'tx msg --to mine --from user Two',
      `env -i HOME=$HOME ${world.bin}/tx msg --to mine Three`,
    ])
      await world.message(await run(command), { from: 'own/robot' });
    assert.equal((await world.agent('mine/claude')).enlisted, false);
    assert.match(await run('tx msg --retry abc'), /Only a person/);
    assert.match(await run('tx coord reset lead'), /An agent may not reset/);

    await pane.press('C-d');
    await pane.waitFor(/robot> person>/);
    await world.message(await run('tx msg --to mine Four'), { from: 'user', delivery: 'delivered' });
  });

  it('is an agent of the project when it works in a repository inside that', async function () {
    const { world } = this;
    world.write('lib/.git', 'gitdir: ../.git/modules/lib\n');
    await world.serve();
    const pane = await robotPane(world, { cwd: 'lib' });
    await world.agent('own/robot');
    await world.message(await runIn(world, pane, 'tx msg --to core Hello'), { from: 'own/robot' });
  });

  it("is known by its conversation under Claude Code's daemon, which has another agent's TX_AGENT", async function () {
    const { world } = this;
    const first = await world.spawn('m', 'first');
    const second = await world.spawn('m', 'second');
    const stateFile = join(world.workspace.stateFiles, `${fileStem(second.id)}.json`);
    await world.message(await world.tx('msg', '--to', 'second', 'Hello'), { delivery: 'delivered' });
    const conversation = await until(() => JSON.parse(readFileSync(stateFile, 'utf8')).metadata.conversation, 'its conversation');
    const env = { CLAUDECODE: '1', CLAUDE_JOB_DIR: '/job', CLAUDE_CODE_SESSION_ID: conversation, TX_AGENT: first.id };
    await world.message(await world.tx('msg', '--to', 'core', 'Hello', { env }), { from: second.id });
  });

  it('enlists nobody from an OpenCode or a Gemini that is not followed', async function () {
    const { world } = this;
    await world.serve();
    await world.stage.pane('mine', ['claude']);
    await world.agent('mine/claude', { state: 'ready' });
    for (const env of [{ OPENCODE: '1' }, { GEMINI_CLI: '1' }])
      await world.message(await world.tx('msg', '--to', 'mine', 'Hello', { env }), { to: 'mine/claude' });
    assert.equal((await world.agent('mine/claude')).enlisted, false);
  });
});

describe("an agent's session", () => {
  World.each({ config: QUICK });
  const SESSION = { CLAUDECODE: '1', CLAUDE_CODE_CHILD_SESSION: '1', CLAUDE_PID: '7', CLAUDE_EFFORT: 'high', GIT_EDITOR: 'true' };

  it("does not reach an agent that it spawns, which gets the user's own values", async function () {
    const { world } = this;
    const pane = await robotPane(world, { env: 'GIT_EDITOR=vim CLAUDE_CODE_USE_BEDROCK=0' });
    const session = Object.entries(SESSION).map((entry) => entry.join('='));
    assert.match(await runIn(world, pane, `${session.join(' ')} tx spawn m quick`), /Ready/);
    const env = await environmentOf(world, 'quick');
    assert.deepEqual(
      Object.keys(env).filter((name) => name.startsWith('CLAUDE')),
      ['CLAUDE_CODE_USE_BEDROCK'],
    );
    assert.equal(env.GIT_EDITOR, 'vim');
  });

  it('leaves no trace through a tmux server that it started, on an agent or on the person', async function () {
    const { world } = this;
    const { stage } = world;
    const plain = stage.env;
    await stage.tmux('kill-server');
    stage.env = { ...plain, ...SESSION };
    await until(() => stage.pane('mine', ['claude']).catch(() => false), 'a new tmux server');
    stage.env = plain;
    await world.spawn('m', 'quick');
    const env = await environmentOf(world, 'quick');
    assert.deepEqual(
      Object.keys(SESSION).filter((name) => name in env),
      [],
    );
    await world.tx('spawn', 'm', 'other', { env: { GIT_EDITOR: 'true' } });
    assert.equal((await environmentOf(world, 'other')).GIT_EDITOR, 'true');

    writeShim(join(world.bin, 'tx'), TX);
    const shell = await stage.pane('shell', ['sh', '-i']);
    await world.message(await runIn(world, shell, 'tx msg --to mine Hello'), { from: 'user', delivery: 'delivered' });
  });
});
