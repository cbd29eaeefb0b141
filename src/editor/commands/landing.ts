// Lands a run or a task from the editor: the plan with its subjects, the landing itself, and the offer to clean up.
import { basename } from 'node:path';
import * as vscode from 'vscode';
import {
  AlreadyLanded,
  DoesNotFit,
  hookChangeWords,
  type Landed,
  landingNotes,
  type LandingPlan,
} from '../../core/landing/plan.ts';
import { counted, plain } from '../../core/text.ts';
import { awaitsReview, groupOf } from '../../core/views/review.ts';
import { cleanUpAfterLanding, land as carryOut, type LandOptions, planLanding } from '../../landing/land.ts';
import type { Source } from '../fleet.ts';
import { forLabel, forMessage } from '../safe-text.ts';
import { sourceOf, type Target } from '../target.ts';
import type { Documents } from '../views/documents.ts';
import type { Review } from '../views/review.ts';
import { chooseWorkspace } from './targets.ts';

/** The edited subjects of each workspace, by its root. They outlast a landing that fails or is called off. */
const editedSubjects = new Map<string, Record<string, string>>();

type Choice = vscode.QuickPickItem & { branches?: boolean; commit?: string };

function choicesFor(plan: LandingPlan, subjects: Record<string, string>, unreviewed: ReadonlySet<string>): Choice[] {
  const { commits, branch } = plan;
  const separator = (label: string): Choice => ({ label, kind: vscode.QuickPickItemKind.Separator });
  const count = commits.filter(({ id }) => unreviewed.has(id)).length;
  return [
    {
      label: `$(git-merge) Land ${counted(commits.length, 'commit')} on ${forLabel(branch)}`,
      description: count > 0 ? `${count} not reviewed` : undefined,
      branches: false,
    },
    { label: '$(git-pull-request) Make a branch for each instead', description: 'for pull requests', branches: true },
    separator(''),
    // Below the subjects of a long night, these would be out of view.
    ...landingNotes(plan).map(([note = '', more]) => ({
      label: `$(info) ${forLabel(note)}`,
      detail: more && forLabel(more),
      alwaysShow: true,
    })),
    separator('pick a subject to edit it'),
    ...commits.map(({ id, subject }) => ({
      label: `$(edit) ${forLabel(subjects[id] ?? subject)}`,
      description: unreviewed.has(id) ? 'not reviewed' : undefined,
      commit: id,
    })),
  ];
}

/** Returns how the person wants it landed, or undefined if they back out. Edited subjects go into `subjects`. */
async function askHow(
  plan: LandingPlan,
  subjects: Record<string, string>,
  unreviewed: ReadonlySet<string>,
): Promise<LandOptions | undefined> {
  const box = { title: forLabel(`Land ${plan.source.branch} on ${plan.branch}`), ignoreFocusOut: true };
  for (;;) {
    const picked = await vscode.window.showQuickPick(choicesFor(plan, subjects, unreviewed), {
      ...box,
      placeHolder: 'The commits are yours, and nothing is pushed',
    });
    if (!picked) return undefined;
    if (picked.branches !== undefined) {
      const own = Object.entries(subjects).filter(([id]) => plan.commits.some((commit) => commit.id === id));
      return { branches: picked.branches, subjects: Object.fromEntries(own) };
    }
    const commit = plan.commits.find(({ id }) => id === picked.commit);
    if (!commit) continue;
    const value = subjects[commit.id] ?? commit.subject;
    const edited = await vscode.window.showInputBox({ ...box, prompt: "The commit's subject", value });
    if (edited !== undefined) subjects[commit.id] = edited.trim() || commit.subject;
  }
}

async function allowsHooks(plan: LandingPlan): Promise<boolean> {
  const options = { modal: true, detail: forMessage(hookChangeWords(plan)) };
  return (await vscode.window.showWarningMessage('May your git hooks run this work?', options, 'Run Them')) !== undefined;
}

function landWithProgress({ host }: Source, plan: LandingPlan, options: LandOptions): Thenable<Landed> {
  const progress = { location: vscode.ProgressLocation.Notification, title: 'Landing', cancellable: true };
  return vscode.window.withProgress(progress, (shown, token) => {
    const cancelled = new AbortController();
    token.onCancellationRequested(() => cancelled.abort());
    const onProgress = (text: string): void => shown.report({ message: forMessage(text) });
    return carryOut(host.client, plan, { ...options, signal: cancelled.signal, onProgress });
  });
}

type Failure = Pick<DoesNotFit, 'problem' | 'taskToReject'> & { remedy?: string };

/** A notification is one short line, so what a check or a hook has printed is behind a button. */
async function tellOfFailure(documents: Documents, root: string, error: Failure): Promise<void> {
  const { problem, remedy = '', taskToReject: task } = error;
  const [first, ...output] = plain(problem).split('\n');
  const advice = task === undefined ? remedy : 'Reject it to land the rest, or leave it to the next run.';
  const buttons = [...(output.length > 0 ? ['Show Output'] : []), ...(task === undefined ? [] : ['Reject Task'])];
  const chosen = await vscode.window.showErrorMessage(forMessage(`${first} ${advice}`), ...buttons);
  if (chosen === 'Reject Task') await vscode.commands.executeCommand('txSquirrel.rejectTask', { root, task });
  if (chosen === 'Show Output') await documents.show('Landing', plain(problem));
}

function tellOfBranches(documents: Documents, root: string, { commits, unchanged, failures }: Landed): void {
  const names = commits.map(({ branch }) => branch).join(', ');
  if (commits.length > 0)
    void vscode.window.showInformationMessage(forMessage(`Ready for pull requests: ${names}. Nothing was pushed.`));
  if (unchanged.length > 0)
    void vscode.window.showInformationMessage(forMessage(`${unchanged.join(', ')} changed nothing there, and got no branch.`));
  for (const { id, problem } of failures) void tellOfFailure(documents, root, { problem: `${id} has no branch. ${problem}` });
}

async function offerToCleanUp({ host }: Source, plan: LandingPlan, { commits, unchanged }: Landed): Promise<void> {
  const same = unchanged.length > 0 ? ` ${unchanged.join(', ')} changed nothing there.` : '';
  const what = `${plan.source.run === null ? 'the worktree of ' : ''}${plan.source.branch}`;
  const text = `Landed ${counted(commits.length, 'commit')} on ${plan.branch}.${same} Remove ${what}, if all of its work has landed?`;
  if (!(await vscode.window.showInformationMessage(forMessage(text), 'Clean Up'))) return;
  const leftovers = await cleanUpAfterLanding(host.client, plan);
  const sentences = leftovers.map(({ name, isRemoved, why }) => (isRemoved ? `Removed ${name}.` : `Kept ${name}: ${why}.`));
  void vscode.window.showInformationMessage(forMessage(sentences.join(' ') || 'There is nothing to clean up.'));
}

/** Without a target, it is the workspace that has merged work, which may be the demo's. */
async function sourceToLand(review: Review, targets: Target[]): Promise<Source | undefined> {
  const given = sourceOf(review.fleet, targets[0]);
  const sources = [...new Set(review.tasks.flatMap((task) => (groupOf(task) === 'Merged' ? task.source : [])))];
  if (given || sources.length === 0) return chooseWorkspace(review.fleet, targets);
  if (sources.length === 1) return sources[0];
  const items = sources.map((source) => ({ label: forLabel(basename(source.host.workspace.root)), source }));
  return (await vscode.window.showQuickPick(items, { placeHolder: 'Which workspace?' }))?.source;
}

/** Where no run has work to land, a command without a target is about the tasks that were done by day. */
async function targetsToLand(review: Review, targets: Target[]): Promise<Target[] | undefined> {
  const byDay = review.tasks.filter((task) => !task.run && groupOf(task) === 'Done');
  if (targets.length > 0 || byDay.length === 0 || review.tasks.some((task) => groupOf(task) === 'Merged')) return targets;
  const items = byDay.map(({ id, headline, source }) => ({
    label: forLabel(headline),
    targets: [{ root: source.host.workspace.root, task: id }],
  }));
  return (await vscode.window.showQuickPick(items, { title: 'Land', placeHolder: 'Which task?' }))?.targets;
}

export async function land(review: Review, given: Target[], documents: Documents): Promise<void> {
  await review.reload();
  const targets = await targetsToLand(review, given);
  if (!targets) return;
  const source = await sourceToLand(review, targets);
  if (!source) return;
  const { client, workspace } = source.host;
  const { run, task } = targets[0] ?? {};
  const plan = await planLanding(client, { run, task }).catch((error: unknown) => {
    if (!(error instanceof AlreadyLanded)) throw error;
    void vscode.window.showInformationMessage(forMessage(error.message));
  });
  if (!plan) return;
  const subjects = editedSubjects.get(workspace.root) ?? {};
  editedSubjects.set(workspace.root, subjects);
  const unreviewed = new Set(review.tasks.flatMap((each) => (each.source === source && awaitsReview(each) ? each.id : [])));
  const options = await askHow(plan, subjects, unreviewed);
  const trustsHooks = plan.hookChanges.length > 0;
  if (!options || (trustsHooks && !(await allowsHooks(plan)))) return;
  const landed = await landWithProgress(source, plan, { ...options, trustsHooks }).then(undefined, (error: unknown) => {
    if (!(error instanceof DoesNotFit)) throw error;
    return error;
  });
  if (landed instanceof DoesNotFit) return tellOfFailure(documents, workspace.root, landed);
  await review.reload();
  if (options.branches) tellOfBranches(documents, workspace.root, landed);
  else await offerToCleanUp(source, plan, landed);
}
