// Read-only documents. They are plain text, so nothing that an agent wrote can act in them.
import * as vscode from 'vscode';
import { messageOf } from '../../core/errors.ts';

export const DOCUMENT_SCHEME = 'tx-squirrel';
const REFRESH_MS = 1000;

const keyOf = ({ path, query }: vscode.Uri): string => `${query} ${path}`;

function moveToEnd(editor: vscode.TextEditor): void {
  const end = new vscode.Position(editor.document.lineCount - 1, 0);
  editor.selection = new vscode.Selection(end, end);
  editor.revealRange(editor.selection);
}

export class Documents implements vscode.Disposable {
  readonly #open = new Map<string, { text: string; reread?: () => Promise<string>; growsAtEnd?: boolean }>();
  readonly #changed = new vscode.EventEmitter<vscode.Uri>();
  /** These showed their last line before a change, and are to show it afterwards. A person who has scrolled up is left there. */
  readonly #following = new WeakSet<vscode.TextEditor>();
  #timer: NodeJS.Timeout | undefined;
  readonly #registration = vscode.Disposable.from(
    this.#changed,
    vscode.workspace.onDidCloseTextDocument(({ uri }) => {
      if (uri.scheme === DOCUMENT_SCHEME) this.#open.delete(keyOf(uri));
    }),
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      for (const editor of vscode.window.visibleTextEditors)
        if (editor.document === document && this.#following.delete(editor)) moveToEnd(editor);
    }),
    vscode.workspace.registerTextDocumentContentProvider(DOCUMENT_SCHEME, {
      onDidChange: this.#changed.event,
      provideTextDocumentContent: (uri) => this.#open.get(keyOf(uri))?.text ?? 'Run the command again to see this.',
    }),
  );

  dispose(): void {
    clearTimeout(this.#timer);
    this.#open.clear();
    this.#registration.dispose();
  }

  /** Returns the address of a document with this text, which is kept until it has been closed. */
  keep(address: { path: string; query?: string }, text: string, reread?: () => Promise<string>): vscode.Uri {
    const uri = vscode.Uri.from({ scheme: DOCUMENT_SCHEME, ...address });
    this.#open.set(keyOf(uri), { text, reread });
    this.#changed.fire(uri);
    return uri;
  }

  /** Opens a document. With `reread`, it is kept current while it shows. */
  async show(name: string, text: string, reread?: () => Promise<string>, query?: string): Promise<vscode.TextEditor> {
    const editor = await vscode.window.showTextDocument(this.keep({ path: `/${name}`, query }, text, reread));
    this.#keepCurrent();
    return editor;
  }

  /** Opens a document at its end, where the latest is. */
  async showLatest(name: string, text: string, reread?: () => Promise<string>): Promise<void> {
    const editor = await this.show(name, text, reread);
    const entry = this.#open.get(keyOf(editor.document.uri));
    if (entry) entry.growsAtEnd = true;
    moveToEnd(editor);
    // A document that was open already gets its new text a moment later.
    if (editor.document.getText() !== text) this.#following.add(editor);
  }

  #keepCurrent(): void {
    if ([...this.#open.values()].some(({ reread }) => reread)) this.#timer ??= setTimeout(() => void this.#refresh(), REFRESH_MS);
  }

  async #refresh(): Promise<void> {
    for (const editor of vscode.window.visibleTextEditors) {
      const { uri, lineCount } = editor.document;
      const entry = uri.scheme === DOCUMENT_SCHEME ? this.#open.get(keyOf(uri)) : undefined;
      const text = await entry?.reread?.().catch(messageOf);
      if (!entry || text === undefined || text === entry.text) continue;
      entry.text = text;
      if (entry.growsAtEnd && editor.visibleRanges.some(({ end }) => end.line >= lineCount - 1)) this.#following.add(editor);
      this.#changed.fire(uri);
    }
    this.#timer = undefined;
    this.#keepCurrent();
  }
}
