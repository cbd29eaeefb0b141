// In a large fleet nearly every row of a snapshot is as it was in the last, so a stream sends only the others.
import type { AgentView, Snapshot } from './snapshot.ts';

export interface Delta extends Omit<Snapshot, 'agents' | 'tasks'> {
  /** It is there only if one of them has changed. */
  tasks?: Snapshot['tasks'];
  changed: AgentView[];
  /** Every agent's id, if agents have come, gone or moved. */
  order?: string[];
}

const same = (a: unknown, b: unknown): boolean => a === b || JSON.stringify(a) === JSON.stringify(b);

const sameRow = (a: AgentView, b: AgentView | undefined): boolean => a.lastActivity === b?.lastActivity && same(a, b);

const byId = (agents: readonly AgentView[]): Map<string, AgentView> => new Map(agents.map((agent) => [agent.id, agent]));

/** Returns undefined if nothing but the time differs. */
export function deltaBetween(before: Snapshot, { agents, tasks, ...rest }: Snapshot): Delta | undefined {
  const moved = agents.length !== before.agents.length || agents.some(({ id }, index) => id !== before.agents[index]?.id);
  const known = moved ? byId(before.agents) : undefined;
  const changed = agents.filter((agent, index) => !sameRow(agent, known ? known.get(agent.id) : before.agents[index]));
  const { agents: _agents, tasks: tasksBefore, ...was } = before;
  const changedTasks = tasks === tasksBefore ? undefined : tasks;
  if (!moved && changed.length === 0 && !changedTasks && same({ ...was, at: '' }, { ...rest, at: '' })) return undefined;
  return { ...rest, tasks: changedTasks, changed, order: moved ? agents.map(({ id }) => id) : undefined };
}

/** A row that has not changed stays the same object. */
export function applyDelta(before: Snapshot, { changed, order, tasks = before.tasks, ...others }: Delta): Snapshot {
  const rest = { ...others, tasks };
  const changedById = byId(changed);
  if (!order) return { ...rest, agents: before.agents.map((agent) => changedById.get(agent.id) ?? agent) };
  const known = byId(before.agents);
  return { ...rest, agents: order.flatMap((id) => changedById.get(id) ?? known.get(id) ?? []) };
}
