// `GET /api/snapshot`, in the shape that Consensus's clients and its flicker detector read.
import type { AgentView, Snapshot } from '../core/views/snapshot.ts';

const ACTIVE = ['working', 'completing'];
/** The turn is still open in these, so showing them as idle would be a flicker. */
const MID_TURN = ['permission', 'question'];
const KINDS: Record<string, string> = { claude: 'claude-tui', codex: 'tui', opencode: 'opencode-tui' };

function laneOf(agent: AgentView) {
  const active = ACTIVE.includes(agent.state) || MID_TURN.includes(agent.reason ?? '');
  return {
    id: agent.id,
    identity: agent.id,
    pid: agent.pid ?? undefined,
    cmd: agent.cli,
    cmdShort: agent.cli,
    kind: KINDS[agent.cli] ?? 'unknown',
    // Clients require these two. We do not sample them, as no state depends on them.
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
