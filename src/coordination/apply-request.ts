// Applies one request of `tx coord` to the ledger, and words its answer. A refusal is thrown as a `UserError`.
import type { Agent } from '../core/agent/agent.ts';
import {
  agentOf,
  type CoordinationContext,
  coordinatorRecord,
  knownIdOf,
  meantId,
  replacementOf,
} from '../core/coordination/coordinator.ts';
import { requestRetry, resolve } from '../core/coordination/retries.ts';
import { beginWait, signal } from '../core/coordination/waiting.ts';
import { wantWorkers } from '../core/coordination/workers.ts';
import { UserError } from '../core/errors.ts';
import { counted, oneLine } from '../core/text.ts';
import type { Reply, Request } from '../storage/coord-files.ts';
import type { ReceivedRequest } from './request-files.ts';

/** A reply without the fields that every reply has. */
export type Answer = Omit<Reply, 'v' | 'store' | 'outage'>;

type RequestTo<Op> = Extract<Request, { op: Op }>;

export function checkCoordinatorExists({ records }: CoordinationContext, id: string): void {
  if (!records.coordinator(id))
    throw new UserError('not-found', `There is no coordinator "${id}".`, '"tx coord status" lists them.');
}

/** Returns the id that a request names, or else the caller's own. Throws unless that id is in use. */
function existingId(context: CoordinationContext, name: string | undefined, caller: Agent | undefined): string {
  const id = name === undefined ? caller && knownIdOf(context.records, caller) : meantId(context, name, caller);
  if (id === undefined)
    throw new UserError('usage', 'Cannot tell which coordinator you mean.', 'Give its id; "tx coord status" lists them.');
  checkCoordinatorExists(context, id);
  return id;
}

function applyRetry(context: CoordinationContext, id: string, request: RequestTo<'retry'>, caller: Agent | undefined): Answer {
  const { file, issues, original: agent, errorType } = request;
  const retry = { id, file, issues, agent, errorType, requester: caller?.id };
  const { coordinator, attempt, outcome } = requestRetry(context, meantId(context, request.coordinator, caller), retry);
  if (outcome === 'escalated') {
    const problem = `${oneLine(file)} has had its ${context.policy.maxAttempts} attempts, so the user is asked.`;
    throw new UserError('refused', problem, 'Go on with the other files.');
  }
  const verb = outcome === 'queued' ? 'is' : 'was already';
  const warning = coordinatorRecord(context, coordinator).holder ? '' : ' Nobody waits under that id here yet.';
  return { coordinator, text: `${coordinator}: ${oneLine(file)} ${verb} queued, as attempt ${attempt}.${warning}` };
}

function applyResolve(context: CoordinationContext, request: RequestTo<'resolve'>, caller: Agent | undefined): Answer {
  const coordinator = replacementOf(context.records, existingId(context, request.coordinator, caller));
  const wasOpen = resolve(context, coordinator, { ...request, by: caller?.id });
  const outcome = request.failed ? 'has failed this attempt' : 'is resolved';
  return { coordinator, text: `${coordinator}: ${oneLine(request.file)} ${wasOpen ? outcome : 'was already resolved'}.` };
}

function applySpawn(
  context: CoordinationContext,
  request: RequestTo<'spawn'>,
  caller: Agent | undefined,
  vouched: boolean,
): Answer {
  const coordinator = replacementOf(context.records, existingId(context, request.coordinator, caller));
  if (!vouched && !agentOf(context.records, coordinatorRecord(context, coordinator))?.enlisted) {
    const remedy = 'Fix the files yourself, or ask the user to send you any message first.';
    throw new UserError('refused', 'Agents are only started for a coordinator that a person has put to work.', remedy);
  }
  const files = wantWorkers(context, coordinator, request.file);
  return {
    coordinator,
    text: `${coordinator}: ${counted(files.length, 'request')} handed to fresh agents. Each is resolved when its agent reports.`,
  };
}

export function applyRequest(context: CoordinationContext, received: ReceivedRequest, caller: Agent | undefined): Answer {
  const { id, request, vouched } = received;
  switch (request.op) {
    case 'wait':
      return { coordinator: beginWait(context, request.coordinator, caller) };
    case 'signal': {
      const coordinator = meantId(context, request.coordinator, caller);
      signal(context, coordinator);
      return { coordinator, text: `${coordinator}: signalled.` };
    }
    case 'retry':
      return applyRetry(context, id, request, caller);
    case 'resolve':
      return applyResolve(context, request, caller);
    case 'spawn':
      return applySpawn(context, request, caller, vouched);
    default:
      return 'coordinator' in request && request.coordinator !== undefined
        ? { coordinator: existingId(context, request.coordinator, caller) }
        : {};
  }
}
