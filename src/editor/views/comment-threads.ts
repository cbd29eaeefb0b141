// Shows the stored comments in the editor's diffs, and stores what a person writes there.
import { mkdirSync } from 'node:fs';
import * as vscode from 'vscode';
import { UserError } from '../../core/errors.ts';
import { type LineComment, linesOf, placedIn } from '../../core/views/line-comments.ts';
import { commentFolderOf, deleteComment, readComments, writeComment } from '../../storage/line-comments.ts';
import type { Workspace } from '../../storage/workspace.ts';
import { attempt, randomHex } from '../../system/files.ts';
import { PathWatcher } from '../../system/watch.ts';
import type { Fleet } from '../fleet.ts';
import { sourceOf } from '../target.ts';
import { TASK_FILE_SCHEME, taskFileAt } from '../task-files.ts';

/** The editor hands this back to the commands on a comment, with what has been typed as its body. */
class ShownComment implements vscode.Comment {
  readonly author = { name: 'You' };
  mode = vscode.CommentMode.Preview;
  /** A string is shown as it is, and not as Markdown. */
  body: string;

  constructor(
    readonly workspace: Workspace,
    readonly stored: LineComment,
    readonly thread: vscode.CommentThread,
  ) {
    this.body = stored.text;
  }
}

function shownComment(argument: unknown): ShownComment {
  if (argument instanceof ShownComment) return argument;
  throw new UserError('not-found', 'That comment is gone.');
}

export class CommentThreads implements vscode.Disposable {
  readonly #controller = vscode.comments.createCommentController('txSquirrel', 'TX Squirrel');
  readonly #changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.#changed.event;
  readonly #watcher = new PathWatcher();
  readonly #disposables: vscode.Disposable[];
  /** The editor cannot list a controller's threads. The key is a document's address and a comment's id. */
  readonly #shown = new Map<string, ShownComment>();
  #stored = new Map<string, ReturnType<typeof readComments>>();

  constructor(private readonly fleet: Fleet) {
    this.#controller.options = {
      prompt: 'Comment on these lines',
      placeHolder: 'What should be different?',
    };
    this.#controller.commentingRangeProvider = {
      provideCommentingRanges: ({ uri, lineCount }) =>
        taskFileAt(uri) && vscode.workspace.isTrusted ? [new vscode.Range(0, 0, lineCount - 1, 0)] : [],
    };
    const followDocument = ({ uri }: vscode.TextDocument): void => {
      if (uri.scheme === TASK_FILE_SCHEME) this.reread();
    };
    this.#disposables = [
      this.#controller,
      this.#changed,
      vscode.workspace.onDidOpenTextDocument(followDocument),
      vscode.workspace.onDidCloseTextDocument(followDocument),
      // A watch can be refused or lose an event, and a person who has written in another window comes back by the focus.
      vscode.window.onDidChangeWindowState(({ focused }) => focused && this.#stored.size > 0 && this.reread()),
    ];
  }

  dispose(): void {
    this.#watcher.close();
    for (const each of this.#disposables) each.dispose();
  }

  of(root: string, task: string): LineComment[] {
    return this.#stored.get(root)?.comments.filter((comment) => comment.task === task) ?? [];
  }

  get unreadable(): string[] {
    return [...this.#stored.values()].flatMap(({ unreadable }) => unreadable);
  }

  readonly reread = (): void => {
    const workspaces = vscode.workspace.isTrusted ? this.fleet.sources.map(({ host }) => host.workspace) : [];
    // A folder that is not there cannot be watched.
    for (const workspace of workspaces) attempt(() => mkdirSync(commentFolderOf(workspace), { mode: 0o700 }));
    this.#watcher.set(this.reread, workspaces.map(commentFolderOf));
    this.#watcher.renew();
    this.#stored = new Map(workspaces.map((workspace) => [workspace.root, readComments(workspace)]));
    this.#showThreads();
    this.#changed.fire();
  };

  async add({ thread, text }: vscode.CommentReply): Promise<void> {
    const file = taskFileAt(thread.uri);
    const workspace = sourceOf(this.fleet, file)?.host.workspace;
    if (!file || !workspace) throw new UserError('not-found', 'The folder of this task is no longer open.', 'Open it again.');
    const { start, end } = thread.range ?? new vscode.Range(0, 0, 0, 0);
    // A selection of whole lines ends at the start of the next.
    const last = end.line > start.line && end.character === 0 ? end.line - 1 : end.line;
    const quote = linesOf((await vscode.workspace.openTextDocument(thread.uri)).getText()).slice(start.line, last + 1);
    const { task, path, side } = file;
    writeComment(workspace, { id: randomHex(8), task, path, side, line: start.line + 1, quote, text, writtenAt: Date.now() });
    thread.dispose();
    this.reread();
  }

  edit(argument: unknown): void {
    const comment = shownComment(argument);
    comment.mode = vscode.CommentMode.Editing;
    comment.thread.comments = [comment];
  }

  cancelEdit(argument: unknown): void {
    const comment = shownComment(argument);
    Object.assign(comment, { mode: vscode.CommentMode.Preview, body: comment.stored.text });
    comment.thread.comments = [comment];
    this.reread();
  }

  save(argument: unknown): void {
    const { workspace, stored, body } = shownComment(argument);
    if (body.trim() === '') return this.delete(argument);
    writeComment(workspace, { ...stored, text: body });
    this.cancelEdit(argument);
  }

  delete(argument: unknown): void {
    const { workspace, stored } = shownComment(argument);
    deleteComment(workspace, stored.id);
    this.cancelEdit(argument);
  }

  #showThreads(): void {
    const wanted = new Set<string>();
    for (const document of vscode.workspace.textDocuments) {
      const file = document.isClosed ? undefined : taskFileAt(document.uri);
      const workspace = sourceOf(this.fleet, file)?.host.workspace;
      if (!file || !workspace) continue;
      for (const comment of this.of(file.root, file.task)) {
        if (comment.path !== file.path || comment.side !== file.side) continue;
        const key = `${document.uri.toString()} ${comment.id}`;
        const shown = this.#shown.get(key);
        wanted.add(key);
        if (shown?.stored.text === comment.text || shown?.mode === vscode.CommentMode.Editing) continue;
        shown?.thread.dispose();
        this.#shown.set(key, this.#newThread(workspace, document, comment));
      }
    }
    for (const [key, { thread, mode }] of this.#shown) {
      // What a person is typing stays, although another window has sent or deleted the comment.
      if (wanted.has(key) || mode === vscode.CommentMode.Editing) continue;
      thread.dispose();
      this.#shown.delete(key);
    }
  }

  #newThread(workspace: Workspace, document: vscode.TextDocument, comment: LineComment): ShownComment {
    const { line, quote, isOutdated } = placedIn(comment, linesOf(document.getText()));
    const last = document.lineAt(Math.min(line + quote.length - 1, document.lineCount) - 1);
    const thread = this.#controller.createCommentThread(document.uri, last.range.with(new vscode.Position(line - 1, 0)), []);
    const shown = new ShownComment(workspace, comment, thread);
    Object.assign(thread, {
      comments: [shown],
      canReply: false,
      collapsibleState: vscode.CommentThreadCollapsibleState.Expanded,
      label: isOutdated ? 'Not sent yet. Its lines have changed since' : 'Not sent yet',
    });
    return shown;
  }
}
