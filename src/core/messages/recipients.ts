import type { Agent } from '../agent/agent.ts';
import { type Mesh, reviewAddress } from '../mesh/mesh.ts';
import { isCore, isElsewhere, isPerson, isService, matching, PERSON, templateAmong, templateOfAgent } from './address.ts';
import type { Delivery } from './message.ts';

export type MeshLookup = (template: string) => Mesh | undefined;

export type FoundRecipient =
  | { kind: 'person' }
  | { kind: 'elsewhere'; address: string }
  | { kind: 'agent'; agent: Agent }
  /** No such agent exists yet. `address` is what to wait for, and `declared` whether a mesh config has it. */
  | { kind: 'absent'; address: string; declared: boolean }
  | { kind: 'ambiguous'; matches: Agent[] };

const declares = (mesh: Mesh | undefined, name: string): boolean => mesh?.agents.some((agent) => agent.name === name) ?? false;

/** Inside a mesh, `writer` and `research/writer` both mean the sender's own instance. */
function nearSender(address: string, sender: Agent, agents: readonly Agent[], meshOf: MeshLookup): string {
  const template = templateOfAgent(sender, meshOf);
  const name = address.startsWith(`${template}/`) ? address.slice(template.length + 1) : address;
  const exists = agents.some((agent) => agent.mesh === sender.mesh && agent.name === name);
  return exists || declares(meshOf(template), name) ? `${sender.mesh}/${name}` : address;
}

/** Works out whom a message's `to` means. */
export function findRecipient(
  agents: readonly Agent[],
  to: string,
  sender: Agent | undefined,
  meshOf: MeshLookup,
): FoundRecipient {
  if (isPerson(to)) return { kind: 'person' };
  if (isElsewhere(to)) return { kind: 'elsewhere', address: to };
  if (isCore(to)) {
    const core = agents.find((agent) => agent.id === 'core/core' && !agent.ended && agent.id !== sender?.id);
    return core ? { kind: 'agent', agent: core } : { kind: 'person' };
  }
  let address = sender ? nearSender(to, sender, agents, meshOf) : to;
  const entryPoint = address.includes('/') ? undefined : meshOf(templateAmong(agents, address, meshOf))?.entryPoint;
  if (entryPoint) address = `${address}/${entryPoint}`;

  const all = matching(agents, address);
  const living = all.filter((agent) => agent.state !== 'killed');
  const [agent, ...others] = living.length > 0 ? living : all;
  if (agent && others.length === 0) {
    // A short address waits for whichever instance runs next, not for one that has been stopped.
    const waitsForAny = agent.state === 'killed' && agent.launch && agent.id !== address;
    return waitsForAny ? { kind: 'absent', address, declared: true } : { kind: 'agent', agent };
  }
  if (agent && living.length > 0) return { kind: 'ambiguous', matches: living };
  const [mesh = '', name = ''] = address.split('/');
  return {
    kind: 'absent',
    address,
    declared: agent !== undefined || declares(meshOf(templateAmong(agents, mesh, meshOf)), name),
  };
}

export function recipientId(found: FoundRecipient): string | undefined {
  if (found.kind === 'elsewhere') return found.address;
  return found.kind === 'person' ? PERSON : found.kind === 'agent' ? found.agent.id : undefined;
}

/** A task that comes from outside to a mesh with a review loop is for the loop, which then puts the agents to work. */
export function actualRecipient(found: FoundRecipient, { opensTask, from }: Delivery, meshOf: MeshLookup): string | undefined {
  if (found.kind !== 'agent' || !opensTask || !found.agent.launch) return recipientId(found);
  const { mesh, name, id } = found.agent;
  const config = meshOf(found.agent.launch.template);
  const fromInside = from.startsWith(`${mesh}/`) || isService(from);
  return config?.reviewLoop && config.entryPoint === name && !fromInside ? reviewAddress(mesh) : id;
}
