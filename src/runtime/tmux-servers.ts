import { basename } from 'node:path';
import type { LedgerState } from '../core/messages/message.ts';
import { inheritable } from '../adapters/environment.ts';
import type { Workspace } from '../storage/workspace.ts';
import { findProgram } from '../system/files.ts';
import { Tmux } from '../system/tmux.ts';

/** Returns what we write on a pane that we start, by which its agent is known even if the ledger is lost. */
export const paneTag = (workspace: Workspace, agentId: string): string => `${basename(workspace.private)}:${agentId}`;

const hasTmux = (path: string | undefined): boolean => findProgram('tmux', path) !== undefined;

/** Reaches the tmux servers that a workspace's agents run in. */
export class TmuxServers {
  constructor(
    private readonly ownEnv: NodeJS.ProcessEnv,
    private readonly records: Pick<LedgerState, 'agents'>,
  ) {}

  /** An editor's PATH may lack tmux, so the PATH of whoever spawned an agent is used then. */
  at(socket: string, callerEnv = this.ownEnv): Tmux {
    const env = inheritable(callerEnv);
    const PATH = hasTmux(env.PATH) ? env.PATH : this.records.agents().find(({ launch }) => hasTmux(launch?.path))?.launch?.path;
    return new Tmux(socket, { ...env, PATH });
  }
}
