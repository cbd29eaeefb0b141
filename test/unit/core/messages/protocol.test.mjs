import assert from 'node:assert/strict';
import { resolveAll, resolveOne } from '../../../../src/core/messages/address.ts';
import { circles, noticesOf, expiredUnread } from '../../../../src/core/views/notices.ts';
import { backOffMs, planDeliveries } from '../../../../src/core/messages/outbox.ts';
import { DEFAULT_POLICY } from '../../../../src/core/policy.ts';
import { assignWaitingMessages, retryDelivery } from '../../../../src/core/messages/queueing.ts';
import { deliveryText, nudgeText } from '../../../../src/core/messages/prompts.ts';
import { cancelTask } from '../../../../src/core/work/abandoning.ts';
import { acceptMessage, markArrived } from '../../../../src/core/work/protocol.ts';
import { failAttempt } from '../../../../src/core/work/intents.ts';
import { headlineOf } from '../../../../src/storage/message-file.ts';
import { LedgerTables } from '../../../../src/storage/records.ts';
import { anAgent, someFacts, TASK } from '../../../support/fixtures.mjs';

const [A, B, C] = ['a', 'b', 'c'].map((name) => `team-0a0a0a/${name}`);
const MESH = {
  agents: ['a', 'b', 'c', 'spare'].map((name) => ({ name })),
  entryPoint: 'b',
  completionAgent: 'c',
  routing: {
    a: { complete: { b: '' }, spread: { b: '', c: '' }, blocked: { core: '' } },
    b: { back: { a: '' } },
    c: { complete: { core: '' } },
  },
};
const WHERE = { tx: '/home/my name/tx', messages: '/project/.ai/tx/msgs' };

let messageContext;
let records;
let count;

function startAfresh() {
  records = new LedgerTables();
  messageContext = { records, meshOf: (name) => (name === 'team' ? MESH : undefined), policy: { ...DEFAULT_POLICY }, now: 0 };
  count = 0;
  for (const id of [A, B, C]) records.putAgent(anAgent(id));
}

function send(from, to, type, more = {}) {
  const id = more.id ?? `m${(count += 1)}`;
  acceptMessage(messageContext, {
    id,
    file: `${id}.md`,
    from,
    to,
    type,
    headline: 'Hello',
    body: 'Hello',
    vouched: from === 'user',
    ...more,
  });
  return records.delivery(id);
}

/** Delivers all that may go, as if each agent were idle. */
function deliverAll() {
  for (const { id } of records.agents()) {
    for (let next; (next = planDeliveries(records.agent(id), someFacts(), records.pendingFor(id), 0).next);)
      markArrived(records, next, 'delivered', 0);
  }
}
const exchange = (...message) => [send(...message), deliverAll()][0];
const tasks = () => [A, B, C].map((id) => records.agent(id).task?.id ?? '-').join(' ');
const waits = (id) => records.agent(id).awaits.map(({ kind, on }) => `${kind} ${on}`);
const notices = (now = 0) => noticesOf(records, records.openDeliveries(), messageContext.meshOf, now).map(({ text }) => text);

describe('addresses', () => {
  beforeEach(startAfresh);

  for (const [to, from, wanted] of [
    [A, 'user', A],
    ['team/a', 'user', A],
    ['team-0a/a', 'user', A],
    ['a', 'user', A],
    ['team', 'user', B],
    ['team-0a0a0a', 'user', B],
    ['core', A, 'user'],
    ['core/core', A, 'user'],
    ['user/user', A, 'user'],
  ]) {
    it(`${to} is ${wanted}`, () => assert.equal(send(from, to, 'update').recipient, wanted));
  }

  it('core is the agent when one runs, but a question for a human never is', () => {
    records.putAgent(anAgent('core/core'));
    assert.deepEqual([send(A, 'core', 'update').recipient, send(A, 'core/core', 'ask-human').recipient], ['core/core', 'user']);
  });

  it("mean the sender's own instance from inside, and are refused from outside, when there are two", () => {
    for (const name of ['a', 'b']) records.putAgent(anAgent(`team-1b1b1b/${name}`));
    assert.deepEqual(
      ['b', 'team/b'].map((to) => send('team-1b1b1b/a', to, 'update').recipient),
      ['team-1b1b1b/b', 'team-1b1b1b/b'],
    );
    assert.match(send('user', 'team/b', 'update').reason, /matches team-0a0a0a\/b, team-1b1b1b\/b/);
    assert.throws(() => resolveAll(records.agents(), 'team'), /matches .*Name one of them in full/);
  });

  it('prefer the living, and never match by prefix', () => {
    records.putAgent(anAgent('team-1b1b1b/a', { state: 'killed' }));
    assert.equal(resolveOne(records.agents(), 'team/a').id, A);
    assert.throws(() => resolveOne(records.agents(), 'tea/a'), /No agent matches/);
  });

  it('wait for an agent that is not running, and keep their order', () => {
    const ids = [send('user', 'later/x', 'update'), send(A, 'spare', 'update'), send('user', 'later/x', 'update')].map(
      ({ id, reason }) => (assert.equal(reason, 'not-running'), id),
    );
    records.putAgent(anAgent('later-2c2c2c/x'));
    assignWaitingMessages(messageContext);
    assert.deepEqual(
      records.pendingFor('later-2c2c2c/x').map(({ id }) => id),
      [ids[0], ids[2]],
    );
  });

  for (const to of ['nobody/here', '../../etc/passwd', undefined]) {
    it(`${to} is kept, shown and bounced, and leaves no wait behind`, () => {
      assert.equal(exchange(A, to, 'ask').state, 'failed');
      assert.match(
        records.deliveries().at(-1).inline,
        /Your message m1 .*was not delivered\. (No agent or mesh|It names no recipient)/,
      );
      assert.deepEqual([waits(A), notices().length], [[], 1]);
    });
  }
});

describe('tasks', () => {
  beforeEach(startAfresh);

  it('open on delivery, one at a time, and let other messages pass', () => {
    send('user', A, 'task');
    assert.equal(tasks(), '- - -');
    send('user', A, 'task');
    exchange('user', A, 'never-heard-of');
    assert.deepEqual([tasks(), records.delivery('m2').state, records.delivery('m3').state], ['m1 - -', 'queued', 'delivered']);
    exchange(A, 'core', 'task-complete');
    assert.equal(tasks(), 'm2 - -');
  });

  it('follow the routes to the end of the mesh', () => {
    exchange('user', A, 'task');
    exchange(A, undefined, 'task-complete', { status: 'spread' });
    assert.equal(tasks(), '- m2 m2-2');
    exchange(C, undefined, 'task-complete', { status: 'complete' });
    assert.deepEqual([tasks(), notices()], ['- m2 -', [`${C} has finished: Hello`]]);
    exchange(B, undefined, 'task-complete');
    assert.equal(notices()[0], 'Mesh team-0a0a0a has finished: Hello');
  });

  it('are handed off by a hand-written message along an edge', () => {
    exchange('user', B, 'task');
    exchange('team/b', 'team/a', 'task', { status: 'back' });
    assert.deepEqual([tasks(), waits(B)], ['m2 - -', []]);
  });

  it('block the one who delegates until the report arrives, wherever the route leads', () => {
    exchange('user', A, 'task');
    exchange(A, C, 'task', { status: 'start' });
    assert.deepEqual([tasks(), waits(A)], ['m1 - m2', [`delegated ${C}`]]);
    exchange('', undefined, 'task-complete', { inReplyTo: 'm2' });
    assert.deepEqual([tasks(), waits(A)], ['m1 - -', []]);
  });

  it('take a report along an edge for the answer, not for another task', () => {
    exchange('user', A, 'task');
    exchange(A, B, 'task', { status: 'start' });
    exchange(B, undefined, 'task-complete', { status: 'back' });
    assert.deepEqual([tasks(), waits(A), records.pendingFor(A)], ['m1 - -', [], []]);
  });

  it('are not closed by a second report of an earlier one', () => {
    send('user', C, 'task');
    exchange('user', C, 'task');
    exchange('', undefined, 'task-complete', { inReplyTo: 'm1' });
    assert.deepEqual([exchange('', undefined, 'task-complete', { inReplyTo: 'm1' }).state, tasks()], ['discarded', '- - m2']);
  });

  it('release the delegator when cancelled', () => {
    exchange(A, C, 'task');
    cancelTask(messageContext, records.task(records.agent(C).task.id), 'person');
    deliverAll();
    assert.deepEqual([tasks(), waits(A)], ['- - -', []]);
  });

  it('enlist an adopted agent only when a person sends them', () => {
    records.putAgent(anAgent('mine/claude', { launch: undefined, enlisted: false }));
    exchange('user', 'mine', 'task', { vouched: false });
    assert.equal(records.agent('mine/claude').task, undefined);
    exchange('user', 'mine', 'update');
    assert.equal(records.agent('mine/claude').task.id, 'm1');
  });
});

describe('questions', () => {
  beforeEach(startAfresh);

  for (const [how, more] of Object.entries({
    'in-reply-to': { inReplyTo: 'q' },
    'the same msg-id': { id: 'q', alias: 'q' },
    'nothing but the sender': {},
  })) {
    it(`are answered by ${how}`, () => {
      exchange(A, B, 'ask', { id: 'q', alias: 'q' });
      exchange(A, C, 'ask');
      send(B, A, 'ask-response', more);
      assert.equal(waits(A).length, 2);
      deliverAll();
      assert.deepEqual(waits(A), [`ask ${C}`]);
    });
  }

  it('go to the person, and leave the list when answered', () => {
    exchange(A, 'core/core', 'ask-human', { body: 'Which database?' });
    assert.deepEqual([waits(A), notices()], [['ask user'], [`${A} asks: Which database?`]]);
    exchange('user', undefined, 'ask-response', { inReplyTo: 'm1' });
    assert.deepEqual([waits(A), notices()], [[], []]);
  });

  it('are reported when they go round in a circle, but not while an answer is on its way', () => {
    for (const [from, to] of [
      [A, B],
      [B, C],
      [C, A],
    ])
      exchange(from, to, 'ask');
    for (const id of [A, B, C]) records.updateAgent(id, (agent) => ({ ...agent, state: 'blocked', reason: 'ask' }));
    assert.deepEqual(circles(records), [[A, B, C]]);
    assert.match(notices()[0], /in a circle/);
    send(B, A, 'ask-response');
    assert.deepEqual(circles(records), []);
  });

  it('are reported when the one asked has gone idle', () => {
    exchange(A, B, 'ask');
    assert.deepEqual([notices(60_000), notices(120_000)], [[], [`${A} waits for an answer that ${B} has not given.`]]);
  });
});

describe('limits and retries', () => {
  beforeEach(startAfresh);

  it('stop agents that answer each other for ever, until a person retries', () => {
    const round = (index) => exchange([A, B, C][index % 3], [B, C, A][index % 3], 'update');
    const states = Array.from({ length: 101 }, (_, index) => round(index).state);
    assert.deepEqual([states.indexOf('failed'), records.deliveries().length], [100, 101]);
    retryDelivery(messageContext, records.delivery('m101'));
    deliverAll();
    assert.equal(round(101).state, 'queued');
  });

  it('let one agent send as much as it likes', () => {
    assert.ok(Array.from({ length: 300 }, () => exchange(A, B, 'update')).every(({ state }) => state === 'queued'));
  });

  it('let old news for the person go, but never an open question', () => {
    exchange(A, 'core', 'ask-human');
    for (let index = 0; index < 52; index += 1) send(B, 'core', 'update');
    const stale = (days) => expiredUnread(records, records.openDeliveries(), days * 86_400_000).map(({ id }) => id);
    assert.deepEqual([stale(0), stale(4).length], [['m2', 'm3'], 52]);
  });

  it('refuse a message past the queue depth', () => {
    messageContext.policy.maxQueueDepth = 2;
    assert.deepEqual(
      [1, 2, 3].map(() => send('user', A, 'update').state),
      ['queued', 'queued', 'failed'],
    );
  });

  it('back off with jitter, and end in a dead letter and an error', () => {
    send('user', A, 'update');
    const delays = Array.from({ length: 5 }, () => (failAttempt(messageContext, 'm1', 0.5), records.delivery('m1').retryAt));
    assert.deepEqual([delays, backOffMs(1, 0), backOffMs(1, 1)], [[2000, 4000, 8000, 16_000, 32_000], 1500, 2500]);
    failAttempt(messageContext, 'm1', 0.5);
    assert.deepEqual([records.delivery('m1').state, records.agent(A).fault.reason], ['failed', 'undeliverable']);
    retryDelivery(messageContext, records.delivery('m1'));
    deliverAll();
    assert.deepEqual([records.delivery('m1').state, records.agent(A).fault], ['delivered', undefined]);
  });

  it('tell the person about a message that a draft has held for two minutes, under one id', () => {
    records.putDelivery({ ...send('user', A, 'update'), state: 'held', reason: 'draft' });
    const ids = (now) => noticesOf(records, records.openDeliveries(), messageContext.meshOf, now).map(({ id }) => id);
    assert.deepEqual([ids(119_000), ids(120_000), ids(16 * 3_600_000)], [[], ['held:m1:0'], ['held:m1:0']]);
  });
});

describe('what is typed', () => {
  beforeEach(startAfresh);

  const typed = (body, type = 'update') => deliveryText(send('user', A, type, { body, headline: headlineOf(body) }), WHERE);

  it('says how to finish with a command that needs no PATH', () => {
    assert.match(typed('Fix it', 'task'), /^\[tx m1\] Task from the user: Fix it .*`'\/home\/my name\/tx' done --task m1`/);
  });

  it('has no control characters, and never ends in a backslash', () => {
    assert.equal(typed('a\x1b[201~\x03\x00\x9b\tb\\'), '[tx m1] Message from the user (update): a    b\\ ');
  });

  for (const [name, body] of Object.entries({
    'four lines': 'a\nb\nc\nd',
    'an @': 'see @secret',
    '790 characters': 'x'.repeat(790),
  })) {
    it(`is a headline and a path for ${name}`, () =>
      assert.match(typed(body), /^[^@\n]{0,300}\/project\/\.ai\/tx\/msgs\/m1\.md first\. $/));
  }

  it('is gentle twice, and then asks for status and blockers', () => {
    const texts = [0, 1, 2, 4].map((nudges) => nudgeText('n', anAgent(A, { task: TASK, nudges }), undefined, WHERE));
    assert.deepEqual(
      texts.map((text) => text.includes('blockers')),
      [false, false, true, true],
    );
    for (const text of texts) assert.match(text, /Write the notes.*done --task t1/);
  });
});
