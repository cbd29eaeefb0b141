import assert from 'node:assert/strict';
import fc from 'fast-check';
import { matching } from '../../../../src/core/messages/address.ts';
import { coordinatorNotices } from '../../../../src/core/views/coordination-view.ts';
import { isFinished, meantId } from '../../../../src/core/coordination/coordinator.ts';
import { judge } from '../../../../src/core/agent/judge.ts';
import { parseConfidence } from '../../../../src/core/messages/message.ts';
import { DEFAULT_POLICY } from '../../../../src/core/policy.ts';
import { cancelTask } from '../../../../src/core/work/abandoning.ts';
import { acceptMessage, markArrived, discardDelivery } from '../../../../src/core/work/protocol.ts';
import { requestRetry, resolve } from '../../../../src/core/coordination/retries.ts';
import { parseRequest } from '../../../../src/core/coordination/retry-request.ts';
import { runReview } from '../../../../src/core/coordination/review.ts';
import { markAgents, markConfigured, superviseCoordinator } from '../../../../src/core/coordination/between-waits.ts';
import { beginWait, confirmOffer, isHeard, makeOffer, signal, withdrawOffer } from '../../../../src/core/coordination/waiting.ts';
import { LedgerTables } from '../../../../src/storage/records.ts';
import { anAgent, someFacts, TASK } from '../../../support/fixtures.mjs';

const LEAD = 'mesh/lead';
let context;
let records;

function open(mesh) {
  const texts = new Map();
  records = new LedgerTables();
  const textStore = { storeText: (id, text) => (texts.set(id, text), id), readText: ({ id, inline }) => inline ?? texts.get(id) };
  context = {
    records,
    meshOf: (name) => (name === 'mesh' ? mesh : undefined),
    policy: DEFAULT_POLICY,
    now: 0,
    tx: 'tx',
    trustsAck: () => true,
    ...textStore,
  };
}

const ask = (file, id = LEAD) =>
  requestRetry(context, id, { id: `r${records.nextSequence()}`, file, issues: [`fault ${records.nextSequence()}`] });
const look = (id = LEAD) => superviseCoordinator(context, id, { aliveAt: context.now, waiting: false }, () => 'own');
const offer = (id = LEAD) => (makeOffer(context, id, { id: 'w', at: context.now }), records.coordinator(id).offer);
const take = (id = LEAD) => [offer(id), confirmOffer(context, id, 'ack')][0];
const change = (fields) => records.putAgent({ ...records.agent(LEAD), ...fields });

describe('a coordinator', () => {
  beforeEach(() => {
    open({ agents: [{ name: 'lead' }], entryPoint: 'lead', routing: {}, coordinators: ['lead'] });
    records.putAgent(anAgent(LEAD, { state: 'working', closedAt: undefined }));
  });
  const begin = (name) => beginWait(context, name, records.agent(LEAD));

  for (const [name, coordinating, facts, expected] of [
    [
      'in a wait, however repetitive and silent',
      'waiting',
      { turnOpen: true, looping: true, progressAt: -1e7 },
      'blocked signal',
    ],
    ['between waits', 'active', { turnOpen: true, progressAt: -1e7 }, 'distracted stalled'],
    ['that has ended its turn', 'active', {}, 'blocked signal'],
    ['whose turn has failed', 'active', { turn: { startedAt: -1e7, outcome: 'failed' } }, 'distracted turn-failed'],
    ['at a permission prompt', 'waiting', { turnOpen: true, waiting: 'permission' }, 'blocked permission'],
    ['that has finished and left its task open', undefined, {}, 'distracted dropped-task'],
  ]) {
    it(`${name} is ${expected}`, () => {
      const agent = anAgent(LEAD, { coordinating, task: TASK, quietSince: -1e7 });
      const { state, reason } = judge(agent, someFacts(facts), { now: 0, awakeSince: -1e7 }, DEFAULT_POLICY);
      assert.equal(`${state} ${reason}`, expected);
    });
  }

  it('that its config names is one from its first task on', () => {
    const role = () => (markConfigured(context), look(), markAgents(context, () => false), records.agent(LEAD).coordinating);
    assert.deepEqual([role(), change({ task: TASK }) ?? role()], [undefined, 'active']);
  });

  for (const [name, happen, queued] of [
    ['keeps its request while it works', () => (context.now = 9 * 60_000), 0],
    ['loses it after ten minutes', () => (context.now = 11 * 60_000), 1],
    [
      'keeps it at a permission prompt',
      () => ((context.now = 11 * 60_000), change({ state: 'blocked', reason: 'permission' })),
      0,
    ],
    ['loses it to its next process', () => change({ process: { pid: 2, birth: 'second' } }), 1],
    ['loses it after its turn', () => ((context.now = 20_000), change({ state: 'blocked', reason: 'signal', closedAt: 1 })), 1],
    [
      'keeps it while it awaits a task that it handed out',
      () => ((context.now = 20_000), change({ state: 'blocked', reason: 'delegated', closedAt: 1, awaits: [{}] })),
      0,
    ],
  ]) {
    it(name, () => {
      begin();
      ask('a.js');
      take();
      happen();
      look();
      assert.equal(records.coordinator(LEAD).board.queue.length, queued);
    });
  }

  it('asks the person about a spent file once, and again if it comes back after they have dismissed that', () => {
    context.policy = { ...DEFAULT_POLICY, maxAttempts: 1 };
    const questions = () => records.openDeliveries().filter(({ type }) => type === 'ask-human');
    begin();
    assert.deepEqual(
      [1, 2, 3].map(() => ask('a.js').outcome),
      ['queued', 'escalated', 'escalated'],
    );
    const [first, ...others] = questions();
    discardDelivery(context, first);
    assert.deepEqual([others, questions(), ask('a.js').outcome, questions().length], [[], [], 'escalated', 1]);
  });

  it('times out 30 minutes after it began to wait, however long it had worked', () => {
    change({ task: TASK });
    markConfigured(context);
    look();
    context.now = 60 * 60_000;
    begin();
    assert.equal(offer(), undefined);
    context.now = 90 * 60_000;
    begin();
    assert.equal(offer().event, 'timeout');
  });

  it('is not answered in a wait that has outlived its turn or its process', () => {
    const heard = (fields) => isHeard(anAgent(LEAD, fields), { id: 'w', at: 10 });
    assert.deepEqual([{}, { closedAt: 11 }, { ended: 'crashed' }, { launch: { at: 11 } }].map(heard), [
      true,
      false,
      false,
      false,
    ]);
  });

  it('gets what was sent under its name before it took an id of its own, and the signal too', () => {
    ask('early.js', meantId(context, 'lead', undefined));
    markConfigured(context);
    assert.deepEqual([begin('coordinator-a'), ask('late.js', 'lead').coordinator], ['coordinator-a', 'coordinator-a']);
    signal(context, 'lead');
    look('lead');
    assert.deepEqual(
      [records.coordinator('lead').ack, take('coordinator-a').entries.length, take('coordinator-a').event],
      [undefined, 2, 'complete'],
    );
    look('lead');
    assert.equal(records.coordinator('lead').ack.text, 'own');
  });

  it('starts another run with its next task, and times out in a notice while it sleeps', () => {
    signal(context, begin());
    assert.deepEqual([take().event, isFinished(records.coordinator(LEAD))], ['complete', true]);
    context.now = 5;
    change({ task: { ...TASK, startedAt: 5 }, state: 'blocked', reason: 'signal', closedAt: 5 });
    look();
    assert.deepEqual([offer(), records.coordinator(LEAD).board.signalled], [undefined, false]);
    const notices = (now) => coordinatorNotices(records, DEFAULT_POLICY, now).map(({ text }) => text);
    assert.deepEqual([notices(1e6), notices(2e6)], [[], ['The coordinator mesh/lead has had no request or signal for 30m 0s.']]);
  });

  it('completes each request once, whatever waits are lost and processes die on the way', () => {
    const moves = fc.array(
      fc.tuple(fc.constantFrom('ask', 'offer', 'got', 'lose', 'resolve', 'die'), fc.constantFrom(...'abcdef')),
      { maxLength: 40, size: 'max' },
    );
    const holds = (drawn) => {
      open();
      context.policy = { ...DEFAULT_POLICY, maxAttempts: 100 };
      records.putAgent(anAgent(LEAD, { state: 'working', closedAt: undefined }));
      begin();
      let [asked, resolved] = [0, 0];
      const finish = () => {
        const [lease] = records.coordinator(LEAD).leases;
        const twice = lease ? [1, 2].filter(() => resolve(context, LEAD, { file: lease.file, failed: false })) : [];
        resolved += twice.length;
      };
      const play = {
        ask: (file) => (asked += Number(ask(file).outcome === 'queued')),
        offer: () => offer(),
        got: () => confirmOffer(context, LEAD, 'ack'),
        lose: () => withdrawOffer(context, LEAD),
        resolve: finish,
        die: () => (withdrawOffer(context, LEAD), change({ process: { pid: 1, birth: String(records.nextSequence()) } }), look()),
      };
      for (const [move, file] of drawn) {
        play[move](file);
        const { board, leases } = records.coordinator(LEAD);
        assert.equal(board.queue.length + board.leased.length + resolved, asked);
        assert.deepEqual(
          leases.map(({ entry }) => entry),
          board.leased,
        );
        assert.equal(new Set(leases.map((lease) => lease.file)).size, leases.length);
      }
    };
    fc.assert(fc.property(moves, holds), { seed: 1, numRuns: 300 });
  });
});

describe('the review loop', () => {
  const names = ['one', 'two', 'tester', 'owner'];
  const reviewLoop = {
    implementers: ['one', 'two'],
    validators: ['tester'],
    productOwner: 'owner',
    confidence: 0.75,
    consensus: 0.9,
    maxRounds: 2,
  };
  const send = (message) =>
    acceptMessage(context, {
      id: `m${records.nextSequence()}`,
      headline: 'Hi',
      body: 'Hi',
      vouched: message.from === 'user',
      ...message,
    });
  const forPerson = () => records.openDeliveries().findLast(({ unread }) => unread);

  function run() {
    runReview(context, 'mesh');
    for (const { id, task } of records.agents())
      if (!task && records.pendingFor(id)[0]) markArrived(records, records.pendingFor(id)[0], 'delivered', 0);
  }

  function play(reports) {
    for (const [name, said] of reports) {
      send({ from: `mesh/${name}`, type: 'task-complete', ...(typeof said === 'number' ? { confidence: said } : said) });
      run();
    }
  }

  beforeEach(() => {
    open({ agents: names.map((name) => ({ name })), entryPoint: 'one', routing: { one: { complete: { two: '' } } }, reviewLoop });
    for (const name of names) records.putAgent(anAgent(`mesh/${name}`));
    send({ from: 'user', to: 'mesh', type: 'task', body: 'Add a cart' });
    run();
  });

  const built = [
    ['one', 0.75],
    ['two', 1],
  ];
  const agreed = [...built, ['tester', 0.9]];
  for (const [name, reports, expected] of [
    [
      'proceeds at exactly both thresholds',
      [...agreed, ['owner', { status: 'proceed' }]],
      /^task-complete complete Accepted in round 1, consensus 0.9/,
    ],
    [
      'asks the person when its owner escalates',
      [...agreed, ['owner', { status: 'escalate', body: 'Risky' }]],
      /^ask-human.*owner reports "escalate": Risky/,
    ],
    [
      'asks when an implementer stays unsure',
      [
        ['one', 0.74],
        ['two', 1],
        ['one', 0.7],
      ],
      /^ask-human.*one is only 0.7 sure after 2 tries/,
    ],
    [
      'asks when its rounds are used up',
      [...built, ['tester', 0.89], ...built, ['tester', { status: 'rejected', confidence: 0.2 }]],
      /^ask-human.*consensus is 0.2 after 2 rounds/,
    ],
    [
      'asks again for a missing score, and reads one from the summary',
      [
        ['one', {}],
        ['one', { body: 'Done. Confidence: 80%' }],
        ['two', { status: 'blocked' }],
      ],
      /^ask-human.*two reports "blocked"/,
    ],
  ]) {
    it(name, () => {
      play(reports);
      const { type, status, headline } = forPerson();
      assert.match(`${type} ${status} ${headline}`, expected);
    });
  }

  it("follows the person's advice, verdict or dismissal, and then takes the next task", () => {
    const reply = (from, body) => (send({ from, type: 'ask-response', inReplyTo: forPerson().id, body }), run());
    const stall = () => (cancelTask(context, records.task(records.agent('mesh/one').task.id), 'person'), run());
    send({ from: 'user', to: 'mesh', type: 'task', body: 'Add a till' });
    stall();
    reply('mesh/two', 'proceed');
    assert.equal(records.reviews()[0].phase, 'escalated');
    reply('user', 'Keep it simple');
    assert.match(context.readText(records.delivery(records.agent('mesh/one').task.id)), /Add a cart.*The user: Keep it simple/s);
    stall();
    reply('user', 'Defer.');
    assert.deepEqual([forPerson().status, records.task(records.reviews()[0].task).text], ['deferred', 'Add a till']);
    stall();
    discardDelivery(context, forPerson());
    run();
    assert.deepEqual([forPerson().status, records.reviews()], ['blocked', []]);
  });
});

describe('what others write', () => {
  it('is read as a request if it names a file', () => {
    const read = (text) => ((request) => request && [request.issues, request.retryCount])(parseRequest(text));
    const texts = [
      '\ufeff{"file":"a","issues":"one","retryCount":"2"}\r\n',
      '{"file":"a","issues":[{"line":3}],"retryCount":-1}',
      '{"file":"a\\nb"}',
      'null',
      '{"file":"a","retryCount":{"toString":0}}',
      `{"file":"a","issues":[${'['.repeat(8000)}${']'.repeat(8000)}]}`,
    ];
    assert.deepEqual(texts.map(read), [
      [['one'], 2],
      [['{"line":3}'], undefined],
      undefined,
      undefined,
      [[], undefined],
      [[''], undefined],
    ]);
  });

  it('is read as a confidence if it is from 0 to 1', () =>
    assert.deepEqual(['0.8', '.5', '1', '0', '85%', '85', '-1', 'high', ''].map(parseConfidence), [
      0.8,
      0.5,
      1,
      0,
      0.85,
      ...Array(4).fill(undefined),
    ]));

  it("means another machine's agent only when it names the host", () => {
    const agents = ['docs-0a0a0a/writer', 'box:docs-0b0b0b/writer'].map((id) => anAgent(id));
    const meant = (address) =>
      matching(agents, address)
        .map(({ mesh }) => mesh)
        .join();
    assert.deepEqual(['writer', 'docs', 'box:writer', 'box:docs/writer', 'other:writer'].map(meant), [
      'docs-0a0a0a',
      'docs-0a0a0a',
      'box:docs-0b0b0b',
      'box:docs-0b0b0b',
      '',
    ]);
  });
});
