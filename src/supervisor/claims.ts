// This keeps the workspace's claims on adopted agents current, and says which agents are another workspace's.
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

/** A claim is made of these fields of an agent, and of our hold on it. */
const CLAIMED_FIELDS = ['process', 'place', 'launch', 'ended'] as const;

export type ClaimsDeps = Pick<Runtime, 'workspace' | 'log' | 'problems' | 'records'>;

export class Claims {
  readonly #submodule: boolean;
  /** These are the other workspaces' claims, by pane and pid. */
  readonly #otherClaims = new Map<string, ClaimStrength[]>();
  /** These panes were left to another workspace at the last look. */
  readonly #leftToOthers = new Set<string>();
  #published: string | undefined;
  #mayHaveChanged = true;

  constructor(private readonly deps: ClaimsDeps) {
    const pointer = attempt(() => readBounded(join(deps.workspace.root, '.git'), 4096)?.toString());
    this.#submodule = /^gitdir: .*\/modules\//.test(pointer ?? '');
    deps.records.events.on('agent', (before, after) => {
      this.#mayHaveChanged ||=
        holdOn(before, false) !== holdOn(after, false) || CLAIMED_FIELDS.some((field) => before?.[field] !== after?.[field]);
    });
    deps.records.events.on('delivery', () => {
      this.#mayHaveChanged = true;
    });
  }

  /**
   * Begins a look, by giving up the agents that are now another workspace's. Those that have work open here too are
   * `contested`, and must be left alone. The panes `leftToOthers` are searched again, as their supervisor may have gone.
   */
  giveUpWeakerClaims(socket: string, panes: readonly Pane[]): { contested: Set<string>; leftToOthers: Set<Pane> } {
    const { deps } = this;
    this.#readOthers();
    const contested = new Set<string>();
    let problem: string | undefined;
    const mayBeClaimed = this.#otherClaims.size > 0 ? deps.records.agents() : [];
    for (const agent of mayBeClaimed.filter(({ place, launch, ended }) => place.socket === socket && !launch && !ended)) {
      const otherRoot = agent.process && this.#strongerClaimant(agent.place, agent.process.pid, agent);
      if (otherRoot === undefined) continue;
      if (this.#holdOn(agent) === 'busy') {
        contested.add(agent.id);
        problem = `${agent.id} also has work open in ${otherRoot}, which supervises it. Nothing is typed from here until that is done.`;
      } else {
        deps.log('info', 'monitor', `${agent.id}: now supervised in ${otherRoot}`);
        deps.records.removeAgent(agent.id);
        this.#leftToOthers.add(paneKey(agent.place));
      }
    }
    deps.problems.set(`contested ${socket}`, 'monitor', problem);
    const leftToOthers = new Set<Pane>();
    if (this.#leftToOthers.size > 0) {
      for (const pane of panes) if (this.#leftToOthers.delete(paneKey(placeOf(socket, pane)))) leftToOthers.add(pane);
    }
    return { contested, leftToOthers };
  }

  /** Returns whether a process that we have just found is to be left to another workspace. */
  leavesToOther(place: Place, pid: number, agent?: Agent): boolean {
    const isTheirs = this.#strongerClaimant(place, pid, agent) !== undefined;
    if (isTheirs) this.#leftToOthers.add(paneKey(place));
    return isTheirs;
  }

  #readOthers(): void {
    this.#otherClaims.clear();
    for (const { claims, root, submodule, supervisor } of othersClaims(this.deps.workspace)) {
      if (!statOf(root) || root === this.deps.workspace.root) continue;
      const claimant = { root, submodule, supervisor: isRunning(supervisor) ? supervisor : undefined };
      for (const { pane, pid, hold } of claims) {
        const key = `${pane} ${pid}`;
        this.#otherClaims.set(key, [...(this.#otherClaims.get(key) ?? []), { ...claimant, hold }]);
      }
    }
  }

  /** Returns the root of the workspace that has a stronger claim on this process. `agent` is our own record of it. */
  #strongerClaimant(place: Place, pid: number, agent?: Agent): string | undefined {
    const otherClaims = this.#otherClaims.get(`${paneKey(place)} ${pid}`);
    const ours = { root: this.deps.workspace.root, submodule: this.#submodule, supervisor: process.pid };
    return otherClaims?.find((claim) => hasStrongerClaim(claim, { ...ours, hold: this.#holdOn(agent) }))?.root;
  }

  #holdOn(agent: Agent | undefined): Hold {
    return holdOn(agent, agent !== undefined && this.deps.records.pendingFor(agent.id).length > 0);
  }

  publish({ running }: { running: boolean }): void {
    const { workspace, records } = this.deps;
    if (running && !this.#mayHaveChanged && statOf(claimsPath(workspace))) return;
    const claims = records.agents().flatMap((agent): Claim[] => {
      if (agent.launch || agent.ended || !agent.process) return [];
      const { pid, birth } = agent.process;
      return [{ id: agent.id, pane: paneKey(agent.place), pid, birth, hold: this.#holdOn(agent) }];
    });
    const claimant = { root: workspace.root, submodule: this.#submodule, supervisor: running ? process.pid : undefined, claims };
    const text = JSON.stringify(claimant);
    this.#mayHaveChanged = text !== this.#published;
    if (text === this.#published && (claims.length === 0 || statOf(claimsPath(workspace)))) return;
    try {
      writeClaims(workspace, claimant);
      this.#published = text;
      this.deps.problems.set('claims', 'monitor', undefined);
    } catch (error) {
      const cause = messageOf(error).split(',')[0];
      const problem = `${claimsPath(workspace)} cannot be written (${cause}), so a workspace around this one may supervise the same agents.`;
      this.deps.problems.set('claims', 'monitor', `${problem} Free some space or check the permissions.`);
    }
  }
}
