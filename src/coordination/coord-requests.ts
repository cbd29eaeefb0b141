// Serves `tx coord`: applies each request, keeps track of the waits that are running, and answers.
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
import {
  beginWait,
  confirmOffer,
  eventOf,
  isHeard,
  makeOffer,
  signal,
  type Waiter,
  withdrawOffer,
} from '../core/coordination/waiting.ts';
import { wantWorkers } from '../core/coordination/workers.ts';
import { UserError } from '../core/errors.ts';
import { matching } from '../core/messages/address.ts';
import { counted, oneLine } from '../core/text.ts';
import type { CoordinationView } from '../core/views/snapshot.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { COORD_VERSION, type Reply, type Request } from '../storage/coord-files.ts';
import { makeAck, SECRET } from '../system/signing.ts';
import type { Received, RequestFiles } from './request-files.ts';

type Answer = Omit<Reply, 'v' | 'store' | 'outage'>;

export interface CoordRequestEvents {
  /** The coordinator has shown that it lives. */
  heardFrom(id: string): void;
  /** A wait has ended with an event, and perhaps printed a message. */
  served(id: string, message: string | undefined): void;
}

export type CoordRequestsDeps = Pick<Runtime, 'workspace' | 'log' | 'records' | 'agentPaths'>;

export class CoordRequests {
  /** The wait that is served for each coordinator: its newest that is heard. */
  readonly waiters = new Map<string, Waiter>();
  #received: Received[] = [];
  /** What became of each request that is still there, so that it is applied once. */
  readonly #answers = new Map<string, Answer>();

  constructor(
    private readonly deps: CoordRequestsDeps,
    private readonly files: RequestFiles,
    private readonly events: CoordRequestEvents,
  ) {}

  get busy(): boolean {
    return this.#received.some(({ alive }) => alive);
  }

  /** Whether a request is about to be deleted, after which only the ledger has it. */
  get consumes(): boolean {
    return this.#received.some(({ request }) => request.op !== 'wait' && request.op !== 'status');
  }

  takeIn(context: CoordinationContext): void {
    this.#received = this.files.read(context.now);
    const present = new Set(this.#received.map(({ id }) => id));
    for (const id of this.#answers.keys()) if (!present.has(id)) this.#answers.delete(id);
    for (const received of this.#received) {
      const { id, request, alive } = received;
      if (request.op === 'got') this.#confirm(context, id, request.ack);
      else if (!this.#answers.has(id) && (alive || request.op !== 'wait'))
        this.#answers.set(id, this.#attempt(context, received));
    }

    this.waiters.clear();
    for (const { id, request, alive } of this.#received) {
      const coordinator =
        request.op === 'wait' && alive ? context.records.coordinator(this.#answers.get(id)?.coordinator ?? '') : undefined;
      if (!coordinator || request.op !== 'wait' || coordinator.agent !== this.#callerOf(request)?.id || !coordinator.holder)
        continue;
      const waiter = { id, at: request.at, timeoutMs: request.timeoutMs };
      const served = this.waiters.get(coordinator.id)?.id;
      if (isHeard(agentOf(context.records, coordinator), waiter) && (served === undefined || served !== coordinator.offer?.wait))
        this.waiters.set(coordinator.id, waiter);
    }
    for (const { id, offer } of context.records.coordinators())
      if (offer && this.waiters.get(id)?.id !== offer.wait) withdrawOffer(context, id);
  }

  offer(context: CoordinationContext): void {
    for (const [id, waiter] of this.waiters) if (context.records.coordinator(id)) makeOffer(context, id, waiter);
  }

  /** Only once the ledger has all that they say. */
  answer(context: CoordinationContext, store: Pick<Reply, 'store' | 'outage'>, view: () => CoordinationView): void {
    for (const received of this.#received) {
      const { id, request, alive, abandoned } = received;
      const known = this.#answers.get(id);
      const stays = (request.op === 'wait' || request.op === 'signal') && !known?.error && !abandoned;
      if (known && request.op !== 'got' && (alive || !stays) && !abandoned) {
        const more = known.error ? {} : this.#latest(context, received, known.coordinator, view);
        this.files.reply(id, { v: COORD_VERSION, ...store, ...known, ...more });
      }
      if (!stays) this.files.remove(received);
    }
    this.files.sweep(context.now, new Set(this.#received.map(({ id }) => id)));
  }

  #latest(
    context: CoordinationContext,
    { id, request }: Received,
    meant: string | undefined,
    view: () => CoordinationView,
  ): Answer {
    const coordinator = context.records.coordinator(meant ?? '');
    if (request.op === 'status') {
      const status = view();
      return {
        status:
          meant === undefined ? status : { ...status, coordinators: status.coordinators.filter((each) => each.id === meant) },
      };
    }
    if (!coordinator) return {};
    const { offer, iteration, ack, board } = coordinator;
    if (offer?.wait === id) return { event: eventOf(context, coordinator, offer, this.deps.agentPaths), iteration };
    const text = request.op === 'signal' ? (ack?.text ?? board.ack) : undefined;
    return text === undefined ? {} : { ack: { text, trusted: context.trusts(text, coordinator.id) } };
  }

  #callerOf({ agent }: Request): Agent | undefined {
    const found = agent === undefined ? [] : matching(this.deps.records.agents(), agent);
    return found.length === 1 ? found[0] : undefined;
  }

  #confirm(context: CoordinationContext, wait: string, ack: string | undefined): void {
    const coordinator = context.records.coordinators().find(({ offer }) => offer?.wait === wait);
    if (!coordinator) return;
    const { id, iteration, holder, offer } = coordinator;
    // Codex can keep variables with SECRET in their name from its commands, so we sign for our own agents.
    const secret = holder === 'agent' ? this.deps.workspace.env[SECRET] : undefined;
    confirmOffer(context, id, ack ?? makeAck(id, iteration, context.now, secret));
    this.deps.log('info', 'coordination', `${id}: its wait ended with ${offer?.event}`);
    this.events.served(id, offer?.message);
  }

  #attempt(context: CoordinationContext, received: Received): Answer {
    try {
      const answer = this.#apply(context, received);
      if (answer.text) this.deps.log('info', 'coordination', answer.text);
      return answer;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      return { error: { code: error.code, problem: error.problem, remedy: error.remedy } };
    }
  }

  /** The id that the request names, or else the caller's own. It must be in use. */
  #existing(context: CoordinationContext, name: string | undefined, caller: Agent | undefined): string {
    const id = name === undefined ? caller && knownIdOf(context.records, caller) : meantId(context, name, caller);
    if (id === undefined)
      throw new UserError('usage', 'Cannot tell which coordinator you mean.', 'Give its id; "tx coord status" lists them.');
    if (!context.records.coordinator(id))
      throw new UserError('not-found', `There is no coordinator "${id}".`, '"tx coord status" lists them.');
    return id;
  }

  #apply(context: CoordinationContext, { id: requestId, request, vouched }: Received): Answer {
    const caller = this.#callerOf(request);
    switch (request.op) {
      case 'wait':
        return { coordinator: beginWait(context, request.coordinator, caller) };
      case 'signal': {
        const coordinator = meantId(context, request.coordinator, caller);
        signal(context, coordinator);
        return { coordinator, text: `${coordinator}: signalled.` };
      }
      case 'retry': {
        const { file, issues, original: agent, errorType } = request;
        const retry = { id: requestId, file, issues, agent, errorType, requester: caller?.id };
        const { coordinator, attempt, outcome } = requestRetry(context, meantId(context, request.coordinator, caller), retry);
        if (outcome === 'escalated')
          throw new UserError(
            'refused',
            `${oneLine(file)} has had its ${context.policy.maxAttempts} attempts, so the user is asked.`,
            'Go on with the other files.',
          );
        const unheld = coordinatorRecord(context, coordinator).holder ? '' : ' Nobody waits under that id here yet.';
        return {
          coordinator,
          text: `${coordinator}: ${oneLine(file)} ${outcome === 'queued' ? 'is' : 'was already'} queued, as attempt ${attempt}.${unheld}`,
        };
      }
      case 'resolve': {
        const coordinator = replacementOf(context.records, this.#existing(context, request.coordinator, caller));
        const isNews = resolve(context, coordinator, { ...request, by: caller?.id });
        this.events.heardFrom(coordinator);
        const outcome = !isNews ? 'was already resolved' : request.failed ? 'has failed this attempt' : 'is resolved';
        return { coordinator, text: `${coordinator}: ${oneLine(request.file)} ${outcome}.` };
      }
      case 'spawn': {
        const coordinator = replacementOf(context.records, this.#existing(context, request.coordinator, caller));
        if (!vouched && !agentOf(context.records, coordinatorRecord(context, coordinator))?.enlisted) {
          const remedy = 'Fix the files yourself, or ask the user to send you any message first.';
          throw new UserError('refused', 'Agents are only started for a coordinator that a person has put to work.', remedy);
        }
        const files = wantWorkers(context, coordinator, request.file);
        this.events.heardFrom(coordinator);
        return {
          coordinator,
          text: `${coordinator}: ${counted(files.length, 'request')} handed to fresh agents. Each is resolved when its agent reports.`,
        };
      }
      default:
        return 'coordinator' in request && request.coordinator !== undefined
          ? { coordinator: this.#existing(context, request.coordinator, caller) }
          : {};
    }
  }
}
