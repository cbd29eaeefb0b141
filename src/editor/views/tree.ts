// A tree view that redraws only the rows that have changed, and badges those with distracted agents or an unread answer.
import { setTimeout as delay } from 'node:timers/promises';
import * as vscode from 'vscode';
import { oneLine, plain } from '../../core/text.ts';
import { detailRows } from '../../core/views/summary.ts';
import { statusWords } from '../../core/views/task-words.ts';
import { reasonWords, stateWords } from '../../core/agent/words.ts';
import { digest } from '../../storage/workspace.ts';
import { badgeFor, type Row, SQUIRREL_COLOUR } from './rows.ts';

/** The editor restarts its own 200 ms wait with each event, so a faster stream would never be drawn. */
const REDRAW_GAP_MS = 300;
/** The editor also redraws rows one by one, and would fall ever further behind a large fleet that kept that pace. */
const ROW_COST_MS = 100;
const LONGEST_GAP_MS = 2000;
const FETCH_LIMIT_MS = 10_000;
const POLL_MS = 50;
const SCHEME = 'tx-squirrel-row';

/** The editor knows an element by its identity, so a node stays the same object for as long as its row exists. */
export class Node {
  children: Node[] = [];
  parent: Node | undefined;
  readonly uri: vscode.Uri;

  constructor(public row: Row) {
    this.uri = vscode.Uri.from({ scheme: SCHEME, path: `/${digest(row.key, 16)}` });
  }
}

const LOOK_FIELDS = ['label', 'description', 'icon', 'colour', 'context'] as const;
const looksAlike = (a: Row, b: Row): boolean =>
  a.agent?.since === b.agent?.since && LOOK_FIELDS.every((field) => a.look[field] === b.look[field]);
const sameNodes = (a: Node[], b: Node[]): boolean => a.length === b.length && a.every((node, index) => node === b[index]);

function tooltipOf({ agent, look, coordinator, task, tooltip: whole }: Row): vscode.MarkdownString {
  const tooltip = new vscode.MarkdownString();
  const heartbeat = coordinator?.heartbeatAt
    ? `, last heartbeat at ${new Date(coordinator.heartbeatAt).toLocaleTimeString()}`
    : '';
  if (task && whole === undefined) {
    const lines = [
      task.headline,
      statusWords(task),
      task.detail,
      task.checkCommand && `Check: ${task.checkCommand}`,
      `Task ${task.id}`,
    ];
    return tooltip.appendText(lines.flatMap((line) => (line ? oneLine(line, 600) : [])).join('\n'));
  }
  if (whole !== undefined) return tooltip.appendText(`${plain(whole)}\n${look.description}`);
  if (!agent) return tooltip.appendText(`${look.label}\n${look.description}${heartbeat}`);
  const role: [string, string][] = coordinator ? [['Coordinator', `${coordinator.id}${heartbeat}`]] : [];
  tooltip
    .appendMarkdown('**')
    .appendText(oneLine(agent.id))
    .appendMarkdown('**  \n')
    .appendText(stateWords(agent))
    .appendMarkdown('\n\n');
  for (const [name, value] of [...role, ...detailRows(agent)])
    tooltip.appendMarkdown(`*${name}:* `).appendText(value).appendMarkdown('  \n');
  tooltip.appendMarkdown('\n**Recent transitions**  \n');
  for (const { at, from, to, reason, note } of agent.transitions.toReversed()) {
    const why = reason ? reasonWords(reason) : note;
    tooltip
      .appendText(oneLine(`${new Date(at).toLocaleTimeString()} ${from ?? 'new'} → ${to}${why ? ` (${why})` : ''}`))
      .appendMarkdown('  \n');
  }
  return tooltip;
}

/** What a view shows just now. */
export interface Content {
  rows: Row[];
  badge?: vscode.ViewBadge;
  message?: string;
  description?: string;
}

export class Tree implements vscode.TreeDataProvider<Node>, vscode.FileDecorationProvider, vscode.Disposable {
  readonly #rowsChanged = new vscode.EventEmitter<Node[] | undefined>();
  readonly #badgesChanged = new vscode.EventEmitter<vscode.Uri[]>();
  readonly onDidChangeTreeData = this.#rowsChanged.event;
  readonly onDidChangeFileDecorations = this.#badgesChanged.event;
  readonly #view: vscode.TreeView<Node>;
  readonly #disposables: vscode.Disposable[];
  #roots: Node[] = [];
  #nodes = new Map<string, Node>();
  /** The rows that have a badge, by the path of their URI. */
  #badged = new Map<string, Row>();
  #timer: NodeJS.Timeout | undefined;
  #nextAt = 0;
  /** How often the selection has changed. */
  #selections = 0;

  constructor(
    private readonly id: string,
    private readonly content: () => Content,
    options: { canSelectMany?: boolean; showCollapseAll?: boolean } = {},
  ) {
    this.#view = vscode.window.createTreeView(id, { ...options, treeDataProvider: this });
    this.#disposables = [
      this.#view,
      this.#rowsChanged,
      this.#badgesChanged,
      vscode.window.registerFileDecorationProvider(this),
      // A row's command has no argument, because one that has is withdrawn for a moment whenever the row is redrawn.
      vscode.commands.registerCommand(`${id}.click`, () => this.#click()),
      this.#view.onDidChangeSelection(() => (this.#selections += 1)),
    ];
  }

  readonly refresh = (): void => {
    this.#timer ??= setTimeout(() => this.#update(), Math.max(0, this.#nextAt - Date.now()));
  };

  get isVisible(): boolean {
    return this.#view.visible;
  }

  get onDidChangeVisibility(): vscode.Event<unknown> {
    return this.#view.onDidChangeVisibility;
  }

  /** Shows the view with this row selected, and leaves the focus where it is. */
  async select(key: string): Promise<void> {
    clearTimeout(this.#timer);
    this.#update();
    const node = this.#nodes.get(key);
    if (node && this.isVisible && this.#view.selection.includes(node)) return;
    // A redraw can take the row away meanwhile, and there is then nothing to select.
    if (node) await this.#view.reveal(node).then(undefined, () => {});
  }

  getParent({ parent }: Node): Node | undefined {
    return parent;
  }

  getChildren(node?: Node): Node[] {
    return node ? node.children : this.#roots;
  }

  getTreeItem({ row, uri }: Node): vscode.TreeItem {
    const { label, description, icon, colour, context } = row.look;
    const { Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
    const item = new vscode.TreeItem(label, row.children && (row.isFolded ? Collapsed : Expanded));
    const iconPath = new vscode.ThemeIcon(icon, colour ? new vscode.ThemeColor(colour) : undefined);
    const accessibilityInformation = { label: `${label}, ${description}` };
    return Object.assign(item, {
      id: row.key,
      description,
      iconPath,
      contextValue: context,
      resourceUri: uri,
      accessibilityInformation,
      command: row.click && { command: `${this.id}.click`, title: label },
    });
  }

  /** The tooltip is made only on hover, so that it can be long and up to date at no cost to the row. */
  resolveTreeItem(item: vscode.TreeItem, { row }: Node): vscode.TreeItem {
    return Object.assign(item, { tooltip: tooltipOf(row) });
  }

  provideFileDecoration(uri: vscode.Uri): vscode.FileDecoration | undefined {
    const row = uri.scheme === SCHEME ? this.#badged.get(uri.path) : undefined;
    if (!row) return undefined;
    if (row.squirrels === 0) return new vscode.FileDecoration(badgeFor(row), 'unread');
    return new vscode.FileDecoration(badgeFor(row), `${row.squirrels} distracted`, new vscode.ThemeColor(SQUIRREL_COLOUR));
  }

  dispose(): void {
    clearTimeout(this.#timer);
    for (const disposable of this.#disposables) disposable.dispose();
  }

  async #click(): Promise<void> {
    const clicked = this.#selections;
    // While the editor fetches the rows anew it says that none is selected. That ends, unless the row has gone.
    for (const end = performance.now() + FETCH_LIMIT_MS; this.#view.selection.length === 0; await delay(POLL_MS))
      if (performance.now() > end) return;
    const [node, ...others] = this.#view.selection;
    if (node?.row.click && others.length === 0 && clicked === this.#selections)
      await vscode.commands.executeCommand(`txSquirrel.${node.row.click}`, node);
  }

  /** Redrawing the whole tree closes tooltips and loses clicks, so only what differs is announced. */
  #update(): void {
    this.#timer = undefined;
    const nodes = new Map<string, Node>();
    const badged = new Map<string, Row>();
    const redraw: Node[] = [];
    const rebadge: vscode.Uri[] = [];
    const place = (row: Row): Node => {
      const known = this.#nodes.get(row.key);
      const node = known ?? new Node(row);
      const children = row.children?.map(place) ?? [];
      if (known && (!looksAlike(node.row, row) || !sameNodes(children, node.children))) redraw.push(node);
      if ((known?.row.squirrels ?? 0) !== row.squirrels || known?.row.isUnread !== row.isUnread) rebadge.push(node.uri);
      if (row.squirrels > 0 || row.isUnread) badged.set(node.uri.path, row);
      node.row = row;
      node.children = children;
      for (const child of children) child.parent = node;
      nodes.set(row.key, node);
      return node;
    };
    const { rows, badge, message, description } = this.content();
    const roots = rows.map(place);
    const reshaped = !sameNodes(roots, this.#roots);
    this.#roots = roots;
    this.#nodes = nodes;
    this.#badged = badged;

    const cost = reshaped ? roots.length : redraw.length;
    this.#nextAt = Date.now() + Math.min(LONGEST_GAP_MS, Math.max(REDRAW_GAP_MS, cost * ROW_COST_MS));
    if (reshaped || redraw.length > 0) this.#rowsChanged.fire(reshaped ? undefined : redraw);
    if (rebadge.length > 0) this.#badgesChanged.fire(rebadge);
    if (badge && badge.value !== (this.#view.badge?.value ?? 0)) this.#view.badge = badge;
    if (message !== this.#view.message) this.#view.message = message;
    if (description !== this.#view.description) this.#view.description = description;
  }
}
