import assert from 'node:assert/strict';
import fc from 'fast-check';
import { step } from '../../../../src/core/agent/step.ts';
import { requestRows } from '../../../../src/core/views/requests.ts';
import { closeIntent, openIntent } from '../../../../src/core/work/intents.ts';
import { planDeliveries } from '../../../../src/core/messages/outbox.ts';
import { deliveryText } from '../../../../src/core/messages/prompts.ts';
import { acceptMessage, discardDelivery, markArrived, reopenTask } from '../../../../src/core/work/protocol.ts';
import { failDelivery, retryDelivery } from '../../../../src/core/messages/queueing.ts';
import { DEFAULT_POLICY } from '../../../../src/core/policy.ts';
import { holdTasksOf } from '../../../../src/core/work/abandoning.ts';
import { advanceTasks } from '../../../../src/core/work/advance.ts';
import { backgroundOf } from '../../../../src/core/work/background.ts';
import { checkDueAt, judge } from '../../../../src/core/work/checks.ts';
import { takeDueEvents } from '../../../../src/core/work/events.ts';
import { cancelByPerson, dismissTask, planTask, retryTask } from '../../../../src/core/work/requests.ts';
import { causeOf, hasPassedCheck, isOpen, needsPerson, statusOf } from '../../../../src/core/work/task.ts';
import { UserError } from '../../../../src/core/errors.ts';
import { reportOn } from '../../../../src/core/views/task-report.ts';
import { partWords, statusWords, taskRemedy } from '../../../../src/core/views/task-words.ts';
import { taskDetails, taskView } from '../../../../src/core/views/tasks.ts';
import { LedgerTables } from '../../../../src/storage/records.ts';
import { anAgent, LAUNCH, someFacts } from '../../../support/fixtures.mjs';

const [BUILDER, REVIEWER] = ['team/builder', 'team/reviewer'];
const MESH = {
  agents: [{ name: 'builder' }, { name: 'reviewer' }],
  entryPoint: 'builder',
  completionAgent: 'reviewer',
  routing: {
    builder: { review: { reviewer: '' }, blocked: { core: '' } },
    reviewer: { complete: { core: '' }, 'needs-work': { builder: '' } },
  },
};
const PATHS = { tx: '/home/dev/.local/state/tx/0123456789ab/bin/tx', messages: '/home/dev/project/.ai/tx/msgs' };
const CHECK = { command: 'npm test' };

let context;
let records;
let typed;

function startAfresh() {
  records = new LedgerTables();
  context = {
    records,
    paths: PATHS,
    meshOf: (name) => (name === 'team' ? MESH : undefined),
    policy: { ...DEFAULT_POLICY },
    now: 0,
  };
  typed = [];
  for (const id of [BUILDER, REVIEWER]) records.putAgent(anAgent(id));
}

/** Moves every task on, and delivers all that may go, as if each agent were idle. */
function settle() {
  advanceTasks(context);
  for (const { id } of records.agents()) {
    for (let next; (next = planDeliveries(records.agent(id), someFacts(), records.pendingFor(id), 0).next);) {
      typed.push(deliveryText(next, PATHS, next.opensTask ? backgroundOf(records, records.task(next.id), PATHS) : ''));
      markArrived(records, next, 'delivered', 0);
    }
  }
  advanceTasks(context);
}

function add(id, settings = {}) {
  records.putTask(planTask(context, { id, text: `Do ${id}`, to: BUILDER, ...settings }, `Do ${id}`));
  settle();
}

function send(from, fields) {
  const id = `m${records.nextSequence()}`;
  acceptMessage(context, { id, file: `${id}.md`, from, headline: 'Said', body: 'Said', vouched: false, ...fields });
  settle();
  return id;
}
const report = (from, status = 'complete') => send(from, { type: 'task-complete', status });

function check(id, outcome, tail = 'boom') {
  const result = { ...CHECK, outcome, summary: outcome, tail, file: 'checks/1.txt', durationMs: 1 };
  judge(context, records.task(id), [{ gate: 'check', outcome, result }]);
  settle();
}

const act = (action, id, settings = {}) => [action(context, records.task(id), settings), settle()][0];
const status = (id) => [statusOf(records.task(id)), causeOf(records.task(id))].filter(Boolean).join(' ');
const forPerson = () => records.openDeliveries().filter(({ unread }) => unread);
const events = () => takeDueEvents(records, 0).map(({ type }) => type);

describe('a task with a check', () => {
  beforeEach(startAfresh);

  it('keeps its report and its agent until the check has passed', () => {
    add('a', { check: CHECK });
    add('b');
    report(BUILDER);
    assert.deepEqual([status('a'), status('b'), forPerson(), events()], ['checking', 'queued', [], []]);
    const late = { now: 3_600_000, awakeSince: 0 };
    const { agent, effect } = step(records.agent(BUILDER), someFacts(), late, DEFAULT_POLICY);
    assert.deepEqual([agent.state, effect], ['completing', undefined]);
    check('a', 'passed');
    assert.deepEqual(
      [status('a'), status('b'), forPerson().length, events(), events()],
      ['done', 'active', 1, ['task:done'], []],
    );
  });

  it('is counted up to its end when its last turn was too short to be seen open', () => {
    records.putAgent({ ...records.agent(BUILDER), closedAt: -5000 });
    add('a', { check: CHECK });
    report(BUILDER);
    context.now = 700;
    check('a', 'passed');
    assert.equal(records.task('a').periods[0].to, 700);
  });

  it('is not checked while the turn that reported is open', () => {
    add('a', { check: CHECK });
    records.putAgent({ ...records.agent(BUILDER), closedAt: undefined });
    report(BUILDER);
    assert.equal(checkDueAt(records, records.task('a')), undefined);
  });

  it('goes back twice, fails at the third attempt, and gets three more from a retry', () => {
    add('a', { check: CHECK });
    const attempt = () => (report(BUILDER), check('a', 'failed'), status('a'));
    assert.deepEqual([attempt(), attempt(), attempt()], ['active', 'active', 'failed check-failed']);
    act(retryTask, 'a');
    assert.match(typed.at(-1), /Do a .*The last attempt failed that check; the output is in \S+checks\/1.txt/);
    assert.deepEqual(
      [attempt(), attempt(), attempt(), records.task('a').attempts.length],
      ['active', 'active', 'failed check-failed', 6],
    );
  });

  it('costs no attempt if the check cannot run, and a retry runs only the check', () => {
    add('a', { check: CHECK });
    report(BUILDER);
    check('a', 'not-run');
    assert.deepEqual([status('a'), needsPerson(records.task('a'))], ['failed check-not-run', true]);
    act(retryTask, 'a', { check: { command: 'make test' } });
    check('a', 'passed');
    assert.deepEqual([status('a'), records.task('a').attempts.length, typed.length], ['done', 1, 1]);
  });

  it('is delivered again after a reset during its check only if that fails, and then in full', () => {
    add('a', { check: CHECK });
    report(BUILDER);
    reopenTask(context, records.agent(BUILDER));
    settle();
    assert.deepEqual([status('a'), typed.length], ['checking', 1]);
    check('a', 'failed');
    assert.match(typed.at(-1), /Do a .*The last attempt failed that check/);
    assert.deepEqual([status('a'), typed.length, records.task('a').attempts.length], ['active', 2, 2]);
  });

  it('has its output typed as one short line that cannot act, whatever was printed', () => {
    const output = fc.array(
      fc.oneof(fc.string({ unit: 'binary' }), fc.constantFrom('@a.txt', '\x1b[201~', '\n', '[tx b]', '🐿'.repeat(900))),
    );
    fc.assert(
      fc.property(output, (parts) => {
        startAfresh();
        add('a', { check: CHECK });
        report(BUILDER);
        check('a', 'failed', `${parts.join('')}\nthe last line`);
        const text = typed.at(-1);
        assert.match(
          text,
          /^\[tx tx\d+\] The check of task a .*the last line» All of it is in .* done --task a` again\. .* say why\. $/u,
        );
        assert.ok(text.length <= 800 && !/[@\p{Cc}]|\[tx b\]/u.test(text), `${text.length}: ${text}`);
      }),
      { seed: 1, numRuns: 200 },
    );
  });

  it("waits for the approval of the workspace's command, and keeps an approved one whatever the config says later", () => {
    context.policy.defaultCheck = { command: 'make test', source: 'workspace' };
    add('a');
    report(BUILDER);
    assert.deepEqual([status('a'), /make test/.test(typed[0])], ['checking check-not-approved', false]);
    records.setApproved(['make test'], 0);
    context.policy.defaultCheck = undefined;
    settle();
    assert.deepEqual([status('a'), records.task('a').check.command], ['checking', 'make test']);
  });

  it('takes no command from a message', () => {
    const id = send('user', { type: 'task', to: BUILDER, check: CHECK });
    assert.equal(records.task(id).check, undefined);
  });
});

describe('a task', () => {
  beforeEach(startAfresh);

  it('that is reported as blocked needs a person until it is dismissed, also along a route to core', () => {
    add('a', { check: CHECK });
    report(BUILDER, 'blocked');
    assert.deepEqual([status('a'), needsPerson(records.task('a')), events()], ['failed reported', true, ['task:failed']]);
    act(dismissTask, 'a');
    assert.deepEqual([status('a'), needsPerson(records.task('a'))], ['failed reported', false]);
  });

  it('waits for others, is skipped when one fails, and is queued again with it', () => {
    add('a');
    add('b', { to: REVIEWER, after: ['a'] });
    add('c', { to: REVIEWER, after: ['b'] });
    const all = () => ['a', 'b', 'c'].map((id) => statusOf(records.task(id))).join(' ');
    assert.equal(all(), 'active queued queued');
    report(BUILDER, 'blocked');
    assert.equal(all(), 'failed skipped skipped');
    assert.throws(() => act(retryTask, 'a', { after: ['c'] }), /in a circle: a → c → b → a/);
    act(retryTask, 'a');
    assert.equal(all(), 'active queued queued');
    report(BUILDER);
    assert.equal(all(), 'done active queued');
  });

  it('follows its dead letter', () => {
    add('a');
    add('b');
    const fail = () => (failDelivery(context, records.delivery('b'), 'No.'), advanceTasks(context), status('b'));
    assert.equal(fail(), 'failed undelivered');
    retryDelivery(context, records.delivery('b'));
    settle();
    assert.deepEqual([status('b'), fail()], ['queued', 'failed undelivered']);
    discardDelivery(context, records.delivery('b'));
    settle();
    assert.equal(needsPerson(records.task('b')), false);
  });

  for (const [kind, wanted] of [
    ['delivered', ['delivered', true]],
    ['again', ['discarded', false]],
  ]) {
    it(`that is cancelled after its paste stays cancelled if the paste ends as "${kind}"`, () => {
      records.putTask(planTask(context, { id: 'a', text: 'Do a', to: BUILDER }, 'Do a'));
      advanceTasks(context);
      openIntent(context, records.agent(BUILDER), { id: 'a', kind: 'message', text: '', marks: {}, token: 't' });
      cancelByPerson(context, records.task('a'));
      closeIntent(context, records.agent(BUILDER), { kind }, 0);
      const { task, stopTurnAt } = records.agent(BUILDER);
      assert.deepEqual(
        [status('a'), task, records.delivery('a').state, stopTurnAt !== undefined],
        ['cancelled', undefined, ...wanted],
      );
    });
  }

  for (const [name, facts, effect] of [
    ['its own turn', { turn: { startedAt: 5, outcome: 'open' } }, 'interrupt'],
    ['a later turn', { turn: { startedAt: 15, outcome: 'open' } }, undefined],
    ['a turn in which a person has spoken since', { turn: { startedAt: 5, personAt: 15, outcome: 'open' } }, undefined],
  ]) {
    it(`that is cancelled ${effect ? 'interrupts' : 'leaves'} ${name}, also with recovery off`, () => {
      const agent = anAgent(BUILDER, { state: 'working', closedAt: undefined, stopTurnAt: 10 });
      const policy = { ...DEFAULT_POLICY, autoRecovery: false };
      assert.equal(step(agent, someFacts({ turnOpen: true, ...facts }), { now: 20, awakeSince: 0 }, policy).effect?.kind, effect);
    });
  }

  it('tells the agent that handed it out when its check keeps failing', () => {
    context.policy.defaultCheck = { ...CHECK, source: 'user-config' };
    context.policy.maxTaskAttempts = 1;
    const id = send(REVIEWER, { type: 'task', to: BUILDER });
    report(BUILDER);
    check(id, 'failed');
    assert.match(typed.at(-1), /which you gave to team\/builder, will not be finished\. Its check still fails after 1 attempt/);
    assert.deepEqual(records.agent(REVIEWER).awaits, []);
  });

  it('is never done without a passing check, or held by an agent once it has ended, whatever happens', () => {
    const id = fc.constantFrom('a', 'b', 'c');
    const agent = fc.constantFrom(BUILDER, REVIEWER);
    const known = (move) => id.map((each) => () => records.task(each) && move(each));
    const moves = fc.oneof(
      fc.tuple(id, agent, fc.subarray(['a', 'b'])).map(
        ([each, to, after]) =>
          () =>
            add(each, { to, after, check: CHECK }),
      ),
      fc.tuple(agent, fc.constantFrom('complete', 'blocked', 'review', 'needs-work')).map((args) => () => report(...args)),
      fc.constantFrom('passed', 'failed', 'not-run').map((outcome) => () => {
        const task = records.tasks().find((each) => statusOf(each) === 'checking');
        return task && check(task.id, outcome);
      }),
      ...[retryTask, cancelByPerson, dismissTask].map((action) => known((each) => act(action, each))),
      agent.map((each) => () => (reopenTask(context, records.agent(each)), settle())),
      agent.map((each) => () => (holdTasksOf(context, each), settle())),
    );
    fc.assert(
      fc.property(fc.array(moves, { maxLength: 40, size: 'max' }), (sequence) => {
        startAfresh();
        for (const move of sequence) {
          try {
            move();
          } catch (error) {
            if (!(error instanceof UserError)) throw error;
          }
          for (const task of records.tasks()) {
            const isHeld = records.agents().some((each) => each.task?.id === task.id);
            if (statusOf(task) === 'done' && task.check) assert.ok(hasPassedCheck(task));
            if (statusOf(task) === 'active' || !isOpen(task)) assert.equal(isHeld, statusOf(task) === 'active');
            assert.notEqual(causeOf(task), 'lost');
          }
        }
      }),
      { seed: 1, numRuns: 1000 },
    );
  });
});

describe('work that goes along the routes', () => {
  beforeEach(startAfresh);
  const held = (id) => records.task(records.agent(id).task.id);

  it('tells the reviewer what was asked and where the work is, and checks only the builder', () => {
    records.putAgent(anAgent(BUILDER, { launch: { ...LAUNCH, template: 'team', cwd: '/trees/builder', branch: 'tx/builder' } }));
    add('a', { check: CHECK });
    report(BUILDER, 'review');
    assert.equal(records.agent(REVIEWER).task, undefined);
    check('a', 'passed');
    assert.match(
      typed.at(-1),
      /What was first asked for: "Do a"\. The work of team\/builder is not in your folder but in \/trees\/builder/,
    );
    assert.deepEqual([status('a'), held(REVIEWER).parent, held(REVIEWER).check], ['done', 'a', undefined]);
    report(REVIEWER, 'needs-work');
    assert.equal(held(BUILDER).check.command, 'npm test');
  });

  it('is one row with its rounds under it, which is not done before they are', () => {
    const rows = () => requestRows(records.tasks().map(taskView));
    const words = () => rows().map((row) => [statusWords(row), ...row.parts.map((part) => partWords(part, row))]);
    add('a', { check: CHECK });
    report(BUILDER, 'review');
    check('a', 'passed');
    report(REVIEWER, 'needs-work');
    const firstRound = ['check passed, handed on to reviewer', 'sent back to builder'];
    assert.deepEqual(words(), [['active, in round 2', ...firstRound, 'active']]);
    const { counts } = reportOn(
      records.tasks().map((task) => taskDetails(task, '')),
      0,
      0,
    );
    assert.deepEqual([counts.open, counts.verified, counts.unchecked], [1, 0, 0]);

    report(BUILDER, 'review');
    check(held(BUILDER).id, 'passed');
    report(REVIEWER, 'blocked');
    assert.match(words()[0][0], /^failed: .*, in round 2$/);
    assert.match(taskRemedy(rows()[0]), new RegExp(`retry ${records.tasks().at(-1).id},`));
    act(retryTask, records.tasks().at(-1).id);
    report(REVIEWER);
    assert.deepEqual(words(), [['done, check passed', ...firstRound, firstRound[0], 'done, not checked']]);
  });

  it('goes to a person after five rounds, whose retry gives five more', () => {
    add('a');
    const disagree = () => {
      let rounds = 0;
      for (; records.agent(BUILDER).task; rounds += 1) {
        report(BUILDER, 'review');
        report(REVIEWER, 'needs-work');
      }
      return rounds;
    };
    assert.equal(disagree(), 5);
    const [stuck, ...others] = records.tasks().filter(needsPerson);
    assert.deepEqual([causeOf(stuck), others], ['rounds', []]);
    act(retryTask, stuck.id);
    assert.equal(disagree(), 5);
  });

  it('finishes its mesh once, and only when no task is open', () => {
    add('a');
    add('b', { to: REVIEWER });
    report(REVIEWER);
    assert.deepEqual(events(), ['task:done']);
    report(BUILDER);
    assert.deepEqual([events(), events()], [['task:done', 'mesh:finished'], []]);
  });
});
