// Read-only documents. They are plain text, so nothing that an agent wrote can act in them.
import * as vscode from 'vscode';
import { messageOf } from '../../core/errors.ts';

const SCHEME = 'tx-squirrel';
const REFRESH_MS = 1000;

export class Documents implements vscode.Disposable {
  readonly #open = new Map<string, { text: string; reread?: () => Promise<string> }>();
  readonly #changed = new vscode.EventEmitter<vscode.Uri>();
  #timer: NodeJS.Timeout | undefined;
  readonly #registration = vscode.Disposable.from(
    this.#changed,
    vscode.workspace.onDidCloseTextDocument(({ uri }) => {
      if (uri.scheme === SCHEME) this.#open.delete(uri.path);
    }),
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      onDidChange: this.#changed.event,
      provideTextDocumentContent: (uri) => this.#open.get(uri.path)?.text ?? 'Run the command again to see this.',
    }),
  );

  dispose(): void {
    clearTimeout(this.#timer);
    this.#open.clear();
    this.#registration.dispose();
  }

  /** Opens a document. With `reread`, the document is kept current while it shows. */
  async show(name: string, text: string, reread?: () => Promise<string>): Promise<void> {
    const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${name}` });
    this.#open.set(uri.path, { text, reread });
    this.#changed.fire(uri);
    this.#keepCurrent();
    await vscode.window.showTextDocument(uri);
  }

  #keepCurrent(): void {
    if ([...this.#open.values()].some(({ reread }) => reread)) this.#timer ??= setTimeout(() => void this.#refresh(), REFRESH_MS);
  }

  async #refresh(): Promise<void> {
    for (const { uri } of vscode.window.visibleTextEditors.map(({ document }) => document)) {
      const entry = uri.scheme === SCHEME ? this.#open.get(uri.path) : undefined;
      const text = await entry?.reread?.().catch(messageOf);
      if (!entry || text === undefined || text === entry.text) continue;
      entry.text = text;
      this.#changed.fire(uri);
    }
    this.#timer = undefined;
    this.#keepCurrent();
  }
}
