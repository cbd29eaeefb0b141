// The review: the list of runs and their tasks, the evidence of the task that is open, and the comments on its diff.
import { basename } from 'node:path';
import * as vscode from 'vscode';
import { findReviewable, type Reviewable } from '../../api/review-lookup.ts';
import { messageOf } from '../../core/errors.ts';
import { evidencePage } from '../../core/views/evidence-page.ts';
import { awaitsReview, inReviewOrder, nextToReview, seenKeyOf } from '../../core/views/review.ts';
import type { TaskDetails } from '../../core/views/tasks.ts';
import { landedByDay } from '../../landing/by-day.ts';
import { runArchiveFiles } from '../../storage/run-archive.ts';
import { Serial } from '../../system/serial.ts';
import type { Fleet, From, Source } from '../fleet.ts';
import { forMessage } from '../safe-text.ts';
import type { Target } from '../target.ts';
import { CommentThreads } from './comment-threads.ts';
import { activeTab, isDiffOf } from './diff-tabs.ts';
import { EvidenceView } from './evidence-view.ts';
import { buttonsFor, reviewKeyOf, reviewRows } from './review-rows.ts';
import { type Content, Tree } from './tree.ts';

/** Reading the tasks in full is too much to do for each change of a busy run. */
const RELOAD_GAP_MS = 500;
/** A person may land or pick commits with git, which changes no snapshot. */
const GIT_POLL_MS = 15_000;

const targetOf = ({ id, source }: From<TaskDetails>): Target => ({ root: source.host.workspace.root, task: id });

async function reviewableIn({ host: { client } }: Source): Promise<Reviewable> {
  const { runs, byDay } = await findReviewable(client);
  // Trouble with git must not hide the list. Land says what it is.
  const landed = byDay.length > 0 ? await landedByDay(client).catch(() => undefined) : undefined;
  return { runs, byDay: byDay.map((task) => ({ ...task, landedOn: landed?.get(task.id) })) };
}

export class Review implements vscode.Disposable {
  readonly comments: CommentThreads;
  readonly #tree = new Tree('txSquirrel.review', () => this.#content());
  readonly #evidence: EvidenceView;
  readonly #loading = new Serial(() => this.#load());
  readonly #poll = setInterval(() => this.#loadSoon(), GIT_POLL_MS);
  readonly #disposables: vscode.Disposable[];
  /** The tasks that have been opened in this window. */
  readonly #seen = new Set<string>();
  readonly #hasEarlierRuns = new WeakMap<Source, boolean>();
  #found = new Map<Source, Reviewable>();
  #problems: string[] = [];
  /** The parts of the snapshots that the list follows, as they were when it was last asked to. */
  #followed: unknown[] = [];
  #current: Target | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(readonly fleet: Fleet) {
    this.comments = new CommentThreads(fleet);
    this.#evidence = new EvidenceView(fleet);
    this.#disposables = [
      this.comments,
      this.#tree,
      this.#evidence,
      fleet.onDidChange(() => this.#followFleet()),
      this.comments.onDidChange(() => this.#draw()),
      this.#tree.onDidChangeVisibility(() => this.#tree.isVisible && void this.reload()),
      vscode.window.tabGroups.onDidChangeTabs(() => this.#followTab()),
      vscode.window.tabGroups.onDidChangeTabGroups(() => this.#followTab()),
    ];
    this.#followFleet();
    this.#followTab();
  }

  dispose(): void {
    clearInterval(this.#poll);
    clearTimeout(this.#timer);
    for (const each of this.#disposables) each.dispose();
  }

  reload(): Promise<void> {
    return this.#loading.run();
  }

  /** The tasks in the order of the list. */
  get tasks(): From<TaskDetails>[] {
    return [...this.#found].flatMap(([source, { runs, byDay }]) => {
      const [latest = [], ...earlier] = runs.map(({ tasks }) => tasks);
      return [latest, byDay, ...earlier].flatMap(inReviewOrder).map((task) => ({ ...task, source }));
    });
  }

  /** The task whose diff is in front. */
  get inFront(): Target | undefined {
    const tab = activeTab();
    const task = tab && this.tasks.find((each) => isDiffOf(tab, each));
    return task && targetOf(task);
  }

  get #task(): From<TaskDetails> | undefined {
    return this.tasks.find((task) => this.#isCurrent(task));
  }

  get next(): From<TaskDetails> | undefined {
    return nextToReview(this.tasks, this.#seen, (task) => this.#isCurrent(task));
  }

  /** Shows a task's evidence, and selects its row. */
  async select(task: From<TaskDetails>): Promise<void> {
    this.#current = targetOf(task);
    this.#seen.add(seenKeyOf(task));
    this.#draw();
    await this.#tree.select(reviewKeyOf(this.#current.root, task.id));
  }

  #isCurrent({ id, source }: From<TaskDetails>): boolean {
    return id === this.#current?.task && source.host.workspace.root === this.#current.root;
  }

  #followFleet(): void {
    const { sources } = this.fleet;
    const followed = sources.flatMap((source) => [source, source.snapshot?.tasks, JSON.stringify(source.snapshot?.run)]);
    if (followed.length === this.#followed.length && followed.every((part, index) => part === this.#followed[index])) return;
    this.#followed = followed;
    const hasWork = (source: Source): boolean => {
      if (!this.#hasEarlierRuns.has(source)) this.#hasEarlierRuns.set(source, runArchiveFiles(source.host.workspace).length > 0);
      const { run, tasks = [] } = source.snapshot ?? {};
      return run !== undefined || tasks.some(({ filesChanged }) => filesChanged) || this.#hasEarlierRuns.get(source) === true;
    };
    void vscode.commands.executeCommand(
      'setContext',
      'txSquirrel.hasReview',
      vscode.workspace.isTrusted && sources.some(hasWork),
    );
    this.#loadSoon();
  }

  /** Nothing is read while nobody looks, also because reading a run's tasks counts as having seen its report. */
  #loadSoon(): void {
    if (!this.#tree.isVisible && !isDiffOf(activeTab())) return;
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      void this.reload();
    }, RELOAD_GAP_MS);
  }

  async #load(): Promise<void> {
    const found = new Map<Source, Reviewable>();
    const problems: string[] = [];
    for (const source of this.fleet.sources.filter(({ snapshot }) => snapshot)) {
      const reviewable = await reviewableIn(source).catch((error: unknown) => {
        problems.push(messageOf(error));
        return this.#found.get(source);
      });
      if (reviewable) found.set(source, reviewable);
    }
    this.#found = found;
    this.#problems = problems;
    this.#current ??= this.inFront;
    this.comments.reread();
  }

  /** The evidence is always that of the diff in front, so that a button cannot act on another task than the one that is read. */
  #followTab(): void {
    const isDiff = isDiffOf(activeTab());
    void vscode.commands.executeCommand('setContext', 'txSquirrel.diffInFront', isDiff);
    if (!isDiff) return;
    const { inFront } = this;
    if (!inFront) this.#loadSoon();
    else if (inFront.task === this.#current?.task) return;
    this.#current = inFront;
    this.#draw();
    if (inFront?.task && this.#tree.isVisible) void this.#tree.select(reviewKeyOf(inFront.root, inFront.task));
  }

  #draw(): void {
    const task = this.#task;
    const comments = task ? this.comments.of(task.source.host.workspace.root, task.id) : [];
    this.#evidence.show(
      task && { target: targetOf(task), page: evidencePage(task, comments, buttonsFor(task, comments.length > 0)) },
    );
    this.#tree.refresh();
  }

  #content(): Content {
    const rows = [...this.#found].flatMap(([{ host, snapshot }, reviewable]) => {
      const { root } = host.workspace;
      const name = snapshot?.demo ? 'demo' : this.fleet.workspaces.length > 1 ? basename(root) : undefined;
      return reviewRows({ ...reviewable, root, name, commentsOn: (task) => this.comments.of(root, task) });
    });
    const unreadable = this.comments.unreadable.map(
      (path) => `The comment in ${path} is damaged or of a newer release, so it is not shown or sent.`,
    );
    const waiting = this.tasks.filter(awaitsReview).length;
    return {
      rows,
      message: forMessage([...this.#problems, ...unreadable].join(' ')) || undefined,
      description: waiting > 0 ? `${waiting} left` : undefined,
    };
  }
}
