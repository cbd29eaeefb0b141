import assert from 'node:assert/strict';
import {
  awaitsReview,
  groupOf,
  inReviewOrder,
  nextToReview,
  runReviewWords,
  seenKeyOf,
} from '../../../../src/core/views/review.ts';

const aTask = (id, fields, run = {}) => ({
  id,
  status: 'done',
  attempts: 1,
  ...fields,
  run: run ? { merged: 'abc', ...run } : undefined,
});
const unmerged = { merged: null };

describe('a task in the review', () => {
  for (const [name, task, group, waits] of [
    ['merged', aTask('a'), 'Merged', true],
    ['merged and accepted', aTask('a', { reviewed: true }), 'Merged', false],
    ['landed without a review', aTask('a', {}, { landedOn: 'main' }), 'Landed', false],
    ['held', aTask('a', { status: 'held', needsYou: true }, unmerged), 'Needs a Decision', true],
    ['parked', aTask('a', { status: 'active' }, { ...unmerged, stage: 'parked' }), 'Needs a Decision', true],
    ['failed and dismissed', aTask('a', { status: 'failed' }, unmerged), 'Left Out', false],
    ['merged, with a revision that was given up', aTask('a', { status: 'cancelled' }), 'Merged', false],
    ['being revised', aTask('a', { status: 'active' }), 'Under Way', false],
    ['being rejected', aTask('a', {}, { stage: 'rejecting' }), 'Under Way', false],
    ['rejected', aTask('a', { status: 'rejected' }, unmerged), 'Left Out', false],
    ['merged and archived', aTask('a', { isArchived: true }), 'Merged', false],
    ['failed and archived', aTask('a', { status: 'failed', needsYou: true, isArchived: true }, unmerged), 'Left Out', false],
    ['done by day', aTask('a', {}, null), 'Done', true],
    ['done by day and landed', aTask('a', { landedOn: 'main' }, null), 'Landed', false],
  ])
    it(`that is ${name} stands under ${group}`, () => assert.deepEqual([groupOf(task), awaitsReview(task)], [group, waits]));
});

describe('the next task to review', () => {
  const held = aTask('held', { status: 'held', needsYou: true }, unmerged);
  const tasks = inReviewOrder([aTask('a'), aTask('accepted', { reviewed: true }), held, aTask('b')]);
  const next = (seen, current, list = tasks) =>
    nextToReview(list, new Set(tasks.filter(({ id }) => seen.includes(id)).map(seenKeyOf)), ({ id }) => id === current)?.id;

  it('is first one that needs a decision', () => assert.equal(next([]), 'held'));
  it('is a new one before one that was passed over', () => assert.equal(next(['held', 'a'], 'accepted'), 'b'));
  it('goes round those that were passed over', () =>
    assert.deepEqual(
      ['held', 'a', 'b'].map((current) => next(['held', 'a', 'b'], current)),
      ['a', 'b', 'held'],
    ));
  it('is one that has come back from a revision', () =>
    assert.equal(next(['held', 'a', 'b'], 'b', [held, aTask('a', { attempts: 2 }), aTask('b')]), 'a'));
  it('is none when all are accepted', () => assert.equal(next([], 'a', [aTask('a', { reviewed: true })]), undefined));
  it("is counted on its run's row", () =>
    assert.equal(runReviewWords([...tasks, aTask('c', {}, { landedOn: 'main' })]), '3 to review · 1 of 4 landed'));
});
