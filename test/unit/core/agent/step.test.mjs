import assert from 'node:assert/strict';
import fc from 'fast-check';
import { HISTORY_LIMIT } from '../../../../src/core/agent/agent.ts';
import { endingOf } from '../../../../src/core/agent/process-ending.ts';
import { eventsBetween } from '../../../../src/core/agent/events.ts';
import { DEFAULT_POLICY } from '../../../../src/core/policy.ts';
import { routeBetween, STATES, TRANSITIONS } from '../../../../src/core/agent/states.ts';
import { step } from '../../../../src/core/agent/step.ts';
import { anAgent, LAUNCH, someFacts, TASK } from '../../../support/fixtures.mjs';

const MINUTE = 60_000;
const owing = { state: 'working', task: TASK, quietSince: 0 };
const squirrel = { ...owing, state: 'distracted', reason: 'dropped-task', since: 10_000 };
const inTurn = { ...owing, closedAt: undefined };
const open = { turnOpen: true, progressAt: 0, turn: { startedAt: 0, outcome: 'open' } };
const ended = (outcome, more) => ({ turn: { startedAt: 0, endedAt: 1, outcome, ...more } });
const crash = { life: 'crashed', started: false };
const restarts = (...times) => ({ launch: { ...LAUNCH, restarts: times } });

function run({ agent, facts, policy, at, awakeSince = 0 }) {
  return step(anAgent('mesh/one', agent), someFacts(facts), { now: at, awakeSince }, { ...DEFAULT_POLICY, ...policy });
}

describe('one step', () => {
  // prettier-ignore
  const cases = [
    ['waits out the whole threshold', { agent: owing, at: 9999 }, 'working'],
    ['shows the squirrel at the threshold', { agent: owing, at: 10_000 }, 'distracted/dropped-task'],
    ['gives a person time to act first', { agent: squirrel, at: 14_999 }, 'distracted/dropped-task'],
    ['then nudges', { agent: squirrel, at: 15_000 }, 'distracted/dropped-task nudge'],
    ['types nothing without auto_recovery', { agent: squirrel, policy: { autoRecovery: false }, at: 99_000 }, 'distracted/dropped-task'],
    ['types nothing into an agent that nobody enlisted', { agent: { ...squirrel, enlisted: false }, at: 99_000 }, 'distracted/dropped-task'],
    ['detects nothing when disabled', { agent: owing, policy: { enabled: false }, at: 99_000 }, 'working'],
    ['still nudges on the fifth distraction', { agent: { ...squirrel, nudges: 4 }, at: 15_000 }, 'distracted/dropped-task nudge'],
    ['gives up on the sixth', { agent: { ...owing, nudges: 5 }, at: 10_000 }, 'error/chronic'],
    ['stays in error', { agent: { ...owing, state: 'error', reason: 'chronic', fault: { reason: 'chronic', at: 5 } }, facts: open, at: 20 }, 'error/chronic'],
    ['leaves error when a person starts a turn', { agent: { ...owing, state: 'error', fault: { reason: 'chronic', at: 5 } }, facts: { ...open, turn: { ...open.turn, personAt: 9 } }, at: 20 }, 'working'],
    ['leaves an idle agent without a task alone for hours', { at: 600 * MINUTE }, 'ready'],
    ['lets a tool run for 20 minutes', { agent: inTurn, facts: { ...open, busyWith: 'tool' }, at: 20 * MINUTE }, 'working'],
    ['lets the model think for 5 minutes', { agent: inTurn, facts: open, at: 5 * MINUTE }, 'working'],
    ['calls 6 silent minutes a stall', { agent: inTurn, facts: open, at: 6 * MINUTE }, 'distracted/stalled'],
    ['interrupts a stall', { agent: { ...inTurn, state: 'distracted', reason: 'stalled' }, facts: open, at: 7 * MINUTE }, 'distracted/stalled interrupt'],
    ['interrupts it only once', { agent: { ...inTurn, state: 'distracted', reason: 'stalled', interruptedAt: 7 * MINUTE - 9999 }, facts: open, at: 7 * MINUTE }, 'distracted/stalled'],
    ['asks a person when the interrupt has no effect', { agent: { ...inTurn, state: 'distracted', reason: 'stalled', interruptedAt: 7 * MINUTE - 10_000 }, facts: open, at: 7 * MINUTE }, 'error/stalled'],
    ['does so for a loop too', { agent: { ...inTurn, state: 'distracted', reason: 'looping', interruptedAt: 1 }, facts: { ...open, looping: true }, at: MINUTE }, 'error/looping'],
    ['keeps that error across a restart', { agent: { ...inTurn, state: 'error', reason: 'stalled', interruptedAt: 1 }, facts: open, at: 7 * MINUTE, awakeSince: 7 * MINUTE }, 'error/stalled'],
    ['drops it when the turn goes on after all', { agent: { ...inTurn, state: 'error', reason: 'stalled', interruptedAt: 1 }, facts: { ...open, progressAt: 7 * MINUTE }, at: 7 * MINUTE }, 'working'],
    ['leaves the agent to the person who then ends the turn', { agent: { ...owing, state: 'error', reason: 'stalled', interruptedAt: 1 }, facts: ended('interrupted', { endedAt: MINUTE }), at: MINUTE + 600 }, 'blocked/person'],
    ['nudges after its own interrupt', { agent: { ...owing, state: 'distracted', reason: 'stalled', interruptedAt: 1 }, facts: ended('interrupted'), at: 6000 }, 'distracted/stalled nudge'],
    ['never interrupts without a task', { agent: { ...inTurn, task: undefined, state: 'distracted', reason: 'stalled' }, facts: open, at: 7 * MINUTE }, 'distracted/stalled'],
    ["never interrupts a person's own turn", { agent: { ...inTurn, state: 'distracted', reason: 'looping' }, facts: { ...open, looping: true, turn: { ...open.turn, personAt: 5 } }, at: MINUTE }, 'distracted/looping'],
    ['gives a frozen process no keys', { agent: { ...inTurn, state: 'distracted', reason: 'frozen' }, facts: { ...open, life: 'paused', drawnAt: 0 }, at: MINUTE }, 'distracted/frozen'],
    ['counts no sleep toward a stall', { agent: inTurn, facts: { ...open, drawnAt: 0 }, at: 60 * MINUTE, awakeSince: 60 * MINUTE }, 'working'],
    ['counts no sleep toward a dropped task', { agent: owing, at: 60 * MINUTE, awakeSince: 60 * MINUTE }, 'working'],
    ['keeps a squirrel across a restart', { agent: squirrel, at: MINUTE, awakeSince: MINUTE }, 'distracted/dropped-task'],
    ['counts no time at a prompt toward a stall', { agent: { ...inTurn, state: 'blocked', reason: 'permission' }, facts: open, at: 60 * MINUTE }, 'working'],
    ['counts no time suspended', { agent: { ...owing, state: 'suspended' }, at: 60 * MINUTE }, 'working'],
    ['runs no timer while suspended', { agent: { ...squirrel, paused: true }, at: 60 * MINUTE }, 'suspended'],
    ['keeps its hands off after a person', { agent: owing, facts: ended('done', { personAt: 1 }), at: 4 * MINUTE }, 'blocked/person'],
    ['starts the clock again 5 minutes later', { agent: { ...owing, state: 'blocked', reason: 'person' }, facts: ended('interrupted'), at: 5 * MINUTE + 1 }, 'working'],
    ['counts no sleep toward those 5 minutes', { agent: { ...owing, state: 'blocked', reason: 'person' }, facts: ended('interrupted'), at: 60 * MINUTE, awakeSince: 59 * MINUTE }, 'blocked/person'],
    ['is blocked on an answer, not distracted', { agent: { ...owing, awaits: [{ id: 'q', kind: 'ask', on: 'mesh/two', since: 0 }] }, at: MINUTE }, 'blocked/ask'],
    ['excuses a background shell', { agent: owing, facts: { backgroundShell: true }, at: 5 * MINUTE }, 'working'],
    ['but only until the stall threshold', { agent: owing, facts: { backgroundShell: true }, at: 6 * MINUTE + 1 }, 'distracted/dropped-task'],
    ['lets the end of a turn settle', { agent: { state: 'working', closedAt: undefined }, at: 5 }, 'working'],
    ['is completing until that turn closes', { agent: { state: 'working', completing: true, closedAt: undefined }, facts: open, at: 5 }, 'completing'],
    ['needs a person to log in', { agent: owing, facts: ended('failed', { login: true }), at: 5 }, 'error/login'],
    ['waits for a usage limit', { agent: owing, facts: ended('limited', { resetsAt: 60 * MINUTE }), at: 59 * MINUTE }, 'blocked/usage-limit'],
    ['resumes after it', { agent: { ...owing, state: 'blocked' }, facts: ended('limited', { resetsAt: MINUTE }), at: 2 * MINUTE }, 'working resume'],
    ['resumes only once', { agent: { state: 'blocked', limitHandled: 1 }, facts: ended('limited', { resetsAt: MINUTE }), at: 2 * MINUTE }, 'ready'],
    ['lets a CLI resume by itself', { agent: owing, facts: ended('limited', { resetsAt: MINUTE, resumesItself: true }), at: 3 * MINUTE }, 'blocked/usage-limit'],
    ['restarts after a crash', { agent: { ...owing, ...restarts(1, 2) }, facts: crash, at: MINUTE }, 'initializing restart'],
    ['not a fourth time in ten minutes', { agent: { ...owing, ...restarts(1, 2, 3) }, facts: crash, at: MINUTE }, 'error/crashed'],
    ['forgets restarts after ten minutes', { agent: { ...owing, ...restarts(1, 2, 3) }, facts: crash, at: 11 * MINUTE }, 'initializing restart'],
    ['does not restart out of error', { agent: { state: 'error', reason: 'crashed', ...restarts(1, 2, 3) }, facts: crash, at: 11 * MINUTE }, 'error/crashed'],
    ['restarts nothing without auto_recovery', { agent: owing, facts: crash, policy: { autoRecovery: false }, at: 5 }, 'error/crashed'],
    ['restarts no adopted agent', { agent: { launch: undefined }, facts: crash, at: 5 }, 'error/crashed'],
    ['restarts nothing that never ran', { agent: { state: 'initializing', launch: { ...LAUNCH, up: false } }, facts: crash, at: 5 }, 'error/start-failed'],
    ['gives up on a start after a minute', { agent: { state: 'initializing', launch: { ...LAUNCH, up: false } }, facts: { started: false }, at: MINUTE }, 'error/start-failed'],
    ['takes a blank frame for no new start', { agent: { ...inTurn, process: { pid: 1, birth: 'first', started: true } }, facts: { ...open, started: false }, at: 5 }, 'working'],
    ['takes a clean exit for no crash', { agent: owing, facts: { life: 'exited' }, at: 5 }, 'killed'],
    ['puts a lost pane with a task in front of a person', { agent: owing, facts: { life: 'vanished' }, at: 5 }, 'error/crashed'],
  ];
  for (const [name, given, wanted] of cases) {
    it(name, () => {
      const { agent, effect } = run(given);
      assert.equal([[agent.state, agent.reason].filter(Boolean).join('/'), effect?.kind].filter(Boolean).join(' '), wanted);
    });
  }

  it('asks to be woken at its next deadline', () => {
    assert.deepEqual([run({ agent: owing, at: 1 }).wakeAt, run({ agent: squirrel, at: 10_001 }).wakeAt], [10_000, 15_000]);
  });

  it('advances the ladder only by nudges that were sent', () => {
    const counts = [0, 0, 2].map(
      (nudges) => run({ agent: { ...owing, distractionCount: 1, nudges }, at: 10_000 }).agent.distractionCount,
    );
    assert.deepEqual(counts, [1, 1, 3]);
  });

  it('starts afresh when a conversation will not resume, but not when the resume was killed', () => {
    const agent = { state: 'initializing', launch: { ...LAUNCH, resumed: true, up: false, restarts: [1] } };
    const fresh = [false, true].map((signalled) => run({ agent, facts: { ...crash, signalled }, at: 5 }).effect.fresh);
    assert.deepEqual(fresh, [true, false]);
  });
});

describe('transitions', () => {
  it('lead from every state to every other', () => {
    for (const from of STATES)
      for (const to of STATES.filter((state) => state !== from)) assert.equal(routeBetween(from, to).at(-1), to);
  });

  it('raise their events', () => {
    const working = anAgent('mesh/one', owing);
    const next = (agent, facts, now) => step(agent, someFacts(facts), { now, awakeSince: 0 }, DEFAULT_POLICY).agent;
    const distracted = next(working, {}, 10_000);
    const recovered = next(distracted, open, 11_000);
    const lost = next(recovered, { life: 'vanished' }, 12_000);
    const types = (before, after) => eventsBetween(before, after).map(({ type }) => type.replace('agent:', ''));
    assert.deepEqual(
      [types(working, distracted), types(distracted, recovered), types(recovered, lost), types(lost, lost)],
      [['state:changed', 'distracted'], ['state:changed', 'recovered'], ['state:changed', 'error'], []],
    );
  });

  it('are never illegal, and no key is asked for where it could do harm, whatever the facts', () => {
    const maybe = (...values) => fc.constantFrom(undefined, ...values);
    const look = fc.record({
      afterMs: fc.constantFrom(0, 100, 600, 6000, 11_000, 7 * MINUTE),
      facts: fc.record({
        life: fc.constantFrom('running', 'running', 'running', 'running', 'launching', 'paused', 'exited', 'crashed', 'vanished'),
        started: fc.constantFrom(true, true, true, false),
        turnOpen: fc.boolean(),
        waiting: maybe(undefined, undefined, 'permission', 'dialog', 'login'),
        busyWith: maybe('tool'),
        looping: fc.boolean(),
        progressAt: maybe(0),
        drawnAt: maybe(0),
        turn: maybe(...['done', 'interrupted', 'failed', 'limited'].map((outcome) => ended(outcome).turn)),
      }),
      change: fc.record(
        { task: maybe(TASK, TASK), paused: fc.constantFrom(false, false, true), completing: fc.boolean(), nudges: fc.nat(6) },
        { requiredKeys: [] },
      ),
    });
    const effects = new Set();
    const property = fc.property(fc.array(look, { minLength: 20, maxLength: 80, size: 'max' }), (looks) => {
      let [agent, now] = [anAgent(), 0];
      for (const { afterMs, facts, change } of looks.flatMap((each) => [each, each, each])) {
        const before = { ...agent, ...change };
        const result = step(before, someFacts(facts), { now: (now += afterMs), awakeSince: 0 }, DEFAULT_POLICY);
        let state = before.state;
        for (const { oldState, newState } of eventsBetween(before, result.agent).filter(
          ({ type }) => type === 'agent:state:changed',
        )) {
          assert.equal(oldState, state);
          assert.ok(oldState === newState || TRANSITIONS[oldState].includes(newState), `${oldState} -> ${newState}`);
          state = newState;
        }
        ({ agent } = result);
        assert.equal(agent.state, state);
        assert.ok(agent.history.length <= HISTORY_LIMIT);
        const kind = result.effect?.kind;
        effects.add(kind);
        if (kind && kind !== 'restart')
          assert.ok(facts.life === 'running' && !facts.waiting && !before.paused && facts.turnOpen === (kind === 'interrupt'));
      }
    });
    fc.assert(property, { seed: 1, numRuns: 400 });
    assert.deepEqual(effects, new Set([undefined, 'nudge', 'interrupt', 'resume', 'restart']));
  });
});

describe('how an agent ended', () => {
  const [shell, lastFrame] = [{ alternateScreen: false }, { alternateScreen: true }];
  for (const [name, signs, wanted] of [
    ['status 0', { pane: shell, exit: { status: 0 } }, 'exited'],
    ['status 7', { pane: shell, exit: { status: 7 } }, 'crashed'],
    ['SIGKILL', { pane: lastFrame, exit: { signal: 9 } }, 'crashed'],
    ['Ctrl-C', { pane: shell, exit: { signal: 2 } }, 'exited'],
    ['back at a shell', { pane: shell }, 'exited'],
    ['a shell under its last frame', { pane: lastFrame }, 'crashed'],
    ['a status file left behind, with the pane', { leftCleanly: false }, 'crashed'],
    ['our own pane, closed from outside', { leftCleanly: false, spawned: true }, 'vanished'],
  ]) {
    it(`${name}: ${wanted}`, () => assert.equal(endingOf(signs), wanted));
  }
});
