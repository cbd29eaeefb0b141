import assert from 'node:assert/strict';
import { listedRows } from '../../../../src/core/views/requests.ts';

const task = (id, fields) => ({
  id,
  from: 'user',
  parent: null,
  status: 'active',
  needsYou: false,
  tokens: { input: 0, output: 0 },
  ...fields,
});
const assignment = (id, parent, fields) => task(id, { from: 'review:team', parent, ...fields });
const round = task('b', { parent: 'a', request: { id: 'a', round: 1 } });

describe("a review loop's assignments, in a list of tasks", () => {
  const cases = [
    {
      name: 'stand under their task',
      tasks: [task('a'), assignment('x', 'a'), task('c'), assignment('y', 'a')],
      want: [['a', 'x', 'y'], ['c']],
    },
    {
      name: 'stand under the request whose round is reviewed',
      tasks: [task('a'), round, assignment('x', 'b')],
      want: [['a', 'x']],
    },
    {
      name: 'stand alone when they need a person',
      tasks: [task('a'), assignment('x', 'a', { needsYou: true })],
      want: [['a'], ['x']],
    },
    { name: 'stand alone when their task is not listed', tasks: [assignment('x', 'a')], want: [['x']] },
    {
      name: 'do not include what an agent has handed out',
      tasks: [task('a'), task('x', { from: 'team/lead', parent: 'a' })],
      want: [['a'], ['x']],
    },
  ];
  for (const { name, tasks, want } of cases) {
    it(name, () => {
      const ids = listedRows(tasks).map((row) => [row, ...(row.assignments ?? [])].map(({ id }) => id));
      assert.deepEqual(ids, want);
    });
  }

  it('leave the row standing as its own task does', () => {
    const [row] = listedRows([task('a', { status: 'done' }), assignment('x', 'a', { status: 'cancelled' })]);
    assert.equal(row.status, 'done');
  });
});
