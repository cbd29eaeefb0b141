// The timeline's tab. It passes the journal on as text, so that reading a day's worth costs the extension host little.
import { basename, dirname } from 'node:path';
import { messageOf } from '../../core/errors.ts';
import { isObject, type Json } from '../../core/json.ts';
import type { JournalBatch } from '../../core/views/timeline.ts';
import { JournalReader } from '../../storage/journal.ts';
import type { Fleet } from '../fleet.ts';
import { webviewPage } from './webview-page.ts';
import * as vscode from 'vscode';

const VIEW_TYPE = 'txSquirrel.timeline';
const POLL_MS = 500;

export class TimelinePanel implements vscode.Disposable {
  #panel: vscode.WebviewPanel | undefined;
  /** Each workspace's root has a reader. A page that has just loaded knows nothing, so it gets new readers. */
  #readers: Map<string, JournalReader> | undefined;
  readonly #serializer = vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, {
    deserializeWebviewPanel: async (panel) => this.#adopt(panel),
  });

  constructor(
    private readonly fleet: Fleet,
    private readonly extension: vscode.Uri,
    private readonly output: vscode.LogOutputChannel,
  ) {}

  dispose(): void {
    this.#readers = undefined;
    this.#serializer.dispose();
  }

  show(): void {
    if (this.#panel) this.#panel.reveal();
    else this.#adopt(vscode.window.createWebviewPanel(VIEW_TYPE, 'TX Timeline', vscode.ViewColumn.Active));
  }

  #adopt(panel: vscode.WebviewPanel): void {
    this.#panel?.dispose();
    this.#panel = panel;
    panel.iconPath = vscode.Uri.joinPath(this.extension, 'media', 'icon.png');
    panel.webview.options = { enableScripts: true, localResourceRoots: [] };
    panel.webview.html = webviewPage(dirname(this.fleet.script), 'timeline');
    panel.onDidDispose(() => {
      this.#panel = undefined;
      this.#readers = undefined;
    });
    panel.webview.onDidReceiveMessage((raw: unknown) => {
      const { kind, root, agent } = isObject(raw) ? raw : ({} as Json);
      if (kind === 'ready') void this.#preview(panel);
      else if (kind === 'drawn') {
        this.#readers = new Map();
        void this.#feed(panel, this.#readers);
      } else if (kind === 'peek' && typeof root === 'string' && typeof agent === 'string')
        void vscode.commands.executeCommand('txSquirrel.peek', { root, agent });
    });
  }

  #labelOf({ host, snapshot }: Fleet['sources'][number]): string {
    return snapshot?.demo ? 'demo' : this.fleet.workspaces.length > 1 ? basename(host.workspace.root) : '';
  }

  /** Sends each journal's latest file. The rest of the day follows only once the page has drawn these, or it would hold them up. */
  async #preview(panel: vscode.WebviewPanel): Promise<void> {
    const send = (batch: JournalBatch): unknown => (this.#panel === panel ? panel.webview.postMessage(batch) : undefined);
    this.#readers = undefined;
    try {
      await this.fleet.attached;
      for (const source of this.fleet.sources) {
        const { workspace } = source.host;
        const about = { kind: 'preview', root: workspace.root, label: this.#labelOf(source) } as const;
        await new JournalReader(workspace).read((lines) => send({ ...about, text: lines.join('\n') }), { onlyLatest: true });
      }
    } catch (error) {
      this.output.warn(`The journal cannot be read: ${messageOf(error)}`);
    }
    await send({ kind: 'previewed' });
  }

  /** Runs until the page is closed or loaded anew. A hidden page has been unloaded, and says `ready` when it is back. */
  async #feed(panel: vscode.WebviewPanel, readers: Map<string, JournalReader>): Promise<void> {
    const isCurrent = (): boolean => this.#readers === readers && panel.visible;
    const send = (batch: JournalBatch): unknown => (isCurrent() ? panel.webview.postMessage(batch) : undefined);
    try {
      const { sources } = this.fleet;
      for (const source of sources) {
        const { workspace } = source.host;
        const reader = readers.get(workspace.root) ?? new JournalReader(workspace);
        readers.set(workspace.root, reader);
        await reader.read((lines) =>
          send({ kind: 'lines', root: workspace.root, label: this.#labelOf(source), text: lines.join('\n') }),
        );
      }
      const roots = sources.map(({ host }) => host.workspace.root);
      for (const root of readers.keys()) if (!roots.includes(root)) readers.delete(root);
      await send({ kind: 'now', now: Date.now(), roots });
    } catch (error) {
      this.output.warn(`The journal cannot be read: ${messageOf(error)}`);
    }
    if (!isCurrent()) return;
    setTimeout(() => {
      if (isCurrent()) void this.#feed(panel, readers);
    }, POLL_MS);
  }
}
