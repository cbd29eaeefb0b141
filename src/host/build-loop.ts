// Constructs the supervisor's loop, and passes each of its parts what it uses.
import type { Agent } from '../core/agent/agent.ts';
import type { Role } from '../core/views/snapshot.ts';
import { Courier, type CourierDeps } from '../delivery/courier.ts';
import { Inbox } from '../delivery/inbox.ts';
import { Intake } from '../delivery/intake.ts';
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

/** The parts of the loop that the rest of the owner needs. */
export interface Loop {
  supervisor: Supervisor;
  clock: SupervisorClock;
  monitor: Monitor;
  claims: Claims;
  inbox: Inbox;
  publisher: Publisher;
}

function courierDepsOf({ workspace, log, ledger, agentPaths, messageContext }: Runtime): CourierDeps {
  return {
    messageContext,
    agentPaths,
    log,
    store: (options) => ledger.store(options),
    restoreFile: ({ file }) => file === undefined || restoreText(workspace, file),
  };
}

export function buildLoop(runtime: Runtime, options: LoopOptions): Loop {
  const { identity, paneReader, watcher, folderWatcher, restart, replacesNudge } = options;
  const { workspace, log, events, problems, records, ledger, config, meshes, tmux, launching, mayAct, messageContext } = runtime;
  const { secrets } = runtime;
  const clock = new SupervisorClock({ workspace, records, config, log });
  const pace = new Pace({ config });
  const publisher = new Publisher({ workspace, log, events, problems, records, ledger, config });
  const claims = new Claims({ workspace, log, problems, records });
  const historyOf = (id: string) => publisher.files.history(id);
  const monitor = new Monitor({ workspace, log, problems, records, config, meshes, launching, paneReader, claims, historyOf });
  const intake = new Intake({ workspace, log, problems, records, ledger, secrets, messageContext });
  const inbox = new Inbox({ workspace, problems, records, config, intake, folderWatcher });
  noteLostAgents({ events, records, monitor });
  keepPanesUsable({ log, events, records, tmux, mayAct, monitor });

  const loopDeps = {
    records,
    config,
    secrets,
    problems,
    launching,
    events,
    monitor,
    watcher,
    clock,
    pace,
    restart,
    replacesNudge,
  };
  const terminalDeps = { records, config, tmux, monitor, processes: paneReader.processes };
  const courierDeps = { ...courierDepsOf(runtime), beforeTask: options.beforeTask };
  function createAgentLoop(id: string): AgentLoop {
    const terminal = new PaneTerminal(terminalDeps, id);
    return new AgentLoop(loopDeps, id, terminal, new Courier(courierDeps, id, terminal));
  }

  const supervisor = new Supervisor({
    workspace,
    log,
    events,
    problems,
    records,
    ledger,
    config,
    meshes,
    mayAct,
    messageContext,
    identity,
    clock,
    pace,
    monitor,
    inbox,
    publisher,
    watcher,
    folderWatcher,
    createAgentLoop,
    pruneLedger: (now) => pruneLedger({ workspace, log, problems, records }, now),
  });
  return { supervisor, clock, monitor, claims, inbox, publisher };
}
