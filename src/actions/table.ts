// The one table of what a person can do to an agent. The editor, tx, HTTP, other machines and the library all read it.
// It holds only data, so that a client can read it without bundling the supervisor. What an action does is the function
// of the same name in agent-actions.ts.
import type { AgentView } from '../core/views/snapshot.ts';

export interface ActionEntry {
  /** The editor's command is `txSquirrel.<command>`. A test holds package.json to both words. */
  editor: { command: string; title: string };
  /** The help of `tx <action>`. An action without it has no such command. */
  txHelp?: string;
  /** The method of the library's StateManager that asks for the action, if one does. */
  libraryMethod?: string;
  /** Says whether the action is worth offering for an agent. The owner may still refuse it, and then says why. */
  appliesTo: (agent: AgentView) => boolean;
  /** Given a whole mesh, the owner passes over the agents that have no open task. */
  needsTask?: boolean;
  /** The action may be asked of an agent on another machine. */
  remote?: boolean;
  /**
   * A button can be clicked long after it was offered. This names what must not have changed since: the agent's task
   * and process (`work`), or those and its run of distractions (`trouble`). Without it, the editor's offer never expires.
   */
  expiresWith?: 'work' | 'trouble';
  /** The owner wants a confirmation for a running agent that a person started. So does the editor, and for several agents. */
  confirmation?: {
    /** The owner's question, which `tx` and HTTP pass on. */
    question: string;
    /** The editor's dialog warns of this. */
    consequence: string;
    /** The editor asks even about a single agent that we spawned. */
    always?: boolean;
  };
}

export const runsInTmux = ({ state, terminal }: AgentView): boolean => state !== 'killed' && !terminal;
const hasTask = ({ currentTask }: AgentView): boolean => currentTask !== null;
export function hasEndingToDismiss(agent: AgentView): boolean {
  const { currentTask, unread, question, waitsForInstructions, reason, spawned, wasLostWithServer } = agent;
  const isOfTurn = unread || question || waitsForInstructions || reason === 'unfinished' || reason === 'chronic';
  return wasLostWithServer !== undefined || (currentTask === null && Boolean(isOfTurn || (reason === 'crashed' && !spawned)));
}

/** A key is the action's name on the owner's socket, in `tx <action>` and in `POST /api/agents/<id>/<action>`. */
const ENTRIES = {
  nudge: {
    editor: { command: 'nudge', title: 'Nudge' },
    txHelp: 'remind an agent of its task, ask it to carry on, or ask for its status',
    appliesTo: runsInTmux,
    remote: true,
    expiresWith: 'trouble',
  },
  reset: {
    editor: { command: 'reset', title: 'Reset' },
    txHelp: 'start a fresh conversation, and deliver the open task again',
    appliesTo: (agent) => runsInTmux(agent) || agent.spawned,
    remote: true,
    expiresWith: 'trouble',
    confirmation: { question: 'Clear its conversation?', consequence: 'This starts a fresh conversation.' },
  },
  restart: {
    editor: { command: 'restart', title: 'Start Again' },
    txHelp: "start a spawned agent's process again, on its own conversation",
    appliesTo: ({ spawned }) => spawned,
    expiresWith: 'trouble',
  },
  compact: {
    editor: { command: 'compact', title: 'Compact' },
    txHelp: "have an agent's CLI shorten its conversation to a summary",
    appliesTo: runsInTmux,
    expiresWith: 'trouble',
  },
  dismiss: {
    editor: { command: 'dismiss', title: 'Dismiss' },
    txHelp: "mark an agent's last answer as read, and its question, announced step or crash as needing nothing",
    appliesTo: hasEndingToDismiss,
    expiresWith: 'trouble',
  },
  // `tx done` is another thing: an agent's own report.
  done: {
    editor: { command: 'markDone', title: 'Mark Done' },
    libraryMethod: 'clearTask',
    appliesTo: hasTask,
    needsTask: true,
    expiresWith: 'work',
  },
  cancel: {
    editor: { command: 'cancelTask', title: 'Cancel Task' },
    txHelp: 'close the open task without a result, and interrupt its turn',
    appliesTo: hasTask,
    needsTask: true,
    expiresWith: 'work',
  },
  suspend: {
    editor: { command: 'suspend', title: 'Suspend' },
    txHelp: 'type nothing into an agent, and stop its timers',
    appliesTo: (agent) => runsInTmux(agent) && agent.state !== 'suspended',
  },
  resume: {
    editor: { command: 'resume', title: 'Resume' },
    txHelp: 'undo suspend',
    appliesTo: ({ state }) => state === 'suspended',
  },
  stop: {
    editor: { command: 'stop', title: 'Stop' },
    txHelp: 'end an agent',
    appliesTo: (agent) => runsInTmux(agent) || hasTask(agent),
    expiresWith: 'work',
    confirmation: {
      question: 'Close its pane, and all that runs in it?',
      consequence: 'This closes the pane, and cancels any open task.',
      always: true,
    },
  },
} satisfies Record<string, ActionEntry>;

export type AgentAction = keyof typeof ENTRIES;
export const ACTIONS: Record<AgentAction, ActionEntry> = ENTRIES;
export const ACTION_NAMES = Object.keys(ENTRIES) as AgentAction[];

export const REMOTE_ACTIONS = ACTION_NAMES.filter((action) => ACTIONS[action].remote);
