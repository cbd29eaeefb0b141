import assert from 'node:assert/strict';
import { reportText, reportOn } from '../../../../src/core/views/task-report.ts';
import { taskText } from '../../../../src/core/views/task-words.ts';
import { taskDetails } from '../../../../src/core/views/tasks.ts';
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
