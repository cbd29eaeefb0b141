// What the tree shows, as plain data that can be compared with what it showed before.
import { basename } from 'node:path';
import { hasEndingToDismiss } from '../../actions/table.ts';
import type { State } from '../../core/agent/states.ts';
import { holdWords } from '../../core/messages/outbox.ts';
import { counted, oneLine } from '../../core/text.ts';
import { countWords, heartbeatWords, requestWords, reviewWords, waitWords } from '../../core/views/coordination-words.ts';
import { urgencyOf } from '../../core/views/needs.ts';
import { nextSteps } from '../../core/views/next-steps.ts';
import {
  type AgentView,
  type CoordinatorView,
  type MessageView,
  needsAttention,
  type Snapshot,
} from '../../core/views/snapshot.ts';
import { rowWords } from '../../core/views/summary.ts';
import type { TaskView } from '../../core/views/tasks.ts';
import type { Target } from '../target.ts';

export interface Row {
  key: string;
  root: string;
  /** All that the row's own element shows. It is redrawn only when this changes. */
  look: { label: string; description: string; icon: string; colour?: string; context: string };
  /** The number of distracted agents that the row stands for. */
  squirrels: number;
  isUnread?: boolean;
  /** The whole of what the row is about, where its label has room only for the start. */
  tooltip?: string;
  agent?: AgentView;
  message?: MessageView;
  coordinator?: CoordinatorView;
  task?: TaskView;
  mesh?: string;
  run?: string;
  file?: Target['file'];
  children?: Row[];
  /** Whether its children are hidden until a person asks for them. */
  isFolded?: boolean;
  /** The row's key in the list of needs. */
  need?: string;
  /** The agents that the row stands for, if it is not one agent's own. */
  agents?: string[];
  /** The command that a click runs. */
  click?: string;
}

/** This colour is our own, because the theme's `charts.orange` is translucent and makes a row hard to read. */
export const SQUIRREL_COLOUR = 'txSquirrel.distracted';

export const STATE_ICONS: Record<State, { icon: string; colour?: string }> = {
  spawned: { icon: 'circle-outline' },
  initializing: { icon: 'loading~spin' },
  ready: { icon: 'pass', colour: 'charts.green' },
  working: { icon: 'zap', colour: 'charts.blue' },
  blocked: { icon: 'debug-pause', colour: 'charts.yellow' },
  distracted: { icon: 'squirrel', colour: SQUIRREL_COLOUR },
  completing: { icon: 'check', colour: 'charts.blue' },
  error: { icon: 'error', colour: 'charts.red' },
  suspended: { icon: 'circle-slash', colour: 'disabledForeground' },
  killed: { icon: 'debug-stop', colour: 'disabledForeground' },
};

const MESSAGE_ROWS = 50;

const REQUEST_ICONS = { queued: 'clock', leased: 'tools', escalated: 'question' };

/** Returns what a coordinator adds to its agent's row, or shows on a row of its own. */
function coordinatorParts(root: string, coordinator: CoordinatorView) {
  const { id, state, requests } = coordinator;
  const children = requests.map((request, index): Row => {
    const look = {
      label: oneLine(request.file, 120),
      description: requestWords(request),
      icon: REQUEST_ICONS[request.state],
      context: 'request',
    };
    return { key: `${root} request ${id} ${index}`, root, look, squirrels: 0 };
  });
  return {
    words: [waitWords(coordinator), countWords(coordinator), heartbeatWords(coordinator)].filter(Boolean).join(' · '),
    context: state === 'finished' || state === 'replaced' ? '' : ` coordinating${state === 'dead' ? ' dead' : ''}`,
    // The editor leaves a row folded when it gains its first child, but unfolds one that is new.
    suffix: children.length > 0 ? ' queue' : '',
    fields: { coordinator, children: children.length > 0 ? children : undefined },
  };
}

/** Returns what the menus' conditions see of an agent. */
export function contextOf(agent: AgentView): string {
  const { host, terminal, state, currentTask, hasPane, spawned } = agent;
  const steps = nextSteps(agent)
    .map((step) => ` next:${step}`)
    .join('');
  if (host || terminal) return `${host ? 'remote' : 'terminal'} ${state}${steps}`;
  const traits = [currentTask && 'task', hasPane && 'pane', spawned && 'spawned', hasEndingToDismiss(agent) && 'ending'];
  return `${['agent', state, ...traits].filter(Boolean).join(' ')}${steps}`;
}

/** An icon is all that is sure to be seen, so each thing that a ready agent can want of a person has its own. */
export function iconOf(agent: AgentView): { icon: string; colour?: string } {
  const { state, reason, question, waitsForInstructions, unread, quiet, stale, terminal } = agent;
  if (stale) return { icon: terminal ? 'question' : STATE_ICONS[state].icon, colour: 'disabledForeground' };
  if (state !== 'ready' && state !== 'blocked') return { ...STATE_ICONS[state], ...(quiet && { icon: 'watch' }) };
  if (question || waitsForInstructions) return { icon: 'question', colour: 'charts.yellow' };
  if (reason === 'sleeping') return { icon: 'clock' };
  return unread && state === 'ready' ? { ...STATE_ICONS.ready, icon: 'pass-filled' } : STATE_ICONS[state];
}

/** Which agents are shown, and in what order. */
export interface Arrangement {
  /** Only agents in these states are shown. An empty list shows every agent. */
  states: readonly State[];
  byAttention: boolean;
}

const mostUrgentFirst = (a: AgentView, b: AgentView): number =>
  urgencyOf(a) - urgencyOf(b) || (needsAttention(a) ? a.since.localeCompare(b.since) : 0);

/** The collator is kept, because `localeCompare` with options would make a new one for each comparison. */
let collator: Intl.Collator | undefined;

/** Sorts this machine's meshes before those of others, and each group by name. */
function byMesh(a: AgentView, b: AgentView): number {
  collator ??= new Intl.Collator(undefined, { numeric: true });
  return Number(a.host !== undefined) - Number(b.host !== undefined) || collator.compare(a.mesh, b.mesh);
}

function agentRow(root: string, agent: AgentView, coordinator: CoordinatorView | undefined): Row {
  const parts = coordinator && coordinatorParts(root, coordinator);
  const { state, reason, stale, terminal } = agent;
  // A dead coordinator is replaced, which starts its agent again if the person so chooses.
  const own = coordinator?.state === 'dead' ? contextOf(agent).replace(/ next:\w+/g, '') : contextOf(agent);
  const context = own + (parts?.context ?? '');
  // "Waiting for a signal" would only say again what the coordinator's own words say better.
  const words =
    parts && reason === 'signal'
      ? [`blocked: ${parts.words}`, agent.taskHeadline]
      : [rowWords(agent), parts && `coordinator: ${parts.words}`];
  if (terminal && stale) words.splice(0, 2, 'state unknown: its terminal cannot be read');
  const look = {
    label: oneLine(agent.name),
    description: oneLine(words.filter(Boolean).join(' · '), 400),
    ...iconOf(agent),
    context,
  };
  return {
    key: `${root} agent ${agent.id}${parts?.suffix ?? ''}`,
    root,
    look,
    squirrels: Number(state === 'distracted' && !stale),
    agent,
    isUnread: agent.unread,
    click: terminal ? 'openTerminal' : undefined,
    ...parts?.fields,
  };
}

function coordinatorRow(root: string, coordinator: CoordinatorView): Row {
  const { words, context, suffix, fields } = coordinatorParts(root, coordinator);
  const icon = coordinator.state === 'dead' ? STATE_ICONS.error : { icon: 'type-hierarchy' };
  const look = { label: coordinator.id, description: words, ...icon, context: `coordinator${context}` };
  return { key: `${root} coordinator ${coordinator.id}${suffix}`, root, look, squirrels: 0, ...fields };
}

/** An agent that has not changed is the same object from one snapshot to the next, so its row can be used again. */
const plainRows = new WeakMap<AgentView, Row>();

function meshRow({ root, demo, coordination }: Snapshot, mesh: string, members: AgentView[], where: string | undefined): Row {
  const children = members.map((agent) => {
    const coordinator = coordination?.coordinators.find((each) => each.agent === agent.id);
    if (coordinator) return agentRow(root, agent, coordinator);
    const known = plainRows.get(agent);
    const row = known?.root === root ? known : agentRow(root, agent, undefined);
    plainRows.set(agent, row);
    return row;
  });
  const review = coordination?.reviews.find((each) => each.mesh === mesh);
  const { host, stale, terminal } = members[0] ?? {};
  const branches = new Set(members.map(({ branch }) => branch));
  const isStopped = members.every(
    ({ spawned, pid, state }) => spawned && pid === null && (state === 'killed' || state === 'error'),
  );
  const words = [
    isStopped && !host && 'stopped',
    branches.size === 1 && [...branches][0],
    host && `on ${host}${stale ? ', stale' : ''}`,
    where,
    review && reviewWords(review),
    counted(children.length, 'agent'),
  ];
  const look = {
    label: oneLine(host ? mesh.slice(host.length + 1) : mesh),
    description: words.filter(Boolean).join(' · '),
    icon: host ? 'remote' : terminal ? 'terminal' : demo ? 'beaker' : 'package',
    context: host || terminal ? 'elsewhere' : `mesh${demo ? ' demo' : ''}${isStopped ? ' stopped' : ''}`,
  };
  return {
    key: `${root} mesh ${mesh}`,
    root,
    look,
    squirrels: children.reduce((sum, row) => sum + row.squirrels, 0),
    mesh,
    children,
  };
}

function messageRow(root: string, message: MessageView, isQuestion: boolean): Row {
  const { id, from, to, delivery, reason, headline } = message;
  const kind = delivery === 'failed' ? 'failed' : isQuestion ? 'question' : delivery === 'delivered' ? 'unread' : 'waiting';
  const looks = {
    failed: { icon: 'error', colour: 'charts.red', description: `not delivered: ${reason}` },
    question: { icon: 'question', colour: 'charts.yellow', description: `${from} asks you` },
    unread: { icon: 'mail', description: `from ${from}` },
    waiting: {
      icon: 'clock',
      description: `for ${to}: ${delivery === 'sent' ? 'on its way' : holdWords(reason ?? 'not-running')}`,
    },
  }[kind];
  const look = {
    ...looks,
    label: oneLine(headline || id, 80),
    description: oneLine(looks.description, 300),
    context: `message ${kind}`,
  };
  return { key: `${root} message ${id}`, root, look, squirrels: 0, message };
}

/** With `several`, the window has more than one workspace, so each mesh says whose it is. */
export function rowsOf(
  snapshot: Snapshot,
  several: boolean,
  { states, byAttention }: Arrangement = { states: [], byAttention: false },
): Row[] {
  const { root, agents, messages, notices, demo, coordination } = snapshot;
  const where = demo ? 'demo, simulated' : several ? basename(root) : undefined;
  const shown = agents.filter(({ state }) => states.length === 0 || states.includes(state));
  const members = new Map<string, AgentView[]>();
  for (const agent of shown.sort((a, b) => (byAttention && mostUrgentFirst(a, b)) || byMesh(a, b))) {
    const ofMesh = members.get(agent.mesh) ?? [];
    ofMesh.push(agent);
    members.set(agent.mesh, ofMesh);
  }
  const meshes = [...members].map(([mesh, its]) => meshRow(snapshot, mesh, its, where));
  const group = (label: string, icon: string, children: Row[]): Row[] => {
    const look = { label, description: where ?? '', icon, context: 'group' };
    return children.length > 0 ? [{ key: `${root} ${label}`, root, look, squirrels: 0, children }] : [];
  };
  const withoutAgent = coordination?.coordinators.filter(({ agent }) => !agents.some(({ id }) => id === agent)) ?? [];

  // What waits for a known agent is on that agent's row. Reports of finished work are not listed: there would be one a task.
  const questions = new Set(notices.flatMap((notice) => (notice.kind === 'question' ? notice.message : [])));
  const isListed = ({ id, delivery, to, type }: MessageView): boolean =>
    delivery === 'failed' ||
    questions.has(id) ||
    (delivery === 'delivered' ? !/^(task-complete|ask)/.test(type) : !agents.some((agent) => agent.id === to && !agent.host));
  const children = messages
    .filter(isListed)
    .slice(-MESSAGE_ROWS)
    .map((message) => messageRow(root, message, questions.has(message.id)));
  const coordinators = withoutAgent.map((coordinator) => coordinatorRow(root, coordinator));
  return [...meshes, ...group('Coordinators', 'type-hierarchy', coordinators), ...group('Messages', 'inbox', children)];
}

/** A badge holds two characters; with more the editor drops it, colour and all. */
export const badgeFor = ({ squirrels, agent }: Row): string =>
  squirrels === 0 ? '●' : agent ? '🐿️' : squirrels < 10 ? `🐿️${squirrels}` : String(Math.min(squirrels, 99));
