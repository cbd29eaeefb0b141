import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { retry, wait } from '../support/coordination.mjs';
import { freePort } from '../support/redis.mjs';
import { until } from '../support/until.mjs';
import { STEADY, World } from '../support/world.mjs';

const TOKEN = 'open-sesame';

async function serve(world, env = { TX_API_TOKEN: TOKEN }) {
  const port = await freePort();
  const server = world.start(['serve', '--port', String(port)], env);
  await until(async () => server.output.includes('The API is at') && (await world.owner()), 'the port');
  const call = (path, { headers, ...options } = {}) =>
    fetch(`http://127.0.0.1:${port}${path}`, { ...options, headers: { authorization: `Bearer ${TOKEN}`, ...headers } });
  const post = (path, body) => call(path, { method: 'POST', body: typeof body === 'string' ? body : JSON.stringify(body) });
  return { port, server, call, post };
}

/** Reads a stream until it has had an event like this. */
async function eventsUntil(response, pattern) {
  let text = '';
  for await (const chunk of response.body.pipeThrough(new TextDecoderStream()))
    if (pattern.test((text += chunk)) && text.endsWith('\n\n')) break;
  return [...text.matchAll(/^id: (.*)\nevent: (.*)\ndata: (.*)$/gm)].map(([, id, type, data]) => ({
    id,
    type,
    ...JSON.parse(data),
  }));
}

describe('the HTTP API', () => {
  World.each({ config: STEADY });

  it('spawns, sends and acts, and streams events that resume where they broke off', async function () {
    const { world } = this;
    const { call, post } = await serve(world);
    const stream = await call('/api/events');
    const [{ id }] = (await (await post('/api/spawn', { mesh: 'm', agent: 'one' })).json()).outcomes;
    const first = await eventsUntil(stream, /"newState":"ready"/);
    assert.deepEqual(
      first.map(({ type, newState }) => newState ?? type),
      ['ready', 'spawned', 'initializing', 'ready'],
    );

    for (const action of ['suspend', 'resume'])
      assert.equal((await post(`/api/agents/${encodeURIComponent(id)}/${action}`)).status, 200);
    const missed = await eventsUntil(
      await call('/api/events', { headers: { 'last-event-id': first.at(-1).id } }),
      /"oldState":"suspended"/,
    );
    assert.deepEqual(
      missed.slice(1).map(({ newState }) => newState),
      ['suspended', 'ready'],
    );
    assert.equal(
      (await eventsUntil(await call('/api/events', { headers: { 'last-event-id': 'gone-7' } }), /resync/))[0].type,
      'resync',
    );
    await world.message((await (await post('/api/messages', { to: 'm/one', type: 'task', text: 'Port the cart' })).json()).id, {
      delivery: 'delivered',
    });
    assert.equal((await (await call('/health')).json()).status, 'ok');
  });

  it('answers each kind of bad request with its status and a JSON error', async function () {
    const { world } = this;
    const { call, post, server } = await serve(world);
    const open = await serve(world, {});
    await world.stage.pane('mine', [join(world.bin, 'claude')]);
    await world.agent('claude', { state: 'ready' });
    const cases = [
      [401, call('/health', { headers: { authorization: '' } })],
      [401, call('/metrics', { headers: { authorization: 'Bearer wrong' } })],
      [403, open.post('/api/agents/mine/nudge')],
      [403, open.call('/api/events', { headers: { origin: 'https://elsewhere.example' } })],
      [404, post('/api/agents/nobody/nudge')],
      [404, post('/api/agents/mine/answer', { key: '1' })],
      [404, post('/api/messages/none/retry')],
      [404, post('/api/messages', { to: 'no such', text: 'Hello' })],
      [405, call('/api/spawn')],
      [409, post('/api/agents/mine/cancel')],
      [428, post('/api/agents/mine/stop')],
      [400, post('/api/messages', '{"to":')],
      [400, post('/api/spawn', { mesh: 'm', env: { PATH: '/tmp' } })],
      [400, call('/api/%zz')],
      [413, post('/api/messages', { to: 'mine', text: 'x'.repeat(1_060_000) })],
    ];
    const answers = await Promise.all(
      cases.map(([, response]) => response.then(async (each) => [each.status, typeof (await each.json()).error.problem])),
    );
    assert.deepEqual(
      answers,
      cases.map(([status]) => [status, 'string']),
    );
    assert.deepEqual(
      [(await world.agent('claude')).state, (server.output + JSON.stringify(await world.client.state())).includes(TOKEN)],
      ['ready', false],
    );
  });

  it('gives states and counts without a token, and nothing that anyone has said', async function () {
    const { world } = this;
    const ports = [await serve(world), await serve(world, {})];
    const streams = await Promise.all(ports.map(({ call }) => call('/api/events')));
    await world.spawn('m', 'writer');
    const id = await world.addTask('--to', 'writer', '--attempts', '1', '--check', 'echo Zebra; false', 'Write the Zebra notes');
    await world.as('m/writer', 'done', '--task', id, 'Zebra');
    await world.taskRecord(id, { status: 'failed' });
    await world.as('m/writer', 'msg', '--to', 'user', 'Zebra');
    await world.run(['msg', '--to', 'Zebra/Zebra', 'Zebra'], { env: { TX_AGENT: 'm/writer' } });
    await world.spawn('n', 'deployer', '--init', 'Deploy the Zebra');
    const { prompt } = await world.agent('deployer', (agent) => agent.prompt);
    world.write('.tx/config.json', { ...STEADY, Zebra: true });
    await world.notice(/Zebra.*config|config.*Zebra/);

    const paths = ['/api/state', '/api/snapshot', '/health', '/api/tasks?all=1', `/api/tasks/${id}`, '/api/tasks/Zebra'];
    const [whole, open] = await Promise.all(
      ports.map(async ({ call }, index) => [
        ...(await Promise.all(paths.map(async (path) => (await call(path)).text()))),
        JSON.stringify(await eventsUntil(streams[index], /task:failed/)),
      ]),
    );
    assert.deepEqual(
      whole.filter((text) => !text.includes('Zebra')),
      [],
    );
    open.push(await (await ports[1].call('/metrics')).text());
    assert.deepEqual(
      open.filter((text) => text.includes('Zebra') || text.includes(prompt)),
      [],
    );
    const [state, lanes, health, , task, , events] = open.slice(0, -1).map((text) => JSON.parse(text));
    assert.deepEqual(
      [state.agents[1].reason, lanes.agents[1].state, health.status, task.status, events.findLast(({ taskId }) => taskId).taskId],
      ['permission', 'active', 'degraded', 'failed', id],
    );
  });

  it('has metrics that promtool passes and Prometheus scrapes', async function () {
    const { world } = this;
    world.write('.tx/config.json', { ...STEADY, coordination: { heartbeat: 1000 } });
    const { call, port, server } = await serve(world);
    await world.spawn('m', 'writer');
    await world.task('writer', 'Write the notes');
    await wait(world, 'lead', '--timeout', '0.1');
    await world.notice(/lead is dead/);
    // If it died again between two waits, it would be given the same request again in place of the signal.
    world.write('.tx/config.json', STEADY);
    await until(() => server.output.includes('The config has changed'), 'the longer heartbeat');
    await retry(world, 'lead', 'a.js');
    await wait(world, 'lead');
    await Promise.all([wait(world, 'lead'), world.tx('coord', 'signal', 'lead')]);
    await world.notice(/writer has finished/);
    await world.run(['msg', '--to', 'no/body', 'Lost'], { env: { TX_AGENT: 'm/writer' } });
    await world.agent('writer', { queued: 0 });

    const text = await (await call('/metrics')).text();
    assert.deepEqual(await world.exec('promtool', ['check', 'metrics'], { input: text }), { status: 0, stdout: '', stderr: '' });
    const lines = [
      'tx_distractions_total{reason="dropped-task"} 1',
      'tx_recoveries_total{from="distracted"} 1',
      'tx_transitions_total{from="initializing",to="ready"} 1',
      'tx_delivery_latency_seconds_count 2',
      'tx_dead_letters 1',
      'tx_queue_depth 0',
      'blocking_coordinators_total{swarm_id="none",phase="signalled",status="finished"} 1',
      'blocking_duration_seconds_count{swarm_id="none",coordinator_id="lead",status="retry"} 1',
      'signal_delivery_latency_seconds_count{sender_id="unknown",receiver_id="lead",signal_type="completion"} 1',
      'timeout_events_total{coordinator_id="lead",timeout_type="wait"} 1',
    ];
    assert.deepEqual(
      lines.filter((line) => !text.includes(`\n${line}\n`)),
      [],
      text,
    );
    assert.match(text, /^heartbeat_failures_total{coordinator_id="lead",failure_type="expired"} [1-9]/m);
    assert.match(text, /^tx_look_duration_seconds_count [1-9]/m);

    const job = {
      job_name: 'tx',
      scrape_interval: '1s',
      authorization: { credentials: TOKEN },
      static_configs: [{ targets: [`127.0.0.1:${port}`] }],
    };
    const address = `127.0.0.1:${await freePort()}`;
    const args = [
      `--config.file=${world.write('prometheus.yml', { scrape_configs: [job] })}`,
      `--web.listen-address=${address}`,
      '--storage.tsdb.path=data',
    ];
    const prometheus = spawn('prometheus', args, { cwd: world.root, env: world.env, stdio: 'ignore' });
    const ended = once(prometheus, 'exit');
    try {
      const query = () => fetch(`http://${address}/api/v1/query?query=sum(tx_agents)`).then((response) => response.json());
      assert.equal((await until(async () => (await query().catch(() => undefined))?.data?.result[0], 'a scrape')).value[1], '1');
    } finally {
      prometheus.kill('SIGKILL');
      await ended;
    }
  });
});
