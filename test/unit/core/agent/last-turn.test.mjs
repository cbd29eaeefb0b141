import assert from 'node:assert/strict';
import { withLastTurnDismissed } from '../../../../src/core/agent/last-turn.ts';
import { step } from '../../../../src/core/agent/step.ts';
import { answerOf } from '../../../../src/core/agent/transcript.ts';
import { withIntentClosed, withIntentPasted } from '../../../../src/core/agent/transitions/typing.ts';
import { nudgeText } from '../../../../src/core/messages/prompts.ts';
import { DEFAULT_POLICY } from '../../../../src/core/policy.ts';
import { agentView } from '../../../../src/core/views/snapshot.ts';
import { anAgent, someFacts, TASK } from '../../../support/fixtures.mjs';

const ASKS = 'Should I drop the column?';
const STOPS = 'Next I will run the tests.';
const BY_HAND = { launch: undefined, enlisted: false };

/** One agent, taken through turns and time. */
class Story {
  now = 1000;
  facts = {};

  constructor(fields, policy) {
    this.agent = anAgent('mesh/one', fields);
    this.policy = { ...DEFAULT_POLICY, ...policy };
  }

  /** Returns the state, the reason and the effect after this long. */
  after(ms) {
    this.now += ms;
    const { agent, effect } = step(this.agent, someFacts(this.facts), { now: this.now, awakeSince: 0 }, this.policy);
    this.agent = agent;
    return [agent.state, agent.reason, effect?.kind].filter(Boolean).join(' ');
  }

  turn(text, { byPerson = false, facts, ...more } = {}) {
    const turn = { startedAt: this.now + 1, personAt: byPerson ? this.now + 1 : undefined, outcome: 'open' };
    this.facts = { turnOpen: true, turn };
    this.after(10);
    this.facts = { ...facts, turn: { ...turn, outcome: 'done', endedAt: this.now, answer: text && answerOf(text), ...more } };
    this.after(0);
    return this.after(600);
  }

  /** Returns the text of the nudge. */
  nudge() {
    const text = nudgeText('n', this.agent, undefined, { tx: 'tx', messages: '' });
    this.agent = withIntentClosed(withIntentPasted({ ...this.agent, intent: { kind: 'nudge', text, at: this.now } }), this.now);
    return text;
  }

  get view() {
    return agentView(this.agent, [], { facts: someFacts(this.facts), hasPane: true });
  }
}

describe('a turn with no task', () => {
  it('is unread until its pane has had a key, and stays read', () => {
    const story = new Story(BY_HAND);
    assert.equal(story.turn('All done.', { byPerson: true, facts: { viewedAt: 1000 } }), 'ready');
    assert.deepEqual([story.view.unread, story.view.gist], [true, 'All done.']);
    for (const viewedAt of [2000, undefined]) {
      story.facts.viewedAt = viewedAt;
      story.after(1000);
      assert.equal(story.view.unread, undefined);
    }
  });

  it('keeps its question until it is dismissed', () => {
    const story = new Story(BY_HAND);
    story.turn(ASKS, { byPerson: true });
    assert.deepEqual([story.after(3_600_000), story.view.question.text], ['ready', ASKS]);
    story.agent = withLastTurnDismissed(story.agent);
    assert.deepEqual([story.after(1), story.view.question], ['ready', undefined]);
  });

  it('gets a squirrel after the threshold if it is unfinished, and no nudge, also once enlisted', () => {
    for (const enlisted of [false, true]) {
      const story = new Story({ ...BY_HAND, enlisted }, { maxDistractions: 0 });
      story.turn(STOPS, { byPerson: true });
      assert.deepEqual(
        [story.after(9000), story.after(1000), story.after(3_600_000)],
        ['working', 'distracted unfinished', 'distracted unfinished'],
      );
    }
  });

  it('is nudged by the setting up to the limit, and again after a prompt of the person', () => {
    const story = new Story(BY_HAND, { nudgeUnfinished: true, maxDistractions: 2 });
    story.turn(STOPS, { byPerson: true });
    for (let nudges = 0; nudges < 2; nudges += 1) {
      assert.deepEqual([story.after(10_000), story.after(5000)], ['distracted unfinished', 'distracted unfinished nudge']);
      assert.match(story.nudge(), /Please carry on/);
      story.turn(STOPS);
    }
    assert.deepEqual([story.after(10_000), story.after(60_000), story.agent.enlisted], ['error chronic', 'error chronic', false]);
    story.turn(STOPS, { byPerson: true });
    assert.deepEqual([story.after(10_000), story.agent.distractionCount], ['distracted unfinished', 1]);
  });

  it('gets no squirrel if it served a task that has since been reported', () => {
    const story = new Story({ task: TASK });
    story.turn(STOPS);
    story.agent = { ...story.agent, task: undefined };
    assert.deepEqual([story.after(60_000), story.view.unread], ['ready', undefined]);
  });

  it('waits for instructions after a refused permission, and not after any other interrupt', () => {
    const story = new Story(BY_HAND);
    story.turn(undefined, { outcome: 'interrupted' });
    assert.equal(story.view.waitsForInstructions, undefined);
    const turn = { startedAt: story.now, outcome: 'open' };
    story.facts = { turn, turnOpen: true, waiting: 'permission' };
    story.after(10);
    story.facts = { turn: { ...turn, outcome: 'interrupted', endedAt: story.now + 60_000 } };
    assert.deepEqual(
      [story.after(60_000), story.after(600), story.view.waitsForInstructions],
      ['blocked permission', 'ready', true],
    );
  });
});

describe('a question with a task open', () => {
  it('gets one reminder that is no answer, and then waits for a person for as long as it takes', () => {
    const story = new Story({ task: TASK });
    story.turn(ASKS);
    assert.deepEqual([story.after(10_000), story.after(5000)], ['distracted dropped-task', 'distracted dropped-task nudge']);
    const reminder = story.nudge();
    assert.match(reminder, /not an answer.*tx done --task t1.*tx msg --type ask-human/);
    assert.doesNotMatch(reminder, /carry on/i);
    assert.deepEqual([story.turn(ASKS), story.after(86_400_000)], ['blocked question', 'blocked question']);
  });

  it('goes on up the ladder if the agent does not ask again', () => {
    const story = new Story({ task: TASK });
    story.turn(ASKS);
    story.after(10_000);
    story.nudge();
    story.turn('Dropped it.');
    assert.equal(story.after(10_000), 'distracted dropped-task');
    assert.match(story.nudge(), /Please carry on/);
  });
});

describe('what a CLI does by itself', () => {
  const wakeUps = (at, more) => ({ facts: { wakeUps: [{ id: 'w', setAt: 1000, at, ...more }] } });

  it('sleeps until its wake-up, also across another turn, and is nudged if that never comes', () => {
    const story = new Story({ task: TASK });
    assert.equal(story.turn('I will look again later.', wakeUps(600_000)), 'blocked sleeping');
    assert.deepEqual(
      [story.turn('Noted.'), story.after(590_000), story.view.wakesAt],
      ['blocked sleeping', 'blocked sleeping', new Date(600_000).toISOString()],
    );
    assert.deepEqual([story.after(100_000), story.after(10_000)], ['working', 'distracted dropped-task']);
  });

  it('is awake once the wake-up has come or been cancelled', () => {
    const story = new Story(BY_HAND);
    story.turn(STOPS, wakeUps(60_000));
    story.after(60_000);
    assert.deepEqual(
      [story.turn('It passed.', wakeUps(60_000)), story.turn('Later.', wakeUps(999_000)), story.turn('Off.', wakeUps(0))],
      ['ready', 'blocked sleeping', 'ready'],
    );
  });

  it('does not let a schedule from before a task excuse dropping it', () => {
    const story = new Story({ task: { ...TASK, startedAt: 1001 } });
    story.turn('OK', wakeUps(60_000, { repeatsUntil: 1e9 }));
    assert.equal(story.after(10_000), 'distracted dropped-task');
  });

  it('gets no nudge with a full context, until that has been compacted', () => {
    const story = new Story({ task: TASK });
    assert.deepEqual(
      [story.turn(undefined, { outcome: 'failed', isContextFull: true }), story.after(600_000)],
      ['error context-full', 'error context-full'],
    );
    story.facts.turn.wasCompacted = true;
    assert.deepEqual([story.after(1), story.after(10_000)], ['working', 'distracted dropped-task']);
  });

  it('is interrupted at most every two seconds in empty turns, never nudged between them, and then left to a person', () => {
    const story = new Story({ task: TASK });
    const seen = [];
    for (let tick = 0; tick < 100; tick += 1) {
      const turnOpen = tick % 2 === 0;
      story.facts = {
        repeatsEmptyTurns: true,
        turnOpen,
        turn: {
          startedAt: story.now,
          isEmpty: true,
          ...(turnOpen ? { outcome: 'open' } : { outcome: 'done', endedAt: story.now }),
        },
      };
      seen.push(story.after(250));
      if (seen.at(-1).endsWith('interrupt')) story.agent = { ...story.agent, interruptedAt: story.now };
    }
    assert.deepEqual([...new Set(seen)], ['distracted looping', 'distracted looping interrupt', 'error looping']);
    assert.equal(seen.filter((each) => each.endsWith('interrupt')).length, 6);
  });
});
