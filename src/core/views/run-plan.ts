// Words what a run would do, for `tx run --dry-run` and for the editor's question before it starts one.
import type { Openings } from '../sandbox/rules.ts';
import { counted, duration, oneLine } from '../text.ts';
import type { RunPlan } from '../work/run-requests.ts';

function taskLine({ id, headline, after, ownCheck, round }: RunPlan['tasks'][number], index: number): string {
  const remarks = [
    after.length > 0 && `after ${after.join(', ')}`,
    ownCheck && `must also pass "${ownCheck}"`,
    round === null && 'cannot start until the branch has the work of a task outside the backlog',
  ].filter(Boolean);
  return `${index + 1}. ${id}: ${headline}${remarks.length > 0 ? ` (${remarks.join('; ')})` : ''}`;
}

const inFolder = (folder: string | undefined): string => (folder ? `, in ${folder}` : '');

function sandboxLines({ network, writable, readable, keptVariables }: Openings, hasOwnLoopback: boolean): (string | false)[] {
  const loopback = hasOwnLoopback ? 'each has a loopback of its own' : "they share this machine's loopback";
  return [
    'Agents, checks and the set-up write only in their worktree and in a home folder of their own. Your credentials are hidden, and so is your home folder, but for its tools.',
    network ? 'All of them have the network.' : `Only the set-up has the network. Of the others, ${loopback}.`,
    writable.length > 0 && `They may also write: ${writable.join(', ')}`,
    readable.length > 0 && `They may also read: ${readable.join(', ')}`,
    keptVariables.length > 0 && `They also get: ${keptVariables.join(', ')}`,
  ];
}

export function planSections(plan: RunPlan): [title: string, lines: string[]][] {
  const { settings, tasks, permissions, redirected, warnings } = plan;
  const { copy, setup, setupFolder, check, review, endsAt, tokenBudget, taskTokenBudget, taskTimeMs } = settings;
  const sections: [string, (string | false | undefined | 0)[]][] = [
    ['Not landed yet, and carried over', plan.unlanded ?? []],
    ['Order', tasks.map(taskLine)],
    [
      settings.sandbox ? 'Commands' : 'Commands, which run outside any sandbox',
      [
        copy.length > 0 && `Copied into each worktree, and never committed: ${copy.join(', ')}`,
        setup && `Set-up${inFolder(setupFolder)}: ${setup}`,
        `Check${inFolder(check.folder)}: ${check.command}`,
        redirected.length > 0 &&
          `These lead into your checkout, and will lead into each worktree instead: ${redirected.join(', ')}`,
      ],
    ],
    ['Sandbox', settings.sandbox ? sandboxLines(settings.sandbox, plan.hasOwnLoopback) : []],
    [
      'Permissions',
      permissions.map(
        ({ cli, isReviewer, sentences }) => `${cli}${isReviewer ? ', as the reviewer' : ''}: ${sentences.join(' ')}`,
      ),
    ],
    [
      'Limits',
      [
        endsAt && `The run ends at ${new Date(endsAt).toLocaleString()}.`,
        tokenBudget && `The run ends after ${counted(tokenBudget, 'token')}.`,
        `A task fails after ${duration(taskTimeMs)}${taskTokenBudget ? ` or ${counted(taskTokenBudget, 'token')}` : ''}.`,
        settings.mayChangeTests && 'Work that changes its tests or its check is merged, and is not called verified.',
        review && `A task is merged only if its reviewer is at least ${review.confidence} sure of it.`,
      ],
    ],
    ['Warnings', warnings],
  ];
  return sections.flatMap(([title, given]) => {
    const lines = given.flatMap((line) => (line ? oneLine(line, 2000) : []));
    return lines.length > 0 ? [[title, lines]] : [];
  });
}

export function planSentence({ settings: { branch, agents }, tasks, start, isNewBranch, carryOver }: RunPlan): string {
  const existing = carryOver ? 'which is made anew from your' : 'which is at';
  const from = `${isNewBranch ? 'a new branch from' : existing} ${start.slice(0, 12)}`;
  return oneLine(`${counted(tasks.length, 'task')}, ${agents} at a time, into ${branch}, ${from}.`, 400);
}

export const planText = (plan: RunPlan): string =>
  [
    planSentence(plan),
    ...planSections(plan).flatMap(([title, lines]) => ['', `${title}:`, ...lines.map((line) => `  ${line}`)]),
  ].join('\n');
