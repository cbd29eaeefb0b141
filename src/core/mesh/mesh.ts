/** A mesh config, as far as decisions need it. */
export interface Mesh {
  name: string;
  description?: string;
  persistent: boolean;
  agents: MeshAgent[];
  entryPoint: string;
  completionAgent?: string;
  /** agent -> status -> destination -> when to take that route */
  routing: Record<string, Record<string, Record<string, string>>>;
  coordinators?: string[];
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

/** `coder` for `coder-retry-2`. */
export const roleOf = (name: string): string => name.replace(/(-retry-\d+)+$/, '');

/** The config that an agent runs with. A fresh agent for a retry has that of the agent which it stands in for. */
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
const own = <T>(record: Record<string, T> | undefined, key: string): T | undefined =>
  record && Object.hasOwn(record, key) ? record[key] : undefined;

export const routesFrom = (mesh: Mesh | undefined, agent: string): Mesh['routing'][string] => own(mesh?.routing, agent) ?? {};

export const destinations = (mesh: Mesh | undefined, agent: string, status: string): string[] =>
  Object.keys(own(routesFrom(mesh, agent), status) ?? {});
