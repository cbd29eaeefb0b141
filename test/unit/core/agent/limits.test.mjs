import assert from 'node:assert/strict';
import { step } from '../../../../src/core/agent/step.ts';
import { DEFAULT_POLICY } from '../../../../src/core/policy.ts';
import { anAgent, LAUNCH, someFacts, TASK } from '../../../support/fixtures.mjs';

const MINUTE = 60_000;
const RESET = 3 * 24 * 60 * MINUTE;
const waiting = { state: 'blocked', reason: 'usage-limit', since: 0, task: TASK, quietSince: 0 };
const inRun = { ...waiting, launch: { ...LAUNCH, bounds: { mayEdit: true, checks: [], rules: [] } } };
const watched = { ...waiting, enlisted: false };
const limited = { turn: { startedAt: 0, endedAt: 1, outcome: 'limited', resetsAt: RESET } };
const open = { turnOpen: true, progressAt: 0, turn: { startedAt: 0, outcome: 'open' } };
const menu = { waiting: 'dialog', waitingChoice: '1' };

describe('an agent at a usage limit', () => {
  // prettier-ignore
  const cases = [
    ['has its menu closed at once in a run', inRun, { ...limited, ...menu }, 10, 'blocked/usage-limit close-limit-menu'],
    ['has it closed in an open turn too', inRun, { ...open, ...menu }, 10, 'blocked/usage-limit close-limit-menu'],
    ['leaves the menu to a person for a while outside a run', waiting, { ...open, ...menu }, 4 * MINUTE, 'blocked/usage-limit'],
    ['then has it closed', waiting, { ...open, ...menu }, 5 * MINUTE, 'blocked/usage-limit close-limit-menu'],
    ['leaves it to a person who is at the pane', waiting, { ...open, ...menu, viewedAt: 4 * MINUTE }, 5 * MINUTE, 'blocked/usage-limit'],
    ['gets no key if it is only watched', watched, { ...limited, ...menu }, RESET - 1, 'blocked/usage-limit'],
    ['then needs a person once the limit has reset', watched, { ...limited, ...menu }, RESET + MINUTE, 'blocked/dialog'],
    ['gets no key in a menu that we do not know', inRun, { ...limited, waiting: 'dialog' }, MINUTE, 'blocked/usage-limit'],
    ['waits for the reset once the menu is closed', inRun, limited, RESET - 1, 'blocked/usage-limit'],
    ['is then told to carry on', inRun, limited, RESET + MINUTE, 'working resume'],
    ['is not stalled while it waits to retry', waiting, { ...open, retriesAt: 120 * MINUTE }, 119 * MINUTE, 'blocked/usage-limit'],
    ['is not stalled when it retries either', { ...waiting, closedAt: undefined }, { ...open, retriesAt: 120 * MINUTE }, 120 * MINUTE, 'working'],
  ];
  for (const [name, fields, facts, now, wanted] of cases) {
    it(name, () => {
      const { agent, effect } = step(anAgent('mesh/one', fields), someFacts(facts), { now, awakeSince: 0 }, DEFAULT_POLICY);
      assert.equal([[agent.state, agent.reason].filter(Boolean).join('/'), effect?.kind].filter(Boolean).join(' '), wanted);
    });
  }
});
