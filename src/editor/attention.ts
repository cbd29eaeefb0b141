// What a click on the status bar shows: who needs attention, and what can be done about each.
import * as vscode from 'vscode';
import { needsAttention } from '../core/snapshot.ts';
import type { Fleet } from './fleet.ts';
import { forLabel } from './safe-text.ts';
import { agentItem, type Target, targetFor } from './targets.ts';

interface Choice extends vscode.QuickInputButton {
  tooltip: string;
  command: string;
  icon: string;
}

interface Item extends vscode.QuickPickItem {
  buttons: Choice[];
  target: Target;
}

const choice = (tooltip: string, command: string, icon: string): Choice => ({
  tooltip,
  command,
  icon,
  iconPath: new vscode.ThemeIcon(icon),
});

function itemsOf(fleet: Fleet): Item[] {
  const open = choice('Open Terminal', 'openTerminal', 'terminal');
  const rescue = [choice('Nudge', 'nudge', 'bell'), choice('Reset', 'reset', 'debug-restart'), open];
  const agents = fleet
    .agents()
    .filter(needsAttention)
    .sort((a, b) => a.since.localeCompare(b.since))
    .map((agent) => ({ ...agentItem(agent), buttons: agent.state === 'blocked' ? [open] : rescue, target: targetFor(agent) }));
  const others = fleet.notices().flatMap(({ kind, text, agent, message, coordinator, source }) => {
    const read = choice('Open Message', 'openMessage', 'go-to-file');
    const buttons = {
      question: [choice('Answer', 'answer', 'reply'), read],
      'dead-letter': [choice('Retry', 'retryMessage', 'refresh'), choice('Discard', 'discardMessage', 'close'), read],
      held: agent === undefined ? [read] : [open],
      stuck:
        coordinator === undefined
          ? [open]
          : [choice('Replace', 'replaceCoordinator', 'arrow-swap'), choice('Signal Complete', 'signalComplete', 'check-all')],
    }[kind as string];
    return buttons
      ? [{ label: forLabel(text), buttons, target: { root: source.host.workspace.root, agent, message, coordinator } }]
      : [];
  });
  return [...agents, ...others];
}

export async function showAttention(fleet: Fleet): Promise<void> {
  const items = itemsOf(fleet);
  if (items.length === 0) return vscode.commands.executeCommand('txSquirrel.agents.focus');
  const picker = Object.assign(vscode.window.createQuickPick<Item>(), {
    items,
    title: 'Needs attention',
    matchOnDescription: true,
  });
  const picked = await new Promise<{ item: Item | undefined; button?: vscode.QuickInputButton } | undefined>((resolve) => {
    picker.onDidTriggerItemButton(resolve);
    picker.onDidAccept(() => resolve({ item: picker.selectedItems[0] }));
    picker.onDidHide(() => resolve(undefined));
    picker.show();
  });
  picker.dispose();
  if (!picked?.item) return;
  // The same choices by keyboard.
  const { buttons, target, label } = picked.item;
  const menu = buttons.map((button) => ({ ...button, iconPath: undefined, label: `$(${button.icon}) ${button.tooltip}` }));
  const chosen =
    buttons.find((button) => button === picked.button) ??
    (await vscode.window.showQuickPick(menu, { title: label.replace(/^\$\(\S+\) /, '') }));
  if (chosen) await vscode.commands.executeCommand(`txSquirrel.${chosen.command}`, target);
}
