// `GET /api/snapshot`, in the shape that Consensus's clients and its flicker detector read.
import { builtInCli } from '../adapters/registry.ts';
import type { AgentView, Snapshot } from '../core/views/snapshot.ts';

const ACTIVE = ['working', 'completing'];
/** The turn is still open with these reasons, so showing the agent as idle would be a flicker. */
const MID_TURN = ['permission', 'question'];

function laneOf(agent: AgentView) {
  const active = ACTIVE.includes(agent.state) || MID_TURN.includes(agent.reason ?? '');
  return {
    id: agent.id,
    identity: agent.id,
    pid: agent.pid ?? undefined,
    cmd: agent.cli,
    cmdShort: agent.cli,
    kind: builtInCli(agent.cli)?.laneKind ?? 'unknown',
    // Clients require `cpu` and `mem`. We do not sample them, as no state depends on them.
    cpu: 0,
    mem: 0,
    state: agent.state === 'error' || agent.state === 'distracted' ? 'error' : active ? 'active' : 'idle',
    activityReason: agent.reason ?? agent.state,
    lastActivityAt: Date.parse(agent.lastActivity),
    title: agent.taskHeadline ?? agent.id,
    doing: agent.doing ?? undefined,
    sessionPath: agent.log ?? undefined,
    model: agent.model ?? undefined,
  };
}

export const lanesOf = ({ at, agents }: Snapshot) => ({
  ts: Date.parse(at),
  agents: agents.filter((agent) => agent.state !== 'killed').map(laneOf),
});
