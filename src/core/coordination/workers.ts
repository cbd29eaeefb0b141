// Fresh agents for retries: which to start, what to tell them, and what their reports mean.
import type { Agent } from '../agent/agent.ts';
import { UserError } from '../errors.ts';
import { roleOf } from '../mesh/mesh.ts';
import { SUPERVISOR } from '../messages/address.ts';
import { isAbandoned, markTakenIn, sendOwnMessage, succeeded } from '../messages/own-messages.ts';
import { failDelivery } from '../messages/queueing.ts';
import { findRecipient } from '../messages/recipients.ts';
import { oneLine } from '../text.ts';
import { stateWords } from '../views/words.ts';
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
  const request = parseRequest(entry);
  if (!lease || !request) return;
  const kind = request.errorType === undefined ? '' : ` (${oneLine(request.errorType, 40)})`;
  const body = [
    `Fix ${lease.file}. This is attempt ${lease.attempt} of ${context.policy.maxAttempts}.`,
    `A review found${kind}: ${request.issues.join('; ') || 'no details were given'}`,
  ].join('\n');
  const task = sendOwnMessage(context, { from: addressOf(id), to: agent, type: 'task', body }).id;
  updateCoordinator(context, id, {
    leases: leases.map((each) => (each === lease ? { ...each, worker: { agent, task } } : each)),
  });
}

/** Takes in what has come for `coord:<id>`: workers' reports, and a person's advice. */
export function takeInMessages(context: CoordinationContext, id: string): void {
  const { records } = context;
  for (const delivery of records.pendingFor(addressOf(id))) {
    const replacement = replacementOf(records, id);
    const lease = coordinatorRecord(context, replacement).leases.find(
      ({ worker }) => worker?.task !== undefined && worker.task === delivery.inReplyTo,
    );
    if (delivery.type === 'task-complete') {
      const note = context.readText(delivery);
      if (lease)
        resolve(context, replacement, { file: lease.file, failed: !succeeded(delivery.status), note, by: delivery.from });
      markTakenIn(context, delivery);
    } else if (takeAdvice(context, id, delivery)) {
      markTakenIn(context, delivery);
    } else {
      failDelivery(
        context,
        delivery,
        `${addressOf(id)} takes only reports, and the user's answers. To ask the user, send an ask-human.`,
      );
    }
  }
}

/** Fails the attempt of each worker that cannot be recovered. One that needs a login or a permission has not failed. */
export function checkWorkers(context: CoordinationContext, id: string): void {
  for (const { file, worker } of coordinatorRecord(context, id).leases) {
    if (worker?.agent === undefined || worker.task === undefined) continue;
    const agent = context.records.agent(worker.agent);
    const lost = agent?.state === 'killed' || ['chronic', 'crashed', 'start-failed'].includes(agent?.reason ?? '');
    if (!lost && !isAbandoned(context, worker.agent, worker.task)) continue;
    const note = `${worker.agent} ${lost && agent ? `is ${stateWords(agent)}` : 'never got its task'}.`;
    resolve(context, id, { file, failed: true, note, by: worker.agent });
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
