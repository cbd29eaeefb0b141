// Opens the report and keeps it current. In it, each diff of a run is a link.
import * as vscode from 'vscode';
import { makeReport } from '../../api/task-lookup.ts';
import { type ReportLine, textOfLine } from '../../core/views/run-report.ts';
import { reportLines } from '../../core/views/task-report.ts';
import type { Fleet } from '../fleet.ts';
import type { Target } from '../target.ts';
import { DOCUMENT_SCHEME, type Documents } from '../views/documents.ts';
import { chooseWorkspace } from './targets.ts';

const REPORT_NAME = 'Task Report.md';
/** The report reads the archives, so it is made again only when a task has changed, or after this long for its tokens and times. */
const REREAD_MS = 15_000;

/** The lines of the report that was last shown for each workspace, by its root. */
const shownLines = new Map<string, ReportLine[]>();

/** The report's address has its workspace's root as the query. */
export async function showReport(fleet: Fleet, documents: Documents, targets: Target[]): Promise<void> {
  // A person who has only the demo's tasks means those.
  const withTasks = fleet.sources.filter(({ snapshot }) => snapshot?.tasks.length);
  const onlyDemo = targets.length === 0 && withTasks.every(({ snapshot }) => snapshot?.demo) ? withTasks[0] : undefined;
  const source = onlyDemo ?? (await chooseWorkspace(fleet, targets));
  if (!source) return;
  const { client, workspace } = source.host;
  let last: { tasks: unknown; run: unknown; at: number; text: string } | undefined;
  const read = async (): Promise<string> => {
    const tasks = source.snapshot?.tasks;
    const run = JSON.stringify(source.snapshot?.run);
    if (last && last.tasks === tasks && last.run === run && performance.now() - last.at < REREAD_MS) return last.text;
    const lines = reportLines(await makeReport(client));
    shownLines.set(workspace.root, lines);
    last = { tasks, run, at: performance.now(), text: lines.map(textOfLine).join('\n') };
    return last.text;
  };
  await documents.show(REPORT_NAME, await read(), read, workspace.root);
}

/** We make the links, and the text has none, so nothing that an agent has written can run a command. */
export function provideReportLinks(): vscode.Disposable {
  return vscode.languages.registerDocumentLinkProvider(
    { scheme: DOCUMENT_SCHEME, pattern: `**/${REPORT_NAME}` },
    {
      provideDocumentLinks: (document) =>
        (shownLines.get(document.uri.query) ?? []).flatMap((line, number) => {
          if (typeof line === 'string') return [];
          const { command, task, text } = line;
          const start = text.indexOf(command);
          const query = JSON.stringify([{ root: document.uri.query, task }]);
          const target = vscode.Uri.from({ scheme: 'command', path: 'txSquirrel.openChanges', query });
          const link = new vscode.DocumentLink(new vscode.Range(number, start, number, start + command.length), target);
          return Object.assign(link, { tooltip: 'Open the diff' });
        }),
    },
  );
}
