// What it costs to take in many message files at once, and whether `tx state` answers meanwhile.
import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { ledgerPath } from '../../src/storage/ledger-file.ts';
import { World } from '../support/world.mjs';
import { cpuMs, report, timed } from './measure.mjs';

const COUNTS = (process.env.FLOOD_COUNTS ?? '1000,10000,50000').split(',').map(Number);
const GIVE_UP_MS = Number(process.env.FLOOD_LIMIT_MS ?? 180_000);

async function flood(count, recipients) {
  const world = await World.open();
  try {
    const { pid } = await world.serve();
    // The first recipient runs, and the others do not.
    await world.spawn('mesh', 'agent0');
    const staged = join(world.root, 'staged');
    mkdirSync(staged);
    for (let index = 0; index < count; index += 1) {
      const header = `to: mesh/agent${index % recipients}\nmsg-id: m${index}`;
      writeFileSync(join(staged, `${index}.md`), `---\n${header}\n---\n\nMessage number ${index}.\n`);
    }
    const before = cpuMs(pid);
    mkdirSync(world.workspace.shared, { recursive: true });
    renameSync(staged, world.workspace.messages);

    const isDone = () => readFileSync(ledgerPath(world.workspace)).includes(`["m${count - 1}",`);
    const end = Date.now() + GIVE_UP_MS;
    let slowestMs = 0;
    do {
      await delay(1000);
      slowestMs = Math.max(slowestMs, await timed(() => world.run(['state'])));
    } while (!isDone() && Date.now() < end);
    const cost = `${isDone() ? '' : 'unfinished after '}${cpuMs(pid) - before} ms of CPU`;
    report(`${count} files for ${recipients} recipients`, `${cost}; slowest tx state ${Math.round(slowestMs)} ms`);
  } finally {
    await world.close();
  }
}

for (const recipients of [1, 500]) for (const count of COUNTS) await flood(count, recipients);
