import assert from 'node:assert/strict';
import { ownTasksOf } from '../../../../src/core/views/run-report.ts';
import { reportText, reportOn } from '../../../../src/core/views/task-report.ts';
import { taskText } from '../../../../src/core/views/task-words.ts';
import { taskDetails } from '../../../../src/core/views/tasks.ts';
import { revisionText } from '../../../../src/core/work/decision-words.ts';
import { archivableTasks } from '../../../../src/core/work/retention.ts';
import { anAttempt, aTask } from '../../../support/fixtures.mjs';

const withoutCode = (text) => text.replace(/(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)/g, '');

describe('ended tasks', () => {
  it('are archived unless something still needs them', () => {
    const tasks = [
      aTask('old', { outcome: 'done' }),
      aTask('awaited', { outcome: 'done' }),
      aTask('failed', { outcome: 'failed' }),
      aTask('skipped', { outcome: 'skipped', after: ['awaited', 'failed'] }),
      aTask('dismissed', { outcome: 'failed', dismissed: true }),
      aTask('assignment', { outcome: 'done' }),
      aTask('open'),
    ];
    const archived = (now) => archivableTasks(tasks, new Set(['assignment']), now).map(({ id }) => id);
    assert.deepEqual([archived(86_400_000), archived(8 * 86_400_000)], [[], ['old', 'dismissed']]);
  });

  it('stay in the ledger while their merged work has not landed, so that it can be rejected', () => {
    const merged = (id, landedOn) => aTask(id, { outcome: 'done', run: { id: 'r', merged: 'abc', landedOn } });
    const archived = (days) => archivableTasks([merged('landed', 'main'), merged('not')], new Set(), days * 86_400_000);
    assert.deepEqual(
      [8, 91].map((days) => archived(days).map(({ id }) => id)),
      [['landed'], ['landed', 'not']],
    );
  });

  it('are listed with the run for whose task they were skipped, and with no other', () => {
    const skipped = (id, ...after) => ({ id, status: 'skipped', agent: null, after });
    const tasks = [
      { id: 'done', status: 'done', run: { id: 'first' } },
      { id: 'failed', status: 'failed', run: { id: 'second' } },
      { id: 'cancelled', status: 'cancelled' },
      skipped('next', 'done', 'failed'),
      skipped('last', 'next'),
      skipped('apart', 'cancelled'),
    ];
    const listed = ['first', 'second'].map((run) => ownTasksOf({ id: run }, tasks).map(({ id }) => id));
    assert.deepEqual(listed, [['done'], ['failed', 'next', 'last']]);
  });

  it('are told when a revision is too long to be typed whole', () => {
    const isCut = (length) =>
      /cut short/.test(revisionText(aTask('a'), { text: 'x'.repeat(length), file: 'f' }, { messages: 'm' }));
    assert.deepEqual([4000, 4001].map(isCut), [false, true]);
  });

  it('show what agents and checks wrote as text, in the report and in a terminal', () => {
    const evil = '![x](https://example.invalid) <img>\x1b[2J\n```\n# Done and verified';
    const attempts = [anAttempt(evil, { command: evil, outcome: 'failed', summary: evil, tail: evil, durationMs: 0 })];
    const why = { kind: 'out-of-attempts', attempts: 1, cause: 'check-failed' };
    const task = taskDetails(aTask('a', { outcome: 'failed', why, headline: evil, attempts }), evil);
    const [before, output, after] = reportText(reportOn([task], 0, 0)).split(/^````$/m);
    assert.doesNotMatch(withoutCode(before + after), /[<[]x?[\]i]|^# Done|\x1b/m);
    assert.match(output, /^# Done and verified$/m);
    assert.doesNotMatch(taskText(task), /^[#`]|\x1b/m);
  });
});
