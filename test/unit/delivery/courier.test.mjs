import assert from 'node:assert/strict';
import { newDelivery } from '../../../src/core/messages/queueing.ts';
import { DEFAULT_POLICY } from '../../../src/core/policy.ts';
import { Courier } from '../../../src/delivery/courier.ts';
import { LedgerTables } from '../../../src/storage/records.ts';
import { anAgent, someFacts, TASK } from '../../support/fixtures.mjs';

describe('the courier, at the last moment', () => {
  /** Returns what the courier answered, and the keys that it sent. */
  async function attempt(action, { facts, composer = { kind: 'empty' }, meanwhile, missingKeys }) {
    const records = new LedgerTables();
    records.putAgent(anAgent('mesh/one', { task: TASK }));
    const keys = [];
    const key = (name) => async () => Boolean(keys.push(name));
    const terminal = {
      keepsLog: true,
      marks: async () => ({}),
      async read() {
        records.updateAgent('mesh/one', (agent) => ({ ...agent, ...meanwhile }));
        return {
          facts: someFacts(facts),
          composer,
          missingKeys,
          paste: key('paste'),
          submit: key('submit'),
          interrupt: key('Escape'),
        };
      },
    };
    const messageContext = () => ({ records, policy: DEFAULT_POLICY, now: 0 });
    const deps = {
      messageContext,
      agentPaths: { tx: 'tx', messages: '/' },
      store: () => true,
      restoreFile: () => true,
      log() {},
    };
    return [await new Courier(deps, 'mesh/one', terminal)[action](), ...keys].join(' ');
  }

  const [inTurn, draft] = [{ turnOpen: true }, { kind: 'draft', text: 'mine' }];
  for (const [name, action, given, wanted] of [
    ['nudges an idle agent', 'nudge', {}, 'sent paste'],
    ['drops a nudge whose task has just been closed', 'nudge', { meanwhile: { task: undefined } }, 'busy'],
    ['drops a nudge when a turn has just begun', 'nudge', { facts: inTurn }, 'busy'],
    ["never submits a person's draft", 'nudge', { composer: draft, meanwhile: { lastTyped: 'ours', interruptedAt: 1 } }, 'draft'],
    ['pastes nothing that no key could send', 'nudge', { missingKeys: { submit: true } }, 'no-submit-key'],
    ['says so when no key interrupts', 'interrupt', { facts: inTurn, missingKeys: { interrupt: true } }, 'no-interrupt-key'],
    ['interrupts a turn', 'interrupt', { facts: inTurn }, 'sent Escape'],
    ['sends no Escape once the turn is over', 'interrupt', {}, 'sent'],
    ['sends no Escape into a dialog', 'interrupt', { facts: { ...inTurn, waiting: 'permission' } }, 'dialog'],
    ['sends no Escape while a person is typing', 'interrupt', { facts: inTurn, composer: draft }, 'draft'],
  ]) {
    it(name, async () => assert.equal(await attempt(action, given), wanted));
  }

  it('withdraws a reply if the person has just answered in the pane, in a turn that is over already', async () => {
    const records = new LedgerTables();
    const context = { records, policy: DEFAULT_POLICY, now: 5000, meshOf() {} };
    const asked = { id: 'q', kind: 'ask', on: 'user', since: 0 };
    records.putAgent(anAgent('mesh/one', { awaits: [asked] }));
    const message = { id: 'r', from: 'user', type: 'ask-response', headline: 'Oval', body: 'Oval', vouched: true };
    records.putDelivery({ ...newDelivery(context, message, 'mesh/one'), recipient: 'mesh/one', answers: asked.id });
    const facts = someFacts({ turn: { outcome: 'done', startedAt: 4990, personAt: 4990, endedAt: 4995 } });
    const terminal = { marks: async () => ({}), read: async () => ({ facts, composer: { kind: 'empty' }, paste: assert.fail }) };
    const deps = { messageContext: () => context, agentPaths: { tx: 'tx', messages: '/' }, restoreFile: () => true, log() {} };
    await new Courier(deps, 'mesh/one', terminal).deliver(someFacts());
    assert.equal(records.delivery('r').state, 'failed');
  });

  it('holds a reply after a draft has gone, until the log could show that the draft was sent', async () => {
    const records = new LedgerTables();
    const context = { records, policy: DEFAULT_POLICY, now: 5000, meshOf() {} };
    records.putAgent(anAgent('mesh/one', { awaits: [{ id: 'q', kind: 'ask', on: 'user', since: 0 }] }));
    const message = { id: 'r', from: 'user', type: 'ask-response', headline: 'Yes', body: 'Yes', vouched: true };
    records.putDelivery({ ...newDelivery(context, message, 'mesh/one'), recipient: 'mesh/one', answers: 'q' });
    const reading = { facts: someFacts(), paste: async () => true };
    const terminal = { keepsLog: true, marks: async () => ({}), read: async () => reading };
    const agentPaths = { tx: 'tx', messages: '/' };
    const deps = { messageContext: () => context, agentPaths, store: () => true, restoreFile: () => true, log() {} };
    const courier = new Courier(deps, 'mesh/one', terminal);
    const typesAt = (now, composer = { kind: 'empty' }) => {
      context.now = now;
      reading.composer = composer;
      return courier.deliver(someFacts());
    };
    const typed = [await typesAt(5000, draft), await typesAt(60_000), await typesAt(62_000), await typesAt(63_000)];
    assert.deepEqual(typed, [false, false, false, true]);
  });
});
