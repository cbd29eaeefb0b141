// Keeps this workspace's claims on adopted agents current, and says which agents are another workspace's.
import { join } from 'node:path';
import type { Agent, Place } from '../core/agent/agent.ts';
import { type Claim, type ClaimStrength, hasStrongerClaim, type Hold, holdOn, paneKey } from '../core/agent/claims.ts';
import { messageOf } from '../core/errors.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { claimsPath, othersClaims, writeClaims } from '../storage/claims.ts';
import { attempt, readBounded, statOf } from '../system/files.ts';
import type { Pane } from '../system/panes.ts';
import { placeOf } from './adoption.ts';

const isRunning = (pid: number | undefined): boolean =>
  pid !== undefined && pid > 0 && attempt(() => process.kill(pid, 0)) === true;

export type ClaimsDeps = Pick<Runtime, 'workspace' | 'log' | 'problems' | 'records'>;

export class Claims {
  readonly #submodule: boolean;
  /** The other workspaces' bids, by pane and pid. */
  readonly #bids = new Map<string, ClaimStrength[]>();
  /** The panes that were left to another workspace at the last look. */
  readonly #ceded = new Set<string>();
  #published: string | undefined;

  constructor(private readonly deps: ClaimsDeps) {
    const pointer = attempt(() => readBounded(join(deps.workspace.root, '.git'), 4096)?.toString());
    this.#submodule = /^gitdir: .*\/modules\//.test(pointer ?? '');
  }

  /**
   * Begins a look, by giving up the agents that are now another workspace's. Those that have work open here too are
   * `contested`, and must be left alone. The `ceded` panes are to be searched again, as their supervisor may have gone.
   */
  settle(socket: string, panes: readonly Pane[]): { contested: Set<string>; ceded: Set<Pane> } {
    const { deps } = this;
    this.#readOthers();
    const contested = new Set<string>();
    let problem: string | undefined;
    for (const agent of deps.records
      .agents()
      .filter(({ place, launch, ended }) => place.socket === socket && !launch && !ended)) {
      const rival = agent.process && this.#rivalFor(agent.place, agent.process.pid, agent);
      if (rival === undefined) continue;
      if (this.#holdOn(agent) === 'busy') {
        contested.add(agent.id);
        problem = `${agent.id} also has work open in ${rival}, which supervises it. Nothing is typed from here until that is done.`;
      } else {
        deps.log('info', 'monitor', `${agent.id}: now supervised in ${rival}`);
        deps.records.removeAgent(agent.id);
        this.#ceded.add(paneKey(agent.place));
      }
    }
    deps.problems.set(`contested ${socket}`, 'monitor', problem);
    const ceded = new Set<Pane>();
    for (const pane of this.#ceded.size > 0 ? panes : []) if (this.#ceded.delete(paneKey(placeOf(socket, pane)))) ceded.add(pane);
    return { contested, ceded };
  }

  /** Whether a process that we have just found is to be left to another workspace. */
  cedes(place: Place, pid: number, agent?: Agent): boolean {
    const isTheirs = this.#rivalFor(place, pid, agent) !== undefined;
    if (isTheirs) this.#ceded.add(paneKey(place));
    return isTheirs;
  }

  #readOthers(): void {
    this.#bids.clear();
    for (const { claims, root, submodule, supervisor } of othersClaims(this.deps.workspace)) {
      if (!statOf(root) || root === this.deps.workspace.root) continue;
      const bidder = { root, submodule, supervisor: isRunning(supervisor) ? supervisor : undefined };
      for (const { pane, pid, hold } of claims) {
        const key = `${pane} ${pid}`;
        this.#bids.set(key, [...(this.#bids.get(key) ?? []), { ...bidder, hold }]);
      }
    }
  }

  /** The root of the workspace that has a better claim on this process. `agent` is our own record of it. */
  #rivalFor(place: Place, pid: number, agent?: Agent): string | undefined {
    const bids = this.#bids.get(`${paneKey(place)} ${pid}`);
    const ours = { root: this.deps.workspace.root, submodule: this.#submodule, supervisor: process.pid };
    return bids?.find((bid) => hasStrongerClaim(bid, { ...ours, hold: this.#holdOn(agent) }))?.root;
  }

  #holdOn(agent: Agent | undefined): Hold {
    return holdOn(agent, agent !== undefined && this.deps.records.pendingFor(agent.id).length > 0);
  }

  publish({ running }: { running: boolean }): void {
    const { workspace, records } = this.deps;
    const claims = records.agents().flatMap((agent): Claim[] => {
      if (agent.launch || agent.ended || !agent.process) return [];
      const { pid, birth } = agent.process;
      return [{ id: agent.id, pane: paneKey(agent.place), pid, birth, hold: this.#holdOn(agent) }];
    });
    const claimant = { root: workspace.root, submodule: this.#submodule, supervisor: running ? process.pid : undefined, claims };
    const text = JSON.stringify(claimant);
    if (text === this.#published && (claims.length === 0 || statOf(claimsPath(workspace)))) return;
    try {
      writeClaims(workspace, claimant);
      this.#published = text;
      this.deps.problems.set('claims', 'monitor', undefined);
    } catch (error) {
      const cause = messageOf(error).split(',')[0];
      const problem = `${claimsPath(workspace)} cannot be written (${cause}), so a workspace around this one may adopt the same agents.`;
      this.deps.problems.set('claims', 'monitor', `${problem} Free some space or check the permissions.`);
    }
  }
}
