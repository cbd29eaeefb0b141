// Shows in a backlog file what has become of each item, and which lines are not understood.
import * as vscode from 'vscode';
import { counted } from '../../core/text.ts';
import { changesSomething } from '../../core/views/backlog-words.ts';
import { fieldsNamedIn } from '../../core/views/run-form.ts';
import type { AddedFromFile, FileResult } from '../../core/work/backlog-requests.ts';
import { Serial } from '../../system/serial.ts';
import { backlogAdded, backlogTextOf, type Place, presentLineOf, sourceHolding } from '../commands/backlogs.ts';
import type { Fleet } from '../fleet.ts';

/** The file is read again at most this often, while a person types or a run moves on. */
const REFRESH_MS = 400;
const LISTED_LINES = 3;
const MARKDOWN: vscode.DocumentSelector = { language: 'markdown', scheme: 'file' };

const COLOURS: Partial<Record<string, string>> = { done: 'testing.iconPassed', failed: 'testing.iconFailed' };

function statusWords(
  { outcome, status, after, isOutdated }: AddedFromFile,
  lines: ReadonlyMap<string | null, number | null>,
): string {
  if (outcome === 'changed' || outcome === 'requeued') return `${status}, edited since`;
  if (outcome === 'removed') return `still ${status}`;
  if (isOutdated) return `${status}, without this edit`;
  const earlier = after.slice(0, LISTED_LINES).map((id) => (lines.get(id) ? `line ${lines.get(id)}` : id));
  return earlier.length > 0 ? `${status}, after ${earlier.join(', ')}${after.length > LISTED_LINES ? '…' : ''}` : `${status}`;
}

const rangeOf = (document: vscode.TextDocument, line: number): vscode.Range =>
  document.lineAt(Math.max(0, Math.min(line, document.lineCount) - 1)).range;

interface Link {
  title: string;
  command: string;
  place: Place;
}

function linksOf(document: vscode.TextDocument, items: readonly AddedFromFile[]): Link[] {
  const link = (line: number, title: string, command: string): Link => {
    const text = document.getText(rangeOf(document, line));
    return { title, command, place: { uri: document.uri.toString(), line, text } };
  };
  const { length } = items.filter(changesSomething);
  return [
    ...(length > 0 ? [link(1, `Update the Backlog: ${counted(length, 'change')}`, 'txSquirrel.addFile')] : []),
    ...items.flatMap(({ outcome, line }) =>
      outcome === 'added' && line ? link(line, 'Add as a Task', 'txSquirrel.addItem') : [],
    ),
  ];
}

export class BacklogFiles implements vscode.CodeLensProvider, vscode.Disposable {
  readonly #links = new WeakMap<vscode.TextDocument, Link[]>();
  readonly #status = vscode.window.createTextEditorDecorationType({ after: { margin: '0 0 0 2em', fontStyle: 'italic' } });
  readonly #problems = vscode.languages.createDiagnosticCollection('TX Squirrel');
  readonly #changed = new vscode.EventEmitter<void>();
  readonly onDidChangeCodeLenses = this.#changed.event;
  readonly #refreshing = new Serial(() => this.#refresh());
  readonly #disposables: vscode.Disposable[];
  #timer: NodeJS.Timeout | undefined;
  #tasks: unknown[] = [];

  constructor(private readonly fleet: Fleet) {
    this.#disposables = [
      this.#status,
      this.#problems,
      this.#changed,
      vscode.languages.registerCodeLensProvider(MARKDOWN, this),
      vscode.window.onDidChangeVisibleTextEditors(() => this.#soon()),
      vscode.workspace.onDidChangeTextDocument(({ document }) => this.#links.has(document) && this.#soon()),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => this.#problems.delete(uri)),
      fleet.onDidChange(() => this.#fleetChanged()),
      backlogAdded.event(() => this.#soon()),
    ];
    this.#soon();
  }

  provideCodeLenses(document: vscode.TextDocument): vscode.CodeLens[] {
    return (this.#links.get(document) ?? []).map(({ title, command, place }) => {
      // A line that is being typed in keeps its link, or the text would jump.
      const line = presentLineOf(document, place) ?? place.line;
      return new vscode.CodeLens(rangeOf(document, line), { title, command, arguments: [undefined, place] });
    });
  }

  dispose(): void {
    clearTimeout(this.#timer);
    for (const each of this.#disposables) each.dispose();
  }

  /** A snapshot keeps its list of tasks for as long as none changes. */
  #fleetChanged(): void {
    const tasks = this.fleet.workspaces.map(({ snapshot }) => snapshot?.tasks);
    if (tasks.length !== this.#tasks.length || tasks.some((list, index) => list !== this.#tasks[index])) this.#soon();
    this.#tasks = tasks;
  }

  #soon(): void {
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      void this.#refreshing.run();
    }, REFRESH_MS);
  }

  async #refresh(): Promise<void> {
    const editors = vscode.window.visibleTextEditors.filter(({ document }) => vscode.languages.match(MARKDOWN, document) > 0);
    for (const editor of vscode.workspace.isTrusted ? editors : []) {
      const { document } = editor;
      const { version } = document;
      const source = sourceHolding(this.fleet, document);
      // While the supervisor is being replaced, what is shown stays, and its next snapshot brings it up to date.
      const result = await source?.host.client.call('inspectTaskFile', backlogTextOf(source, document)).catch(() => undefined);
      if (result === undefined || document.isClosed) continue;
      if (document.version === version) this.#show(editor, result);
      else this.#soon();
    }
  }

  #show(editor: vscode.TextEditor, result: FileResult | null): void {
    const { document } = editor;
    const { items = [], remarks = [] } = result ?? {};
    if (result) this.#links.set(document, linksOf(document, items));
    else this.#links.delete(document);
    const lines = new Map(items.map(({ id, line }) => [id, line]));
    const decorations = items.flatMap((item) => {
      if (item.line === null || item.status === null) return [];
      const { end } = rangeOf(document, item.line);
      const color = new vscode.ThemeColor(COLOURS[item.status] ?? 'editorCodeLens.foreground');
      return { range: new vscode.Range(end, end), renderOptions: { after: { contentText: statusWords(item, lines), color } } };
    });
    editor.setDecorations(this.#status, decorations);
    const problems = remarks.map(({ line, problem, remedy, isMistake }) => {
      const severity = isMistake ? vscode.DiagnosticSeverity.Error : vscode.DiagnosticSeverity.Warning;
      const where = fieldsNamedIn(remedy).length > 0 ? ' That option is in the form of "TX: Run Backlog".' : '';
      const text = `${problem} ${remedy}${where}`;
      return Object.assign(new vscode.Diagnostic(rangeOf(document, line), text, severity), { source: 'TX' });
    });
    this.#problems.set(document.uri, problems);
    this.#changed.fire();
  }
}
