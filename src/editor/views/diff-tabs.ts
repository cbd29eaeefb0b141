// Names the tabs that have a task's diff, and finds them again. Of a diff of several files the editor tells only its label.
import * as vscode from 'vscode';
import { oneLine } from '../../core/text.ts';
import type { TaskView } from '../../core/views/tasks.ts';
import { forLabel } from '../safe-text.ts';

/** The editor adds the number of files, in brackets and in its own language. An id has no bracket. */
const DIFF_LABEL = /^(?:Changes|Since revision): .* \[([\w-]+)\][^[\]]*$/;

export const diffTitleOf = ({ id, headline }: TaskView, isSinceRevision: boolean): string =>
  forLabel(`${isSinceRevision ? 'Since revision' : 'Changes'}: ${oneLine(headline, 40)} [${id}]`);

export const activeTab = (): vscode.Tab | undefined => vscode.window.tabGroups.activeTabGroup.activeTab;

/** Without a task, it says whether the tab has the diff of any. */
export function isDiffOf(tab: vscode.Tab | undefined, task?: TaskView): boolean {
  const id = DIFF_LABEL.exec(tab?.label ?? '')?.[1];
  if (!task) return id !== undefined;
  return id === task.id && [false, true].some((isSince) => tab?.label.startsWith(diffTitleOf(task, isSince)));
}

export const diffTabsOf = (task: TaskView): vscode.Tab[] =>
  vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs).filter((tab) => isDiffOf(tab, task));
