// What a person's Nudge, Reset, Mark Done, Cancel Task, Suspend, Resume and Stop do.
import { setTimeout as delay } from 'node:timers/promises';
import type { Agent } from '../core/agent/agent.ts';
import { checkEpisode } from '../core/agent/episode.ts';
import { withPersonsNudge } from '../core/agent/transitions/recovery.ts';
import { asEnlisted, withSuspension } from '../core/agent/transitions/work.ts';
import { messageOf, UserError } from '../core/errors.ts';
import { resolveAll } from '../core/messages/address.ts';
import { reasonNotToType } from '../core/messages/outbox.ts';
import { acceptMessage, cancelTask, reopenTask } from '../core/messages/protocol.ts';
import {
  type ActRequest,
  type AgentAction,
  checkNudge,
  heldBack,
  needsConfirmation,
  notRunning,
  type Outcome,
} from '../core/requests.ts';
import type { Runtime } from '../runtime/runtime.ts';
import type { Restart } from '../spawning/restart.ts';
import type { AgentLoop } from '../supervisor/agent-loop.ts';
import type { Supervisor } from '../supervisor/supervisor.ts';
import { randomHex } from '../system/files.ts';

const PATIENCE_MS = 8000;

export interface ActionDeps extends Pick<Runtime, 'log' | 'events' | 'records' | 'ledger' | 'config' | 'messageContext'> {
  supervisor: Supervisor;
  restart: Restart;
  stop: (agent: Agent) => Promise<string>;
}

/** One agent, for the length of one action. */
interface Subject {
  deps: ActionDeps;
  agentLoop: AgentLoop;
  /** The latest record. */
  agent: () => Agent;
  /** Runs a job once nothing else is being done to the agent, unless it has moved on by then. */
  inTurn: <T>(job: () => Promise<T>) => Promise<T>;
  /** Keeps looking until `isMet`, and says whether it was. */
  until: (isMet: () => boolean) => Promise<boolean>;
}

async function closeTurn({ agentLoop, agent, until }: Subject): Promise<void> {
  if (agentLoop.facts?.turnOpen) {
    let result = await agentLoop.exclusively(() => agentLoop.courier.interrupt());
    // A pane that is being redrawn refuses the key.
    for (let tries = 0; result === 'busy' && tries < 3; tries += 1)
      result = await agentLoop.exclusively(() => agentLoop.courier.interrupt());
    if (result !== 'sent') throw heldBack(agent(), result);
  }
  await until(() => !agentLoop.facts || reasonNotToType(withSuspension(agent(), false), agentLoop.facts, Date.now()) !== 'busy');
}

async function nudge(subject: Subject): Promise<string> {
  const { deps, agentLoop, agent } = subject;
  checkNudge(agent(), agentLoop.facts);
  if (agent().intent) return 'Something is already on its way to it.';
  const { id, nudgedAt, state } = agent();
  deps.records.updateAgent(id, asEnlisted);
  await closeTurn(subject);
  return agentLoop.exclusively(async () => {
    // The automatic nudge may have gone while we waited, and one is enough.
    const result = agent().nudgedAt === nudgedAt ? await agentLoop.courier.nudge() : 'sent';
    if (result !== 'sent') throw heldBack(agent(), result);
    deps.records.updateAgent(id, (latest) => withPersonsNudge(latest, { wasInError: state === 'error' }));
    return agent().task ? 'Nudged.' : 'Asked for its status.';
  });
}

async function clearConversation(subject: Subject): Promise<void> {
  const { deps, agentLoop, agent, until } = subject;
  const { id, cli, conversation } = agent();
  const command = deps.config.clis.get(cli)?.typing?.clear;
  if (agent().ended) throw notRunning(agent());
  if (!command)
    throw new UserError('refused', `We do not know how to clear a conversation in ${cli}.`, `Do it by hand: tx attach ${id}`);
  deps.records.updateAgent(id, asEnlisted);
  await closeTurn(subject);
  const result = await agentLoop.exclusively(async () => {
    const sent = await agentLoop.courier.command(command);
    // Nothing may be typed until the new conversation is there.
    if (sent === 'sent') agentLoop.quiet = true;
    return sent;
  });
  if (result !== 'sent') throw heldBack(agent(), result);
  try {
    const typedAt = Date.now();
    // Under Codex's daemon there may be no conversation to see change.
    const cleared = await until(() => (conversation ? agent().conversation !== conversation : Date.now() - typedAt > 1500));
    if (!cleared) throw new UserError('failed', `${id} did not start a new conversation.`, `Look at it with "tx attach ${id}".`);
    reopenTask(deps.messageContext(), agent());
  } finally {
    agentLoop.quiet = false;
  }
}

async function reset(subject: Subject): Promise<string> {
  const { deps, agent, inTurn } = subject;
  const afresh = { fresh: true, carryOn: false, note: 'reset', staysSuspended: true, changes: { restarts: [] } };
  if (agent().launch) await inTurn(() => deps.restart(agent(), afresh));
  else await clearConversation(subject);
  const { task, paused } = agent();
  const again = task && `Task ${task.id} will be delivered again${paused ? ' once it is resumed' : ''}.`;
  return ['Reset.', paused && 'It is still suspended.', again].filter(Boolean).join(' ');
}

function openTask(agent: Agent): NonNullable<Agent['task']> {
  if (!agent.task) throw new UserError('refused', `${agent.id} has no open task.`, '"tx msg" lists what is queued.');
  return agent.task;
}

async function done({ deps, agent }: Subject): Promise<string> {
  const { id, headline } = openTask(agent());
  const body = `The user marked this task as done: ${headline}`;
  const report = {
    id: randomHex(4),
    from: agent().id,
    type: 'task-complete',
    inReplyTo: id,
    headline: body,
    body,
    vouched: false,
  };
  acceptMessage(deps.messageContext(), report);
  const told = deps.records.delivery(report.id);
  if (told?.unread) deps.records.putDelivery({ ...told, unread: false });
  return `Task ${id} is done.`;
}

async function cancel({ deps, agent }: Subject): Promise<string> {
  const { id } = openTask(agent());
  cancelTask(deps.messageContext(), agent(), 'the user cancelled it');
  return `Task ${id} is cancelled.`;
}

async function suspend({ deps, agentLoop, agent }: Subject): Promise<string> {
  if (agent().state === 'killed') throw notRunning(agent());
  await agentLoop.exclusively(async () => deps.records.putAgent(withSuspension(agent(), true)));
  return 'Suspended. Nothing is typed into it, and its messages wait.';
}

async function resume({ deps, agent }: Subject): Promise<string> {
  if (!agent().paused) return 'It is not suspended.';
  deps.records.putAgent(withSuspension(agent(), false));
  return 'Resumed.';
}

const stop = ({ deps, agent, inTurn }: Subject): Promise<string> => inTurn(() => deps.stop(agent()));

const ACTIONS: Record<AgentAction, (subject: Subject) => Promise<string>> = { nudge, reset, done, cancel, suspend, resume, stop };

async function perform(deps: ActionDeps, { action, episode }: ActRequest, found: Agent): Promise<Outcome> {
  const { supervisor } = deps;
  const { id } = found;
  const agentLoop = supervisor.agentLoop(id);
  const until = async (isMet: () => boolean): Promise<boolean> => {
    for (const end = Date.now() + PATIENCE_MS; !isMet() && Date.now() < end && !supervisor.stopped; await supervisor.look())
      await delay(100);
    return isMet();
  };
  try {
    if (!agentLoop) throw notRunning(found);
    const agent = (): Agent => deps.records.agent(id) ?? found;
    const inTurn: Subject['inTurn'] = (job) =>
      agentLoop.exclusively(() => {
        checkEpisode(action, agent(), episode);
        return job();
      });
    checkEpisode(action, agent(), episode);
    const text = await ACTIONS[action]({ deps, agentLoop, until, agent, inTurn });
    deps.log('info', 'state-manager', `${id}: ${action}, by a person`);
    deps.events.emit('acted', action, id);
    await agentLoop.pass();
    return { id, ok: true, text };
  } catch (error) {
    return { id, ok: false, text: messageOf(error) };
  }
}

/** Acts on one agent, or on each of a mesh. */
export async function act(deps: ActionDeps, request: ActRequest): Promise<Outcome[]> {
  const { supervisor } = deps;
  const { action, target, confirmed } = request;
  await supervisor.look({ thorough: true });
  const all = resolveAll(deps.records.agents(), target);
  const meant = all.filter((agent) => (action === 'done' || action === 'cancel' ? agent.task : agent.ended !== 'stopped'));
  const agents = meant.length > 0 ? meant : all;
  const questions = agents.flatMap((agent) => needsConfirmation(action, agent) ?? []);
  if (questions.length > 0 && !confirmed) throw new UserError('confirm', questions.join(' '), 'Add --yes to go ahead.');
  const outcomes: Outcome[] = [];
  for (const agent of agents) outcomes.push(await perform(deps, request, agent));
  deps.ledger.store({ durable: true });
  supervisor.lookIn(100);
  return outcomes;
}
