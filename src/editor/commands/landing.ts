// Lands a run or a task from the editor: the plan with its subjects, the landing itself, and the offer to clean up.
import { basename } from 'node:path';
import * as vscode from 'vscode';
import { AlreadyLanded, hookChangeWords, type Landed, type LandingPlan, landingPlanLines } from '../../core/landing/plan.ts';
import { counted } from '../../core/text.ts';
import { awaitsReview, groupOf } from '../../core/views/review.ts';
import { cleanUpAfterLanding, land as carryOut, type LandOptions, planLanding } from '../../landing/land.ts';
import type { Source } from '../fleet.ts';
import { forLabel, forMessage } from '../safe-text.ts';
import { sourceOf, type Target } from '../target.ts';
import type { Review } from '../views/review.ts';
import { chooseWorkspace } from './targets.ts';

/** The edited subjects of each workspace, by its root. They outlast a landing that fails or is called off. */
const editedSubjects = new Map<string, Record<string, string>>();

type Choice = vscode.QuickPickItem & { branches?: boolean; commit?: string };

function choicesFor(plan: LandingPlan, subjects: Record<string, string>, unreviewed: ReadonlySet<string>): Choice[] {
  const { commits, branch } = plan;
  const [, ...lines] = landingPlanLines(plan);
  const notes = lines.slice(commits.length);
  const separator = (label: string): Choice => ({ label, kind: vscode.QuickPickItemKind.Separator });
  const count = commits.filter(({ id }) => unreviewed.has(id)).length;
  return [
    {
      label: `$(git-merge) Land ${counted(commits.length, 'commit')} on ${forLabel(branch)}`,
      description: count > 0 ? `${count} not reviewed` : undefined,
      branches: false,
    },
    { label: '$(git-pull-request) Make a branch for each instead', description: 'for pull requests', branches: true },
    separator('pick a subject to edit it'),
    ...commits.map(({ id, subject }) => ({
      label: `$(edit) ${forLabel(subjects[id] ?? subject)}`,
      description: unreviewed.has(id) ? 'not reviewed' : undefined,
      commit: id,
    })),
    separator(''),
    ...notes.map((note) => ({ label: `$(info) ${forLabel(note)}`, alwaysShow: true })),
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

function tellOfBranches({ commits, failures }: Landed): void {
  const names = commits.map(({ branch }) => branch).join(', ');
  if (commits.length > 0)
    void vscode.window.showInformationMessage(forMessage(`Ready for pull requests: ${names}. Nothing was pushed.`));
  for (const { id, problem } of failures) void vscode.window.showWarningMessage(forMessage(`${id} has no branch. ${problem}`));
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

export async function land(review: Review, targets: Target[]): Promise<void> {
  await review.reload();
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
  const landed = await landWithProgress(source, plan, { ...options, trustsHooks });
  await review.reload();
  if (options.branches) tellOfBranches(landed);
  else await offerToCleanUp(source, plan, landed);
}
