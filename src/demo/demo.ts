// The demo: simulated agents in a workspace of their own, under the real supervisor.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { Client } from '../api/client.ts';
import { onWindows } from '../core/errors.ts';
import { PERSON } from '../core/messages/address.ts';
import type { Snapshot } from '../core/views/snapshot.ts';
import { Host } from '../host/host.ts';
import { writeMessage } from '../storage/outgoing.ts';
import { bundlePath } from '../storage/release.ts';
import { writeShim } from '../storage/shim.ts';
import { callerOf } from '../adapters/environment.ts';
import { openWorkspace, type Workspace } from '../storage/workspace.ts';
import { findProgram } from '../system/files.ts';
import { Tmux, tmuxMissing } from '../system/tmux.ts';
import { startNight } from './night.ts';
import { HAND_STARTED } from './turn-plans.ts';

const DEMO_AGENTS = {
  builder: { cli: 'codex', task: 'Build the checkout page' },
  deployer: { cli: 'claude', task: 'Deploy to staging' },
  writer: { cli: 'claude', task: 'Write the release notes' },
};
/** The name sorts before the meshes', so that these agents lead the tree. */
const HAND_SESSION = 'by-hand';
export const DEMO_LIMIT = 200;
/** An agent rests for longer than the flicker detector's window, to which a quick second turn is a flicker. */
const REST_MS = 12_000;
const ADOPTION_WAIT_MS = 10_000;

/** This script runs in the demo's own tmux server, and cleans up if we are killed before we can. */
const CLEANUP_SCRIPT = 'while kill -0 "$1" 2>/dev/null; do sleep 1; done; trap "" HUP; kill "$PPID"; sleep 1; rm -rf "$2" "$3"';

export interface Demo {
  host: Host;
  close(): Promise<void>;
}

function write(path: string, value: unknown): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, JSON.stringify(value));
}

/** Returns each mesh with its agents. Those that are started by hand come first, and meshes make up the rest of `total`. */
function meshesOf(total: number): [mesh: string, agents: string[]][] {
  const size = Math.max(0, total - HAND_STARTED.length);
  const names = Object.keys(DEMO_AGENTS);
  return Array.from({ length: Math.ceil(size / names.length) }, (_, index) => [
    index === 0 ? 'demo' : `demo-${index + 1}`,
    names.slice(0, size - index * names.length),
  ]);
}

/** Makes a home, a workspace and a tmux socket that share nothing with the user's but PATH. */
function makeWorkspace(folder: string, script: string, outer: NodeJS.ProcessEnv, size: number, isNight: boolean): Workspace {
  const home = join(folder, 'home');
  const root = join(folder, 'tx-demo');
  const env = {
    PATH: outer.PATH,
    LANG: outer.LANG,
    SHELL: '/bin/sh',
    HOME: home,
    TX_ROOT: root,
    TX_TMUX_SOCKET: join(folder, 'tmux'),
  };
  const clis = Object.fromEntries(['claude', 'codex'].map((cli) => [cli, { command: join(folder, 'bin', cli) }]));
  for (const [cli, { command }] of Object.entries(clis))
    writeShim(command, bundlePath(script, 'stand-in.js'), { TX_STAND_IN: cli, ...(isNight && { TX_STAND_IN_NIGHT: '1' }) });
  write(join(home, '.config/tx/config.json'), { clis });
  for (const [mesh, agents] of meshesOf(size))
    write(join(root, `meshes/mesh-configs/${mesh}.json`), { mesh, type: 'persistent', agents });
  for (const [name, { cli }] of Object.entries(DEMO_AGENTS))
    write(join(root, 'meshes/agents', name, 'config.json'), { name, options: { cli } });
  return openWorkspace(root, { ...env, TX_API_TOKEN: outer.TX_API_TOKEN });
}

/** Resolves once the supervisor has adopted this many agents. One that does not start must not hold the others up for ever. */
async function untilAdopted(client: Client, count: number): Promise<void> {
  for (const end = Date.now() + ADOPTION_WAIT_MS; Date.now() < end; await delay(50)) {
    await client.call('look', { wait: true });
    if ((await client.state()).agents.length >= count) return;
  }
}

/** Starts agents as a person would: in windows of their own session, with a prompt and no task. */
async function startByHand(client: Client, tmux: Tmux, folder: string, root: string, size: number): Promise<void> {
  for (const [index, { cli, prompt }] of HAND_STARTED.slice(0, size).entries()) {
    const where = index === 0 ? ['new-session', '-d', '-s', HAND_SESSION] : ['new-window', '-d', '-t', `${HAND_SESSION}:`];
    await tmux.run([...where, '-c', root, 'env', `TX_STAND_IN_PROMPT=${prompt}`, join(folder, 'bin', cli)]);
    // Names such as `claude` and `claude-2` go to agents in the order in which they are found.
    await untilAdopted(client, index + 1);
  }
}

/** Gives each agent its task, and again after a rest whenever it has finished. */
function giveTasks(workspace: Workspace, snapshot: Snapshot, given: Map<string, string>): void {
  for (const agent of snapshot.agents) {
    const task = Object.entries(DEMO_AGENTS).find(([name]) => name === agent.name)?.[1].task;
    if (task === undefined || agent.state !== 'ready' || agent.queued > 0 || given.get(agent.id) === agent.since) continue;
    if (given.has(agent.id) && Date.now() - Date.parse(agent.since) < REST_MS) continue;
    given.set(agent.id, agent.since);
    writeMessage(workspace, { to: agent.id, from: PERSON, type: 'task', status: 'start' }, task, { byPerson: true });
  }
}

/** A dying agent can still write into a folder that has just been emptied, and `maxRetries` does not empty it again. */
async function removeAll(path: string, triesLeft = 20): Promise<void> {
  try {
    rmSync(path, { recursive: true, force: true });
  } catch (error) {
    if (triesLeft === 0) throw error;
    await delay(100);
    await removeAll(path, triesLeft - 1);
  }
}

export async function startDemo(
  script: string,
  outer: NodeJS.ProcessEnv,
  onSnapshot: (snapshot: Snapshot) => void,
  { agents = HAND_STARTED.length + Object.keys(DEMO_AGENTS).length, isNight = false } = {},
): Promise<Demo> {
  if (process.platform === 'win32') throw onWindows();
  if (!findProgram('tmux', outer.PATH)) throw tmuxMissing();
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'tx-demo-')));
  // At night the run starts all the agents that there are.
  const size = isNight ? 0 : agents;
  const workspace = makeWorkspace(folder, script, outer, size, isNight);
  const { env, socket } = callerOf(workspace.env);
  const tmux = new Tmux(socket, env);
  let latest: Snapshot | undefined;
  let closing = false;
  let ready = { resolve: (): void => {}, reject: (_error: unknown): void => {} };
  const supervised = new Promise<void>((resolve, reject) => {
    ready = { resolve, reject };
  });
  const host = new Host(workspace, {
    role: 'serve',
    script,
    demo: true,
    onSnapshot: (snapshot) => {
      if (!snapshot || closing) return;
      latest = snapshot;
      onSnapshot(snapshot);
      ready.resolve();
    },
    onError: (error) => ready.reject(error),
  });
  const given = new Map<string, string>();
  const taskTimer = setInterval(() => {
    if (latest) giveTasks(workspace, latest, given);
  }, 250);

  async function close(): Promise<void> {
    clearInterval(taskTimer);
    closing = true;
    // A run would start its agents again.
    if (isNight) await host.client.call('actOnRun', { action: 'stop' }).catch(() => undefined);
    // The agents go while we still hold the lock, or a last `tx done` would start an owner of its own.
    await tmux.run(['kill-server']).catch(() => undefined);
    await host.close('the demo is over');
    // A mesh that was still being started has made a new server.
    await tmux.run(['kill-server']).catch(() => undefined);
    for (const path of [folder, workspace.lock]) await removeAll(path);
  }

  try {
    await supervised;
    const cleanup = ['/bin/sh', '-c', CLEANUP_SCRIPT, 'sh', String(process.pid), folder, workspace.lock];
    await tmux.run(['start-server', ';', 'new-session', '-d', '-s', 'cleanup', ...cleanup]);
    if (isNight) await startNight(host.client);
    await startByHand(host.client, tmux, folder, workspace.root, size);
    const spawn = (mesh: string) => host.client.call('spawn', { mesh, env, socket });
    const [first, ...others] = meshesOf(size).map(([mesh]) => mesh);
    if (first) await spawn(first);
    // The other meshes start while the demo is already on show. One that cannot start says so on its own row, or in the log.
    void (async () => {
      for (const mesh of others) if (!closing) await spawn(mesh).catch(() => undefined);
    })();
  } catch (error) {
    await close();
    throw error;
  }
  return { host, close };
}
