// The supervisor's side of the StateManager's calls that change something.
import type { Agent } from '../core/agent/agent.ts';
import { annotate, declareState } from '../core/agent/declarations.ts';
import { startingAgent } from '../core/agent/transitions/process.ts';
import { asEnlisted, withActivity } from '../core/agent/transitions/work.ts';
import { UserError } from '../core/errors.ts';
import { checkName, resolveOne } from '../core/messages/address.ts';
import type { Declaration } from '../core/requests.ts';
import { declareTask } from '../core/work/declared-task.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { placeOf } from '../supervisor/adoption.ts';
import type { Supervisor } from '../supervisor/supervisor.ts';
import { listPanes } from '../system/panes.ts';
import { TmuxError } from '../system/tmux.ts';

export interface DeclarationDeps extends Pick<Runtime, 'records' | 'ledger' | 'tmux' | 'messageContext'> {
  supervisor: Supervisor;
}

/** Gives a name to the agent that runs in a tmux session, or is about to. */
async function initialize(
  deps: DeclarationDeps,
  { target, session, socket }: Extract<Declaration, { kind: 'agent' }>,
): Promise<string> {
  const { records, supervisor } = deps;
  const [mesh = '', name = '', ...rest] = target.split('/');
  if (!name || rest.length > 0)
    throw new UserError('usage', `${JSON.stringify(target)} is no agent id.`, 'Write it as "mesh/agent".');
  checkName('mesh', mesh);
  checkName('agent', name);
  const all = await listPanes(deps.tmux.at(socket)).catch((error: unknown) => {
    if (error instanceof TmuxError && error.kind === 'no-server') return [];
    throw error;
  });
  await supervisor.look();
  const panes = all.filter((pane) => pane.session === session && !pane.dead);
  const isHere = ({ place }: Agent): boolean =>
    place.socket === socket && panes.some(({ server, id }) => server === place.server && id === place.pane);
  const known = records.agent(target);
  if (known && !known.ended && isHere(known)) return target;
  if (known && (!known.ended || known.launch || known.task))
    throw new UserError('refused', `${target} is already the agent in ${known.place.session}.`, 'Choose another id.');

  const occupants = records.agents().filter(isHere);
  const [occupant, ...others] = occupants.filter(({ ended }) => !ended);
  const pane = occupant ? panes.find(({ id }) => id === occupant.place.pane) : panes[0];
  if (!pane) throw new UserError('not-found', `tmux has no session "${session}".`, 'Create it first.');
  if (others.length > 0 || (!occupant && panes.length > 1))
    throw new UserError('ambiguous', `The session "${session}" has several panes.`, 'Give each agent a session of its own.');
  const taken = occupants.find((agent) => agent.launch ?? agent.task ?? (agent.enlisted && !agent.ended));
  if (taken ?? pane.tag)
    throw new UserError(
      'refused',
      `The agent in "${session}" is already supervised${taken ? `, as ${taken.id}` : ' by another workspace'}.`,
      'Use it by that id.',
    );

  const now = Date.now();
  for (const { id } of [...occupants, ...(known ? [known] : [])]) records.removeAgent(id);
  const agent = startingAgent({ mesh, name, cli: occupant?.cli ?? 'unknown', place: placeOf(socket, pane) }, now);
  records.putAgent(asEnlisted(agent));
  await supervisor.look();
  return target;
}

/** Returns the agent's id. */
export async function declare(deps: DeclarationDeps, declaration: Declaration): Promise<string> {
  if (declaration.kind === 'agent') return initialize(deps, declaration);
  const { supervisor } = deps;
  await supervisor.look();
  const { id } = resolveOne(deps.records.agents(), declaration.target);
  const agentLoop = supervisor.agentLoop(id);
  await agentLoop?.exclusively(async () => {
    const { agent, facts } = agentLoop;
    const context = deps.messageContext();
    const { now, policy } = context;
    if (!agent || !facts) throw new UserError('refused', `Nothing is known of ${id} just now.`, 'Try again in a moment.');
    if (declaration.kind === 'task') declareTask(context, agent, declaration.id, declaration.text);
    else if (declaration.kind === 'activity') deps.records.putAgent(withActivity(agent, now));
    else deps.records.putAgent(declareState(agent, facts, declaration.state, declaration, { now, awakeSince: 0 }, policy));
    deps.records.updateAgent(id, (latest) => (declaration.metadata ? annotate(latest, declaration.metadata) : latest));
  });
  await agentLoop?.pass();
  deps.ledger.store({ durable: true });
  return id;
}
