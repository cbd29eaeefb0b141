// Fresh agents for retries: which to start, what to tell them, and what their reports mean.
import type { Agent } from '../agent/agent.ts';
import { UserError } from '../errors.ts';
import { roleOf } from '../mesh/mesh.ts';
import { SUPERVISOR } from '../messages/address.ts';
import { markTakenIn } from '../messages/own-messages.ts';
import { failDelivery } from '../messages/queueing.ts';
import { findRecipient } from '../messages/recipients.ts';
import { oneLine } from '../text.ts';
import { failTask } from '../work/abandoning.ts';
import { apply } from '../work/effects.ts';
import { detailOf } from '../work/reason-words.ts';
import { isDone, isOpen, lastReportOf, type Task } from '../work/task.ts';
import {
  addressOf,
  agentOf,
  type CoordinationContext,
  type Coordinator,
  coordinatorRecord,
  type Lease,
  replacementOf,
  updateCoordinator,
} from './coordinator.ts';
import { resolve, takeAdvice } from './retries.ts';
import { parseRequest } from './retry-request.ts';
import { taskFor, taskIdOf } from './retry-tasks.ts';

/** The mesh of workers whose coordinator is in none that we started. */
const FALLBACK_MESH = 'retries';

/** Marks what the coordinator has taken, or one file of it, for fresh agents. Returns the files. */
export function wantWorkers(context: CoordinationContext, id: string, file: string | undefined): string[] {
  const { leases } = coordinatorRecord(context, id);
  const chosen = leases.filter((lease) => (file === undefined ? !lease.worker : lease.file === file));
  if (chosen.length === 0 && (file !== undefined || leases.length === 0)) {
    const problem = `${id} has taken no request${file === undefined ? '' : ` for ${oneLine(file)}`}.`;
    throw new UserError('not-found', problem, `Take them first: tx coord wait ${id}`);
  }
  updateCoordinator(context, id, {
    leases: leases.map((lease) => (chosen.includes(lease) ? { ...lease, worker: lease.worker ?? {} } : lease)),
  });
  return chosen.map((lease) => lease.file);
}

export interface WorkerPlan {
  lease: Lease;
  mesh: string;
  name: string;
  /** The agent whose CLI, folder and environment it takes. */
  like: Agent | undefined;
}

export function nextWorker(context: CoordinationContext, coordinator: Coordinator): WorkerPlan | undefined {
  const { records, meshOf, policy } = context;
  const lease = coordinator.leases.find(({ worker }) => worker && worker.agent === undefined);
  if (!lease || coordinator.leases.filter(({ worker }) => worker?.agent !== undefined).length >= policy.maxWorkers)
    return undefined;
  const coordinatorAgent = agentOf(records, coordinator);
  const address = parseRequest(lease.entry)?.agent;
  const found = address === undefined ? undefined : findRecipient(records.agents(), address, coordinatorAgent, meshOf);
  const original = found?.kind === 'agent' && found.agent.launch ? found.agent : undefined;
  const like = original ?? coordinatorAgent;
  const mesh = like?.launch
    ? like.mesh
    : (records.agents().find((agent) => agent.launch?.template === FALLBACK_MESH)?.mesh ?? FALLBACK_MESH);
  const given = roleOf(original?.name ?? address?.split('/').at(-1) ?? '');
  const role =
    given
      .replace(/[^\w-]+/g, '-')
      .replace(/^-+/, '')
      .slice(0, 34) || 'worker';
  let number = lease.attempt;
  while (records.agent(`${mesh}/${role}-retry-${number}`)) number += 1;
  return { lease, mesh, name: `${role}-retry-${number}`, like };
}

/** Gives a worker that has started its task. If its lease has gone meanwhile, it gets no task and is retired. */
export function assignWorker(context: CoordinationContext, wanted: string, entry: string, agent: string): void {
  const id = replacementOf(context.records, wanted);
  const leases = context.records.coordinator(id)?.leases ?? [];
  const lease = leases.find((each) => each.entry === entry && each.worker);
  if (!lease) return;
  const task = taskFor(context, id, lease);
  apply(context, { ...task, file: context.storeText(task.id, task.text) }, { kind: 'leased', agent, isSent: true });
  updateCoordinator(context, id, {
    leases: leases.map((each) => (each === lease ? { ...each, worker: { agent, task: task.id } } : each)),
  });
}

/** Takes in what has come for `coord:<id>`: a person's advice, and workers' reports, whose tasks say all that they do. */
export function takeInMessages(context: CoordinationContext, id: string): void {
  for (const delivery of context.records.pendingFor(addressOf(id))) {
    const refusal = `${addressOf(id)} takes only reports, and the user's answers. To ask the user, send an ask-human.`;
    if (delivery.type === 'task-complete' || takeAdvice(context, id, delivery)) markTakenIn(context, delivery);
    else failDelivery(context, delivery, refusal);
  }
}

/** Fails the task of a worker that cannot be recovered. One that needs a login or a permission has not failed. */
function failIfLost(context: CoordinationContext, workerId: string, task: Task): void {
  const agent = context.records.agent(workerId);
  const isLost = !agent || agent.state === 'killed' || ['chronic', 'crashed', 'start-failed'].includes(agent.reason ?? '');
  const seen = agent && { state: agent.state, reason: agent.reason };
  if (isLost && isOpen(task)) failTask(context, task, { kind: 'agent-lost', agent: workerId, seen });
}

/** Resolves each request whose task has ended. */
export function followRetryTasks(context: CoordinationContext, id: string): void {
  const { records } = context;
  for (const lease of coordinatorRecord(context, id).leases) {
    const worker = lease.worker?.agent;
    const before = records.task(taskIdOf(lease));
    if (before && worker !== undefined) failIfLost(context, worker, before);
    const task = records.task(taskIdOf(lease));
    if (task ? isOpen(task) : worker === undefined) continue;
    const note = (task && (lastReportOf(task)?.text ?? detailOf(task))) ?? `${worker} never got its task.`;
    resolve(context, id, { file: lease.file, failed: !isDone(task), note, by: task?.agent ?? worker });
  }
}

/** Returns the workers that no request needs any more, and that nobody else has given work. */
export function idleWorkers({ records }: CoordinationContext): Agent[] {
  const assigned = new Set(records.coordinators().flatMap(({ leases }) => leases.map(({ worker }) => worker?.agent)));
  return records.agents().filter((agent) => {
    if (!agent.launch?.worker || assigned.has(agent.id) || agent.paused) return false;
    const isOtherSender = (address: string): boolean => !address.startsWith(addressOf('')) && address !== SUPERVISOR;
    if (
      (agent.task && isOtherSender(agent.task.requester)) ||
      records.pendingFor(agent.id).some(({ from }) => isOtherSender(from))
    )
      return false;
    return agent.state === 'killed' || agent.state === 'error' || (agent.state === 'ready' && !agent.intent);
  });
}
