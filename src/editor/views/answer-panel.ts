// The tab in which a person answers an agent. Unlike a picker it covers nothing, and has room for all that was asked.
import { dirname } from 'node:path';
import * as vscode from 'vscode';
import { messageOf } from '../../core/errors.ts';
import { isObject } from '../../core/json.ts';
import { oneLine } from '../../core/text.ts';
import type { AnswerPage, ToAnswerPage } from '../../core/views/answer-page.ts';
import type { Fleet } from '../fleet.ts';
import type { Target } from '../target.ts';
import { webviewPage } from './webview-page.ts';

export interface AnswerPanelOptions {
  page: AnswerPage;
  /** The agent whose terminal the page offers. */
  target: Target;
  column?: vscode.ViewColumn;
  /** Returns why the answer still waits, if it does. The tab then stays, as it does when this throws. */
  onAnswer: (answer: string) => Promise<string | undefined>;
}

export class AnswerPanel {
  readonly #panel: vscode.WebviewPanel;
  #isOpen = true;
  readonly closed: Promise<void>;

  constructor(
    fleet: Fleet,
    private readonly options: AnswerPanelOptions,
  ) {
    const { page, column = vscode.ViewColumn.Active } = options;
    // A hidden page is kept, since it may have half an answer in it.
    const settings = { enableScripts: true, retainContextWhenHidden: true, localResourceRoots: [] };
    this.#panel = vscode.window.createWebviewPanel('txSquirrel.answer', oneLine(page.heading, 60), column, settings);
    this.#panel.webview.html = webviewPage(dirname(fleet.script), 'answer');
    this.#panel.webview.onDidReceiveMessage((message: unknown) => this.#take(message));
    // The notification of this very prompt would lie over its last choices. It stays in the list of notifications.
    void vscode.commands.executeCommand('notifications.hideToasts');
    this.closed = new Promise((resolve) => {
      this.#panel.onDidDispose(() => {
        this.#isOpen = false;
        resolve();
      });
    });
  }

  reveal(): void {
    this.#panel.reveal();
  }

  close(): void {
    this.#panel.dispose();
  }

  showStatus(text: string, { isError = false } = {}): void {
    this.#post({ kind: 'status', text, isError });
  }

  #post(message: ToAnswerPage): void {
    if (this.#isOpen) void this.#panel.webview.postMessage(message);
  }

  async #take(message: unknown): Promise<void> {
    const { page, target, onAnswer } = this.options;
    const { kind, answer } = isObject(message) ? message : { kind: undefined, answer: undefined };
    if (kind === 'ready') this.#post({ kind: 'page', page });
    else if (kind === 'close') this.close();
    else if (kind === 'terminal') await vscode.commands.executeCommand('txSquirrel.openTerminal', target);
    if (kind !== 'answer' || typeof answer !== 'string') return;
    try {
      const waiting = await onAnswer(answer);
      if (waiting === undefined) this.close();
      else this.showStatus(waiting);
    } catch (error) {
      this.showStatus(messageOf(error), { isError: true });
    }
  }
}
