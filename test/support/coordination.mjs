import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { writeShim } from '../../src/storage/shim.ts';
import { until } from './until.mjs';

/** Puts the actors in the place of the demo's stand-ins. They are bundled, as dozens are started. */
export function useActors(world) {
  const outfile = join(world.stage.root, 'actor.cjs');
  buildSync({
    entryPoints: [join(import.meta.dirname, 'actor.mjs')],
    bundle: true,
    platform: 'node',
    outfile,
    logLevel: 'error',
  });
  for (const cli of ['claude', 'codex']) writeShim(join(world.bin, cli), outfile, { TX_STAND_IN: cli });
}

export const useRedis = (world, redis, settings) =>
  world.write(world.workspace.userConfig, { redis: { url: redis.url, ...settings } });

/** What the actors have done, a line each. */
export function journal(world) {
  const path = join(world.root, 'journal.txt');
  return existsSync(path) ? readFileSync(path, 'utf8').split('\n').slice(0, -1) : [];
}

/** Waits until the coordinator with this id, or with this agent's name, has these fields. */
export function coordinator(world, name, wanted = {}, timeoutMs = undefined) {
  const find = async () =>
    (await world.client.state().catch(() => undefined))?.coordination.coordinators.find(
      ({ id }) => id === name || id.endsWith(`/${name}`),
    );
  const matches = (found) => found && Object.entries(wanted).every(([key, value]) => found[key] === value) && found;
  return until(
    () => find().then(matches),
    async () => `${name} to be ${JSON.stringify(wanted)}; it is ${JSON.stringify(await find())}`,
    timeoutMs,
  );
}

export const wait = async (world, ...args) => JSON.parse(await world.tx('coord', 'wait', ...args));

export const retry = (world, id, file, issue = 'wrong', ...args) =>
  world.tx('coord', 'retry', id, '--file', file, '--issue', issue, ...args);
