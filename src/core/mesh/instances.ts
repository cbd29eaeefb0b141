// Which instance of a mesh a spawn means, and which of its agents.
import type { Agent } from '../agent/agent.ts';
import { UserError } from '../errors.ts';
import type { Mesh } from './mesh.ts';

/** The name of the only agent of a mesh that has no config. */
export const DEFAULT_AGENT = 'agent';

export const wasLost = (agent: Agent): boolean => agent.ended === 'crashed' || agent.ended === 'vanished';

/** Returns the instance that runs; else the one that a crash or reboot ended; else the last that was stopped. */
export function findInstance(agents: readonly Agent[], mesh: string): string | undefined {
  const spawned = agents.filter((agent) => agent.launch);
  if (spawned.some((agent) => agent.mesh === mesh && agent.launch?.template !== mesh)) return mesh;
  const members = spawned.filter((agent) => agent.launch?.template === mesh);
  for (const group of [members.filter((agent) => !agent.ended), members.filter(wasLost)]) {
    const instances = [...new Set(group.map((agent) => agent.mesh))];
    if (instances.length > 1) {
      throw new UserError(
        'ambiguous',
        `"${mesh}" matches ${instances.join(', ')}.`,
        'Name one of them, or add --new for another.',
      );
    }
    if (instances.length === 1) return instances[0];
  }
  return members.toSorted((a, b) => b.since - a.since)[0]?.mesh;
}

/** Returns the names of the agents that a spawn of a whole mesh should leave running. */
export function wholeMesh(members: readonly Agent[], config: Mesh | undefined): string[] {
  const wanted = members.filter((agent) => !agent.ended || wasLost(agent));
  const known = wanted.length > 0 || config ? wanted : members;
  const names = new Set([...(config?.agents ?? []), ...known].map((agent) => agent.name));
  return names.size > 0 ? [...names] : [DEFAULT_AGENT];
}

export const sessionName = (instance: string, name: string): string => (instance === name ? name : `${instance}-${name}`);
