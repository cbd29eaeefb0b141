// Has stand-in agents work through a backlog while the supervisor is killed, and counts what is wrong with the branch afterwards.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { readLedger } from '../../src/storage/ledger-reader.ts';
import { kill } from './leftovers.mjs';
import { Night, WORK } from './night.mjs';
import { seeded } from './seeded.mjs';
import { until } from './until.mjs';

const POLL_MS = 500;

/** It adds a line to a file that others add to as well, and resolves the conflict by keeping every line. */
const SHARES_A_FILE = 'sed -i "/^[<=>]\\{7\\}/d" shared.txt; grep -qx "$NAME" shared.txt || echo "$NAME" >> shared.txt; tx done';

/** Of each ten tasks, one lies at first, one may conflict, and one comes after another. */
function backlogOf(count, workSeconds, random) {
  const ids = Array.from({ length: count }, (_, index) => `t${index}`);
  const turnsOf = (index) => ({ 3: ['echo bad > "$NAME.txt"; tx done', WORK], 6: [SHARES_A_FILE] })[index % 10] ?? [WORK];
  const afterWork = (script) => `sleep ${(workSeconds * (0.5 + random())).toFixed(1)}; ${script}`;
  const lines = ids.map((id, index) => `- [ ] Do ${id} (id: ${id})${index % 10 === 9 ? ` (after: t${index - 5})` : ''}`);
  return { ids, text: lines.join('\n'), turns: Object.fromEntries(ids.map((id, index) => [id, turnsOf(index).map(afterWork)])) };
}

/** A kill can come after the run has ended. Nothing starts a supervisor then, until the next command does. */
async function runOf(world) {
  const state = await world.client.state().catch(() => undefined);
  if (state) return state.run;
  const hasEnded = readLedger(world.workspace).records.run()?.status === 'ended';
  return hasEnded ? JSON.parse(await world.tx('run', 'status', '--json')) : undefined;
}

export async function nightRun(world, { seed, tasks, agents, kills, reboots, workSeconds = 0 }) {
  const random = seeded(seed);
  const { ids, text, turns } = backlogOf(tasks, workSeconds, random);
  const night = await Night.open(world, turns);
  await world.tx('task', 'add', '--file', '-', { input: text });
  const runUntil = (matches) =>
    until(
      async () => {
        // Each poll has the supervisor describe every task, so a quick one would be much of its work.
        await delay(POLL_MS);
        const run = await runOf(world);
        return run && matches(run);
      },
      'the run to get on',
      120_000 + tasks * 5000,
    );
  const startedAt = Date.now();
  await night.start('--agents', String(agents), '--cli', 'claude,codex', '--attempts', '10');

  for (let count = 1; count <= kills; count += 1) {
    await runUntil(({ status, counts }) => status !== 'running' || counts.done >= Math.floor((tasks * count) / (kills + 1)));
    await delay(random() * 1000);
    const owner = await world.owner();
    if (owner) kill(owner.pid);
    // After a kill the run's own session starts a supervisor. A reboot takes that too, and then the next command does.
    if (count > reboots) continue;
    await world.stage.killServer();
    await world.tx('run', 'status');
  }
  await runUntil(({ status }) => status !== 'running');
  const wallMs = Date.now() - startedAt;

  const merged = await night.merged();
  const records = await night.tasks();
  const shared = (await world.git('show', 'night:shared.txt')).split('\n');
  const files = await night.filesOn('night');
  const faults = {
    notDone: ids.filter((id) => records[id].status !== 'done').length,
    missing: ids.filter((id) => !merged.includes(id) || !(files.includes(`${id}.txt`) || shared.includes(id))).length,
    mergedTwice: merged.length - new Set(merged).size,
    failingCommits: (await night.failingCommits()).length,
    leftBehind: (await night.branches()).length - 2 + readdirSync(join(world.workspace.private, 'worktrees')).length,
  };
  return { faults, wallMs, ids, records };
}
