// Serves `tx coord`: has each request applied once, keeps track of the waits that are running, and answers.
import type { Agent } from '../core/agent/agent.ts';
import { agentOf, type CoordinationContext } from '../core/coordination/coordinator.ts';
import { confirmOffer, eventOf, isHeard, makeOffer, type Waiter, withdrawOffer } from '../core/coordination/waiting.ts';
import { UserError } from '../core/errors.ts';
import { matching } from '../core/messages/address.ts';
import type { CoordinationView } from '../core/views/snapshot.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { COORD_VERSION, type Reply, type Request } from '../storage/coord-files.ts';
import { makeAck, SECRET } from '../system/signing.ts';
import { type Answer, applyRequest } from './apply-request.ts';
import type { ReceivedRequest, RequestFiles } from './request-files.ts';

export interface CoordRequestEvents {
  /** The coordinator has shown that it is alive. */
  heardFrom(id: string): void;
  /** A wait has ended with an event, and may have printed a message. */
  served(id: string, messageId: string | undefined): void;
}

export type CoordRequestsDeps = Pick<Runtime, 'workspace' | 'log' | 'records' | 'agentPaths'>;

export class CoordRequests {
  /** The wait that is served for each coordinator, which is the newest whose output is still read. */
  readonly waiters = new Map<string, Waiter>();
  #received: ReceivedRequest[] = [];
  /** The answer to each request whose file is still there, so that no request is applied twice. */
  readonly #answers = new Map<string, Answer>();

  constructor(
    private readonly deps: CoordRequestsDeps,
    private readonly files: RequestFiles,
    private readonly events: CoordRequestEvents,
  ) {}

  get hasWaitingCaller(): boolean {
    return this.#received.some(({ alive }) => alive);
  }

  /** Whether the file of a request that changed something is about to be deleted, after which only the ledger has the change. */
  get needsDurableLedger(): boolean {
    return this.#received.some(({ request }) => request.op !== 'wait' && request.op !== 'status');
  }

  /** Reads the request files, and applies those that are new. */
  takeIn(context: CoordinationContext): void {
    this.#received = this.files.read(context.now);
    const present = new Set(this.#received.map(({ id }) => id));
    for (const id of this.#answers.keys()) if (!present.has(id)) this.#answers.delete(id);
    for (const received of this.#received) {
      const { id, request, alive } = received;
      if (request.op === 'got') this.#confirmWait(context, id, request.ack);
      else if (!this.#answers.has(id) && (alive || request.op !== 'wait')) this.#answers.set(id, this.#apply(context, received));
    }
    this.#chooseWaiters(context);
  }

  /** Offers an event to each wait for which there is one. */
  offerEvents(context: CoordinationContext): void {
    for (const [id, waiter] of this.waiters) if (context.records.coordinator(id)) makeOffer(context, id, waiter);
  }

  /** Writes the replies, and removes the requests that are over. Call it only once the ledger holds all that the replies say. */
  answer(context: CoordinationContext, store: Pick<Reply, 'store' | 'outage'>, view: () => CoordinationView): void {
    for (const received of this.#received) {
      const { id, request, alive, abandoned } = received;
      const answer = this.#answers.get(id);
      const staysOpen = (request.op === 'wait' || request.op === 'signal') && !answer?.error && !abandoned;
      if (answer && request.op !== 'got' && (alive || !staysOpen) && !abandoned) {
        const current = answer.error ? {} : this.#currentFields(context, received, answer.coordinator, view);
        this.files.reply(id, { v: COORD_VERSION, ...store, ...answer, ...current });
      }
      if (!staysOpen) this.files.remove(received);
    }
    this.files.removeUnreadReplies(context.now, new Set(this.#received.map(({ id }) => id)));
  }

  /** Chooses the wait to serve for each coordinator, and withdraws what was offered to any other wait. */
  #chooseWaiters(context: CoordinationContext): void {
    const { records } = context;
    this.waiters.clear();
    for (const { id, request, alive } of this.#received) {
      if (request.op !== 'wait' || !alive) continue;
      const coordinator = records.coordinator(this.#answers.get(id)?.coordinator ?? '');
      if (!coordinator?.holder || coordinator.agent !== this.#callerOf(request)?.id) continue;
      const waiter = { id, at: request.at, timeoutMs: request.timeoutMs };
      const olderWait = this.waiters.get(coordinator.id)?.id;
      const olderWaitHasOffer = olderWait !== undefined && olderWait === coordinator.offer?.wait;
      if (isHeard(agentOf(records, coordinator), waiter) && !olderWaitHasOffer) this.waiters.set(coordinator.id, waiter);
    }
    for (const { id, offer } of records.coordinators())
      if (offer && this.waiters.get(id)?.id !== offer.wait) withdrawOffer(context, id);
  }

  /** Returns the part of a reply that can change from pass to pass: the status, a wait's event, or a signal's acknowledgement. */
  #currentFields(
    context: CoordinationContext,
    { id, request }: ReceivedRequest,
    coordinatorId: string | undefined,
    view: () => CoordinationView,
  ): Answer {
    if (request.op === 'status') {
      const status = view();
      if (coordinatorId === undefined) return { status };
      return { status: { ...status, coordinators: status.coordinators.filter((each) => each.id === coordinatorId) } };
    }
    const coordinator = context.records.coordinator(coordinatorId ?? '');
    if (!coordinator) return {};
    const { offer, iteration, ack, board } = coordinator;
    if (offer?.wait === id) return { event: eventOf(context, coordinator, offer, this.deps.agentPaths), iteration };
    const text = request.op === 'signal' ? (ack?.text ?? board.ack) : undefined;
    return text === undefined ? {} : { ack: { text, trusted: context.trustsAck(text, coordinator.id) } };
  }

  #callerOf({ agent }: Request): Agent | undefined {
    const found = agent === undefined ? [] : matching(this.deps.records.agents(), agent);
    return found.length === 1 ? found[0] : undefined;
  }

  /** Records that a wait has printed the event that was offered to it. */
  #confirmWait(context: CoordinationContext, waitId: string, ack: string | undefined): void {
    const { workspace, log } = this.deps;
    const coordinator = context.records.coordinators().find(({ offer }) => offer?.wait === waitId);
    if (!coordinator) return;
    const { id, iteration, holder, offer } = coordinator;
    // Codex can keep variables with SECRET in their name from its commands, so we sign for our own agents.
    const secret = holder === 'agent' ? workspace.env[SECRET] : undefined;
    confirmOffer(context, id, ack ?? makeAck(id, iteration, context.now, secret));
    log('info', 'coordination', `${id}: its wait ended with ${offer?.event}`);
    this.events.served(id, offer?.message);
  }

  /** Applies a request. A refusal becomes its answer. */
  #apply(context: CoordinationContext, received: ReceivedRequest): Answer {
    const { request } = received;
    try {
      const answer = applyRequest(context, received, this.#callerOf(request));
      const isCoordinatorsOwnWork = request.op === 'resolve' || request.op === 'spawn';
      if (isCoordinatorsOwnWork && answer.coordinator !== undefined) this.events.heardFrom(answer.coordinator);
      if (answer.text) this.deps.log('info', 'coordination', answer.text);
      return answer;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      return { error: { code: error.code, problem: error.problem, remedy: error.remedy } };
    }
  }
}
