// Constructs the supervisor's loop. Each part's own type says which of the runtime's members it may use.
import type { Agent } from '../core/agent/agent.ts';
import type { Role } from '../core/views/snapshot.ts';
import { Courier, type CourierDeps } from '../delivery/courier.ts';
import { Inbox } from '../delivery/inbox.ts';
import { Intake } from '../delivery/intake.ts';
import { emptyOutboxes } from '../delivery/outboxes.ts';
import type { Runtime } from '../runtime/runtime.ts';
import type { Restart } from '../spawning/restart.ts';
import { restoreText } from '../storage/kept-texts.ts';
import { AgentLoop } from '../supervisor/agent-loop.ts';
import { Claims } from '../supervisor/claims.ts';
import { SupervisorClock } from '../supervisor/clock.ts';
import { pruneLedger } from '../supervisor/housekeeping.ts';
import { noteLostAgents } from '../supervisor/lost-agents.ts';
import { Monitor } from '../supervisor/monitor.ts';
import { Pace } from '../supervisor/pace.ts';
import type { PaneReader } from '../supervisor/pane-reader.ts';
import { PaneTerminal } from '../supervisor/pane-terminal.ts';
import { keepPanesUsable } from '../supervisor/pane-upkeep.ts';
import { Publisher } from '../supervisor/publisher.ts';
import { Supervisor } from '../supervisor/supervisor.ts';
import type { ChangeWatcher } from '../system/change-watcher.ts';
import type { PathWatcher } from '../system/watch.ts';

export interface LoopOptions {
  identity: { role: Role; demo: boolean };
  paneReader: PaneReader;
  /** It watches agents' logs and status files. */
  watcher: PathWatcher;
  /** It watches messages and configs. */
  folderWatcher: ChangeWatcher;
  restart: Restart;
  replacesNudge: (agent: Agent) => boolean;
  beforeTask?: CourierDeps['beforeTask'];
}

/** Returns the parts of the loop that the rest of the owner needs. */
export function buildLoop(runtime: Runtime, options: LoopOptions) {
  const { identity, paneReader, watcher, folderWatcher, restart, replacesNudge, beforeTask } = options;
  const clock = new SupervisorClock(runtime);
  const pace = new Pace(runtime);
  const publisher = new Publisher(runtime);
  const claims = new Claims(runtime);
  const monitor = new Monitor({ ...runtime, paneReader, claims, historyOf: (id) => publisher.files.history(id) });
  const intake = new Intake(runtime);
  const inbox = new Inbox({ ...runtime, intake, folderWatcher });
  const takeFromOutboxes = (agents: readonly Agent[]): void => {
    if (emptyOutboxes(runtime, agents)) inbox.scan();
  };
  runtime.events.on('looked', () => takeFromOutboxes(runtime.records.agents()));
  runtime.events.on('observed', (id) => takeFromOutboxes([runtime.records.agent(id) ?? []].flat()));
  noteLostAgents({ ...runtime, monitor });
  keepPanesUsable({ ...runtime, monitor });

  const loopDeps = { ...runtime, monitor, watcher, clock, pace, restart, replacesNudge };
  const terminalDeps = { ...runtime, monitor, processes: paneReader.processes };
  const courierDeps: CourierDeps = {
    ...runtime,
    beforeTask,
    store: (how) => runtime.ledger.store(how),
    restoreFile: ({ file }) => file === undefined || restoreText(runtime.workspace, file),
  };
  function createAgentLoop(id: string): AgentLoop {
    const terminal = new PaneTerminal(terminalDeps, id);
    return new AgentLoop(loopDeps, id, terminal, new Courier(courierDeps, id, terminal));
  }

  const supervisor = new Supervisor({
    ...runtime,
    identity,
    clock,
    pace,
    monitor,
    inbox,
    publisher,
    watcher,
    folderWatcher,
    createAgentLoop,
    pruneLedger: (now) => pruneLedger(runtime, now),
  });
  return { supervisor, clock, monitor, claims, inbox, publisher };
}
