// The answers are model-written and model-labelled. The rule was made with `answers.jsonl`, and without `answers-held-out.jsonl`.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { gistOf } from '../../../../src/core/agent/answer-text.ts';
import { endingOf, lastSentenceOf, questionOf } from '../../../../src/core/agent/endings.ts';
import { ENDINGS } from '../../../../src/core/agent/states.ts';

const answersIn = (name) =>
  readFileSync(new URL(`../../fixtures/${name}.jsonl`, import.meta.url), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

describe('how a turn ends', () => {
  for (const [name, leastRight] of [
    ['answers', 0.98],
    ['answers-held-out', 0.9],
  ]) {
    it(`is right for ${leastRight * 100}% of ${name}, and gives at most 2% a false squirrel`, () => {
      const answers = answersIn(name);
      const wrong = answers.filter(({ label, text }) => endingOf(text) !== label);
      const falseSquirrels = wrong.filter(({ text }) => endingOf(text) === 'unfinished');
      assert.ok(wrong.length <= answers.length * (1 - leastRight), JSON.stringify(wrong, undefined, 1));
      assert.ok(falseSquirrels.length <= answers.length * 0.02, JSON.stringify(falseSquirrels, undefined, 1));
    });
  }

  it('is the same with Windows line ends, trailing space and a long start', () => {
    for (const { text } of answersIn('answers').filter((_, index) => index % 5 === 0))
      assert.equal(
        endingOf(`${'The work is described here.\r\n\r\n'.repeat(50)}${text.replaceAll('\n', '\r\n')} \r\n`),
        endingOf(text),
        text,
      );
  });

  it('is found for any text', () =>
    fc.assert(
      fc.property(
        fc.string({ unit: fc.constantFrom('`', '```\n', '\n', '- ', '?', 'Let me ', '"', 'x', ':', '\ud83d', '# ') }),
        (text) => {
          assert.ok(ENDINGS.includes(endingOf(text)));
          for (const line of [gistOf(text), lastSentenceOf(text)]) assert.doesNotMatch(line, /\n/);
        },
      ),
      { seed: 1, numRuns: 300 },
    ));

  for (const [answer, question, gist] of [
    ['It is unused.\n\nShould I drop the column?', 'Should I drop the column?', 'Should I drop the column?'],
    ['Done.\n\nWhich one?\n1. Drop it\n2. Keep it', 'Which one?\n1. Drop it\n2. Keep it', 'Which one?'],
    [
      'Done.\n\nThere are two ways:\n- Drop it\n- Keep it\n\nWhich do you want?',
      'There are two ways:\n- Drop it\n- Keep it\nWhich do you want?',
      'Which do you want?',
    ],
  ])
    it(`keeps the choices of ${JSON.stringify(answer)}`, () =>
      assert.deepEqual([questionOf(answer), lastSentenceOf(answer)], [question, gist]));

  it('gives the start of an answer, without its heading and Markdown, as its gist', () =>
    assert.equal(
      gistOf('## Summary\n\n**Fixed** `login` in [auth.ts](/src/auth.ts).\n\n```\ncode\n```'),
      'Fixed login in auth.ts.',
    ));
});
