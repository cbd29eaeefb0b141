// The "Layer 3" run: two coordinators own 35 files each, a reviewer fails about half, and fresh agents fix them.
import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { coordinator, journal, retry, useActors } from './coordination.mjs';
import { until } from './until.mjs';

const OWNERS = ['early', 'doomed'];

/** `midway` runs once a third of the fixes are in, while the review goes on. */
export async function layer3(world, midway = async () => {}) {
  useActors(world);
  world.write('meshes/mesh-configs/swarm.json', { mesh: 'swarm', type: 'persistent', agents: OWNERS, coordinators: OWNERS });
  world.write('meshes/agents/doomed/config.json', { options: { cli: 'codex' } });
  await world.serve();
  await world.tx('spawn', 'swarm');
  for (const owner of OWNERS) await world.task(owner, 'Write 35 files');
  await coordinator(world, 'early', { state: 'parked' });
  await coordinator(world, 'doomed', { state: 'waiting' });
  const before = await world.agent('doomed', { reason: 'signal' });

  const killing = until(() => existsSync(join(world.root, 'doomed.txt')), 'B to take a request').then(() =>
    process.kill(before.pid, 'SIGKILL'),
  );
  const fixes = () => journal(world).filter((line) => line.includes(' fixed '));
  const upheaval = until(() => fixes().length >= 13, 'a third of the fixes', 150_000).then(midway);
  const files = readdirSync(join(world.root, 'out')).sort((a, b) => a.split('-')[1].localeCompare(b.split('-')[1]));
  const asked = new Set();
  const review = async () => {
    const wrong = files
      .map((file) => [file, readFileSync(join(world.root, 'out', file), 'utf8')])
      .filter(([, text]) => text !== 'hello world\n');
    for (const [file, text] of wrong.filter((pair) => pair[1] !== '' && !asked.has(pair.join()))) {
      asked.add([file, text].join());
      await retry(world, file.split('-')[0], `out/${file}`, `It says ${text}`, '--agent', 'coder');
    }
    return wrong.length === 0;
  };
  await Promise.all([
    killing,
    upheaval,
    until(review, () => `all files to be right, after ${journal(world).join('\n')}`, 170_000),
  ]);
  for (const owner of OWNERS) await world.tx('coord', 'signal', owner, '--timeout', '90');

  // 17 even numbers and 3 tens for each owner.
  const expected = files.flatMap((file) =>
    [2, 10].flatMap((divisor, index) => (/\d+/.exec(file)[0] % divisor === 0 ? `out/${file} ${index + 1}` : [])),
  );
  assert.deepEqual([files.length, asked.size, expected.length], [70, 40, 40]);
  assert.deepEqual(
    fixes()
      .map((line) => line.split(' fixed ')[1])
      .sort(),
    expected.sort(),
  );
  assert.ok(fixes().every((line) => /^coder-retry-\d+ /.test(line)));
  const taken = journal(world).filter((line) => line.startsWith('doomed took'));
  assert.ok(new Set(taken).size < taken.length, 'what B had in hand when it was killed was offered again');
  for (const owner of OWNERS) {
    await coordinator(world, owner, { state: 'finished', queued: 0, leased: 0, resolved: 17 });
    await world.agent(owner, { state: 'ready', currentTask: null });
    assert.deepEqual(
      (await world.history(owner)).filter((state) => /distracted|error/.test(state)),
      [],
    );
  }
  const after = await world.agent('doomed');
  assert.deepEqual([after.log, after.pid === before.pid], [before.log, false]);
  await until(async () => (await world.agents()).length === 2, 'the fresh agents to be retired');
}
