// `npm run bench [-- NAME...]`: what supervision costs, and how quick it is.
// With TX_BASELINE, each benchmark is followed by that checkout's own of the same name.
import { spawnSync } from 'node:child_process';
import { appendFileSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { writeMessage } from '../../src/storage/outgoing.ts';
import { until } from '../support/until.mjs';
import { TX, World } from '../support/world.mjs';
import { addEndedTasks, age } from './age.mjs';
import { Crowd } from './crowd.mjs';
import { allSeen, BASELINE, cpuMs, load, memoryMb, quantile, repeat, report, settle, sum, timed, tmuxPid } from './measure.mjs';

const PROBED = { NODE_OPTIONS: `--require ${join(import.meta.dirname, 'probe.cjs')}` };
const percent = (value) => `${value.toFixed(1)}%`;

/** tmux works for the agents whether or not anyone watches them, so it is measured alone first. */
async function cost(world, count, start) {
  const crowd = await Crowd.of(world, count);
  const tmux = await tmuxPid(world);
  const [alone] = await load(tmux);
  const server = await start();
  await allSeen(world, count);
  await settle();
  const [own, withUs] = await load(server.pid, tmux);
  const [total, added] = [own + withUs, own + withUs - alone];
  report(`CPU, ${count} agents`, `${percent(total)}: ours ${percent(own)}, tmux ${percent(withUs)}`);
  report('  tmux with nobody watching', `${percent(alone)}, so supervision adds ${percent(added)}`);
  return { crowd, server, tmux, total, added, alone };
}

async function probe(server, signal) {
  const from = server.output.length;
  server.kill(signal);
  return Math.round(await until(() => /probe (\S+)\n/.exec(server.output.slice(from))?.[1], 'the probe'));
}

async function longestStall(server, work) {
  await probe(server, 'SIGUSR2');
  await work();
  return `${await probe(server, 'SIGUSR2')} ms`;
}

async function standBy(world) {
  const heir = world.start(['serve']);
  await until(() => heir.output.includes('Standing by'), 'a second process');
  await delay(1000);
  return heir;
}

/** Ends `owner`, makes the workspace an old one, and returns its next owner. */
async function aged(world, owner) {
  owner.kill('SIGKILL');
  await owner.ended;
  await age(world);
  return world.serve([], PROBED);
}

/** Returns the last heir. */
async function takeovers(world, first, which) {
  let owner = first;
  const pairs = await repeat(7, async () => {
    const heir = await standBy(world);
    const killedAt = Date.now();
    owner.kill('SIGKILL');
    owner = heir;
    const [, ownedAt] = await until(() => /^(\S+) .*Supervising/m.exec(heir.output), 'the takeover');
    await world.client.state();
    return [Date.parse(ownedAt) - killedAt, Date.now() - killedAt];
  });
  for (const [index, what] of [`Takeover of ${which} workspace, to the lock and ledger`, '  until it answers'].entries()) {
    const times = pairs.map((pair) => pair[index]);
    report(what, `p50 ${quantile(times, 0.5)} ms, longest ${quantile(times, 1)} ms`);
  }
  return owner;
}

const BENCHES = {
  async tasks(world) {
    let added = 0;
    for (const count of [100, 10_000]) {
      await addEndedTasks(world, added, count);
      added = count;
      const owner = await world.serve();
      await until(async () => (await world.client.call('tasks', {})).length <= 200 || delay(500), 'the archiving', 300_000);
      const times = await repeat(15, () => timed(() => world.tx('task', 'list')));
      report(`tx task list with ${count} ended tasks`, `p50 ${quantile(times, 0.5)} ms`);
      const timesOfAll = await repeat(5, () => timed(() => world.tx('task', 'list', '--all', '--json')));
      report('  with --all --json', `p50 ${quantile(timesOfAll, 0.5)} ms`);
      const last = await takeovers(world, owner, `a ${count}-task`);
      last.kill('SIGKILL');
      await last.ended;
    }
  },

  /** Each item names one task by its id, and another by words of its title. */
  async backlog(world) {
    const server = await world.serve([], PROBED);
    const label = (index) => `T${String(index + 1).padStart(4, '0')}`;
    const itemOf = (index, word) =>
      `- [ ] ${label(index)} ${word} page ${index} of the shop${index > 1 ? ` (depends on ${label(index - 1)}, page ${index >> 1} of)` : ''}\n  It lists what is on offer.`;
    await delay(2000);
    for (const [what, word] of [
      ['Adding 1,000 items with dependencies', 'Add'],
      ['  again', 'Add'],
      ['  again, with every item edited', 'Write'],
    ]) {
      world.write('backlog.md', Array.from({ length: 1000 }, (_, index) => itemOf(index, word)).join('\n'));
      const [before, ownBefore] = [cpuMs(server.pid), cpuMs(process.pid)];
      const stall = await longestStall(server, () => world.tx('task', 'add', '--file', 'backlog.md').then(() => delay(500)));
      const [supervisor, command] = [cpuMs(server.pid) - before, cpuMs(process.pid) - ownBefore];
      report(what, `CPU ${supervisor} ms in the supervisor and ${command} ms in tx; longest stall ${stall}`);
      if (supervisor + command >= 1000) process.exitCode = 1;
    }
  },

  async empty(world) {
    await world.stage.tmux('kill-server');
    const { pid } = await world.serve();
    await settle();
    report('CPU, no agents and no tmux server', `${(await load(pid))[0].toFixed(2)}%`);
  },

  async commands(world) {
    (await Crowd.of(world, 10)).stop();
    await world.serve();
    await allSeen(world, 10);
    const commands = [
      ['-e', '0'],
      [TX, 'state'],
      [TX, 'msg', '--to', 'user', 'Hello'],
    ];
    // In turns, so that each meets the same load.
    const rounds = await repeat(31, () =>
      repeat(commands.length, (index) => timed(() => world.exec(process.execPath, commands[index]))),
    );
    const [node, ...others] = commands.map((_, index) =>
      quantile(
        rounds.map((round) => round[index]),
        0.5,
      ),
    );
    for (const [index, ms] of others.entries())
      report(`tx ${commands[index + 1][1]}, against node -e 0`, `${ms} ms, ${(ms / node).toFixed(1)} times ${node} ms`);
  },

  async 100(world) {
    const { crowd, server, tmux, total, added, alone } = await cost(world, 100, () => world.serve());
    const { idle } = crowd;

    const closing = new AbortController();
    let heard = () => {};
    (await world.client.events(undefined, closing.signal)).on('data', (chunk) => heard(String(chunk))).on('error', () => {});
    const lags = await repeat(160, async (index) => {
      const agent = idle[index % idle.length];
      const working = new Promise(
        (resolve) => (heard = (text) => text.includes(`"${agent.id}","oldState":"ready"`) && resolve()),
      );
      const ms = await timed(() => (agent.begin(), working));
      await delay(70);
      agent.end();
      return ms;
    });
    closing.abort();
    report("A turn's first record to its event", `p50 ${quantile(lags, 0.5)} ms, p99 ${quantile(lags, 0.99)} ms`);

    const { id } = await world.spawn('m', 'reader');
    const pastes = await repeat(11, async () => {
      await world.agent(id, { state: 'ready', queued: 0 });
      await delay(700);
      const sentAt = Date.now();
      const message = writeMessage(world.workspace, { to: id, from: 'user' }, 'Hello', { byPerson: true });
      const [, at] = await until(() => new RegExp(`^(\\S+) .* sent message ${message}`, 'm').exec(server.output), 'the paste');
      return Date.parse(at) - sentAt;
    });
    report('A message, from its file to the paste', `p50 ${quantile(pastes, 0.5)} ms`);

    const heir = await takeovers(world, server, 'a new');
    (await takeovers(world, await aged(world, heir), 'an old')).kill('SIGKILL');

    const theirs = sum(await load(tmux, world.start([world.stage.socket], {}, join(import.meta.dirname, 'baseline.mjs')).pid));
    report('CPU, two tmux calls an agent every 2 s', `${percent(theirs)}, ${(theirs / total).toFixed(1)} times ours`);
    report('  beyond tmux alone', `${percent(theirs - alone)}, ${((theirs - alone) / added).toFixed(1)} times ours`);
    crowd.stop();
  },

  async 500(world) {
    const memory = async (server) => [memoryMb(server.pid), await probe(server, 'SIGWINCH')];
    const bare = await world.serve([], PROBED);
    await delay(2000);
    const without = await memory(bare);
    bare.kill('SIGKILL');
    const reportMemory = async (server, what) => {
      const [resident, live] = (await memory(server)).map((mb, index) => Math.round(mb - without[index]));
      report(what, `${resident} MB resident, ${live} MB after a collection`);
    };
    const { crowd, server } = await cost(world, 500, async () => {
      const started = await world.serve([], PROBED);
      await allSeen(world, 500);
      report('Longest stall, while 500 agents are found', `${await probe(started, 'SIGUSR2')} ms`);
      return started;
    });
    await reportMemory(server, 'Memory added by 500 agents');
    report('Longest stall in a minute, 500 agents', await longestStall(server, () => delay(62_000)));
    const longLines = () => (crowd.busy.slice(0, 4).forEach((agent) => agent.work(20e6)), delay(5000));
    report('Longest stall, with 20 MB lines', await longestStall(server, longLines));

    const old = await aged(world, server);
    await allSeen(world, 500);
    report('Longest stall, while an old workspace is opened', `${await probe(old, 'SIGUSR2')} ms`);
    report('Longest stall in a minute there', await longestStall(old, () => delay(62_000)));
    await reportMemory(old, 'Memory added there');
    crowd.stop();
  },

  async logs(world) {
    const crowd = await Crowd.of(world, 1);
    const [agent] = crowd.busy;
    crowd.stop();
    const start = async () => {
      let server;
      const ms = await timed(async () => ((server = await world.serve()), world.agent('claude', { log: agent.log })));
      const cost = { ms, cpu: cpuMs(server.pid), memory: memoryMb(server.pid, 'VmHWM') };
      server.kill('SIGKILL');
      await server.ended;
      return cost;
    };
    const usual = async () => {
      const costs = await repeat(7, start);
      return Object.fromEntries(
        Object.keys(costs[0]).map((key) => [
          key,
          quantile(
            costs.map((cost) => cost[key]),
            0.5,
          ),
        ]),
      );
    };
    const clean = await usual();
    const turn = readFileSync(agent.log, 'utf8');
    while (statSync(agent.log).size < 500e6) appendFileSync(agent.log, turn.repeat(20_000));
    const large = await usual();
    report(
      'Attaching to a 500 MB log, beyond a small one',
      `${large.cpu - clean.cpu} ms of CPU, ${large.memory - clean.memory} MB`,
    );

    writeFileSync(agent.log, turn);
    for (let index = 0; index < 20_000; index += 1) writeFileSync(join(dirname(agent.log), `old-${index}.jsonl`), turn);
    for (let index = 0; index < 100_000; index += 1) world.write(`.ai/tx/archive/2026-0${1 + (index % 9)}/${index}.md`, 'Old');
    world.write(
      join(world.workspace.private, 'archive-2026-01.jsonl'),
      `${JSON.stringify({ v: 1, headline: 'x'.repeat(300) })}\n`.repeat(100_000),
    );
    const { ms } = await usual();
    report(
      'Start with 20,000 old logs and 100,000 archived messages',
      `${ms} ms, ${(ms / clean.ms).toFixed(2)} times ${clean.ms} ms`,
    );
  },
};

for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHES)) {
  const world = await World.open();
  try {
    await BENCHES[name](world);
  } catch (error) {
    console.error(error);
    process.exitCode = 1;
  } finally {
    await world.close();
  }
  if (!BASELINE) continue;
  console.log('The baseline:');
  spawnSync(process.execPath, ['test/bench/fleet.mjs', name], {
    cwd: BASELINE,
    stdio: 'inherit',
    env: { ...process.env, TX_BASELINE: '' },
  });
  console.log();
}
// A crowd whose benchmark failed is still at work.
process.exit();
