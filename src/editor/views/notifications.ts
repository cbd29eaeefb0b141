// Tells the person about each notice once. Those that come together are told together.
import * as vscode from 'vscode';
import type { AgentView, Notice } from '../../core/views/snapshot.ts';
import { mergeNotices } from '../../core/views/summary.ts';
import type { TaskView } from '../../core/views/tasks.ts';
import type { Fleet, From } from '../fleet.ts';
import { forLabel, forMessage } from '../safe-text.ts';
import { type StepCommand, stepCommandsFor } from '../step-commands.ts';
import type { Target } from '../target.ts';

const GATHER_MS = 700;
const GATHER_LIMIT_MS = 2500;
/** The editor shows this many toasts at once. Notices that come while it shows them all wait, and are told together. */
const TOAST_LIMIT = 3;
/** A toast stays on the screen for about this long. */
const TOAST_MS = 12_000;
const SEEN_LIMIT = 1000;
const SEEN_KEY = 'seenNotices.v1';

const LEVELS: Record<string, (notice: Notice) => boolean> = {
  all: () => true,
  problems: ({ kind, run }) => run !== undefined || (kind !== 'message' && kind !== 'blocked'),
  errors: ({ kind }) => kind === 'error' || kind === 'dead-letter' || kind === 'task' || kind === 'problem',
  off: () => false,
};

/** Maps each button's title to the command that it runs. */
type Buttons = Record<string, string>;

const buttonsOf = (steps: readonly StepCommand[]): Buttons =>
  Object.fromEntries(steps.map(({ title, command }) => [title, command]));

function taskButtons(task: TaskView | undefined): Buttons {
  if (task?.reason === 'check-not-approved') return { Review: 'approveChecks', Open: 'openTask' };
  // A held task is decided on with its evidence in view.
  if (task?.status === 'held') return { Review: 'reviewTask' };
  const giveUp: Buttons = task?.status === 'failed' ? { Dismiss: 'dismissTask' } : { 'Cancel Task': 'cancelTask' };
  return { Open: 'openTask', Retry: 'retryTask', ...giveUp };
}

function buttonsFor(notice: From<Notice>): Buttons {
  const { kind, agent, message, coordinator, task, source } = notice;
  if (kind === 'task') return taskButtons(source.snapshot?.tasks.find(({ id }) => id === task));
  if (notice.run !== undefined)
    return kind === 'stuck' ? { Resume: 'resumeRun', Stop: 'stopRun' } : { Review: 'showReview', 'Open Report': 'showReport' };
  if (notice.lostAgents) return { 'Resume Conversations': 'resumeConversation', Dismiss: 'dismiss' };
  if (kind === 'message' && message === undefined) return { Peek: 'peek' };
  const about = agentOf(notice);
  if (about?.terminal) return { Open: 'openTerminal' };
  if (coordinator !== undefined) return { Replace: 'replaceCoordinator', 'Signal Complete': 'signalComplete' };
  const hasSteps =
    kind === 'blocked' ? about?.prompt !== undefined : kind === 'stuck' ? about?.state === 'killed' : message === undefined;
  if (about && hasSteps) return { ...buttonsOf(stepCommandsFor(about).slice(0, 2)), Open: 'openTerminal' };
  if (kind === 'question') return { Answer: 'answer', Open: 'openMessage' };
  if (kind === 'dead-letter') return { Retry: 'retryMessage', Discard: 'discardMessage', Open: 'openMessage' };
  if (kind === 'message') return { Open: 'openMessage' };
  return agent === undefined ? { 'Show Log': 'showLog' } : { Open: 'openTerminal' };
}

const agentOf = ({ source, agent }: From<Notice>): AgentView | undefined =>
  source.snapshot?.agents.find(({ id }) => id === agent);

function targetsOf(notice: From<Notice>): Target[] {
  const { source, agent, message, coordinator, task, lostAgents = [agent] } = notice;
  const { root } = source.host.workspace;
  return lostAgents.map((each) => ({ root, agent: each, message, coordinator, task, episode: agentOf(notice)?.episode }));
}

/** Several agents are offered only the steps that suit them all. */
function sharedSteps(notices: readonly From<Notice>[]): StepCommand[] {
  const [first = [], ...others] = notices.map(agentOf).map((agent) => (agent ? stepCommandsFor(agent) : []));
  return first.filter((step) => others.every((steps) => steps.includes(step)) && step.command !== 'reply');
}

/** Lists the notices that were told together, and then what can be done about the one that is picked. */
async function showEach(notices: readonly From<Notice>[]): Promise<void> {
  const items = notices.map((notice) => ({ label: forLabel(notice.text), notice, target: targetsOf(notice) }));
  const picked = await vscode.window.showQuickPick(items, { title: 'Notifications', placeHolder: 'Pick one to deal with' });
  if (!picked) return;
  const buttons = buttonsFor(picked.notice);
  const titles = Object.keys(buttons);
  const chosen = titles.length > 1 ? await vscode.window.showQuickPick(titles, { title: picked.label }) : titles[0];
  if (chosen !== undefined) await vscode.commands.executeCommand(`txSquirrel.${buttons[chosen]}`, picked.target);
}

const keyOf = (notice: From<Notice>): string => `${notice.source.host.workspace.root} ${notice.id}`;

export class Notifications implements vscode.Disposable {
  readonly #seen: Set<string>;
  readonly #subscription: vscode.Disposable;
  #gathered = new Set<string>();
  #firstAt = 0;
  #shownAt: number[] = [];
  #timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly fleet: Fleet,
    private readonly memory: vscode.Memento,
  ) {
    this.#seen = new Set(memory.get<string[]>(SEEN_KEY, []));
    this.#subscription = fleet.onDidChange(() => this.#gather());
  }

  dispose(): void {
    clearTimeout(this.#timer);
    this.#subscription.dispose();
  }

  #unseen(): From<Notice>[] {
    return this.fleet.notices().filter((notice) => !this.#seen.has(keyOf(notice)));
  }

  #gather(): void {
    const keys = this.#unseen().map(keyOf);
    if (keys.every((key) => this.#gathered.has(key))) return;
    if (this.#gathered.size === 0) this.#firstAt = Date.now();
    this.#gathered = new Set([...this.#gathered, ...keys]);
    clearTimeout(this.#timer);
    const freeAt = this.#shownAt.length < TOAST_LIMIT ? 0 : (this.#shownAt.at(-1) ?? 0) + TOAST_MS;
    const dueAt = Math.max(freeAt, Math.min(Date.now() + GATHER_MS, this.#firstAt + GATHER_LIMIT_MS));
    this.#timer = setTimeout(() => this.#tell(), dueAt - Date.now());
  }

  #tell(): void {
    const fresh = this.#unseen();
    this.#gathered.clear();
    // A standing notice moves to the end, so that it is never the one to be forgotten.
    for (const key of this.fleet.notices().map(keyOf)) {
      this.#seen.delete(key);
      this.#seen.add(key);
    }
    const limit = SEEN_LIMIT + this.fleet.notices().length;
    for (const key of this.#seen) if (this.#seen.size > limit) this.#seen.delete(key);
    void this.memory.update(SEEN_KEY, [...this.#seen]);

    const wanted = LEVELS[vscode.workspace.getConfiguration('txSquirrel').get('notifications', 'all')] ?? (() => true);
    // Without tmux there is nothing to supervise, and the welcome view says so to those who look.
    const notices = fresh.filter((notice) => wanted(notice) && notice.source.snapshot?.tmux !== 'missing');
    for (const isDemo of [false, true]) {
      const own = notices.filter(({ source }) => (source.snapshot?.demo ?? false) === isDemo);
      if (own.length > 0) void this.#show(own);
    }
  }

  async #show(notices: From<Notice>[]): Promise<void> {
    const { window, workspace, commands } = vscode;
    const troubled = notices.filter(({ kind }) => kind === 'distracted' || kind === 'error');
    const [only] = notices.length === 1 ? notices : [];
    const several: Buttons = { ...buttonsOf(sharedSteps(troubled)), Open: '' };
    const buttons = !workspace.isTrusted ? {} : only ? buttonsFor(only) : several;
    const has = (...kinds: Notice['kind'][]): boolean => notices.some(({ kind }) => kinds.includes(kind));
    const onlyMessages = notices.every(({ kind }) => kind === 'message');
    const show = has('error', 'dead-letter')
      ? window.showErrorMessage
      : onlyMessages
        ? window.showInformationMessage
        : window.showWarningMessage;
    const remedy = only?.kind === 'held' && only.remedy ? ` ${only.remedy}` : '';
    const demo = notices.every(({ source }) => source.snapshot?.demo) ? 'Demo: ' : '';

    const targets = (only ? [only] : troubled).flatMap(targetsOf);
    const shownAt = Date.now();
    this.#shownAt = [...this.#shownAt.filter((at) => shownAt - at < TOAST_MS), shownAt];
    const chosen = await show(forMessage(demo + mergeNotices(notices) + remedy), ...Object.keys(buttons));
    this.#shownAt = this.#shownAt.filter((at) => at !== shownAt);
    if (chosen === 'Open' && !only) await showEach(notices);
    else if (chosen !== undefined)
      await commands.executeCommand(`txSquirrel.${buttons[chosen]}`, targets.length === 1 ? targets[0] : targets);
  }
}
