import assert from 'node:assert/strict';
import { judgeIntent } from '../../../../src/core/messages/outbox.ts';
import { anAgent, someFacts } from '../../../support/fixtures.mjs';

describe('pasted text of which only a part shows', () => {
  const agent = anAgent('mesh/one', { process: { pid: 1, birth: 'b' } });
  const intent = { id: 'm1', text: '[tx m1] Write the notes, and say so.', at: 0, birth: 'b', pasted: true, resubmitted: false };
  const verdictsOn = (draft) =>
    [5000, 60_000].map(
      (now) => judgeIntent(intent, agent, someFacts(), { now, awakeSince: 0 }, { kind: 'draft', ...draft }).kind,
    );

  it('is submitted again if the CLI says that its start has scrolled out of view', () => {
    assert.deepEqual(verdictsOn({ text: 'notes, and\nsay so.', isStartHidden: true }), ['submit', 'submit']);
  });

  it('goes to a person if the CLI does not say so, as they may have typed those words', () => {
    assert.deepEqual(verdictsOn({ text: 'say so.' }), ['wait', 'failed']);
  });

  it('is left alone if a person has added to it', () => {
    assert.deepEqual(verdictsOn({ text: 'and say so. Also', isStartHidden: true }), ['wait', 'wait']);
  });
});
