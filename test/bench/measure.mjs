// What the benchmarks read from /proc, and how they print it.
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { until } from '../support/until.mjs';

const WINDOW_MS = 30_000;

/** The path of another checkout, which has been built. It is measured too, so that both meet the same machine. */
export const BASELINE = process.env.TX_BASELINE;

export const report = (what, value) => console.log(`${what.padEnd(62)} ${value}`);
export const quantile = (values, share) => Math.round(values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1]);
export const sum = (values) => values.reduce((total, value) => total + value, 0);

/** Returns the CPU time of a process with all its threads, and that of the children that it has collected. */
export function cpuOf(pid) {
  const ticks = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').map(Number);
  return { ownMs: 10 * sum(ticks.slice(11, 13)), childrenMs: 10 * sum(ticks.slice(13, 15)) };
}

export const cpuMs = (pid) => sum(Object.values(cpuOf(pid)));

export const memoryMb = (pid, field = 'VmRSS') =>
  Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;

export const descriptors = (pid) => readdirSync(`/proc/${pid}/fd`);

export const tmuxPid = async (world) => Number(await world.stage.tmux('display', '-p', '#{pid}'));

/** Percent of a core, for each process. */
export async function load(...pids) {
  const [before, startedAt] = [pids.map(cpuMs), performance.now()];
  await delay(WINDOW_MS);
  return pids.map((pid, index) => (100 * (cpuMs(pid) - before[index])) / (performance.now() - startedAt));
}

export async function timed(work) {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}

export async function repeat(count, measure) {
  const values = [];
  while (values.length < count) values.push(await measure(values.length));
  return values;
}

export async function allSeen(world, count) {
  const isSeen = ({ state, log }) => log && (state === 'ready' || state === 'working');
  const seen = async () => (await world.agents().catch(() => [])).filter(isSeen).length;
  await until(async () => (await seen()) === count || delay(500), 'every agent', 120_000);
}

/** Agents are looked at more closely for their first ten seconds, and the start's own work is still being compiled. */
export const settle = () => delay(30_000);
