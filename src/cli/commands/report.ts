import { makeReport } from '../../api/task-lookup.ts';
import { DEFAULT_REPORT_MS, reportMarkdown } from '../../core/views/task-report.ts';
import { ask, printJson } from '../session.ts';

export async function run({ since = Date.now() - DEFAULT_REPORT_MS, json = false }): Promise<void> {
  const report = await ask((client) => makeReport(client, since));
  if (json) printJson(report);
  else console.log(reportMarkdown(report));
}
