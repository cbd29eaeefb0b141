import { makeReport, makeRunReport } from '../../api/task-lookup.ts';
import { UserError } from '../../core/errors.ts';
import { MARKDOWN, PLAIN } from '../../core/views/markdown.ts';
import { reportText } from '../../core/views/task-report.ts';
import { ask, printJson } from '../session.ts';

export async function run({ since, run: id, json }: { since?: number; run?: string; json?: boolean }): Promise<void> {
  if (id !== undefined && since !== undefined)
    throw new UserError('usage', '--run covers the whole of that run.', 'Leave out --since.');
  const report = await ask((client) => (id === undefined ? makeReport(client, since) : makeRunReport(client, id)));
  if (json) printJson(report);
  else console.log(reportText(report, process.stdout.isTTY ? PLAIN : MARKDOWN));
}
