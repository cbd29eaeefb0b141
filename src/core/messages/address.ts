// How agents are named, and which agents an address means.
import type { Agent } from '../agent/agent.ts';
import { UserError } from '../errors.ts';
import type { Mesh } from '../mesh/mesh.ts';

/** A spawned agent's record has its mesh's name in `launch`, and its view has it in `template`. */
export type Member = Pick<Agent, 'mesh' | 'launch'> & { template?: string };
export type Addressable = Member & Pick<Agent, 'id' | 'name' | 'state'>;

/** How the person is written in a wait or as a recipient. */
export const PERSON = 'user';
/** The sender of what the supervisor itself has to say. */
export const SUPERVISOR = 'tx';

const NAME = /^[A-Za-z0-9_][A-Za-z0-9_-]{0,47}$/;

export const isName = (name: string): boolean => NAME.test(name);

/** Whether spawning could ever make an agent with this address. */
export const couldExist = (address: string): boolean =>
  address.split('/').length <= 2 && address.split('/').every((part) => isName(templateOf(part)));

/** Names become tmux sessions and file names, where dots, spaces and `#(...)` all mean something else. */
export function checkName(kind: string, name: string): void {
  if (isName(name)) return;
  const mended = name
    .replace(/[^A-Za-z0-9_]+/g, '-')
    .replace(/^-|-$/g, '')
    .slice(0, 48);
  const remedy = `Use up to 48 letters, digits, "-" and "_", such as "${mended || kind}".`;
  throw new UserError('usage', `${JSON.stringify(name)} cannot name ${kind === 'agent' ? 'an' : 'a'} ${kind}.`, remedy);
}

export const isPerson = (address: string): boolean => /^(user|human|person)(\/\1)?$/i.test(address);
export const isCore = (address: string): boolean => /^core(\/core)?$/i.test(address);

/**
 * Whether an address is `host:mesh/agent` on another machine, or a part of the supervisor. Neither tmux nor we allow a colon
 * in a name.
 */
export const isElsewhere = (address: string): boolean => /^[\w.-]+:\S/.test(address);

/** Whether an address is a part of this supervisor that takes messages: a coordinator's queue, or a review loop. */
export const isService = (address: string): boolean => /^(coord|review):/.test(address);

/**
 * Returns a mesh's name without what looks like an instance id. It is a guess, since a name can end like one:
 * `sprint-202612`.
 */
export const templateOf = (mesh: string): string => mesh.replace(/-[0-9a-f]{6}$/, '');

/** Returns the name of an agent's mesh without the instance id. Only for an agent that we did not start is it a guess. */
export function templateOfAgent({ mesh, launch, template }: Member, meshOf?: (template: string) => Mesh | undefined): string {
  return launch?.template ?? template ?? (meshOf?.(mesh) ? mesh : templateOf(mesh));
}

/** Returns the same for a mesh's name in an address, which means an instance only if an agent is in one of that name. */
export function templateAmong(agents: readonly Member[], mesh: string, meshOf?: (template: string) => Mesh | undefined): string {
  const members = agents.filter((agent) => agent.mesh === mesh);
  const member = members.find(({ launch }) => launch) ?? members[0];
  return member ? templateOfAgent(member, meshOf) : mesh;
}

/** A dead agent's name is only meant when no living one has it. */
function preferLiving<T extends Addressable>(matches: T[]): T[] {
  const living = matches.filter((agent) => agent.state !== 'killed');
  return living.length > 0 ? living : matches;
}

/** Returns the agents that an address can mean: an id, `mesh/agent`, a whole mesh, or a bare agent name. */
export function matching<T extends Addressable>(all: readonly T[], address: string): T[] {
  // Another machine's agent is only meant when its host is named.
  const host = isElsewhere(address) ? address.slice(0, address.indexOf(':') + 1) : '';
  const agents = all.filter(({ mesh }) => (host ? mesh.startsWith(host) : !mesh.includes(':')));
  const slash = address.indexOf('/');
  const mesh = slash < 0 ? address : address.slice(0, slash);
  const name = slash < 0 ? undefined : address.slice(slash + 1);
  const named = name === undefined ? agents : agents.filter((agent) => agent.name === name);
  const exact = named.filter((agent) => agent.mesh === mesh);
  if (exact.some((agent) => mesh !== templateOfAgent(agent) || agent.state !== 'killed')) return exact;

  const tests = [
    (agent: T) => templateOfAgent(agent) === mesh,
    (agent: T) => mesh.startsWith(`${templateOfAgent(agent)}-`) && agent.mesh.startsWith(mesh),
    (agent: T) => name === undefined && host + agent.name === mesh,
  ];
  for (const test of tests) {
    const found = named.filter(test);
    const meshes = new Set(preferLiving(found).map((agent) => agent.mesh));
    if (found.length > 0) return found.filter((agent) => meshes.has(agent.mesh));
  }
  return [];
}

export const ambiguous = (address: string, matches: readonly Addressable[]): UserError =>
  new UserError('ambiguous', `"${address}" matches ${matches.map((agent) => agent.id).join(', ')}.`, 'Name one of them in full.');

/** Returns the one agent that an address means, or all agents of the one mesh that it means. */
export function resolveAll<T extends Addressable>(agents: readonly T[], address: string): [T, ...T[]] {
  const [first, ...others] = matching(agents, address);
  if (!first) {
    const known = agents.slice(0, 8).map((agent) => agent.id);
    const remedy = known.length > 0 ? `Known agents: ${known.join(', ')}; "tx state" lists all.` : 'Start one with "tx spawn".';
    throw new UserError('not-found', `No agent matches ${JSON.stringify(address)}.`, remedy);
  }
  if (others.some((agent) => agent.mesh !== first.mesh)) throw ambiguous(address, [first, ...others]);
  return [first, ...others];
}

export function resolveOne<T extends Addressable>(agents: readonly T[], address: string): T {
  const all = resolveAll(agents, address);
  const [only = all[0], ...others] = preferLiving(all);
  if (others.length > 0) throw ambiguous(address, [only, ...others]);
  return only;
}
