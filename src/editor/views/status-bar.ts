import * as vscode from 'vscode';
import { runProgressWords } from '../../core/views/run-words.ts';
import type { Snapshot } from '../../core/views/snapshot.ts';
import { summarise } from '../../core/views/summary.ts';
import type { Fleet, Source } from '../fleet.ts';
import { forLabel } from '../safe-text.ts';

/** Shows the summary in the status bar, and sets the context keys that choose the welcome view and the menus. */
export function showStatus(fleet: Fleet): vscode.Disposable {
  const item = vscode.window.createStatusBarItem('status', vscode.StatusBarAlignment.Left);
  Object.assign(item, {
    name: 'TX Squirrel',
    command: 'txSquirrel.showAttention',
    tooltip: 'TX Squirrel: show who needs attention',
  });
  const context = new Map<string, unknown>();
  const setContext = (key: string, value: unknown): void => {
    if (context.get(key) !== value) void vscode.commands.executeCommand('setContext', `txSquirrel.${key}`, value);
    context.set(key, value);
  };

  const update = (): void => {
    const agents = fleet.views();
    const summaryOf = (isDemo: boolean) => {
      const isMeant = ({ snapshot }: Source): boolean => (snapshot?.demo ?? false) === isDemo;
      const own = fleet.sources.filter(isMeant).flatMap(({ snapshot }) => snapshot?.agents ?? []);
      return {
        ...summarise(
          own,
          fleet.notices().filter(({ source }) => isMeant(source)),
        ),
        hasAgents: own.length > 0,
      };
    };
    const real = summaryOf(false);
    const demo = fleet.sources.some(({ snapshot }) => snapshot?.demo) ? summaryOf(true) : undefined;
    const hasReal = real.hasAgents || real.severity !== 'none';
    const runs = fleet.sources.flatMap(({ snapshot }) => (snapshot?.run && snapshot.run.status !== 'ended' ? snapshot.run : []));
    const progress = runs.map((run) =>
      forLabel(`${run.branch}: ${runProgressWords(run)}${run.status === 'paused' ? ', paused' : ''}`),
    );
    const text = [...progress, (hasReal || !demo) && real.text, demo && `Demo: ${demo.text}`].filter(Boolean).join(' · ');
    const { severity } = demo && !hasReal ? demo : real;
    const label = `$(squirrel) ${text}`;
    if (label !== item.text) {
      item.text = label;
      item.accessibilityInformation = { label: `TX Squirrel: ${text}`, role: 'button' };
      item.backgroundColor = severity === 'none' ? undefined : new vscode.ThemeColor(`statusBarItem.${severity}Background`);
    }
    // In a project without agents we take no room.
    const visible = agents.length > 0 || runs.length > 0 || severity !== 'none';
    if (visible !== context.get('active')) {
      if (visible) item.show();
      else item.hide();
    }
    setContext('active', visible);
    setContext(
      'noTmux',
      fleet.workspaces.some(({ snapshot }) => snapshot?.tmux === 'missing'),
    );
    setContext(
      'looked',
      fleet.workspaces.some(({ snapshot }) => snapshot),
    );
    setContext(
      'hasTasks',
      fleet.sources.some(({ snapshot }) => snapshot?.tasks.length),
    );
    // The walkthrough ticks a step when what it asks for has happened. That a command was run would count a cancelled one too.
    const hasShown = (test: (snapshot: Snapshot) => unknown): boolean =>
      fleet.sources.some(({ snapshot }) => snapshot && test(snapshot));
    setContext('hasAgents', agents.length > 0);
    setContext(
      'hasOwnTask',
      hasShown(({ demo: isDemo, tasks }) => !isDemo && tasks.some(({ agent, run }) => agent !== null && !run)),
    );
    setContext(
      'hasOwnRun',
      hasShown(({ demo: isDemo, run }) => !isDemo && run && run.reason !== 'not-started'),
    );
    setContext('demo', fleet.demoRunning);
  };
  setContext('windows', process.platform === 'win32');
  update();
  return vscode.Disposable.from(item, fleet.onDidChange(update));
}
