import { makeReport } from '../../api/task-lookup.ts';
import { reportMarkdown } from '../../core/views/task-report.ts';
import { ask, printJson } from '../session.ts';

export async function run({ since, json }: { since?: number; json?: boolean }): Promise<void> {
  const report = await ask((client) => makeReport(client, since));
  if (json) printJson(report);
  else console.log(reportMarkdown(report));
}
