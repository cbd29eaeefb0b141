import assert from 'node:assert/strict';
import { createHmac } from 'node:crypto';
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { coordinator, journal, retry, useActors, wait } from '../support/coordination.mjs';
import { meddle } from '../support/meddle.mjs';
import { until } from '../support/until.mjs';
import { QUICK, World } from '../support/world.mjs';

const files = ({ requests }) => requests.map(({ file, attempt }) => `${file} ${attempt}`);
const question = (world, pattern) =>
  until(
    async () => (await world.notices()).find(({ kind, text }) => kind === 'question' && pattern.test(text)),
    `a question like ${pattern}`,
  );

describe('a script as a coordinator', () => {
  World.each({ config: QUICK });

  it('gets again, timeout, requests that came before it, and then the signal, with no supervisor started by hand', async function () {
    const { world } = this;
    await retry(world, 'a', 'one.js', 'typo', '--issue', 'slow', '--agent', 'coder', '--error-type', 'logic');
    assert.match(await retry(world, 'a', 'one.js', 'typo', '--issue', 'slow'), /was already queued/);
    await retry(world, 'a', 'one.js', 'another fault');
    const { event, requests } = await wait(world, 'a');
    assert.deepEqual(
      [event, requests],
      ['retry', [{ file: 'one.js', issues: ['typo', 'slow'], attempt: 1, retryCount: 1, agent: 'coder', errorType: 'logic' }]],
    );
    assert.equal((await wait(world, 'a', '--for', '0.3')).event, 'again');
    assert.equal((await wait(world, 'a', '--timeout', '0.3')).event, 'timeout');
    assert.match(
      await world.tx('coord', 'status'),
      /^a: .*\n {2}Heartbeat: \d+s ago\n.*1 queued, 1 taken\n {4}one.js: attempt 1 · taken · typo; slow\n {4}one.js: attempt 2 · queued/,
    );

    await world.refused(['coord', 'signal', 'a', '--timeout', '0.6'], 1, /a has not acknowledged the signal after 3 attempts/);
    assert.match(await world.tx('coord', 'resolve', 'a', '--file', 'one.js'), /is resolved/);
    assert.match(await world.tx('coord', 'resolve', 'a', '--file', 'one.js'), /was already resolved/);
    assert.deepEqual(files(await wait(world, 'a')), ['one.js 2']);
    await world.tx('coord', 'resolve', 'a', '--file', 'one.js');
    for (let repeat = 0; repeat < 2; repeat += 1) {
      const [{ event: last }, said] = await Promise.all([wait(world, 'a'), world.tx('coord', 'signal', 'a')]);
      assert.deepEqual([last, said], ['complete', 'a: acknowledged.']);
    }
    await world.tx('coord', 'reset', 'a');
    assert.equal((await wait(world, 'a', '--for', '0.3')).event, 'again');
  });

  it('is dead without a heartbeat, and whoever waits next gets its request and a hand-over, also after a restart of everything', async function () {
    const { world } = this;
    world.write('.tx/config.json', { ...QUICK, coordination: { heartbeat: 3000 } });
    const first = await world.serve();
    await Promise.all(['done.js', 'open.js'].map((file) => retry(world, 'a', file)));
    assert.equal((await wait(world, 'a')).requests.length, 2);
    await world.tx('coord', 'resolve', 'a', '--file', 'done.js');
    await world.notice(/The coordinator a is dead: its heartbeat has expired. It has 1 request waiting/);
    first.kill('SIGKILL');
    await first.ended;
    world.write(join(world.workspace.private, 'coordination.json'), '{"version":1,"boar');
    await world.serve();
    const taken = await wait(world, 'a');
    assert.deepEqual(files(taken), ['open.js 1']);
    assert.match(taken.handOver, /Done \(1\):\n- done.js\n\nOpen \(1\):\n- open.js/);
    await world.notice(/coordination.json was corrupt/);
  });

  it('has a person asked after 10 attempts, whose advice starts another round', async function () {
    const { world } = this;
    await world.serve();
    await retry(world, 'a', 'hard.js');
    for (let attempt = 1; attempt <= 10; attempt += 1) {
      assert.deepEqual(files(await wait(world, 'a')), [`hard.js ${attempt}`]);
      await world.tx('coord', 'resolve', 'a', '--file', 'hard.js', '--failed');
    }
    const { message } = await question(world, /hard.js is still wrong after 10 attempts by a/);
    await world.refused(
      ['coord', 'retry', 'a', '--file', 'hard.js', '--issue', 'still'],
      1,
      /has had its 10 attempts, so the user is asked/,
    );
    await world.tx('msg', '--reply-to', message, 'Use the other parser');
    const { requests } = await wait(world, 'a');
    assert.deepEqual(
      [requests[0].attempt, requests[0].issues, await world.notices()],
      [1, ['wrong', 'Advice from the user: Use the other parser'], []],
    );
  });

  it('signs its acknowledgement, and a wrong or missing signature fails the signal', async function () {
    const { world } = this;
    const secret = (value) => ({ env: { BLOCKING_COORDINATION_SECRET: value } });
    await world.serve();
    await world.refused(['coord', 'signal', 'a', '--timeout', '0'], 1, /has not acknowledged/);
    for (const theirs of ['', 'other']) {
      await wait(world, 'a', secret(theirs));
      await world.refused(['coord', 'signal', 'a', '--timeout', '1'], 1, /is not signed with this secret/, secret('ours'));
    }
    await wait(world, 'a', secret('ours'));
    assert.match(await world.tx('coord', 'signal', 'a', secret('ours')), /the signature is right/);
    const { timestamp, iteration, signature } = JSON.parse(
      JSON.parse(readFileSync(join(world.workspace.private, 'coordination.json'))).boards[0].board.ack,
    );
    assert.equal(signature, createHmac('sha256', 'ours').update(`a:complete:${timestamp}:${iteration}`).digest('hex'));
  });

  it('says what is wrong with bad input, and runs no request that came with the folder', async function () {
    const { world } = this;
    const request = (fields) => ({ v: 1, at: 1, op: 'retry', coordinator: 'a', issues: [], ...fields });
    world.write('.ai/tx/coord/requests/cloned.json', request({ file: 'cloned.js' }));
    await world.serve();
    world.write('.ai/tx/coord/requests/a.json', '{"v":1,"op":');
    world.write('.ai/tx/coord/requests/b.json', request({ file: 7 }));
    world.write('.ai/tx/coord/requests/c.json', request({ file: 'good.js' }));
    assert.deepEqual(files(await wait(world, 'a')), ['good.js 1']);
    for (const name of ['a', 'b']) await world.notice(new RegExp(`The request ${name}.json is malformed`));
    assert.equal(readdirSync(join(world.root, '.ai/tx/coord/malformed')).length, 2);

    await world.refused(['coord', 'wait'], 2, /Cannot tell which coordinator is waiting. Give it an id/);
    await world.refused(['coord', 'wait', 'a b'], 2, /cannot name a coordinator/);
    await world.refused(['coord', 'retry', 'a', '--file', '', '--issue', 'x'], 2, /cannot name a file/);
    await world.refused(
      ['coord', 'retry', 'a', '--file', 'f', '--issue', 'x'.repeat(20_000)],
      1,
      /over the limit of 16384 bytes/,
    );
    await world.refused(['coord', 'resolve', 'a', '--file', 'other.js'], 1, /a has taken no request for other.js/);
    await world.refused(['coord', 'status', 'nobody'], 1, /There is no coordinator "nobody"/);
    await world.refused(['coord', 'spawn', 'a'], 1, /only started for a coordinator that a person has put to work/, {
      env: { CODEX_THREAD_ID: 'x' },
    });
    await world.refused(['coord', 'replace', 'a'], 1, /An agent may not replace/, { env: { TX_AGENT: 'm/a' } });
    await world.refused(['msg', '--to', 'box:m/a', 'Hello'], 1, /would be another machine, and no Redis is configured/);
  });
});

describe('an agent as a coordinator', () => {
  World.each({ config: QUICK });

  async function start(world, names, mesh = {}) {
    useActors(world);
    world.write('meshes/mesh-configs/m.json', { type: 'persistent', agents: names, ...mesh });
    await world.serve();
    await world.tx('spawn', 'm');
  }

  it('sleeps unnudged after an early end, holds back its mesh, is woken, and tells its reviewer', async function () {
    const { world } = this;
    await start(world, ['early', 'reviewer'], { completion_agent: 'reviewer' });
    await world.task('early', 'Begin');
    await world.task('reviewer', 'Review');
    await coordinator(world, 'early', { state: 'parked' });
    await world.prompt('reviewer', /Reminder/);
    await world.as('m/reviewer', 'done', 'Reviewed.');
    await world.agent('reviewer', { state: 'ready' });
    assert.deepEqual(
      [(await world.prompts('early')).length, (await world.agent('early')).reason, await world.notices()],
      [1, 'signal', []],
    );

    await world.as('m/reviewer', 'coord', 'retry', 'early', '--file', 'out/1.txt', '--issue', 'typo');
    await world.prompt('early', /You are the coordinator m\/early, and 1 retry request waits for you/);
    await world.prompt('reviewer', /Fixed by m\/early, and ready to be checked: out\/1.txt/);
    await world.as('m/reviewer', 'coord', 'signal', 'early', '--timeout', '60');
    await world.notice(/Mesh m has finished: Reviewed/);
  });

  it('gets a message inside its wait, confirmed by its log, and keeps its id from others', async function () {
    const { world } = this;
    await start(world, ['lead']);
    await world.task('lead', 'Begin');
    await coordinator(world, 'lead', { state: 'waiting' });
    const id = await world.tx('msg', '--to', 'lead', 'The API has changed');
    await world.message(id, { delivery: 'delivered' });
    const { log } = await world.agent('lead', { state: 'blocked', reason: 'signal' });
    assert.deepEqual(
      [readFileSync(log, 'utf8').split('The API has changed').length - 1, (await world.prompts('lead')).length],
      [1, 1],
    );
    await world.refused(['coord', 'wait', 'lead'], 1, /is m\/lead, which is still running/);
  });

  it('is revived when it has exited or frozen, with a hand-over if its conversation is gone', async function () {
    const { world } = this;
    world.write('.tx/config.json', { ...QUICK, coordination: { heartbeat: 3000, max_attempts: 2 } });
    // Under a wrapper, because tmux continues a pane's own process as soon as it is stopped.
    const command = world.write('wrapper', `#!/bin/sh\n${world.bin}/claude "$@"\nexit $?\n`);
    chmodSync(command, 0o755);
    world.write(world.workspace.userConfig, { clis: { claude: { command } } });
    await start(world, ['early']);
    await world.task('early', 'Begin');
    await coordinator(world, 'early', { state: 'parked' });
    const before = await world.agent('early');
    await world.paneOf(before).press('C-c');
    await world.notice(/The coordinator m\/early is dead: its process has ended/);
    await retry(world, 'early', 'out/1.txt');
    await retry(world, 'early', 'hopeless.txt');
    await question(world, /hopeless.txt is still wrong after 2 attempts/);
    await coordinator(world, 'early', { state: 'parked', resolved: 1 });
    const revived = await world.agent('early');
    assert.equal(revived.log, before.log);

    rmSync(revived.log);
    process.kill(revived.pid, 'SIGSTOP');
    await retry(world, 'early', 'out/3.txt');
    const [, file] = /in full at (\S+)/.exec(
      await until(
        async () => (await world.agent('early')).log !== before.log && (await world.prompts('early'))[0],
        'a fresh conversation',
      ),
    );
    assert.match(
      readFileSync(file, 'utf8'),
      /Done \(1\):\n- out\/1.txt.*Failed \(3\):\n- hopeless.txt, attempt 1: It cannot be done/s,
    );
    await world.tx('coord', 'signal', 'early', '--timeout', '60');
    await coordinator(world, 'early', { state: 'finished', resolved: 2 });
  });

  it('has its queue and its conversation after the supervisor and tmux have both gone', async function () {
    const { world } = this;
    await start(world, ['early']);
    await world.task('early', 'Begin');
    await coordinator(world, 'early', { state: 'parked' });
    const { log, pid } = await world.agent('early', { reason: 'signal' });
    await world.tx('suspend', 'early');
    await retry(world, 'early', 'out/1.txt');
    process.kill((await world.owner()).pid, 'SIGKILL');
    await world.stage.tmux('kill-server');
    await until(() => !existsSync(`/proc/${pid}/fd/0`), 'the agent to end');
    await world.tx('spawn', 'm');
    await world.tx('coord', 'signal', 'early', '--timeout', '60');
    await coordinator(world, 'early', { state: 'finished', resolved: 1 });
    assert.equal((await world.agent('early')).log, log);
  });

  it('leaves no fresh agent behind when the supervisor is killed before it has recorded one', async function () {
    const { world } = this;
    await start(world, ['early']);
    await world.task('early', 'Begin');
    await coordinator(world, 'early', { state: 'parked' });
    const shown = `"$real" -S "${world.stage.socket}" capture-pane -p -t =m-coder-retry-1: | grep -q ❯`;
    // The first call opens the session, and the second starts the agent in it.
    const isSecond = `echo >> "${world.stage.root}/calls"; (( $(wc -l < "${world.stage.root}/calls") == 2 ))`;
    await meddle(
      world,
      'tmux',
      'source-file',
      `if ${isSecond}; then "$real" "$@"; until ${shown}; do sleep 0.05; done; kill -9 $PPID; exit; fi`,
    );
    const { pid } = await world.owner();
    await retry(world, 'early', 'out/1.txt', 'wrong', '--agent', 'coder');
    await until(async () => (await world.owner())?.pid !== pid, 'the supervisor to be killed');
    await world.serve();
    await coordinator(world, 'early', { resolved: 1 });
    await until(async () => (await world.agents()).length === 1, 'the fresh agents to be retired');
  });

  it('is an error when waking it leads nowhere, and its queue moves to its replacement', async function () {
    const { world } = this;
    world.write('.tx/config.json', { state: { ...QUICK.state, max_distraction_count: 1 } });
    await start(world, ['lead', 'deaf'], { coordinators: ['lead', 'deaf'] });
    for (const name of ['lead', 'deaf']) await world.task(name, 'Begin');
    await coordinator(world, 'deaf', { state: 'parked' });
    await retry(world, 'deaf', 'out/1.txt');
    await world.agent('deaf', { state: 'error', reason: 'chronic' });
    assert.equal((await world.prompts('deaf')).length, 3);
    assert.match(await world.tx('coord', 'replace', 'deaf', '--with', 'lead'), /m\/lead has taken over the queue of m\/deaf/);
    assert.match(await retry(world, 'm/deaf', 'out/3.txt'), /^m\/lead: /);
    await coordinator(world, 'lead', { resolved: 2, queued: 0 });
    await world.tx('coord', 'signal', 'm/deaf');
    assert.equal((await coordinator(world, 'lead')).signalled, false);
  });

  it('runs the review loop through a doubt, a failed round and a restart, to a verdict', async function () {
    const { world } = this;
    const scores = { coder: [0.5, 0.8, 0.9], tester: [0.6, 0.9], auditor: [1, 0.9], owner: ['defer'] };
    for (const [name, list] of Object.entries(scores)) world.write(`${name}.json`, list);
    await start(world, Object.keys(scores), {
      review_loop: { implementers: ['coder'], validators: ['tester', 'auditor'], product_owner: 'owner' },
    });
    await world.task('m', 'Add a cart');
    await until(() => journal(world).length >= 3, 'the first validation');
    process.kill((await world.owner()).pid, 'SIGKILL');
    await world.serve();
    await world.notice(/review:m reports "deferred": Accepted, with the rest deferred in round 2, consensus 0.9: Add a cart/);
    const lines = journal(world);
    assert.deepEqual(
      Object.keys(scores).map((name) => lines.filter((line) => line.startsWith(name)).length),
      [3, 2, 2, 1],
    );
    assert.match(lines[1], /Your last confidence was 0.5, short of 0.75/);
    assert.match(lines[4], /Implement \(round 2 of 10\).*tester says 0.6/);
  });
});
