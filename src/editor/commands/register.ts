// Registers every command, behind one wrapper that checks trust, finds the targets and shows errors.
import * as vscode from 'vscode';
import { ACTION_NAMES, ACTIONS } from '../../actions/table.ts';
import { messageOf, onWindows, UserError } from '../../core/errors.ts';
import { checkTrust } from '../exported-api.ts';
import type { Fleet } from '../fleet.ts';
import { type Engine, loadEngine } from '../load-engine.ts';
import { forMessage } from '../safe-text.ts';
import type { Invocation, Target } from '../target.ts';
import { Documents } from '../views/documents.ts';
import type { Views } from '../views/sidebar.ts';
import type { TimelinePanel } from '../views/timeline-panel.ts';
import { act } from './agents.ts';
import { attend, showAttention } from './attention.ts';
import { discardMessage, openMessage, retryMessage } from './messages.ts';
import { targetsOf } from './targets.ts';
import { openTerminal } from './terminals.ts';
import type { Review } from '../views/review.ts';

type Handler = (fleet: Fleet, targets: Target[], invocation: Invocation) => Promise<unknown> | void;

type ReviewHandler = (review: Review, targets: Target[], documents: Documents) => Promise<unknown>;
type DocumentHandler = (fleet: Fleet, documents: Documents, targets: Target[]) => Promise<unknown>;
/** These are the names of the engine's commands of one kind. */
type EngineCommand<Kind> = { [Name in keyof Engine]: Engine[Name] extends Kind ? Name : never }[keyof Engine];

async function startDemo(fleet: Fleet): Promise<void> {
  const size = vscode.workspace.getConfiguration('txSquirrel').get('demoAgents');
  const agents = typeof size === 'number' && size >= 1 ? Math.floor(size) : undefined;
  await vscode.commands.executeCommand('txSquirrel.agents.focus');
  await vscode.window.withProgress({ location: { viewId: 'txSquirrel.agents' } }, () => fleet.startDemo(agents));
}

async function startNightDemo(fleet: Fleet): Promise<void> {
  const progress = { location: vscode.ProgressLocation.Notification, title: 'Starting a simulated night' };
  await vscode.window.withProgress(progress, () => fleet.startDemo(undefined, { isNight: true }));
  await vscode.commands.executeCommand('txSquirrel.showReview');
}

/** Opens another repository in a window of its own, which then supervises it. */
const openFolder: Handler = async (_, [target]) =>
  target && vscode.commands.executeCommand('vscode.openFolder', vscode.Uri.file(target.root), { forceNewWindow: true });

export interface WindowParts {
  views: Views;
  timeline: TimelinePanel;
  output: vscode.LogOutputChannel;
  memory: vscode.Memento;
  loadReview: () => Promise<Review>;
}

export function registerCommands(fleet: Fleet, { views, timeline, output, memory, loadReview }: WindowParts): vscode.Disposable {
  const documents = new Documents();
  const withDocuments =
    (name: EngineCommand<DocumentHandler>): Handler =>
    async (_, targets) =>
      (await loadEngine())[name](fleet, documents, targets);
  const inEngine =
    (name: EngineCommand<Handler>): Handler =>
    async (_, targets, invocation) =>
      (await loadEngine())[name](fleet, targets, invocation);
  const inReview =
    (name: EngineCommand<ReviewHandler>): Handler =>
    async (_, targets) =>
      (await loadEngine())[name](await loadReview(), targets, documents);
  /** Without a target, these are about the task whose diff is in front. A lost row may have been another task, so they then ask. */
  const onReviewedTask =
    (name: EngineCommand<ReviewHandler>): Handler =>
    async (_, targets, invocation) => {
      if (targets.some(({ task }) => task !== undefined)) return inReview(name)(fleet, targets, invocation);
      const review = await loadReview();
      await review.reload();
      const inFront = invocation.isRowLost ? undefined : review.inFront;
      return inReview(name)(fleet, inFront ? [inFront] : [], invocation);
    };
  const onComment =
    (name: 'add' | 'edit' | 'save' | 'cancelEdit' | 'delete'): Handler =>
    async (_, __, { argument }) =>
      (await loadReview()).comments[name](argument as vscode.CommentReply);

  /** These commands are all that an untrusted window may run. */
  const readOnly: Record<string, Handler> = {
    showLog: withDocuments('showLog'),
    explain: withDocuments('explain'),
    peek: withDocuments('peek'),
    showTimeline: () => timeline.show(),
    filter: () => views.chooseFilter(),
    clearFilter: () => views.arrange({ states: [] }),
    sortByAttention: () => views.arrange({ byAttention: true }),
    sortByName: () => views.arrange({ byAttention: false }),
    showAttention,
    attend,
    showMessages: inEngine('showMessages'),
    openMessage,
    openTask: withDocuments('openTask'),
    resumeConversation: withDocuments('resumeConversation'),
    showReport: withDocuments('showReport'),
  };
  const needingTrust: Record<string, Handler> = {
    checkSetup: withDocuments('checkSetup'),
    stopDemo: () => fleet.stopDemo(),
    spawn: inEngine('spawn'),
    sendTask: inEngine('sendTask'),
    sendSelection: inEngine('sendSelection'),
    sendDocument: inEngine('sendDocument'),
    showReview: inReview('showReview'),
    reviewNext: inReview('reviewNext'),
    reviewTask: onReviewedTask('reviewTask'),
    acceptTask: onReviewedTask('acceptTask'),
    rejectTask: onReviewedTask('rejectTask'),
    restoreTask: onReviewedTask('restoreTask'),
    reviseTask: onReviewedTask('reviseTask'),
    openChanges: onReviewedTask('openChanges'),
    openChangesSince: onReviewedTask('openChangesSince'),
    land: inReview('land'),
    addComment: onComment('add'),
    editComment: onComment('edit'),
    saveComment: onComment('save'),
    cancelCommentEdit: onComment('cancelEdit'),
    deleteComment: onComment('delete'),
    answerTask: inEngine('answerTask'),
    retryTask: inEngine('retryTask'),
    dismissTask: inEngine('dismissTask'),
    approveChecks: inEngine('approveChecks'),
    addFile: inEngine('addFile'),
    addItem: inEngine('addItem'),
    runBacklog: inEngine('runBacklog'),
    pauseRun: inEngine('pauseRun'),
    resumeRun: inEngine('resumeRun'),
    stopRun: inEngine('stopRun'),
    assignTask: inEngine('retryTask'),
    openTerminal,
    openConfig: inEngine('openConfig'),
    createMesh: inEngine('createMesh'),
    startDemo,
    startNightDemo,
    answer: inEngine('answer'),
    reply: inEngine('reply'),
    answerPrompt: withDocuments('answerPrompt'),
    showOtherRepositories: () => views.showOthers(true),
    hideOtherRepositories: () => views.showOthers(false),
    openFolder,
    retryMessage,
    discardMessage,
    signalComplete: inEngine('signalComplete'),
    replaceCoordinator: inEngine('replaceCoordinator'),
  };
  for (const action of ACTION_NAMES) needingTrust[ACTIONS[action].editor.command] = (_, targets) => act(fleet, action, targets);
  // Cancel Task is on the rows of agents and of tasks. From the palette it offers tasks, as those that wait have no agent's row.
  needingTrust[ACTIONS.cancel.editor.command] = async (_, targets) =>
    targets.length > 0 && targets.every(({ task }) => task === undefined)
      ? act(fleet, 'cancel', targets)
      : (await loadEngine()).cancelTasks(fleet, targets);

  const register = ([name, handler]: [string, Handler]): vscode.Disposable =>
    vscode.commands.registerCommand(`txSquirrel.${name}`, async (...given: unknown[]) => {
      const [argument, extra] = given;
      const isRowLost = given.length > 0 && (argument === undefined || argument === null);
      try {
        if (process.platform === 'win32') throw onWindows();
        if (name in needingTrust) checkTrust();
        await fleet.attached;
        // From a row that is one of several selected, the editor passes them all as the second argument.
        const selection = Array.isArray(extra) && extra.includes(argument) ? extra : argument;
        await handler(fleet, targetsOf(fleet, selection), { argument, extra, isRowLost, memory });
      } catch (error) {
        if (!(error instanceof UserError)) output.error(error instanceof Error ? error : messageOf(error));
        void vscode.window.showErrorMessage(forMessage(messageOf(error)));
      }
    });
  return vscode.Disposable.from(documents, ...Object.entries({ ...readOnly, ...needingTrust }).map(register));
}
