import assert from 'node:assert/strict';
import { DEFAULT_POLICY } from '../../../../src/core/policy.ts';
import { deliveryText } from '../../../../src/core/messages/prompts.ts';
import { acceptMessage, markArrived } from '../../../../src/core/work/protocol.ts';
import { LedgerTables } from '../../../../src/storage/records.ts';
import { anAgent } from '../../../support/fixtures.mjs';

const ASKER = 'mesh/asker';
const OTHER = 'mesh/other';

describe('an answer', () => {
  let records;

  /** Sends a message and lets it arrive. Returns what is typed. */
  function exchange(from, to, type, body, more = {}) {
    const messageContext = { records, meshOf: () => undefined, policy: DEFAULT_POLICY, now: 0 };
    acceptMessage(messageContext, {
      id: more.alias ?? 'answer',
      from,
      to,
      type,
      headline: body,
      body,
      vouched: from === 'user',
      ...more,
    });
    const delivery = records.deliveries().at(-1);
    if (delivery.state === 'queued') markArrived(records, delivery, 'delivered', 0);
    return deliveryText(delivery, { tx: 'tx', messages: 'msgs' });
  }
  const waits = () => records.agent(ASKER).awaits.map(({ id }) => id);

  function answerFirstOfTwo(answerer, secondId = 'b') {
    exchange(ASKER, answerer, 'ask', 'Add a test?', { alias: 'a' });
    const typed = exchange(answerer, ASKER, 'ask-response', 'Yes', { inReplyTo: 'a' });
    exchange(ASKER, answerer, 'ask', 'Drop the table?', { alias: secondId });
    return typed;
  }

  beforeEach(() => {
    records = new LedgerTables();
    for (const id of [ASKER, OTHER]) records.putAgent(anAgent(id));
  });

  it('names its question', () => {
    assert.equal(
      answerFirstOfTwo('user'),
      '[tx answer] Answer from the user: Yes (This answers your question a, "Add a test?".) ',
    );
  });

  for (const answerer of ['user', OTHER]) {
    for (const [how, quote] of Object.entries({ 'in-reply-to': { inReplyTo: 'a' }, 'msg-id': { alias: 'a' } })) {
      it(`that ${answerer} gives again by ${how} closes no other question`, () => {
        answerFirstOfTwo(answerer);
        assert.match(
          exchange(answerer, ASKER, 'ask-response', 'Yes', quote),
          /earlier question a, "Add a test\?", and answers no other/,
        );
        assert.deepEqual(waits(), ['b']);
      });
    }
  }

  it('closes no other question when its own has been archived', () => {
    answerFirstOfTwo('user');
    records.removeDelivery('a');
    assert.match(exchange('user', ASKER, 'ask-response', 'Yes', { inReplyTo: 'a' }), /replies to your message a\./);
    assert.deepEqual([waits(), records.delivery('b').unread], [['b'], true]);
  });

  it('from the person closes no later question that had the same id', () => {
    answerFirstOfTwo('user', 'a');
    exchange('user', ASKER, 'ask-response', 'Yes', { inReplyTo: 'a' });
    assert.deepEqual(waits(), ['a-2']);
  });

  it('that quotes nothing names the question that it was taken for', () => {
    answerFirstOfTwo('user');
    assert.match(exchange('user', ASKER, 'ask-response', 'No'), /answers your question b, "Drop the table\?"/);
    assert.deepEqual(waits(), []);
  });

  it('names its question also when it is too long to type', () => {
    answerFirstOfTwo('user');
    const typed = exchange('user', ASKER, 'update', '1\n2\n3\n4', { inReplyTo: 'b', file: 'long.md' });
    assert.match(typed, /msgs\/long\.md first\. \(This answers your question b, /);
  });
});
