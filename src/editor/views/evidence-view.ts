// The view under the review's list. Unlike a row or a tooltip, it has room for whole sentences and stays while the diff is read.
import { dirname } from 'node:path';
import * as vscode from 'vscode';
import { isObject } from '../../core/json.ts';
import type { EvidencePage, ToEvidencePage } from '../../core/views/evidence-page.ts';
import type { Fleet } from '../fleet.ts';
import type { Target } from '../target.ts';
import { webviewPage } from './webview-page.ts';

export class EvidenceView implements vscode.WebviewViewProvider, vscode.Disposable {
  readonly #registration = vscode.window.registerWebviewViewProvider('txSquirrel.evidence', this);
  #view: vscode.WebviewView | undefined;
  #shown: { target: Target; page: EvidencePage } | undefined;

  constructor(private readonly fleet: Fleet) {}

  dispose(): void {
    this.#registration.dispose();
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    this.#view = view;
    view.webview.options = { enableScripts: true, localResourceRoots: [] };
    view.webview.html = webviewPage(dirname(this.fleet.script), 'evidence');
    view.webview.onDidReceiveMessage((message: unknown) => this.#take(message));
    view.onDidDispose(() => (this.#view = undefined));
  }

  /** A page that has not changed is not drawn again, as that would lose a selection or a click. */
  show(shown: { target: Target; page: EvidencePage } | undefined): void {
    if (JSON.stringify(shown) === JSON.stringify(this.#shown)) return;
    this.#shown = shown;
    this.#post();
  }

  #post(): void {
    const message: ToEvidencePage = { task: this.#shown?.target.task, page: this.#shown?.page };
    void this.#view?.webview.postMessage(message);
  }

  #take(message: unknown): void {
    const { command, task } = isObject(message) ? message : { command: undefined, task: undefined };
    if (typeof command !== 'string') return this.#post();
    const { target, page } = this.#shown ?? {};
    const isOffered = task === target?.task && page?.buttons.some((button) => button.command === command);
    if (isOffered || command === 'reviewNext') void vscode.commands.executeCommand(`txSquirrel.${command}`, target);
  }
}
