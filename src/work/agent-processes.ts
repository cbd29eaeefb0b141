// What the jobs need of tmux and of the agents' processes.
import { setTimeout as delay } from 'node:timers/promises';
import type { Agent } from '../core/agent/agent.ts';
import type { SpawnRequest } from '../core/requests.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { paneTag } from '../runtime/tmux-servers.ts';
import { processMarkOf } from '../spawning/launcher.ts';
import { attempt } from '../system/files.ts';
import { endMarkedProcesses } from '../system/marked-processes.ts';
import { processesFor } from '../system/platform.ts';
import { environmentOf, killPane, panesTagged } from '../system/sessions.ts';
import type { JobDeps } from './jobs/context.ts';

/** A CLI writes its last records as it exits. */
const EXIT_WAIT_MS = 3000;

interface AgentProcessDeps extends Pick<Runtime, 'workspace' | 'records' | 'tmux'> {
  spawn: (request: SpawnRequest) => Promise<unknown>;
  stop: (agent: Agent) => Promise<unknown>;
  hasPane: (agent: Agent) => boolean;
}

export function agentProcesses(deps: AgentProcessDeps): Pick<JobDeps, 'startAgent' | 'stopAgent' | 'environmentOf'> {
  const { workspace, records } = deps;
  return {
    async startAgent(id, request) {
      // A supervisor that was killed while it started an agent has left a pane that the ledger does not have.
      const tmux = deps.tmux.at(request.socket, request.env);
      for (const pane of await panesTagged(tmux, paneTag(workspace, id)))
        if (records.agent(id)?.place.pane !== pane.pane) await killPane(tmux, pane);
      return deps.spawn(request);
    },

    async stopAgent(agent) {
      if (agent.ended !== 'stopped') await deps.stop(agent);
      const running = agent.ended ? undefined : agent.process;
      const end = Date.now() + EXIT_WAIT_MS;
      while (running && attempt(() => process.kill(running.pid, 0)) && Date.now() < end) await delay(25);
      await endMarkedProcesses(processMarkOf(workspace, agent.id));
    },

    /** A spawned agent's is in its tmux session. A shell has made that of one which a person started, so only its process has it. */
    async environmentOf(agent) {
      if (agent.launch) {
        const kept = deps.hasPane(agent) ? await environmentOf(deps.tmux.at(agent.place.socket), agent.place.pane) : {};
        return { ...(Object.keys(kept).length > 0 ? kept : workspace.env), PATH: agent.launch.path };
      }
      if (agent.ended || !agent.process) return undefined;
      const own = await processesFor(workspace.env)
        .environment(agent.process.pid)
        .catch(() => undefined);
      return own?.PATH ? own : undefined;
    },
  };
}
