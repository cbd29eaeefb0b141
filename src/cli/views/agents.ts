// A snapshot as a terminal shows it.
import type { State } from '../../core/agent/states.ts';
import { ago, counted, duration, oneLine } from '../../core/text.ts';
import type { AgentView, Snapshot, TransitionView } from '../../core/views/snapshot.ts';
import { contextWords, detailRows, leadWords, queueWords } from '../../core/views/summary.ts';
import { remedyFor, stateWords } from '../../core/agent/words.ts';
import { type Cell, type Colour, paint, table } from './table.ts';

const LOOKS: Record<State, { icon: string; colour: Colour; legend: string }> = {
  ready: { icon: '✅', colour: 'green', legend: 'Available for tasks' },
  working: { icon: '⚡', colour: 'blue', legend: 'Processing task' },
  blocked: { icon: '⏸️', colour: 'yellow', legend: 'Waiting for input' },
  distracted: { icon: '🐿️', colour: 'yellow', legend: 'Stuck/needs help' },
  error: { icon: '❌', colour: 'red', legend: 'Crashed/failed' },
  spawned: { icon: '🥚', colour: 'dim', legend: 'Its pane exists' },
  initializing: { icon: '🔄', colour: 'dim', legend: 'Its CLI is starting' },
  completing: { icon: '🏁', colour: 'blue', legend: 'Done, and closing its turn' },
  suspended: { icon: '💤', colour: 'dim', legend: 'Paused by you' },
  killed: { icon: '💀', colour: 'dim', legend: 'Stopped or exited' },
};
const ALWAYS_IN_LEGEND = 5;
const NOTICE_LIMIT = 10;

/** Each of these columns is shown only if some agent has a value for it. */
const OPTIONAL_COLUMNS: [string, (agent: AgentView) => string | undefined][] = [
  ['Branch', ({ branch }) => branch],
  ['Context', (agent) => (agent.context?.window ? contextWords(agent)?.split(' ')[0] : undefined)],
];

function row(agent: AgentView, now: number): Cell[] {
  const { icon, colour } = LOOKS[agent.state];
  const task = agent.currentTask ? `${agent.currentTask} ${oneLine(agent.taskHeadline ?? '', 40)}` : '-';
  return [
    `  ${agent.name}`,
    {
      text: `${icon} ${agent.state}${agent.reason ? ` (${agent.reason})` : ''}${agent.stale ? ', stale' : ''}${agent.quiet ? ', unusually quiet' : ''}${agent.question && !agent.reason ? ', asks' : agent.unread && !agent.reason ? ', unread' : ''}`,
      colour: agent.stale ? 'dim' : colour,
    },
    duration(now - Date.parse(agent.since)),
    task,
    ago(now - Date.parse(agent.lastActivity)),
    String(agent.distractionCount),
  ];
}

function stateCounts(agents: readonly AgentView[]): string {
  const counts = Object.keys(LOOKS).flatMap((state) => {
    const count = agents.filter((agent) => agent.state === state).length;
    return count > 0 ? `${count} ${state}` : [];
  });
  return `${counted(agents.length, 'agent')}: ${counts.join(', ')}`;
}

function legend(agents: readonly AgentView[]): string {
  const shown = Object.entries(LOOKS).filter(
    ([state], index) => index < ALWAYS_IN_LEGEND || agents.some((agent) => agent.state === state),
  );
  return ['State Legend:', ...shown.map(([state, look]) => `  ${look.icon} ${state.padEnd(12)} ${look.legend}`)].join('\n');
}

function notes({ agents, notices, messages }: Snapshot): string {
  const queues = agents.flatMap((agent) => (queueWords(agent) ? `${agent.id}: ${queueWords(agent)}` : []));
  const leads = agents.flatMap((agent) => {
    const isUntold = (agent.unread && agent.ending === 'finished') || agent.waitsForInstructions || agent.wakesAt;
    return isUntold ? `${agent.id}: ${leadWords(agent) ?? agent.gist}` : [];
  });
  const doubts = [...new Set(agents.flatMap(({ doubt }) => doubt ?? []))].map((doubt) => {
    const ids = agents.filter((agent) => agent.doubt === doubt).map(({ id }) => id);
    return `${oneLine(ids.join(', '))}: ${doubt}`;
  });
  const withoutRecipient = messages.filter(({ reason, to }) => reason === 'not-running' && !agents.some(({ id }) => id === to));
  const waiting = [...new Set(withoutRecipient.map(({ to }) => `${to} is not running, and has messages waiting`))];
  const urgent = notices.filter(({ kind }) => kind !== 'message' && kind !== 'problem');
  const unread = notices.filter(({ kind }) => kind === 'message').slice(-3);
  const told = [...urgent.slice(0, NOTICE_LIMIT), ...unread].map(({ text, remedy }) => (remedy ? `${text} → ${remedy}` : text));
  const more = urgent.length > NOTICE_LIMIT ? [`and ${urgent.length - NOTICE_LIMIT} more; see "tx state --json"`] : [];
  return [...told, ...more, ...leads.slice(0, NOTICE_LIMIT), ...queues, ...waiting, ...doubts]
    .map((text) => `• ${oneLine(text, 600)}`)
    .join('\n');
}

export function fleetText(snapshot: Snapshot, whenEmpty: string, now: number): string {
  const { agents } = snapshot;
  const title = snapshot.demo ? paint(`DEMO: simulated agents in ${snapshot.root}. Ctrl-C ends it.`, 'bold') : '';
  const columns = OPTIONAL_COLUMNS.filter(([, valueOf]) => agents.some((agent) => valueOf(agent) !== undefined));
  const tableOf = (members: readonly AgentView[]): string => {
    const groups = [...new Set(members.map(({ mesh }) => mesh))].flatMap((mesh) => [
      [[`📦 ${mesh}`]],
      members
        .filter((agent) => agent.mesh === mesh)
        .map((agent) => [...row(agent, now), ...columns.map(([, valueOf]) => valueOf(agent) ?? '-')]),
    ]);
    return table(
      ['Agent', 'State', 'Duration', 'Task', 'Last Activity', 'Distractions', ...columns.map(([name]) => name)],
      groups,
    );
  };
  const tables = [...new Set(agents.map(({ root }) => root))].map((root) => {
    const heading = root === undefined ? '' : `${paint(oneLine(root, 400), 'bold')}\n`;
    return heading + tableOf(agents.filter((agent) => agent.root === root));
  });
  const parts =
    agents.length > 0
      ? [`${tables.join('\n')}\n${stateCounts(agents)}`, notes(snapshot), legend(agents)]
      : [whenEmpty, notes(snapshot)];
  return [title, ...parts].filter(Boolean).join('\n\n');
}

export const transitionLine = ({ at, from, to, reason, note }: TransitionView): string =>
  oneLine(`${at} ${from ?? 'new'} → ${to}${(reason ?? note) ? ` (${reason ?? note})` : ''}`);

export function agentText(agent: AgentView, now: number): string {
  const { icon, colour } = LOOKS[agent.state];
  const remedy = remedyFor(agent);
  const rows: [string, string][] = [
    ['State', `${icon} ${paint(stateWords(agent), colour)}, for ${duration(now - Date.parse(agent.since))}`],
    ...(remedy ? [['What to do', oneLine(remedy, 400)] as [string, string]] : []),
    ...detailRows(agent),
    ['Last activity', ago(now - Date.parse(agent.lastActivity))],
    ['Log', oneLine(agent.log ?? 'none', 400)],
  ];
  const lines = rows.map(([name, value]) => `  ${`${name}:`.padEnd(15)}${value}`);
  return [
    paint(oneLine(agent.id), 'bold'),
    ...lines,
    '',
    'Recent transitions:',
    ...agent.transitions.map((move) => `  ${transitionLine(move)}`),
  ].join('\n');
}

/** Shows one snapshot after another: redrawn in place in a terminal, and printed at each change into a pipe. */
export function liveView(
  render: (snapshot: Snapshot, now: number) => string,
  inPlace: boolean,
): { show: (snapshot: Snapshot) => void; close(): void } {
  let latest: Snapshot | undefined;
  let printed = '';
  const redraw = (): void => {
    const lines = latest
      ? render(latest, Date.now())
          .split('\n')
          .slice(0, process.stdout.rows || undefined)
      : [];
    process.stdout.write(`\x1b[H${lines.join('\x1b[K\n')}\x1b[J`);
  };
  const ticker = inPlace ? setInterval(redraw, 1000) : undefined;
  if (inPlace) process.stdout.write('\x1b[?1049h');
  return {
    show(snapshot) {
      latest = snapshot;
      if (inPlace) return redraw();
      // The snapshot is rendered at a fixed time and activity, so that only real changes count.
      const still = { ...snapshot, at: '', agents: snapshot.agents.map((agent) => ({ ...agent, lastActivity: agent.since })) };
      const key = render(still, 0);
      if (key !== printed) console.log(render(snapshot, Date.now()));
      printed = key;
    },
    close() {
      clearInterval(ticker);
      if (inPlace) process.stdout.write('\x1b[?1049l');
    },
  };
}
