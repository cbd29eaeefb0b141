// The names and types of what the owner's parts share. A part's type picks the ones that it uses.
import type { Machines } from '../core/coordination/service-addresses.ts';
import type { AgentPaths } from '../core/messages/prompts.ts';
import type { TaskContext } from '../core/work/task.ts';
import type { Log } from '../storage/log.ts';
import type { LedgerTables } from '../storage/records.ts';
import type { Workspace } from '../storage/workspace.ts';
import type { OwnerEvents } from './events.ts';
import type { LiveConfig } from './live-config.ts';
import type { MeshConfigs } from './mesh-configs.ts';
import type { OwnedLedger } from './owned-ledger.ts';
import type { Problems } from './problems.ts';
import type { Secrets } from './secrets.ts';
import type { TmuxServers } from './tmux-servers.ts';

export interface Runtime {
  workspace: Workspace;
  log: Log;
  events: OwnerEvents;
  problems: Problems;
  /** The ledger's content, in memory. */
  records: LedgerTables;
  /** Stores what has changed in the records. */
  ledger: OwnedLedger;
  config: LiveConfig;
  meshes: MeshConfigs;
  secrets: Secrets;
  tmux: TmuxServers;
  /** What was last heard of other machines, against which a new message's address is checked. It is empty without Redis. */
  machines: { current?: Machines };
  agentPaths: AgentPaths;
  /** The agents whose pane is being made, replaced or closed. A look that overlaps with that says nothing about them. */
  launching: Set<string>;
  /** Returns false once the lock or the workspace is gone, when another process may be the owner. */
  mayAct: () => boolean;
  /** Returns what the core needs for a decision about messages at this moment. */
  messageContext: () => TaskContext;
}
