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
import type { ActRequest } from '../core/requests.ts';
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
import { LandedWork } from '../work/landed-work.ts';
import { Measurer } from '../work/measuring.ts';
import { RunSession } from '../work/run-session.ts';
import { WorkLoop } from '../work/work-loop.ts';
import { buildLoop, type LoopOptions } from './build-loop.ts';

export type Services = ReturnType<typeof buildServices>;

export function buildServices(runtime: Runtime, identity: LoopOptions['identity']) {
  const { workspace, records, tmux } = runtime;
  const restart: Restart = (agent, how) => relaunch(runtime, agent, how);
  const scripts = new Scripts(runtime);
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

  const measurer: Measurer = new Measurer({ ...runtime, folderOf });

  const terminalOf = (id: string) => supervisor.agentLoop(id)?.terminal;
  const stop = (agent: Agent) => stopNow({ ...runtime, monitor, processes, terminalOf }, agent);
  const perform = (request: ActRequest) => act({ ...runtime, supervisor, restart, stop }, request);
  const spawner = new Spawner({
    ...runtime,
    supervisor,
    monitor,
    publisher,
    startAgents: (request, exclusively) => spawn(runtime, request, exclusively),
  });
  const coordination = new Coordination({
    ...runtime,
    supervisor,
    monitor,
    watcher,
    restart,
    stop: async (agent) => (await stop(agent)).text,
    startAgents: (request) => spawner.start(request),
    remoteActions: REMOTE_ACTIONS,
    act: perform,
  });

  const session = new RunSession(runtime);
  const context = () => ({ ...coordinationContext(runtime), records });
  const workLoop = new WorkLoop({
    ...runtime,
    ...agentProcesses({
      ...runtime,
      spawn: (request) => spawner.start(request),
      stop: (agent) => supervisor.agentLoop(agent.id)?.exclusively(() => stop(agent)) ?? stop(agent),
      hasPane: (agent) => monitor.hasPane(agent),
    }),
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
  const runs = new RunActions({ ...runtime, workLoop, session, context });
  const tasks = new TaskActions({ ...runtime, supervisor, workLoop, measurer });

  const landed = new LandedWork(runtime);

  const snapshot = () => coordination.extend(supervisor.snapshot());
  const timeline = new TimelineRecorder({ ...runtime, supervisor });
  const webhooks = new Webhooks({ ...runtime, snapshot });
  const metrics = new Metrics({ ...runtime, snapshot });

  return {
    ...loop,
    spawner,
    coordination,
    metrics,
    tasks,
    runs,
    landed,
    act: perform,
    /** Returns what clients are shown: this workspace's agents, its coordinators, and other machines' agents. */
    snapshot,
    /** Returns whether anything would be neglected if nobody supervised. */
    hasWork: () => [supervisor, workLoop, coordination, webhooks, scripts].some((part) => part.hasWork()),
    /** Resolves once nothing more will be typed, started or written. */
    async stop() {
      await Promise.all([supervisor, workLoop, landed, timeline, coordination, webhooks, scripts].map((part) => part.stop()));
      await supervisor.close();
      await spawner.idle();
    },
  };
}
