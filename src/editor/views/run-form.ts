// The one form that starts a run. It shows the plan as a person types, and queues nothing before Start.
import { dirname, resolve } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import * as vscode from 'vscode';
import { callerOf } from '../../adapters/environment.ts';
import { ITEM_KINDS } from '../../core/backlog/origin.ts';
import { messageOf, UserError } from '../../core/errors.ts';
import { plain } from '../../core/text.ts';
import {
  fieldsNamedIn,
  type FromRunForm,
  RUN_FIELDS,
  type RunFormPage,
  type RunFormStatus,
  type RunFormValues,
  type ToRunForm,
} from '../../core/views/run-form.ts';
import { planSections, planSentence } from '../../core/views/run-plan.ts';
import type { AddFileRequest } from '../../core/work/backlog-requests.ts';
import type { RunPlan, RunRequest } from '../../core/work/run-requests.ts';
import { backlogNameOf, readBacklogFile } from '../../storage/backlog-file.ts';
import { realPath } from '../../storage/folder-record.ts';
import type { Workspace } from '../../storage/workspace.ts';
import { Serial } from '../../system/serial.ts';
import { backlogAdded, backlogTextOf } from '../commands/backlogs.ts';
import type { Source } from '../fleet.ts';
import { optionsOf } from '../run-options.ts';
import { forMessage } from '../safe-text.ts';
import { webviewPage } from './webview-page.ts';

/** A plan runs git and tries the sandbox, so it waits for a pause in the typing. */
const TYPING_PAUSE_MS = 500;
const PLAN_LIMIT_MS = 120_000;
const POLL_MS = 200;

export interface RunFormOptions extends Omit<RunFormPage, 'fields'> {
  source: Source;
  /** It has the PATH on which the CLIs are found. */
  workspace: Workspace;
  script: string;
  /** Keeps what has been typed for the next time that the form is opened. Without values, it forgets them. */
  keep: (values?: RunFormValues) => void;
}

interface Planned {
  request: RunRequest;
  backlog?: AddFileRequest;
  plan: RunPlan;
}

const mistakeStatus = (error: unknown): RunFormStatus => ({
  text: plain(messageOf(error)),
  state: 'mistaken',
  marked: fieldsNamedIn(messageOf(error)),
});

export class RunForm {
  readonly #panel: vscode.WebviewPanel;
  readonly #planning = new Serial(() => this.#showPlan());
  readonly closed: Promise<void>;
  #values: RunFormValues;
  /** The plan that the page shows for the present values. */
  #shown: RunPlan | undefined;
  #timer: NodeJS.Timeout | undefined;
  #isStarting = false;
  #isOpen = true;

  constructor(private readonly options: RunFormOptions) {
    this.#values = options.values;
    const settings = { enableScripts: true, retainContextWhenHidden: true, localResourceRoots: [] };
    this.#panel = vscode.window.createWebviewPanel('txSquirrel.runForm', 'Run Backlog', vscode.ViewColumn.Active, settings);
    this.#panel.webview.html = webviewPage(dirname(options.script), 'run-form');
    this.#panel.webview.onDidReceiveMessage((message: FromRunForm) => this.#take(message));
    // The list may have been edited in another tab meanwhile.
    let wasVisible = true;
    this.#panel.onDidChangeViewState(({ webviewPanel: { visible } }) => {
      if (visible && !wasVisible) this.#planSoon();
      wasVisible = visible;
    });
    this.closed = new Promise((done) => {
      this.#panel.onDidDispose(() => {
        this.#isOpen = false;
        clearTimeout(this.#timer);
        done();
      });
    });
  }

  reveal(): void {
    this.#panel.reveal();
  }

  #post(message: ToRunForm): void {
    if (this.#isOpen) void this.#panel.webview.postMessage(message);
  }

  #show(status: RunFormStatus): void {
    this.#post({ kind: 'status', status });
  }

  async #take(message: FromRunForm): Promise<void> {
    const { clis, keep } = this.options;
    if (message.kind === 'browse') return this.#browse();
    if (message.kind === 'start') return this.#start();
    if (message.kind === 'cancel') {
      keep();
      return void this.#panel.dispose();
    }
    if (message.kind === 'change') keep((this.#values = message.values));
    else this.#post({ kind: 'page', page: { fields: RUN_FIELDS, values: this.#values, clis } });
    this.#planSoon();
  }

  async #browse(): Promise<void> {
    const { workspace } = this.options;
    const [uri] =
      (await vscode.window.showOpenDialog({ title: 'List of tasks', defaultUri: vscode.Uri.file(workspace.root) })) ?? [];
    if (uri) this.#post({ kind: 'file', file: backlogNameOf(workspace, uri.fsPath) });
  }

  /** A list that is open counts as it stands in its tab, saved or not. */
  #backlogOf({ file = '', items }: RunFormValues): AddFileRequest | undefined {
    const { source, workspace } = this.options;
    if (file.trim() === '') return undefined;
    const path = resolve(workspace.root, file.trim());
    const open = vscode.workspace.textDocuments.find(({ uri, fileName, isUntitled }) =>
      isUntitled ? fileName === file : uri.scheme === 'file' && (realPath(fileName) ?? fileName) === (realPath(path) ?? path),
    );
    const text = open ? backlogTextOf(source, open) : readBacklogFile(workspace, path);
    return { ...text, items: ITEM_KINDS.find((kind) => kind === items) };
  }

  async #plan(values: RunFormValues): Promise<Planned> {
    const { source, workspace } = this.options;
    const { client } = source.host;
    const request = { ...optionsOf(values, { root: workspace.root, home: workspace.env.HOME }), ...callerOf(workspace.env) };
    const backlog = this.#backlogOf(values);
    const plan = await (backlog
      ? client.call('planRunWithFile', { ...request, backlog }, PLAN_LIMIT_MS)
      : client.call('planRun', request, PLAN_LIMIT_MS));
    return { request, backlog, plan };
  }

  #planSoon(): void {
    if (this.#isStarting) return;
    this.#shown = undefined;
    this.#show({ text: 'Working out the plan…', state: 'busy' });
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => void this.#planning.run(), TYPING_PAUSE_MS);
  }

  #showReady(plan: RunPlan, remark = ''): void {
    this.#shown = plan;
    const sections = planSections(plan).sort(([a], [b]) => Number(b === 'Warnings') - Number(a === 'Warnings'));
    this.#show({ text: `${remark}${planSentence(plan)}`, state: 'ready', sections });
  }

  async #showPlan(): Promise<void> {
    const values = this.#values;
    const isWanted = (): boolean => values === this.#values && !this.#isStarting;
    try {
      const { plan } = await this.#plan(values);
      if (isWanted()) this.#showReady(plan);
    } catch (error) {
      if (isWanted()) this.#show(mistakeStatus(error));
    }
  }

  async #start(): Promise<void> {
    const shown = this.#shown;
    if (!shown) return this.#planSoon();
    if (this.#isStarting) return;
    this.#isStarting = true;
    try {
      const planned = await this.#plan(this.#values);
      if (JSON.stringify(planned.plan.tasks) === JSON.stringify(shown.tasks)) await this.#carryOut(planned);
      else this.#showReady(planned.plan, 'The tasks have changed, so nothing has started. Now: ');
    } catch (error) {
      this.#shown = undefined;
      this.#show(mistakeStatus(error));
      if (!this.#isOpen) void vscode.window.showErrorMessage(forMessage(messageOf(error)));
    } finally {
      this.#isStarting = false;
    }
  }

  /** The form stays until the check has passed on the starting commit, as that is where a mistake in it shows. */
  async #carryOut({ request, backlog }: Planned): Promise<void> {
    const { source, keep } = this.options;
    const { client } = source.host;
    if (!this.#isOpen) return;
    if (backlog) await client.call('addTaskFile', backlog);
    backlogAdded.fire();
    const { id } = await client.call('startRun', request);
    this.#show({ text: 'The check first runs on the starting commit. If you close this, the run goes on.', state: 'starting' });
    for (; ; await delay(POLL_MS)) {
      const { run } = await client.state();
      if (run?.id !== id || (run.status !== 'starting' && run.reason !== 'not-started')) break;
      if (run.status !== 'ended') continue;
      throw new UserError('failed', `The run did not start, and no token was spent. ${run.detail}`, 'Or correct --check.');
    }
    keep();
    if (!this.#isOpen) return;
    this.#panel.dispose();
    await vscode.commands.executeCommand('txSquirrel.tasks.focus');
  }
}
