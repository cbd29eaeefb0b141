// The extension's entry. It connects the fleet, the views and the commands, and does nothing else.
import * as vscode from 'vscode';
import { messageOf } from './core/errors.ts';
import { registerCommands } from './editor/commands/register.ts';
import { exportedApi } from './editor/exported-api.ts';
import { Fleet } from './editor/fleet.ts';
import { type Engine, loadEngine } from './editor/load-engine.ts';
import { servePortSetting } from './editor/port-setting.ts';
import { forMessage } from './editor/safe-text.ts';
import { tellOfLongTurns } from './editor/views/long-turns.ts';
import { Notifications } from './editor/views/notifications.ts';
import { Views } from './editor/views/sidebar.ts';
import { showStatus } from './editor/views/status-bar.ts';
import { TimelinePanel } from './editor/views/timeline-panel.ts';
import type { TxSquirrel } from './library/api.d.ts';
import { TASK_FILE_SCHEME } from './editor/task-files.ts';
import type { Review } from './editor/views/review.ts';

let running: Fleet | undefined;

function joinEngine(
  { BacklogFiles, TerminalAgents, offerTx, followDrafts, provideReportLinks }: Engine,
  context: vscode.ExtensionContext,
  fleet: Fleet,
  output: vscode.LogOutputChannel,
): void {
  context.subscriptions.push(new TerminalAgents(fleet, output), followDrafts(context.workspaceState), provideReportLinks());
  context.subscriptions.push(new BacklogFiles(fleet));
  try {
    offerTx(context, fleet.script);
  } catch (error) {
    output.warn(`tx is not on the PATH of terminals: ${messageOf(error)}`);
  }
}

export function activate(context: vscode.ExtensionContext): TxSquirrel {
  const output = vscode.window.createOutputChannel('TX Squirrel', { log: true });
  const fleet = new Fleet(context.asAbsolutePath('dist/tx.js'), output, loadEngine);
  running = fleet;
  const views = new Views(fleet, context.workspaceState, async (show) => {
    const { followOtherRepositories } = await loadEngine();
    await fleet.attached;
    return followOtherRepositories(fleet, show);
  });
  const timeline = new TimelinePanel(fleet, context.extensionUri, output);
  let review: Promise<Review> | undefined;
  const loadReview = (): Promise<Review> =>
    (review ??= loadEngine().then(({ Review }) => {
      const made = new Review(fleet);
      context.subscriptions.push(made);
      return made;
    }));
  context.subscriptions.push(
    output,
    views,
    timeline,
    tellOfLongTurns(fleet),
    servePortSetting(fleet),
    new Notifications(fleet, context.workspaceState),
    showStatus(fleet),
    registerCommands(fleet, { views, timeline, output, memory: context.workspaceState, loadReview }),
    // A diff that was open before a reload asks for its files as soon as we are activated.
    vscode.workspace.registerTextDocumentContentProvider(TASK_FILE_SCHEME, {
      async provideTextDocumentContent(uri) {
        await fleet.attached;
        return (await loadEngine()).textOfTaskFile(fleet, uri);
      },
    }),
    vscode.workspace.onDidChangeWorkspaceFolders(() => fleet.attach()),
    vscode.workspace.onDidGrantWorkspaceTrust(() => fleet.attach({ anew: true })),
  );
  const api = exportedApi(fleet, context.subscriptions);
  // Nothing is started on Windows. The welcome view, and any command, says why.
  if (process.platform === 'win32') return api;
  // The editor reports only what goes wrong during activation itself, so a later failure is shown here.
  Promise.all([fleet.attach(), loadReview(), loadEngine().then((engine) => joinEngine(engine, context, fleet, output))]).catch(
    (error: unknown) =>
      vscode.window.showErrorMessage(forMessage(`TX Squirrel could not start: ${messageOf(error)}. Install it again.`)),
  );
  return api;
}

export const deactivate = (): Promise<void> | undefined => running?.close();
