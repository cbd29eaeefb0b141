import assert from 'node:assert/strict';
import fc from 'fast-check';
import { oneLine, plain } from '../../../src/core/text.ts';
import { formatMessage, parseMessage } from '../../../src/storage/message-file.ts';
import { skimText } from '../../../src/system/encoding.ts';
import { damagedBytes, damagedText, oddText, runs } from '../../support/fuzzing.mjs';
import { CONTROL, filled, isLine, MIB, unstalled } from '../../support/fuzz-helpers.mjs';

describe('fuzzed messages', () => {
  const WORDS = ['---', '\n---\n', '\nto: other\n', '\ntx-format: 1\n', '```', ' # note', '**', '>-', '80%', 'task'];
  const text = oddText(WORDS);

  it('read back as tx wrote them, whatever is in the values and the body', () => {
    const header = fc.record({ to: text, from: text, requester: text, 'msg-id': text, 'in-reply-to': text, headline: text });
    const holds = (fields, body) => {
      const read = parseMessage(formatMessage(fields, body));
      const line = (key) => oneLine(fields[key], 300) || undefined;
      assert.deepEqual(
        [read.to, read.from, read.requester, read.alias, read.inReplyTo, read.type, read.body, read.whole],
        [
          line('to'),
          line('from') ?? '',
          line('requester'),
          line('msg-id'),
          line('in-reply-to'),
          'update',
          body.replaceAll('\0', '').trim(),
          true,
        ],
      );
      if (line('headline')) assert.equal(read.headline, oneLine(line('headline'), 120));
    };
    fc.assert(fc.property(header, text, holds), runs(300));
  });

  it('have fields of one plain line, however they were written', () => {
    const samples = fc.constantFrom(
      '---\nto: mesh/two\nfrom: mesh/one\ntype: task\nmsg-id: a1\nconfidence: 0.8\nheadline: Écrire 🐿\n---\n\n## Task\nWrite it.\n',
      '```markdown\n---\n**To:** "mesh/two" # them\n- From: \'one\'\nmeta:\n  to: nested\nheadline: >-\n---\n# Größe\n```\n',
    );
    let read = 0;
    const holds = (bytes) => {
      const message = parseMessage(skimText(bytes));
      if (!message) return;
      read += 1;
      const { body, whole, confidence = 0, headline, ...fields } = message;
      assert.deepEqual([typeof body, typeof whole, confidence >= 0 && confidence <= 1], ['string', 'boolean', true]);
      assert.ok(isLine(headline, 120));
      for (const [key, value = ''] of Object.entries(fields)) assert.ok(isLine(value, 600), key);
      assert.doesNotMatch(plain(body).replaceAll('\n', ''), CONTROL);
    };
    fc.assert(fc.property(damagedBytes(damagedText(samples, WORDS)), holds), runs(500));
    assert.ok(read > 100);
  });

  it("keep a headline of tx's own that looks like YAML", () =>
    assert.equal(parseMessage(formatMessage({ headline: '|' }, 'Body')).headline, '|'));

  it('do not stall on a header full of white space, or on a body of one character', function () {
    const header = Array.from({ length: 190 }, (_, index) => `key${index}: a${'\t'.repeat(1900)}b\n`).join('');
    unstalled(this, () => {
      for (let count = 0; count < 20; count += 1) assert.equal(parseMessage(`---\n${header}to: a # b\n---\n`).to, 'a');
      for (const word of [' ', '\n', '-', '#', '`', '\x1b]', '\x1b[0']) {
        const long = filled(word, MIB);
        for (const whole of [long, `---\n${long}x\n---\n`, `---\n---\n${long}x`]) plain(parseMessage(whole)?.body ?? '');
      }
    });
  });
});
