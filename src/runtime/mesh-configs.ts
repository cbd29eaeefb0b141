// The mesh configs that routing goes by. That of a mesh that runs is copied to the ledger, so it outlasts its file.
import type { Agent } from '../core/agent/agent.ts';
import { messageOf } from '../core/errors.ts';
import { wasLost } from '../core/mesh/instances.ts';
import type { Mesh } from '../core/mesh/mesh.ts';
import { templateOfAgent } from '../core/messages/address.ts';
import { meshConfigPath, readMesh } from '../storage/mesh-config.ts';
import type { LedgerTables } from '../storage/records.ts';
import type { Workspace } from '../storage/workspace.ts';
import { stampOf, statOf } from '../system/files.ts';
import type { Problems } from './problems.ts';

/** An agent that a crash took, or that has a task, will be started again and go on along its routes. */
const needsRoutes = (agent: Agent): boolean =>
  !agent.ended || (agent.launch !== undefined && wasLost(agent)) || (agent.ended !== 'stopped' && agent.task !== undefined);

export class MeshConfigs {
  readonly #read = new Map<string, { stamp: string; mesh: Mesh | undefined }>();

  constructor(private readonly deps: { workspace: Workspace; records: LedgerTables; problems: Problems }) {}

  /** While the file is broken, the last one that could be read stands. While it is gone, that holds for a mesh that runs. */
  readonly get = (name: string): Mesh | undefined => {
    const { workspace, records } = this.deps;
    const path = meshConfigPath(workspace, name);
    const stamp = /^[\w-]+$/.test(name) ? stampOf(statOf(path)) : '';
    const known = this.#read.get(name);
    const kept = records.meshes.get(name);
    if (stamp === known?.stamp) return known.mesh;
    if (stamp === '' && !known && !kept) return undefined;

    let mesh = known?.mesh ?? kept;
    let problem: string | undefined;
    try {
      const found = readMesh(workspace, name);
      mesh = found ?? kept;
      if (!found && kept)
        problem = `${path} has gone, and the mesh that runs keeps its routes. Put the file back, or end them with "tx stop ${name}".`;
    } catch (error) {
      problem = messageOf(error);
    }
    this.#read.set(name, { stamp, mesh });
    this.#setProblem(name, problem);
    return mesh;
  };

  /** Keeps the configs of the meshes that run, and lets go of the others. Each look calls it. */
  refresh(): void {
    const { records } = this.deps;
    const members = records.agents().filter((agent) => agent.enlisted && needsRoutes(agent));
    const running = new Set(members.map((agent) => templateOfAgent(agent, this.get)));
    for (const name of running) {
      const mesh = this.get(name);
      if (mesh && mesh !== records.meshes.get(name)) records.meshes.put(name, mesh);
    }
    for (const name of records.meshes.keys()) {
      if (running.has(name)) continue;
      records.meshes.put(name, null);
      if (this.#read.get(name)?.stamp !== '') continue;
      this.#read.delete(name);
      this.#setProblem(name, undefined);
    }
  }

  #setProblem(name: string, text: string | undefined): void {
    this.deps.problems.set(`mesh ${name}`, 'config', text);
  }
}
