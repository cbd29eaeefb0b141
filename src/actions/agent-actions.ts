// What each action in table.ts does to one agent. Each function has the name of its action, and perform.ts calls it.
import { type Agent, pendingTurnOf, wasCutOff } from '../core/agent/agent.ts';
import { KEY_TRAVEL_MS } from '../core/agent/interrupts.ts';
import { isInEmptyTurns } from '../core/agent/judge.ts';
import { withLastTurnDismissed } from '../core/agent/last-turn.ts';
import { withLossDismissed } from '../core/agent/transitions/process.ts';
import { withCountCleared, withPersonsNudge } from '../core/agent/transitions/recovery.ts';
import { asEnlisted, withSuspension } from '../core/agent/transitions/work.ts';
import { UserError } from '../core/errors.ts';
import { reasonNotToType } from '../core/messages/outbox.ts';
import { acceptMessage, reopenTask } from '../core/work/protocol.ts';
import { openTaskOf } from '../core/work/queueing.ts';
import { cancelByPerson } from '../core/work/requests.ts';
import type { Task } from '../core/work/task.ts';
import { type ActionResult, checkNudge, heldBack, notRunning } from '../core/requests.ts';
import type { Runtime } from '../runtime/runtime.ts';
import type { Restart } from '../spawning/restart.ts';
import type { AgentLoop } from '../supervisor/agent-loop.ts';
import type { Supervisor } from '../supervisor/supervisor.ts';
import { randomHex } from '../system/files.ts';
import type { AgentAction } from './table.ts';

const INTERRUPT_TRIES = 10;
const REDRAW_MS = 100;

export interface ActionDeps extends Pick<Runtime, 'log' | 'events' | 'records' | 'ledger' | 'config' | 'messageContext'> {
  supervisor: Supervisor;
  restart: Restart;
  stop: (agent: Agent) => Promise<ActionResult>;
}

/** The agent that an action is about, for the length of that action. */
export interface Subject {
  deps: ActionDeps;
  agentLoop: AgentLoop;
  /** Returns the agent's latest record. */
  agent: () => Agent;
  /** Runs a job once nothing else is being done to the agent, unless it has moved on by then. */
  exclusively: <T>(job: () => Promise<T>) => Promise<T>;
  /** Keeps looking until `isMet`, and says whether it was. */
  until: (isMet: () => boolean) => Promise<boolean>;
}

/** Nothing is sent between two empty turns, so the interrupt is tried until it has ended them. */
async function endEmptyTurns({ agentLoop, agent, until }: Subject): Promise<void> {
  const isOver = (): boolean => !agentLoop.facts || !isInEmptyTurns(agentLoop.facts, Date.now());
  for (let tries = 1; !isOver(); tries += 1) {
    const result = await agentLoop.exclusively(() => agentLoop.courier.interrupt());
    if (tries === INTERRUPT_TRIES) throw heldBack(agent(), result === 'sent' ? 'busy' : result);
    // A screen that scrolls this fast is often read half drawn, so a refusal is worth another try too.
    const againAt = Date.now() + (result === 'sent' ? KEY_TRAVEL_MS : REDRAW_MS);
    await until(() => isOver() || Date.now() > againAt);
  }
}

/** Interrupts an open turn, and waits until the agent can be typed into. */
async function closeTurn(subject: Subject): Promise<void> {
  const { agentLoop, agent, until } = subject;
  // An open turn can show for a moment after it has ended, and one more interrupt would then open a menu.
  if (agentLoop.facts && isInEmptyTurns(agentLoop.facts, Date.now())) {
    await endEmptyTurns(subject);
  } else if (agentLoop.facts?.turnOpen) {
    let result = await agentLoop.exclusively(() => agentLoop.courier.interrupt());
    // A pane that is being redrawn refuses the key.
    for (let tries = 0; result === 'busy' && tries < 3; tries += 1)
      result = await agentLoop.exclusively(() => agentLoop.courier.interrupt());
    if (result !== 'sent') throw heldBack(agent(), result);
  }
  await until(() => !agentLoop.facts || reasonNotToType(withSuspension(agent(), false), agentLoop.facts, Date.now()) !== 'busy');
}

async function nudge(subject: Subject): Promise<ActionResult> {
  const { deps, agentLoop, agent } = subject;
  checkNudge(agent(), agentLoop.facts);
  if (agent().intent) return { text: 'Something is already on its way to it.' };
  const { id, nudgedAt, state } = agent();
  const isUnfinished = pendingTurnOf(agent())?.ending === 'unfinished';
  deps.records.updateAgent(id, asEnlisted);
  await closeTurn(subject);
  return agentLoop.exclusively(async () => {
    // The automatic nudge may have gone while we waited, and one is enough.
    const result = agent().nudgedAt === nudgedAt ? await agentLoop.courier.nudge() : 'sent';
    if (result !== 'sent') throw heldBack(agent(), result);
    deps.records.updateAgent(id, (latest) => withPersonsNudge(latest, { wasInError: state === 'error' }));
    return { text: agent().task ? 'Nudged.' : isUnfinished ? 'Asked to carry on.' : 'Asked for its status.' };
  });
}

/** Returns the CLI's own command for its conversation, and enlists the agent so that it may be typed. */
function prepareCommand({ deps, agent }: Subject, name: 'clear' | 'compact'): string {
  const { id, cli, ended } = agent();
  const command = deps.config.clis.get(cli)?.typing?.[name];
  if (ended) throw notRunning(agent());
  if (!command)
    throw new UserError('refused', `We do not know how to ${name} a conversation in ${cli}.`, `Do it by hand: tx attach ${id}`);
  deps.records.updateAgent(id, asEnlisted);
  return command;
}

async function clearConversation(subject: Subject): Promise<void> {
  const { deps, agentLoop, agent, until } = subject;
  const { id, conversation } = agent();
  const command = prepareCommand(subject, 'clear');
  await closeTurn(subject);
  const result = await agentLoop.exclusively(async () => {
    const sent = await agentLoop.courier.command(command);
    // Nothing may be typed until the new conversation is there.
    if (sent === 'sent') agentLoop.holdsTyping = true;
    return sent;
  });
  if (result !== 'sent') throw heldBack(agent(), result);
  try {
    const typedAt = Date.now();
    // Under Codex's daemon no conversation may be known. There is then no change to see, so a short wait has to do.
    const cleared = await until(() => (conversation ? agent().conversation !== conversation : Date.now() - typedAt > 1500));
    if (!cleared) throw new UserError('failed', `${id} did not start a new conversation.`, `Look at it with "tx attach ${id}".`);
    reopenTask(deps.messageContext(), agent());
  } finally {
    agentLoop.holdsTyping = false;
  }
}

async function reset(subject: Subject): Promise<ActionResult> {
  const { deps, agent, exclusively } = subject;
  // The task is read first, since the agent gives it up until it has been delivered again.
  const { task } = agent();
  const afresh = { fresh: true, carryOn: false, note: 'reset', isReset: true, staysSuspended: true, changes: { restarts: [] } };
  if (agent().launch) await exclusively(() => deps.restart(agent(), afresh));
  else await clearConversation(subject);
  const { paused } = agent();
  const again = task && !task.isInCheck && `Task ${task.id} will be delivered again${paused ? ' once it is resumed' : ''}.`;
  return { text: ['Reset.', paused && 'It is still suspended.', again].filter(Boolean).join(' ') };
}

async function restart({ deps, agent, exclusively }: Subject): Promise<ActionResult> {
  const { id, launch, cli, ended } = agent();
  if (!launch)
    throw new UserError(
      'refused',
      `${id} was not started by tx, which does not know its options and types nothing into a shell.`,
      `Start ${cli} again in its pane: tx attach ${id}`,
    );
  const note = ended ? 'started again' : 'restarted';
  await exclusively(() =>
    deps.restart(agent(), { fresh: false, carryOn: wasCutOff(agent()), note, staysSuspended: true, changes: { restarts: [] } }),
  );
  return {
    text: agent().launch?.resumed ? 'Started again, on its own conversation.' : 'Started again, with a fresh conversation.',
  };
}

async function compact(subject: Subject): Promise<ActionResult> {
  const { agentLoop, agent, exclusively } = subject;
  const command = prepareCommand(subject, 'compact');
  const result = await exclusively(async () => (agent().intent ? 'busy' : agentLoop.courier.command(command)));
  if (result !== 'sent') throw heldBack(agent(), result);
  return { text: 'Asked to compact its conversation.' };
}

async function dismiss({ deps, agent }: Subject): Promise<ActionResult> {
  const { id, task, lastTurn, reason, ended, launch, wasLostWithServer } = agent();
  if (wasLostWithServer || (ended && !launch && !task)) {
    deps.records.putAgent(withLossDismissed(withLastTurnDismissed(agent()), Date.now()));
    return { text: 'Dismissed.' };
  }
  if (task) throw new UserError('refused', `${id} has task ${task.id} open.`, `To give that up: tx cancel ${id}`);
  if (!lastTurn) return { text: 'It has nothing to dismiss.' };
  deps.records.putAgent(
    withLastTurnDismissed(reason === 'chronic' || reason === 'unfinished' ? withCountCleared(agent()) : agent()),
  );
  return { text: 'Dismissed.' };
}

function openTask({ deps, agent }: Subject): Task {
  const task = openTaskOf(deps.records, agent());
  if (!task) throw new UserError('refused', `${agent().id} has no open task.`, '"tx task list" shows what is queued.');
  return task;
}

async function done(subject: Subject): Promise<ActionResult> {
  const { deps, agent } = subject;
  const { id, headline, check } = openTask(subject);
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
  return { text: check ? `Task ${id} is done once its check has passed.` : `Task ${id} is done.` };
}

const cancel = async (subject: Subject): Promise<ActionResult> =>
  cancelByPerson(subject.deps.messageContext(), openTask(subject));

async function suspend({ deps, agentLoop, agent }: Subject): Promise<ActionResult> {
  if (agent().state === 'killed') throw notRunning(agent());
  await agentLoop.exclusively(async () => deps.records.putAgent(withSuspension(agent(), true)));
  return { text: 'Suspended. Nothing is typed into it, and its messages wait.' };
}

async function resume({ deps, agent }: Subject): Promise<ActionResult> {
  if (!agent().paused) return { text: 'It is not suspended.' };
  deps.records.putAgent(withSuspension(agent(), false));
  return { text: 'Resumed.' };
}

const stop = ({ deps, agent, exclusively }: Subject): Promise<ActionResult> => exclusively(() => deps.stop(agent()));

/** The type makes the compiler refuse an entry of the table that has no function. */
export const ACTION_FUNCTIONS: Record<AgentAction, (subject: Subject) => Promise<ActionResult>> = {
  nudge,
  reset,
  restart,
  compact,
  dismiss,
  done,
  cancel,
  suspend,
  resume,
  stop,
};
