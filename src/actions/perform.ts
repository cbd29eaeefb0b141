// The owner's side of every action in the table: finds the agents, checks what the table asks for, and calls the function.
import { setTimeout as delay } from 'node:timers/promises';
import type { Agent } from '../core/agent/agent.ts';
import { checkEpisode } from '../core/agent/episode.ts';
import { messageOf, UserError } from '../core/errors.ts';
import { resolveAll } from '../core/messages/address.ts';
import { type ActRequest, notRunning, type Outcome } from '../core/requests.ts';
import { ACTION_FUNCTIONS, type ActionDeps, type Subject } from './agent-actions.ts';
import { ACTION_NAMES, ACTIONS, type AgentAction } from './table.ts';

const WAIT_LIMIT_MS = 8000;

async function actOnOne(deps: ActionDeps, action: AgentAction, found: Agent, episode: string | undefined): Promise<Outcome> {
  const { supervisor } = deps;
  const { id } = found;
  const agentLoop = supervisor.agentLoop(id);
  const agent = (): Agent => deps.records.agent(id) ?? found;
  const refuseIfMovedOn = (): void =>
    checkEpisode(agent(), episode, { needsSameTrouble: ACTIONS[action].expiresWith === 'trouble' });
  const until = async (isMet: () => boolean): Promise<boolean> => {
    const end = Date.now() + WAIT_LIMIT_MS;
    while (!isMet() && Date.now() < end && !supervisor.stopped) {
      await delay(100);
      await supervisor.look();
    }
    return isMet();
  };
  try {
    if (!agentLoop) throw notRunning(found);
    const exclusively: Subject['exclusively'] = (job) =>
      agentLoop.exclusively(() => {
        refuseIfMovedOn();
        return job();
      });
    refuseIfMovedOn();
    const result = await ACTION_FUNCTIONS[action]({ deps, agentLoop, until, agent, exclusively });
    deps.log('info', 'state-manager', `${id}: ${action}, by a person`);
    deps.events.emit('acted', action, id);
    await agentLoop.pass();
    return { id, ok: true, ...result };
  } catch (error) {
    return { id, ok: false, text: messageOf(error) };
  }
}

/** Refuses an action that needs a confirmation, if any of the agents was started by a person and still runs. */
function refuseUnconfirmed(action: AgentAction, agents: Agent[]): void {
  const { confirmation } = ACTIONS[action];
  const adopted = agents.filter(({ launch, ended }) => !launch && !ended);
  if (!confirmation || adopted.length === 0) return;
  const questions = adopted.map(({ id }) => `${id} was not started by tx. ${confirmation.question}`);
  throw new UserError('confirm', questions.join(' '), 'Add --yes to go ahead.');
}

/** Acts on one agent, or on each of a mesh. */
export async function act(deps: ActionDeps, request: ActRequest): Promise<Outcome[]> {
  const { supervisor } = deps;
  const action = ACTION_NAMES.find((name) => name === request.action);
  if (!action) throw new UserError('usage', `There is no action "${request.action}".`, `Use one of ${ACTION_NAMES.join(', ')}.`);
  await supervisor.look({ thorough: true });
  const all = resolveAll(deps.records.agents(), request.target);
  const meant = all.filter((agent) => (ACTIONS[action].needsTask ? agent.task : agent.ended !== 'stopped'));
  // If the action suits none of them, it is tried on all, so that each says why not.
  const agents = meant.length > 0 ? meant : all;
  if (!request.confirmed) refuseUnconfirmed(action, agents);
  const outcomes: Outcome[] = [];
  for (const agent of agents) outcomes.push(await actOnOne(deps, action, agent, request.episode));
  deps.ledger.store({ durable: true });
  supervisor.lookIn(100);
  return outcomes;
}
