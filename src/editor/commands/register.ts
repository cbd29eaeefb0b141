// Registers every command, behind one wrapper that checks trust, finds the targets and shows errors.
import * as vscode from 'vscode';
import { ACTION_NAMES, ACTIONS } from '../../actions/table.ts';
import { messageOf, onWindows, UserError } from '../../core/errors.ts';
import { checkTrust } from '../exported-api.ts';
import type { Fleet } from '../fleet.ts';
import { loadEngine } from '../load-engine.ts';
import { forMessage } from '../safe-text.ts';
import type { Target } from '../target.ts';
import { Documents } from '../views/documents.ts';
import type { Views } from '../views/sidebar.ts';
import type { TimelinePanel } from '../views/timeline-panel.ts';
import { act, openTerminal, sendTask } from './agents.ts';
import { attend, showAttention } from './attention.ts';
import { answer, discardMessage, openMessage, retryMessage } from './messages.ts';
import { targetsOf } from './targets.ts';

type Handler = (fleet: Fleet, targets: Target[], extra: unknown) => Promise<unknown> | void;

async function startDemo(fleet: Fleet): Promise<void> {
  const size = vscode.workspace.getConfiguration('txSquirrel').get('demoAgents');
  const agents = typeof size === 'number' && size >= 1 ? Math.floor(size) : undefined;
  await vscode.commands.executeCommand('txSquirrel.agents.focus');
  await vscode.window.withProgress({ location: { viewId: 'txSquirrel.agents' } }, () => fleet.startDemo(agents));
}

export function registerCommands(
  fleet: Fleet,
  views: Views,
  timeline: TimelinePanel,
  output: vscode.LogOutputChannel,
): vscode.Disposable {
  const documents = new Documents();
  const report =
    (name: 'showLog' | 'explain' | 'peek' | 'checkSetup'): Handler =>
    async (_, targets) =>
      (await loadEngine())[name](fleet, documents, targets);
  const inEngine =
    (
      name: 'showMessages' | 'spawn' | 'openConfig' | 'createMesh' | 'answerPrompt' | 'signalComplete' | 'replaceCoordinator',
    ): Handler =>
    async (_, targets) =>
      (await loadEngine())[name](fleet, targets);
  /** These commands are all that an untrusted window may run. */
  const readOnly: Record<string, Handler> = {
    showLog: report('showLog'),
    explain: report('explain'),
    peek: report('peek'),
    showTimeline: () => timeline.show(),
    filter: () => views.chooseFilter(),
    clearFilter: () => views.arrange({ states: [] }),
    sortByAttention: () => views.arrange({ byAttention: true }),
    sortByName: () => views.arrange({ byAttention: false }),
    showAttention,
    attend,
    showMessages: inEngine('showMessages'),
    openMessage,
  };
  const needingTrust: Record<string, Handler> = {
    checkSetup: report('checkSetup'),
    stopDemo: () => fleet.stopDemo(),
    spawn: inEngine('spawn'),
    sendTask,
    openTerminal,
    openConfig: inEngine('openConfig'),
    createMesh: inEngine('createMesh'),
    startDemo,
    answer,
    answerPrompt: inEngine('answerPrompt'),
    retryMessage,
    discardMessage,
    signalComplete: inEngine('signalComplete'),
    replaceCoordinator: inEngine('replaceCoordinator'),
  };
  for (const action of ACTION_NAMES) needingTrust[ACTIONS[action].editor.command] = (_, targets) => act(fleet, action, targets);

  const register = ([name, handler]: [string, Handler]): vscode.Disposable =>
    vscode.commands.registerCommand(`txSquirrel.${name}`, async (argument: unknown, extra: unknown) => {
      try {
        if (process.platform === 'win32') throw onWindows();
        if (name in needingTrust) checkTrust();
        await fleet.attached;
        // From a row that is one of several selected, the editor passes them all as the second argument.
        const selection = Array.isArray(extra) && extra.includes(argument) ? extra : argument;
        await handler(fleet, targetsOf(fleet, selection), extra);
      } catch (error) {
        if (!(error instanceof UserError)) output.error(error instanceof Error ? error : messageOf(error));
        void vscode.window.showErrorMessage(forMessage(messageOf(error)));
      }
    });
  return vscode.Disposable.from(documents, ...Object.entries({ ...readOnly, ...needingTrust }).map(register));
}
