// `npm run bench:large [-- TASKS [FILES]]`: the supervisor's CPU for one task, in a repository of 50,000 files.
// With TX_BASELINE, the path of another checkout that has been built, its `tx` is given the same tasks afterwards.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { Night } from '../support/night.mjs';
import { until } from '../support/until.mjs';
import { TX, World } from '../support/world.mjs';
import { BASELINE, cpuOf, report } from './measure.mjs';

const TARGET_MS = 1000;
const TIME_LIMIT_MS = 10 * 60_000;
const SETUP = 'mkdir -p node_modules/left-pad && echo 1 > node_modules/left-pad/index.js';
const [tasks = 4, files = 50_000] = process.argv.slice(2).map(Number);

/** Each folder has 20 files, and lies four levels deep. */
const pathOf = (index) => `packages/p${Math.floor(index / 1000)}/src/m${Math.floor(index / 20) % 50}/file${index}.js`;

/** git makes one pack of them, as a clone has. */
async function commitFiles(world) {
  const entryOf = (path, text) => `M 100644 inline ${path}\ndata ${text.length}\n${text}\n`;
  const entries = Array.from({ length: files }, (_, index) => entryOf(pathOf(index), `export const value = ${index};\n`));
  const header = 'commit refs/heads/main\ncommitter Test <test@example.invalid> now\ndata 4\nMore\nfrom refs/heads/main^0\n';
  const imported = await world.exec('git', ['fast-import', '--quiet', '--date-format=now'], { input: header + entries.join('') });
  assert.equal(imported.status, 0, imported.stderr);
  await world.git('reset', '--quiet', '--hard');
}

const usedBetween = (before, after, count = 1) => ({
  ownMs: Math.round((after.ownMs - before.ownMs) / count),
  childrenMs: Math.round((after.childrenMs - before.childrenMs) / count),
});
const inWords = ({ ownMs, childrenMs }) => `${ownMs} ms in the supervisor, and ${childrenMs} ms in git and its other children`;

/** Each task waits for the one before. So from the first merge to the last, the supervisor does all the work of `tasks` tasks. */
async function cpuForOneTask(world, script) {
  world.run = (args, options) => world.exec(process.execPath, [script, ...args], options);
  const turn = `echo "$NAME" > "$NAME.txt"; echo "// $NAME" >> ${pathOf(0)}; tx done`;
  const night = await Night.open(world, { '*': [turn] }, { '.gitignore': 'node_modules\n' });
  await commitFiles(world);
  const server = world.start(['serve'], {}, script);
  const logged = (text) =>
    until(
      () => server.output.includes(text),
      () => `"${text}" in ${server.output}`,
      TIME_LIMIT_MS,
    );
  await logged('Supervising');
  const ids = Array.from({ length: tasks + 1 }, (_, index) => `t${index}`);
  const lines = ids.map((id, index) => `- Do ${id} (id: ${id})${index > 0 ? ` (after: ${ids[index - 1]})` : ''}`);
  await world.tx('task', 'add', '--file', '-', { input: lines.join('\n') });
  const atStart = cpuOf(server.pid);
  await night.start('--agents', '1', '--cli', 'claude', '--setup', SETUP);

  const readings = [];
  for (const id of ids) {
    await logged(`${id}: merging -> done`);
    readings.push(cpuOf(server.pid));
  }
  assert.deepEqual(await night.merged(), ids);
  return { first: usedBetween(atStart, readings[0]), later: usedBetween(readings[0], readings.at(-1), tasks) };
}

console.log(`CPU for one task in a repository of ${files} files, as the mean of ${tasks}:`);
for (const [name, script] of Object.entries({ 'This build': TX, 'The baseline': BASELINE && join(BASELINE, 'dist/tx.js') })) {
  if (!script) continue;
  const world = await World.open();
  try {
    const { first, later } = await cpuForOneTask(world, script);
    report(name, inWords(later));
    report('  from the start of the run to its first merge', inWords(first));
    if (script === TX && later.ownMs > TARGET_MS) process.exitCode = 1;
  } finally {
    await world.close();
  }
}
