// The library's StateManager. It passes each call to the workspace's one supervisor, whichever process that is.
import { ACTIONS } from '../actions/table.ts';
import type { Client } from '../api/client.ts';
import { findTask, listTasks } from '../api/task-lookup.ts';
import { TASK_EVENTS } from '../core/work/events.ts';
import { AGENT_EVENTS } from '../core/agent/events.ts';
import { STATES } from '../core/agent/states.ts';
import { UserError } from '../core/errors.ts';
import { isObject, type Json, jsonText } from '../core/json.ts';
import { matching, resolveOne } from '../core/messages/address.ts';
import type { Declaration } from '../core/requests.ts';
import type { AgentView } from '../core/views/snapshot.ts';
import { tmuxSocket } from '../storage/workspace.ts';
import type { Activity, AgentState, EventName, State, StateManager, Task, TaskEventName } from './api.d.ts';
import { type AskOwner, Subscription } from './subscription.ts';

/** The public types pair each event's name with its listener, and here any of them will do. */
type Listener = (event: never) => void;
type AnyEventName = EventName | TaskEventName;

const EVENT_NAMES = [...AGENT_EVENTS, ...TASK_EVENTS];

function stateOf(agent: AgentView): AgentState {
  const { id, state, reason, since, lastActivity, sessionName, currentTask, transitions } = agent;
  const last = transitions.findLast(({ aside }) => !aside);
  const metadata = {
    ...agent.metadata,
    cli: agent.cli,
    distractionCount: agent.distractionCount,
    inactiveCount: agent.nudges ?? 0,
    taskHeadline: agent.taskHeadline,
    taskStarted: agent.taskStarted ?? null,
    lastTransition: last ? `${last.from}->${last.to}` : null,
    host: agent.host ?? null,
  };
  return { agentId: id, state, reason, since, lastActivity, sessionName, currentTask, metadata, transitions };
}

/** Callers in plain JavaScript can pass anything, so each string is checked. */
function checkedText(name: string, value: unknown): string {
  if (typeof value === 'string' && value !== '') return value;
  throw new UserError('usage', `${name} must be a string that is not empty.`);
}

/** Returns what a caller has passed beyond the keys that mean something to us, as far as JSON can hold it. */
function ownKeys(given: unknown, ours: string[]): Json | undefined {
  const entries = Object.entries(isObject(given) ? given : {}).filter(([key, value]) => !ours.includes(key) && jsonText(value));
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

export class Manager implements StateManager {
  #listeners: { event: AnyEventName; listener: Listener; once: boolean }[] = [];
  #subscription: Subscription | undefined;

  constructor(
    private readonly askOwner: AskOwner,
    /** Throws if nothing may be changed. */
    private readonly checkMayAct: () => void = () => {},
  ) {}

  async initializeAgent(agentId: string, sessionName: string): Promise<AgentState> {
    const session = checkedText('sessionName', sessionName);
    return this.#declare(({ workspace }) => ({
      kind: 'agent',
      target: checkedText('agentId', agentId),
      session,
      socket: tmuxSocket(workspace.env),
    }));
  }

  async transitionState(
    agentId: string,
    newState: State,
    metadata?: { note?: string; waitingFor?: string },
  ): Promise<AgentState> {
    if (!STATES.includes(newState))
      throw new UserError('usage', `${JSON.stringify(newState)} is no state.`, `Use one of ${STATES.join(', ')}.`);
    return this.#declare(() => ({
      kind: 'state',
      target: checkedText('agentId', agentId),
      state: newState,
      note: metadata?.note,
      waitingFor: metadata?.waitingFor,
      metadata: ownKeys(metadata, ['note', 'waitingFor']),
    }));
  }

  async updateTask(agentId: string, taskId: string, taskInfo?: string | { headline?: string }): Promise<AgentState> {
    const headline = (typeof taskInfo === 'string' ? taskInfo : taskInfo?.headline) || taskId;
    return this.#declare(() => ({
      kind: 'task',
      target: checkedText('agentId', agentId),
      id: checkedText('taskId', taskId),
      text: headline,
      metadata: ownKeys(taskInfo, ['headline']),
    }));
  }

  /** It is no error if the agent has no task to finish: its state is returned as it is. */
  async clearTask(agentId: string): Promise<AgentState> {
    this.checkMayAct();
    const agent = resolveOne(await this.#agents(), checkedText('agentId', agentId));
    if (ACTIONS.done.appliesTo(agent))
      await this.#call((client) => client.call('act', { action: 'done', target: agent.id, confirmed: false }));
    return stateOf(resolveOne(await this.#agents(), agent.id));
  }

  async updateActivity(agentId: string): Promise<AgentState> {
    return this.#declare(() => ({ kind: 'activity', target: checkedText('agentId', agentId) }));
  }

  async checkAgentActivity(agentId: string): Promise<Activity> {
    await this.#call((client) => client.call('look', { wait: true }));
    const state = stateOf(resolveOne(await this.#agents(), checkedText('agentId', agentId)));
    return {
      active: state.state === 'working' || state.state === 'completing',
      idleMs: Math.max(0, Date.now() - Date.parse(state.lastActivity)),
      state,
    };
  }

  async getState(agentId: string): Promise<AgentState | null> {
    const found = matching(await this.#agents(), checkedText('agentId', agentId));
    return found.length > 0 ? stateOf(resolveOne(found, agentId)) : null;
  }

  async getMeshState(mesh: string): Promise<AgentState[]> {
    // An address can also be an agent's bare name, which is no mesh.
    return matching(await this.#agents(), checkedText('mesh', mesh))
      .filter((agent) => agent.mesh.startsWith(mesh))
      .map(stateOf);
  }

  async getAllStates(): Promise<AgentState[]> {
    return (await this.#agents()).map(stateOf);
  }

  async addTask(text: string, options: Parameters<StateManager['addTask']>[1] = {}): Promise<Task> {
    this.checkMayAct();
    const { to, after, maxAttempts, tokenBudget } = options;
    return this.#call((client) =>
      client.call('addTask', { text: checkedText('text', text), to, after, maxAttempts, tokenBudget }),
    );
  }

  async getTask(taskId: string): Promise<(Task & { text: string }) | null> {
    try {
      return await this.#call((client) => findTask(client, checkedText('taskId', taskId)));
    } catch (error) {
      if (error instanceof UserError && error.code === 'not-found') return null;
      throw error;
    }
  }

  async getTasks({ archived = false } = {}): Promise<Task[]> {
    return this.#call((client) => listTasks(client, { archived }));
  }

  on(event: AnyEventName, listener: Listener): this {
    return this.#add(event, listener, false);
  }

  once(event: AnyEventName, listener: Listener): this {
    return this.#add(event, listener, true);
  }

  off(event: AnyEventName, listener: Listener): this {
    this.#listeners = this.#listeners.filter((each) => each.event !== event || each.listener !== listener);
    if (this.#listeners.length === 0) this.close();
    return this;
  }

  close(): void {
    this.#subscription?.close();
    this.#listeners = [];
    this.#subscription = undefined;
  }

  #add(event: AnyEventName, listener: Listener, once: boolean): this {
    if (!EVENT_NAMES.includes(event))
      throw new UserError('usage', `${JSON.stringify(event)} is no event.`, `Use one of ${EVENT_NAMES.join(', ')}.`);
    this.#listeners.push({ event, listener, once });
    this.#subscription ??= new Subscription(this.askOwner, (heard) => {
      for (const each of this.#listeners.filter((candidate) => candidate.event === heard.type)) {
        if (each.once) this.off(each.event, each.listener);
        // Each listener runs on its own, so that one that throws stops neither the others nor the stream.
        queueMicrotask(() => each.listener(heard as never));
      }
    });
    return this;
  }

  async #call<T>(request: (client: Client) => Promise<T>): Promise<T> {
    await this.#subscription?.opened;
    return this.askOwner(request);
  }

  async #agents(): Promise<AgentView[]> {
    return (await this.#call((client) => client.state())).agents;
  }

  async #declare(declaration: (client: Client) => Declaration): Promise<AgentState> {
    this.checkMayAct();
    return stateOf(await this.#call((client) => client.call('declare', declaration(client))));
  }
}
