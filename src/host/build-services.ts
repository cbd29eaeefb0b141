// Constructs everything that an owner runs: the supervisor's loop, and the parts that work beside it.
import { act } from '../actions/perform.ts';
import { RunActions } from '../actions/run-actions.ts';
import { Spawner } from '../actions/spawner.ts';
import { stopNow } from '../actions/stopping.ts';
import { REMOTE_ACTIONS } from '../actions/table.ts';
import { TaskActions } from '../actions/task-actions.ts';
import { coordinationContext } from '../coordination/context.ts';
import { Coordination } from '../coordination/coordination.ts';
import type { Agent } from '../core/agent/agent.ts';
import type { ActRequest, Outcome } from '../core/requests.ts';
import type { Snapshot } from '../core/views/snapshot.ts';
import { Metrics } from '../integrations/metrics.ts';
import { Scripts } from '../integrations/scripts.ts';
import { TimelineRecorder } from '../integrations/timeline-recorder.ts';
import { Webhooks } from '../integrations/webhooks.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { relaunch, type Restart } from '../spawning/restart.ts';
import { spawn } from '../spawning/spawn.ts';
import { tmuxPaneReader } from '../supervisor/pane-reader.ts';
import { ChangeWatcher } from '../system/change-watcher.ts';
import { isDiskFull } from '../system/disk.ts';
import { processesFor } from '../system/platform.ts';
import { PathWatcher } from '../system/watch.ts';
import { agentProcesses } from '../work/agent-processes.ts';
import { Measurer } from '../work/measuring.ts';
import { RunSession } from '../work/run-session.ts';
import { WorkLoop } from '../work/work-loop.ts';
import { buildLoop, type Loop, type LoopOptions } from './build-loop.ts';

export interface Services extends Loop {
  spawner: Spawner;
  coordination: Coordination;
  metrics: Metrics;
  tasks: TaskActions;
  runs: RunActions;
  act: (request: ActRequest) => Promise<Outcome[]>;
  /** Returns what clients are shown: this workspace's agents, its coordinators, and other machines' agents. */
  snapshot: () => Snapshot;
  /** Returns whether anything would be neglected if nobody supervised. */
  hasWork: () => boolean;
  /** Resolves once nothing more will be typed, started or written. */
  stop: () => Promise<void>;
}

export function buildServices(runtime: Runtime, identity: LoopOptions['identity']): Services {
  const { workspace, log, events, problems, records, ledger, config, meshes, tmux, machines } = runtime;
  const { secrets, agentPaths, launching, mayAct, messageContext } = runtime;

  const launchDeps = { workspace, log, records, ledger, config, meshes, secrets, tmux, agentPaths, launching, messageContext };
  const restart: Restart = (agent, how) => relaunch(launchDeps, agent, how);
  const scripts = new Scripts({ workspace, log, events, problems, records, config, secrets, agentPaths });
  const watcher = new PathWatcher();
  const processes = processesFor(workspace.env);
  const loop = buildLoop(runtime, {
    identity,
    paneReader: tmuxPaneReader(tmux, processes),
    watcher,
    folderWatcher: new ChangeWatcher(),
    restart,
    replacesNudge: (agent) => scripts.replacesNudge(agent),
    beforeTask: (taskId, agentId) => measurer.beforeTask(taskId, agentId),
  });
  const { supervisor, monitor, publisher } = loop;

  const folderOf = (agent: Agent) => agent.launch?.cwd ?? monitor.watchedProcessOf(agent)?.pane.cwd;
  const taskDeps = { workspace, log, records, ledger, config, secrets, messageContext };
  const measurer: Measurer = new Measurer({ ...taskDeps, folderOf });

  const terminalOf = (id: string) => supervisor.agentLoop(id)?.terminal;
  const stopDeps = { workspace, records, config, tmux, launching, messageContext, monitor, processes, terminalOf };
  const stop = (agent: Agent) => stopNow(stopDeps, agent);
  const actionDeps = { log, events, records, ledger, config, messageContext, supervisor, restart, stop };
  const perform = (request: ActRequest) => act(actionDeps, request);
  const spawner = new Spawner({
    workspace,
    events,
    records,
    config,
    messageContext,
    supervisor,
    monitor,
    publisher,
    startAgents: (request, exclusively) => spawn(launchDeps, request, exclusively),
  });
  const coordination = new Coordination({
    workspace,
    log,
    events,
    problems,
    records,
    ledger,
    config,
    tmux,
    machines,
    agentPaths,
    launching,
    mayAct,
    messageContext,
    supervisor,
    monitor,
    watcher,
    restart,
    stop: async (agent) => (await stop(agent)).text,
    startAgents: (request) => spawner.start(request),
    remoteActions: REMOTE_ACTIONS,
    act: perform,
  });

  const session = new RunSession({ workspace, records, problems, tmux, agentPaths });
  const context = () => ({ ...coordinationContext({ ...taskDeps, agentPaths }), records });
  const workLoop = new WorkLoop({
    ...taskDeps,
    ...agentProcesses({
      workspace,
      records,
      tmux,
      spawn: (request) => spawner.start(request),
      stop: (agent) => supervisor.agentLoop(agent.id)?.exclusively(() => stop(agent)) ?? stop(agent),
      hasPane: (agent) => monitor.hasPane(agent),
    }),
    events,
    problems,
    mayAct,
    folderOf,
    measurer,
    session,
    context,
    observed: () => ({
      awakeSince: loop.clock.read().awakeSince,
      detailOf(id) {
        const facts = supervisor.agentLoop(id)?.facts;
        return facts?.detail ?? facts?.menu?.subject;
      },
      isDiskFull: () => isDiskFull(workspace),
    }),
  });
  const runs = new RunActions({ workspace, log, records, ledger, config, tmux, agentPaths, workLoop, session, context });
  const tasks = new TaskActions({ ...taskDeps, supervisor, workLoop, measurer });

  const snapshot = () => coordination.extend(supervisor.snapshot());
  const timeline = new TimelineRecorder({ workspace, events, problems, records, mayAct, supervisor });
  const webhooks = new Webhooks({ workspace, log, events, problems, records, config, secrets, snapshot });
  const metrics = new Metrics({ events, problems, records, meshes, snapshot });

  return {
    ...loop,
    spawner,
    coordination,
    metrics,
    tasks,
    runs,
    act: perform,
    snapshot,
    hasWork: () => [supervisor, workLoop, coordination, webhooks, scripts].some((part) => part.hasWork()),
    async stop() {
      await Promise.all([supervisor, workLoop, timeline, coordination, webhooks, scripts].map((part) => part.stop()));
      await supervisor.close();
      await spawner.idle();
    },
  };
}
