import * as vscode from 'vscode';
import { runProgressWords } from '../../core/views/run-words.ts';
import { summarise } from '../../core/views/summary.ts';
import type { Fleet } from '../fleet.ts';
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
    const { snapshots } = fleet;
    const summaryOf = (isDemo: boolean) => {
      const own = snapshots.flatMap((snapshot) => (snapshot.demo === isDemo ? snapshot.agents : []));
      const notices = fleet.notices().filter(({ source }) => (source.snapshot?.demo ?? false) === isDemo);
      return { ...summarise(own, notices), hasAgents: own.length > 0 };
    };
    const real = summaryOf(false);
    const demo = snapshots.some((snapshot) => snapshot.demo) ? summaryOf(true) : undefined;
    const hasReal = real.hasAgents || real.severity !== 'none';
    const runs = snapshots.flatMap(({ run }) => (run && run.status !== 'ended' ? run : []));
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
    const ofFolders = fleet.workspaces.flatMap(({ snapshot }) => snapshot ?? []);
    const keys = {
      active: visible,
      noTmux: ofFolders.some(({ tmux }) => tmux === 'missing'),
      looked: ofFolders.length > 0,
      hasTasks: snapshots.some(({ tasks }) => tasks.length > 0),
      // The walkthrough ticks a step when what it asks for has happened. That a command was run would count a cancelled one too.
      hasAgents: agents.length > 0,
      hasOwnTask: snapshots.some(({ demo: isDemo, tasks }) => !isDemo && tasks.some(({ agent, run }) => agent !== null && !run)),
      hasOwnRun: snapshots.some(({ demo: isDemo, run }) => !isDemo && run && run.reason !== 'not-started'),
      demo: fleet.demoRunning,
    };
    for (const [key, value] of Object.entries(keys)) setContext(key, value);
  };
  setContext('windows', process.platform === 'win32');
  update();
  return vscode.Disposable.from(item, fleet.onDidChange(update));
}
