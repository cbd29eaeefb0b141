// What the Tasks view shows.
import { basename } from 'node:path';
import { isService } from '../../core/messages/address.ts';
import { oneLine } from '../../core/text.ts';
import { listedRows, type RequestRow } from '../../core/views/requests.ts';
import type { RunView } from '../../core/views/run-view.ts';
import { runCountWords, runProgressWords, runSentence, runStatusWords } from '../../core/views/run-words.ts';
import type { Snapshot } from '../../core/views/snapshot.ts';
import { partWords, statusWords, tokenWords } from '../../core/views/task-words.ts';
import type { TaskView } from '../../core/views/tasks.ts';
import { isOpenStatus, type TaskStatus } from '../../core/work/task.ts';
import type { Row } from './rows.ts';
import { awaitsReview } from '../../core/views/review.ts';

type Icon = Pick<Row['look'], 'icon' | 'colour'>;

const STATUS_ICONS: Record<TaskStatus, Icon> = {
  queued: { icon: 'clock' },
  active: { icon: 'zap', colour: 'charts.blue' },
  checking: { icon: 'beaker', colour: 'charts.blue' },
  merging: { icon: 'git-merge', colour: 'charts.blue' },
  held: { icon: 'law', colour: 'charts.yellow' },
  done: { icon: 'check' },
  failed: { icon: 'error', colour: 'charts.red' },
  skipped: { icon: 'debug-step-over', colour: 'disabledForeground' },
  rejected: { icon: 'discard', colour: 'disabledForeground' },
  cancelled: { icon: 'circle-slash', colour: 'disabledForeground' },
};

const HANDED_ON_ICON: Icon = { icon: 'arrow-right', colour: undefined };

const isWaitingForYou = ({ needsYou, run }: TaskView): boolean => needsYou || run?.stage === 'parked';

/** A task whose worktree is being set up is still queued, and yet under way. */
const hasBegun = ({ status, run, request }: TaskView): boolean => status !== 'queued' || Boolean(run?.stage ?? request);

/** Only a task whose check has passed is green, and only a verified one has the seal. */
export function taskIcon(task: TaskView): Icon {
  if (task.status === 'done' && task.check?.passed)
    return { icon: task.verified ? 'verified-filled' : 'pass', colour: 'charts.green' };
  return isWaitingForYou(task) && isOpenStatus(task.status)
    ? { icon: 'warning', colour: 'charts.yellow' }
    : STATUS_ICONS[task.status];
}

const hasFinishedWork = ({ status, from, run }: TaskView): boolean =>
  !isService(from) && run?.stage !== 'rejecting' && (status === 'done' || status === 'held' || status === 'failed');

/** Says which of a row's buttons are worth offering for a task. The owner may still refuse one, and then says why. */
export const TASK_OFFERS = {
  retry: ({ status, reason, from }: TaskView): boolean =>
    !isService(from) && (status === 'failed' || status === 'held' || status === 'cancelled' || reason === 'agent-stopped'),
  assign: ({ status, agent, from, run }: TaskView): boolean =>
    !isService(from) && !run?.stage && status === 'queued' && agent === null,
  cancel: (task: TaskView): boolean => isOpenStatus(task.status) || task.status === 'held' || task.status === 'skipped',
  // Work that was merged before its revision failed can be kept as it was.
  accept: ({ status, heldWith, reason, run }: TaskView): boolean =>
    status === 'held' ? heldWith === undefined && reason !== 'taken-off' : status === 'failed' && Boolean(run?.merged),
  markReviewed: (task: TaskView): boolean => task.status === 'done' && task.filesChanged !== null && awaitsReview(task),
  reject: (task: TaskView): boolean => hasFinishedWork(task) && (task.run !== undefined || task.filesChanged !== null),
  restore: ({ status }: TaskView): boolean => status === 'rejected',
  revise: (task: TaskView): boolean => hasFinishedWork(task),
  answer: ({ run }: TaskView): boolean => run?.stage === 'parked',
  dismiss: ({ status, needsYou }: TaskView): boolean => status === 'failed' && needsYou,
  changes: ({ filesChanged }: TaskView): boolean => filesChanged !== null,
  approve: ({ reason }: TaskView): boolean => reason === 'check-not-approved',
};

/** Returns what the menus' conditions see of a task. */
export const taskContextOf = (task: TaskView): string =>
  ['task', ...Object.entries(TASK_OFFERS).flatMap(([name, isOffered]) => (isOffered(task) ? name : []))].join(' ');

const GROUPS: { label: string; icon: string; has: (task: TaskView) => boolean }[] = [
  { label: 'Needs You', icon: 'bell', has: isWaitingForYou },
  { label: 'Running', icon: 'play', has: (task) => !isWaitingForYou(task) && isOpenStatus(task.status) && hasBegun(task) },
  { label: 'Waiting', icon: 'list-ordered', has: (task) => !isWaitingForYou(task) && !hasBegun(task) },
  { label: 'Ended', icon: 'history', has: (task) => !task.needsYou && !isOpenStatus(task.status) },
];

function taskRow(task: RequestRow, { root, demo }: Snapshot, several: boolean): Row {
  const lookOf = (shown: TaskView, label: string, words: (string | false | null)[]): Row['look'] => ({
    label: oneLine(label, 120),
    description: oneLine(words.filter(Boolean).join(' · '), 300),
    ...taskIcon(shown),
    context: taskContextOf(shown),
  });
  const rounds = (task.parts ?? []).map((part): Row => {
    const label = `Round ${part.request?.round ?? 1}: ${part.agent?.split('/').at(-1)}`;
    const isHandedOn = task.parts?.some(({ parent }) => parent === part.id);
    const look = { ...lookOf(part, label, [partWords(part, task), tokenWords(part.tokens)]), ...(isHandedOn && HANDED_ON_ICON) };
    return { key: `${root} round ${part.id}`, root, look, squirrels: 0, task: part, click: 'openTask' };
  });
  const assignments = (task.assignments ?? []).map((assignment): Row => {
    const label = `Review loop: ${assignment.agent?.split('/').at(-1)}`;
    const look = lookOf(assignment, label, [statusWords(assignment), tokenWords(assignment.tokens)]);
    return { key: `${root} assignment ${assignment.id}`, root, look, squirrels: 0, task: assignment, click: 'openTask' };
  });
  const children = task.parts || task.assignments ? [...rounds, ...assignments] : undefined;
  const look = lookOf(task, task.headline, [
    statusWords(task),
    task.agent,
    tokenWords(task.tokens),
    demo ? 'demo' : several && basename(root),
  ]);
  // The buttons of a request that is still open or has failed are for the round that holds it up.
  const target = (task.status === 'done' ? task.parts?.[0] : task.decisive) ?? task;
  const own = { ...look, context: taskContextOf(target) };
  // The editor would show a row folded that it has known without children.
  const key = `${root} ${children ? 'request' : 'task'} ${task.id}`;
  return { key, root, look: own, squirrels: 0, task: target, children, click: 'openTask' };
}

const RUN_ICONS: Record<RunView['status'], Icon> = {
  starting: { icon: 'loading~spin' },
  running: { icon: 'play-circle', colour: 'charts.blue' },
  paused: { icon: 'debug-pause', colour: 'charts.yellow' },
  ended: { icon: 'git-branch' },
};

function runRows({ run, root }: Snapshot, several: boolean): Row[] {
  if (!run) return [];
  const words = [
    runStatusWords(run).replace(/^(is|has|was) (?!used|run)/, ''),
    runCountWords(run),
    tokenWords(run.tokens),
    several && basename(root),
  ];
  const look = {
    label: oneLine(`${run.branch}: ${runProgressWords(run)}`, 120),
    description: words.filter(Boolean).join(' · '),
    ...RUN_ICONS[run.status],
    context: `run ${run.status}${run.status === 'ended' && run.reason === 'stopped' && run.counts.waiting > 0 ? ' stopped' : ''}`,
  };
  const tooltip = [runSentence(run), run.detail, ...run.notes].filter(Boolean).join('\n');
  return [{ key: `${root} run ${run.id}`, root, look, squirrels: 0, tooltip, click: 'showReview' }];
}

export function taskRows(snapshots: readonly Snapshot[], several: boolean): Row[] {
  const all = snapshots.flatMap((snapshot) => listedRows(snapshot.tasks).map((task) => ({ task, snapshot })));
  const groups = GROUPS.flatMap(({ label, icon, has }): Row[] => {
    const members = all.filter(({ task }) => has(task));
    // Tasks that wait keep the order in which they will run. Of those that have ended, the latest matters most.
    if (label === 'Ended') members.sort((a, b) => b.task.since.localeCompare(a.task.since));
    const children = members.map(({ task, snapshot }) => taskRow(task, snapshot, several));
    const look = { label, description: String(children.length), icon, context: 'group' };
    return children.length > 0 ? [{ key: `tasks ${label}`, root: '', look, squirrels: 0, children }] : [];
  });
  return [...snapshots.flatMap((snapshot) => runRows(snapshot, several)), ...groups];
}
