import { setTimeout as delay } from 'node:timers/promises';
import type { State } from '../../core/agent/states.ts';
import { UserError } from '../../core/errors.ts';
import { resolveOne } from '../../core/messages/address.ts';
import { duration, oneLine } from '../../core/text.ts';
import type { AgentView } from '../../core/views/snapshot.ts';
import { remedyFor, stateWords } from '../../core/agent/words.ts';
import { addressOf, ask, freshState } from '../session.ts';

const POLL_MS = 200;
/** A turn shows up to a second after its prompt, so a wait that follows a prompt at once must not believe the state before it. */
const STEADY_MS = 1000;

/** Whether the agent has stopped working, and nothing that would start it again is on its way. */
function hasStopped({ state, reason, queued, held }: AgentView): boolean {
  const isAboutToGetMessage = queued > 0 && (held === null || held === 'busy' || held === 'starting');
  if (isAboutToGetMessage && state !== 'killed') return false;
  if (state === 'blocked') return ['permission', 'question', 'dialog', 'person', 'ask'].includes(reason ?? '');
  return ['ready', 'distracted', 'error', 'suspended', 'killed'].includes(state);
}

function lineOf(agent: AgentView): string {
  const ending = agent.ending && agent.state === 'ready' ? ` (${agent.ending}): ${agent.gist}` : '';
  return oneLine(`${agent.id} is ${stateWords(agent)}${ending}`, 600);
}

export async function run(
  mesh: string,
  name: string | undefined,
  { until, timeout = Infinity }: { until?: State[]; timeout?: number },
): Promise<void> {
  const startedAt = Date.now();
  const { id } = resolveOne((await freshState()).agents, addressOf(mesh, name));
  const isWanted = (agent: AgentView): boolean =>
    until ? until.includes(agent.state) && (agent.state !== 'ready' || hasStopped(agent)) : hasStopped(agent);
  // A short state can come and go between two polls.
  const hasPassed = ({ state, transitions }: AgentView): boolean =>
    transitions.some(
      ({ to, at, aside }) => !aside && to !== state && to !== 'ready' && Date.parse(at) >= startedAt && until?.includes(to),
    );

  for (let wantedSince = Infinity; ; await delay(POLL_MS)) {
    const agent = (await ask((client) => client.state())).agents.find((each) => each.id === id);
    if (!agent) throw new UserError('not-found', `${id} has gone.`);
    const now = Date.now();
    wantedSince = isWanted(agent) ? Math.min(wantedSince, now) : Infinity;
    const isOver = hasPassed(agent) || now - wantedSince >= (!until || agent.state === 'ready' ? STEADY_MS : 0);
    const isBroken = agent.state === 'killed' || agent.state === 'error';
    // An agent whose process has gone for good will reach no other state.
    const hasFailed = isBroken && (until ? !isOver && agent.pid === null : isOver);
    if (hasFailed) throw new UserError('failed', `${lineOf(agent)}.`, remedyFor(agent));
    if (isOver) return console.log(lineOf(agent));
    if (now - startedAt >= timeout && wantedSince === Infinity)
      throw new UserError('failed', `After ${duration(timeout)}, ${lineOf(agent)}.`, 'Wait again, or give a longer --timeout.');
  }
}
