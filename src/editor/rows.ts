// What the tree shows, as plain data that can be compared with what it showed before.
import { basename } from 'node:path';
import { holdWords } from '../core/outbox.ts';
import type { AgentView, MessageView, Snapshot } from '../core/snapshot.ts';
import type { State } from '../core/states.ts';
import { rowWords } from '../core/summary.ts';
import { counted, oneLine } from '../core/text.ts';

export interface Row {
  key: string;
  root: string;
  /** All that the row's own element shows. It is redrawn only when this changes. */
  look: { label: string; description: string; icon: string; colour?: string; context: string };
  /** How many distracted agents it stands for. */
  squirrels: number;
  agent?: AgentView;
  message?: MessageView;
  mesh?: string;
  children?: Row[];
}

/** Our own, because the theme's `charts.orange` is translucent and makes a row hard to read. */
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

function agentRow(root: string, agent: AgentView): Row {
  const context = `agent ${agent.state}${agent.currentTask ? ' task' : ''}${agent.hasPane ? ' pane' : ''}`;
  const look = { label: oneLine(agent.name), description: rowWords(agent), ...STATE_ICONS[agent.state], context };
  return { key: `${root} agent ${agent.id}`, root, look, squirrels: Number(agent.state === 'distracted'), agent };
}

function messageRow(root: string, message: MessageView, isQuestion: boolean): Row {
  const { id, from, to, delivery, reason, headline } = message;
  const kind = delivery === 'failed' ? 'failed' : isQuestion ? 'question' : delivery === 'delivered' ? 'news' : 'waiting';
  const looks = {
    failed: { icon: 'error', colour: 'charts.red', description: `not delivered: ${reason}` },
    question: { icon: 'question', colour: 'charts.yellow', description: `${from} asks you` },
    news: { icon: 'mail', description: `from ${from}` },
    waiting: { icon: 'clock', description: `for ${to}: ${holdWords(reason ?? 'not-running')}` },
  }[kind];
  const look = {
    ...looks,
    label: oneLine(headline || id, 80),
    description: oneLine(looks.description, 300),
    context: `message ${kind}`,
  };
  return { key: `${root} message ${id}`, root, look, squirrels: 0, message };
}

/** `several`: the window has more than one workspace, so each mesh says whose it is. */
export function rowsOf({ root, agents, messages, notices, demo }: Snapshot, several: boolean): Row[] {
  const where = demo ? 'demo, simulated' : several ? basename(root) : undefined;
  const meshes = [...new Set(agents.map((agent) => agent.mesh))]
    .sort((a, b) => a.localeCompare(b))
    .map((mesh): Row => {
      const children = agents.filter((agent) => agent.mesh === mesh).map((agent) => agentRow(root, agent));
      const description = [where, counted(children.length, 'agent')].filter(Boolean).join(' · ');
      const look = { label: oneLine(mesh), description, icon: demo ? 'beaker' : 'package', context: demo ? 'mesh demo' : 'mesh' };
      return {
        key: `${root} mesh ${mesh}`,
        root,
        look,
        squirrels: children.reduce((sum, row) => sum + row.squirrels, 0),
        mesh,
        children,
      };
    });

  // What waits for a known agent is on that agent's row. Reports of finished work are not listed: there would be one a task.
  const questions = new Set(notices.flatMap((notice) => (notice.kind === 'question' ? notice.message : [])));
  const isListed = ({ id, delivery, to, type }: MessageView): boolean =>
    delivery === 'failed' ||
    questions.has(id) ||
    (delivery === 'delivered' ? !/^(task-complete|ask)/.test(type) : !agents.some((agent) => agent.id === to));
  const children = messages
    .filter(isListed)
    .slice(-MESSAGE_ROWS)
    .map((message) => messageRow(root, message, questions.has(message.id)));
  const look = { label: 'Messages', description: where ?? '', icon: 'inbox', context: 'messages' };
  return children.length > 0 ? [...meshes, { key: `${root} messages`, root, look, squirrels: 0, children }] : meshes;
}

/** A badge holds two characters; with more the editor drops it, colour and all. */
export const badgeFor = ({ squirrels, agent }: Row): string =>
  agent ? '🐿️' : squirrels < 10 ? `🐿️${squirrels}` : String(Math.min(squirrels, 99));
