// `npm run bench [-- NAME...]`: what supervision costs, and how quick it is.
import { appendFileSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { writeMessage } from '../../src/storage/outgoing.ts';
import { until } from '../support/until.mjs';
import { World } from '../support/world.mjs';
import { crowd } from './crowd.mjs';

const WINDOW_MS = 20_000;
const report = (what, value) => console.log(`${what.padEnd(62)} ${value}`);
const quantile = (values, share) => Math.round(values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1]);

/** Of a process and the children that it has collected. */
function cpuMs(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return 10 * fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks), 0);
}
const memoryMb = (pid, field = 'VmRSS') =>
  Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;

/** Percent of a core, with the tmux server. */
async function load(world, ...pids) {
  const all = [Number(await world.stage.tmux('display', '-p', '#{pid}')), ...pids];
  const total = () => all.reduce((sum, pid) => sum + cpuMs(pid), 0);
  const [before, startedAt] = [total(), performance.now()];
  await delay(WINDOW_MS);
  return (100 * (total() - before)) / (performance.now() - startedAt);
}

async function timed(work) {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}

async function repeat(count, measure) {
  const values = [];
  while (values.length < count) values.push(await measure(values.length));
  return values;
}

async function supervise(world, count) {
  const extras = await crowd(world, count);
  const server = await world.serve([], { NODE_OPTIONS: `--require ${join(import.meta.dirname, 'probe.cjs')}` });
  await until(
    async () => (await world.agents()).filter(({ state }) => state === 'ready' || state === 'working').length === count,
    'every agent',
    120_000,
  );
  // Newly found processes are looked at more closely for ten seconds.
  await delay(12_000);
  return { ...extras, server };
}

async function longestStall(server, work) {
  const from = server.output.length;
  server.kill('SIGUSR2');
  await delay(200);
  await work();
  server.kill('SIGUSR2');
  return `${await until(() => /stall (\d+)/.exec(server.output.slice(from))?.[1], 'the probe')} ms`;
}

const BENCHES = {
  async empty(world) {
    const { pid } = await world.serve();
    await delay(3000);
    report('CPU, no agents', `${(await load(world, pid)).toFixed(2)}%`);
    const median = async (work) => quantile(await repeat(15, () => timed(work)), 0.5);
    const node = await median(() => world.exec(process.execPath, ['-e', '0']));
    for (const args of [['state'], ['msg', '--to', 'user', 'Hello']]) {
      const ms = await median(() => world.tx(...args));
      report(`tx ${args[0]}, against node -e 0`, `${ms} ms, ${(ms / node).toFixed(1)} times ${node} ms`);
    }
  },

  async 100(world) {
    const { server, idle, stop } = await supervise(world, 100);
    const ours = await load(world, server.pid);
    report('CPU, 100 agents', `${ours.toFixed(1)}%`);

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

    let owner = server;
    const takeovers = await repeat(5, async () => {
      const heir = world.start(['serve']);
      await until(() => heir.output.includes('Standing by'), 'a second process');
      const killedAt = Date.now();
      owner.kill('SIGKILL');
      owner = heir;
      return Date.parse((await until(() => /^(\S+) .*Supervising/m.exec(heir.output), 'the takeover'))[1]) - killedAt;
    });
    report(
      'Takeover, until the heir has the lock and the ledger',
      `p50 ${quantile(takeovers, 0.5)} ms, longest ${quantile(takeovers, 1)} ms`,
    );

    owner.kill('SIGKILL');
    const alone = await load(world);
    const theirs = await load(world, world.start([world.stage.socket], {}, join(import.meta.dirname, 'baseline.mjs')).pid);
    report('CPU, tmux alone with those agents', `${alone.toFixed(1)}%`);
    report('CPU, two tmux calls an agent every 2 s', `${theirs.toFixed(1)}%, ${(theirs / ours).toFixed(1)} times ours`);
    stop();
  },

  async 500(world) {
    const bare = await world.serve();
    await delay(2000);
    const without = memoryMb(bare.pid);
    bare.kill('SIGKILL');
    const { server, busy, stop } = await supervise(world, 500);
    report('CPU, 500 agents', `${(await load(world, server.pid)).toFixed(1)}%`);
    report('Memory added by 500 agents', `${Math.round(memoryMb(server.pid) - without)} MB`);
    report('Longest stall, 500 agents', await longestStall(server, () => delay(12_000)));
    report(
      'Longest stall, with a 20 MB line',
      await longestStall(server, () => ([0, 1, 2].forEach(() => busy[0].work(20e6)), delay(3000))),
    );
    stop();
  },

  async logs(world) {
    const {
      busy: [agent],
      stop,
    } = await crowd(world, 1);
    stop();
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
}
// A crowd whose benchmark failed is still at work.
process.exit();
