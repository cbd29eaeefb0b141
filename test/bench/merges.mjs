// `npm run bench:merges [-- SECONDS [MEASURE...]]`: how a run scales with its agents, where a check takes SECONDS.
// With TX_BASELINE, the path of another checkout that has been built, its `tx` is given the same tasks at the same time.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { Night, waitFor, WORK } from '../support/night.mjs';
import { until } from '../support/until.mjs';
import { TX, World } from '../support/world.mjs';
import { report } from './measure.mjs';

const TIME_LIMIT_MS = 60 * 60_000;
const [given = 10, ...named] = process.argv.slice(2);
const seconds = Number(given);
const BASELINE = process.env.TX_BASELINE;
const BUILDS = { 'this build': TX, ...(BASELINE && { 'the baseline': join(BASELINE, 'dist/tx.js') }) };

/** A task with a `.count` file fails once other tasks' files have come to its own. */
const COUNTING_CHECK = 'test ! -f "$TX_TASK.count" || test "$(ls *.txt | wc -l)" = "$(cat "$TX_TASK.count")"\n';
const idsOf = (count) => Array.from({ length: count }, (_, index) => `t${index}`);

/** Starts a run, and returns the means to ask when its supervisor has logged a text. */
async function startRun(world, script, { tasks, agents, checks, turns, options }) {
  world.run = (args, settings) => world.exec(process.execPath, [script, ...args], settings);
  world.write(world.workspace.userConfig, { tasks: { running_checks: checks } });
  const night = await Night.open(world, turns, { 'check.sh': `sleep ${seconds}\n${COUNTING_CHECK}`, 'quick.sh': 'true\n' });
  const server = world.start(['serve'], {}, script);
  const lines = [];
  for (const stream of [server.stdout, server.stderr])
    stream.on('data', (chunk) => lines.push(...`${chunk}`.split('\n').map((text) => ({ text, at: Date.now() }))));
  const timesOf = (text) => lines.filter((line) => line.text.includes(text)).map(({ at }) => at);
  const logged = (text, count) => until(() => timesOf(text).length >= count, `${count} times "${text}"`, TIME_LIMIT_MS);
  await logged('Supervising', 1);
  await night.add(...idsOf(tasks));
  await night.start('--agents', String(agents), '--cli', 'claude', ...(options ?? []));
  return { night, timesOf, logged };
}

const MEASURES = {
  async together(world, script) {
    const turns = { '*': [`${waitFor('all')}; ${WORK}`] };
    const { night, timesOf, logged } = await startRun(world, script, { tasks: 8, agents: 8, checks: 8, turns });
    await logged('queued -> active', 8);
    night.release('all');
    await logged('merging -> done', 8);
    const tookMs = timesOf('merging -> done').at(-1) - timesOf('active -> checking').at(-1);
    return `${(tookMs / 1000).toFixed(1)} s from the last report to the last merge, or ${(tookMs / 1000 / seconds).toFixed(1)} lengths`;
  },

  /** The baseline would take several times as long, so it is measured until this build has finished. */
  async throughput(world, script, ofThisBuild) {
    const turn = (work) => `sleep ${seconds}; ${work}`;
    const failing = [
      turn(`echo "$NAME" > "$NAME.txt"; ls *.txt | wc -l > "$NAME.count"; tx done`),
      turn('rm "$NAME.count"; tx done'),
    ];
    const turns = Object.fromEntries(idsOf(100).map((id, index) => [id, index % 10 === 7 ? failing : [turn(WORK)]]));
    const { timesOf, logged } = await startRun(world, script, { tasks: 100, agents: 8, checks: 8, turns });
    await (ofThisBuild ?? logged('merging -> done', 100));
    const merges = timesOf('merging -> done');
    const perHour = Math.round((merges.length * 3_600_000) / (merges.at(-1) - timesOf('queued -> active')[0]));
    return `${perHour} tasks an hour: ${merges.length} merged, and ${timesOf('merging -> active').length} sent back`;
  },

  /** A set-up has the network also in the sandbox, so each is counted by a connection. */
  async setups(world, script) {
    let count = 0;
    const counter = createServer((socket) => socket.end(String((count += 1)))).listen(0, '127.0.0.1');
    await once(counter, 'listening');
    const setup = `bash -c 'cat < /dev/tcp/127.0.0.1/${counter.address().port}'`;
    const options = ['--setup', setup, '--check', 'sh quick.sh'];
    const { night, logged } = await startRun(world, script, { tasks: 20, agents: 4, checks: 4, turns: {}, options });
    await logged('merging -> done', 20);
    counter.close();
    assert.equal((await night.merged()).length, 20);
    return `${count} set-ups for 20 tasks, on 4 agents and 4 running checks`;
  },
};

async function measure(name, build, ofThisBuild) {
  const world = await World.open();
  try {
    report(`${name}, ${build}`, await MEASURES[name](world, BUILDS[build], ofThisBuild));
  } finally {
    await world.close();
  }
}

for (const name of named.length > 0 ? named : Object.keys(MEASURES)) {
  const ofThisBuild = measure(name, 'this build');
  await Promise.all([ofThisBuild, BASELINE && measure(name, 'the baseline', ofThisBuild)]);
}
