/** A mesh config, as far as decisions need it. */
export interface Mesh {
  name: string;
  description?: string;
  persistent: boolean;
  agents: MeshAgent[];
  entryPoint: string;
  completionAgent?: string;
  /** The keys are, in turn, an agent, a status and a destination. The value says when to take that route. */
  routing: Record<string, Record<string, Record<string, string>>>;
  coordinators?: string[];
  sharesWorktree?: boolean;
  reviewLoop?: ReviewLoop;
}

export interface ReviewLoop {
  implementers: string[];
  validators: string[];
  productOwner?: string;
  confidence: number;
  consensus: number;
  maxRounds: number;
}

export const reviewAddress = (instance: string): string => `review:${instance}`;

/** Returns an agent's name without its retry suffix: `coder` for `coder-retry-2`. */
export const roleOf = (name: string): string => name.replace(/(-retry-\d+)+$/, '');

/** Returns the config that an agent runs with. A fresh agent for a retry has that of the agent which it stands in for. */
export const memberOf = (mesh: Mesh | undefined, name: string): MeshAgent | undefined =>
  mesh?.agents.find((agent) => agent.name === name) ?? mesh?.agents.find((agent) => agent.name === roleOf(name));

export interface MeshAgent {
  name: string;
  cli?: string;
  model?: string;
  prompt?: string;
  /** The text of its `task.md`, given to an entry point that is started without a task. */
  task?: string;
}

/** Agents choose these keys, so `constructor` must not find anything. */
const ownValue = <T>(record: Record<string, T> | undefined, key: string): T | undefined =>
  record && Object.hasOwn(record, key) ? record[key] : undefined;

export const routesFrom = (mesh: Mesh | undefined, agent: string): Mesh['routing'][string] =>
  ownValue(mesh?.routing, agent) ?? {};

export const destinations = (mesh: Mesh | undefined, agent: string, status: string): string[] =>
  Object.keys(ownValue(routesFrom(mesh, agent), status) ?? {});
