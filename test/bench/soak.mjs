// `npm run soak [-- MINUTES]`: 200 agents start, work, crash and stop, and what the supervisor holds must level off.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { writeMessage } from '../../src/storage/outgoing.ts';
import { attempt, listDirectory } from '../../src/system/files.ts';
import { until } from '../support/until.mjs';
import { World } from '../support/world.mjs';
import { age, fillLogs } from './age.mjs';
import { Crowd } from './crowd.mjs';
import { cpuMs, descriptors, memoryMb, report, sum } from './measure.mjs';

const MINUTES = Number(process.argv[2] ?? 30);
const [ADOPTED, SPAWNED] = [190, 10];
/** These swing between empty and full, so each is judged by its limit in KB, with room for the write that reaches it. */
const LIMITS = { 'log KB': 4 * 1024 + 1, 'journal KB': 48 * 1024 + 64 };
/** How much a peak may pass the one before. Unpruned, messages would grow by an eighth. The archive is meant to grow. */
const SLACK = { messages: 1.03, 'archive KB': Infinity };

const sizeOf = (path) => attempt(() => statSync(path).size) ?? 0;
const kilobytes = (folder, test = () => true) =>
  sum((attempt(() => readdirSync(folder, { recursive: true })) ?? []).filter(test).map((name) => sizeOf(join(folder, name)))) /
  1024;

async function sample(world, pid) {
  const { workspace } = world;
  const watchesOf = (fd) => attempt(() => readFileSync(`/proc/${pid}/fdinfo/${fd}`, 'utf8').match(/^inotify/gm).length) ?? 0;
  const own = (pattern) => kilobytes(workspace.private, (name) => pattern.test(name));
  return {
    'memory MB': memoryMb(pid),
    descriptors: descriptors(pid).length,
    watches: sum(descriptors(pid).map(watchesOf)),
    'tmux buffers': (await world.stage.tmux('list-buffers')).split('\n').length - 1,
    rows: (await world.agents()).length,
    messages: listDirectory(workspace.messages).length,
    'state files KB': kilobytes(workspace.stateFiles),
    'ledger KB': own(/^ledger\.jsonl$/),
    'log KB': own(/^supervisor/),
    'journal KB': own(/^journal\//),
    'other private files': readdirSync(workspace.private, { recursive: true }).filter((name) => !name.startsWith('journal'))
      .length,
    'archive KB': own(/^archive/) + kilobytes(join(workspace.shared, 'archive')),
  };
}

/** One second of the fleet's life. */
async function stir(world, crowd, spawned, second) {
  const to = spawned[second % SPAWNED];
  if (second % 3 === 0) writeMessage(world.workspace, { to, from: 'user', type: 'task' }, `Job ${second}`, { byPerson: true });
  const victim = second % 31 === 0 ? (await world.agent(to)).pid : null;
  if (victim) process.kill(victim, 'SIGKILL');
  if (second % 2 === 1) return;
  const { pid, session } = crowd.dismiss();
  const close = () => world.stage.tmux('kill-session', '-t', `=${session}`).catch(() => {});
  // Every other one crashes, and its dead pane stays for a while.
  const crashes = second % 4 === 0;
  if (crashes) process.kill(pid, 'SIGKILL');
  setTimeout(close, crashes ? 10_000 : 0);
  await crowd.growTo(ADOPTED);
}

const world = await World.open();
try {
  const crowd = await Crowd.of(world, ADOPTED);
  // Messages are kept for an hour, and come as the soak's own will: a task and its report every 3 s.
  await age(world, { messages: 2400, gapMs: 1500 });
  fillLogs(world);
  const server = await world.serve();
  const spawned = [];
  for (let index = 0; index < SPAWNED; index += 1)
    spawned.push((await world.spawn(`m${index}`, `quick-${index}`, '--cli', index % 2 ? 'codex' : 'claude')).id);

  const samples = [];
  const startedAt = Date.now();
  let cpuBefore = cpuMs(server.pid);
  for (let second = 1; second <= MINUTES * 60; second += 1) {
    await delay(startedAt + second * 1000 - Date.now());
    await stir(world, crowd, spawned, second);
    if (second % 10 === 0) samples.push(await sample(world, server.pid));
    if (second % 60 > 0) continue;
    const figures = Object.entries(samples.at(-1)).map(([name, value]) => `${name} ${Math.round(value)}`);
    console.log(`minute ${second / 60}: ${figures.join(', ')}, CPU ${((cpuMs(server.pid) - cpuBefore) / 600).toFixed(1)}%`);
    cpuBefore = cpuMs(server.pid);
  }
  crowd.stop();

  const third = Math.floor(samples.length / 3);
  for (const name of Object.keys(samples[0])) {
    const peaks = [0, 1, 2].map((part) => Math.max(...samples.slice(part * third, (part + 1) * third).map((each) => each[name])));
    // A sample can fall in the middle of a call to tmux, which has a few descriptors and a buffer.
    const grows = name in LIMITS ? Math.max(...peaks) > LIMITS[name] : peaks[2] > peaks[1] * (SLACK[name] ?? 1.15) + 4;
    report(`Peak ${name}, in each third`, `${peaks.map(Math.round).join(', ')}${grows ? ': still growing' : ''}`);
    if (grows) process.exitCode = 1;
  }
  // The last task was sent a moment ago, and the last agent to be killed may still be starting.
  const tasks = async () => JSON.parse(await world.tx('msg', '--json', '--archived')).filter(({ type }) => type === 'task');
  const undelivered = async () => (await tasks()).filter(({ delivery }) => delivery !== 'delivered');
  await until(
    async () => (await undelivered()).length === 0,
    async () => `every task to be delivered; these are not: ${JSON.stringify(await undelivered())}`,
    120_000,
  );
  report('Tasks delivered', `all ${(await tasks()).length}`);
} catch (error) {
  console.error(error);
  process.exitCode = 1;
}
await world.close();
process.exit();
