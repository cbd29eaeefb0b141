import assert from 'node:assert/strict';
import { openQuestionOf } from '../../../../src/core/agent/agent.ts';
import { withResumeAwaited } from '../../../../src/core/agent/resuming.ts';
import { step } from '../../../../src/core/agent/step.ts';
import { DEFAULT_POLICY } from '../../../../src/core/policy.ts';
import { anAgent, LAUNCH, someFacts } from '../../../support/fixtures.mjs';

const RESTARTED = anAgent('m/one', {
  state: 'initializing',
  process: { pid: 2, birth: '2' },
  launch: { ...LAUNCH, at: 1000, resumed: true, up: false },
  conversation: 'first',
  lastTurn: { ending: 'question', gist: 'Drop it?', question: 'Drop it?', key: 'k', endedAt: 500, isDismissed: false },
});

function look(agent, conversation, now) {
  const facts = withResumeAwaited(someFacts({ conversation, turn: undefined }), agent, now);
  return step(agent, facts, { now, awakeSince: 0 }, DEFAULT_POLICY).agent;
}

const summary = (agent) => [agent.state, agent.conversation, openQuestionOf(agent)?.text];

describe('an agent that is resumed', () => {
  it('keeps its conversation and its question if it shows its prompt box before it has opened that conversation', () => {
    const early = look(RESTARTED, undefined, 2000);
    assert.deepEqual(summary(early), ['initializing', 'first', 'Drop it?']);
    const resumed = look(early, 'first', 3000);
    assert.deepEqual(summary(resumed), ['ready', 'first', 'Drop it?']);
    assert.deepEqual(summary(look(resumed, undefined, 4000)), ['ready', undefined, undefined]);
  });

  it('counts as started afresh if it never opens one', () => {
    assert.deepEqual(summary(look(RESTARTED, undefined, 31_000)), ['ready', undefined, undefined]);
  });
});
