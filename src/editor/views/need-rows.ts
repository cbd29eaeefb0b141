// What the Needs You view shows.
import { basename } from 'node:path';
import { duration, oneLine } from '../../core/text.ts';
import { byWait, cannotPass, type Need, needsOf } from '../../core/views/needs.ts';
import type { Snapshot } from '../../core/views/snapshot.ts';
import { contextOf, type Row, STATE_ICONS } from './rows.ts';
import { taskContextOf, taskIcon } from './task-rows.ts';

export const NEED_ICONS: Record<Need['kind'], { icon: string; colour?: string }> = {
  prompt: { icon: 'shield', colour: 'charts.yellow' },
  question: { icon: 'question', colour: 'charts.yellow' },
  instructions: { icon: 'question', colour: 'charts.yellow' },
  error: STATE_ICONS.error,
  'dead-letter': { icon: 'mail', colour: 'charts.red' },
  stuck: { icon: 'warning', colour: 'charts.yellow' },
  task: { icon: 'checklist', colour: 'charts.red' },
  distracted: STATE_ICONS.distracted,
  held: { icon: 'clock' },
};

const MESSAGE_CONTEXTS: Partial<Record<Need['kind'], string>> = {
  question: 'message question',
  'dead-letter': 'message failed',
  held: 'message waiting',
};

/** Returns what the menus' conditions see of a need. */
function needContextOf({ kind, agent, task, notice }: Need): string {
  if (agent) return contextOf(agent);
  if (task) return taskContextOf(task);
  if (notice?.lostAgents) return 'lost next:conversation next:dismiss';
  if (notice?.run !== undefined) return 'run paused';
  return MESSAGE_CONTEXTS[kind] ?? (notice?.coordinator === undefined ? 'stuck' : 'stuck coordinating dead');
}

/** The wait comes first, as a sidebar cuts off a long text. It changes once a minute at most, as a row that ticks loses clicks. */
function waitWords(since: string, now: number): string {
  const ms = now - Date.parse(since);
  return ms >= 60_000 ? (duration(ms).split(' ')[0] ?? '') : '<1m';
}

export function needRows(snapshots: readonly Snapshot[], several: boolean, now: number): Row[] {
  const needs = snapshots.flatMap((snapshot) =>
    needsOf(snapshot)
      .filter(cannotPass)
      .map((need) => ({ ...need, snapshot })),
  );
  return needs.sort(byWait).map((need) => {
    const { key, kind, since, text, about, agent, notice, task } = need;
    const { root, messages, demo, coordination } = need.snapshot;
    const description = oneLine([about, demo ? 'demo' : several && basename(root)].filter(Boolean).join(' · '), 300);

    const look = {
      label: `${waitWords(since, now)} · ${oneLine(text, 200)}`,
      description,
      ...NEED_ICONS[agent?.reason === 'question' ? 'question' : kind],
      ...(task && taskIcon(task)),
      context: needContextOf(need),
    };
    return {
      // With the episode in it, a menu that was opened on the row of one trouble cannot act on the next.
      key: `${root} need ${key} ${agent?.episode ?? ''}`,
      root,
      look,
      squirrels: 0,
      need: key,
      agents: notice?.lostAgents,
      tooltip: agent?.question?.text ?? (agent ? undefined : [text, notice?.remedy].filter(Boolean).join(' ')),
      coordinator: coordination?.coordinators.find(({ id }) => id === notice?.coordinator),
      click: 'attend',
      agent,
      task,
      message: messages.find(({ id }) => id === notice?.message),
    };
  });
}
