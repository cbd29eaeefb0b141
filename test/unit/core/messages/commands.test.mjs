import assert from 'node:assert/strict';
import { judgeCommand } from '../../../../src/core/messages/commands.ts';

const TYPED = { text: '/clear ', at: 0, before: { conversation: 'old' }, wasShown: false, resubmitted: false };
const [EMPTY, OURS] = [{ kind: 'empty' }, { kind: 'draft', text: '/clear\n' }];

describe("one of a CLI's own commands", () => {
  for (const [title, verdict, now, composer, command, facts] of [
    ['may not have been drawn yet', 'wait', 100, EMPTY],
    ['is taken once it has come and gone', 'taken', 100, EMPTY, { wasShown: true }],
    ['is taken once the conversation has changed', 'taken', 100, EMPTY, {}, { conversation: 'new' }],
    ['is taken if it never stays in view', 'taken', 3000, EMPTY],
    ['gets time before a second key', 'wait', 2999, OURS],
    ['gets a second key if it stays', 'submit', 3000, OURS],
    ['gets no third key', 'wait', 9000, OURS, { resubmitted: true }],
    ['gets no key in a dialog', 'taken', 3000, OURS, {}, { waiting: 'permission' }],
    ['gets no key in a turn', 'taken', 3000, OURS, {}, { turnOpen: true }],
    ['gets no key after a person has added to it', 'taken', 3000, { kind: 'draft', text: '/clear all' }],
    ['is reported if it stays for good', 'left-in-composer', 15_000, OURS, { resubmitted: true }],
  ]) {
    it(title, () => {
      assert.equal(judgeCommand({ ...TYPED, ...command }, { composer, facts: { conversation: 'old', ...facts } }, now), verdict);
    });
  }
});
