// Serves `tx coord`: applies each request, keeps track of the waits that are running, and answers.
import { matching } from '../core/messages/address.ts';
import type { Agent } from '../core/agent/agent.ts';
import { agentOf, type Bureau, heirOf, knownIdOf, meantId, recordOf } from '../core/coordination/coordinator.ts';
import { UserError } from '../core/errors.ts';
import { requestRetry, resolve } from '../core/coordination/retries.ts';
import type { CoordinationView } from '../core/views/snapshot.ts';
import { counted, oneLine } from '../core/text.ts';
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
import type { Site } from '../runtime/site.ts';
import { COORD_VERSION, type Reply, type Request } from '../storage/coord-files.ts';
import { makeAck, SECRET } from '../system/signing.ts';
import type { Received, RequestFiles } from './request-files.ts';

type Answer = Omit<Reply, 'v' | 'store' | 'outage'>;

export interface CounterEvents {
  /** The coordinator has shown that it lives. */
  heardFrom(id: string): void;
  /** A wait has ended with an event, and perhaps printed a message. */
  served(id: string, message: string | undefined): void;
}

export class Counter {
  /** The wait that is served for each coordinator: its newest that is heard. */
  readonly waiters = new Map<string, Waiter>();
  #received: Received[] = [];
  /** What became of each request that is still there, so that it is applied once. */
  readonly #answers = new Map<string, Answer>();

  constructor(
    private readonly site: Site,
    private readonly files: RequestFiles,
    private readonly events: CounterEvents,
  ) {}

  get busy(): boolean {
    return this.#received.some(({ alive }) => alive);
  }

  /** Whether a request is about to be deleted, after which only the ledger has it. */
  get consumes(): boolean {
    return this.#received.some(({ request }) => request.op !== 'wait' && request.op !== 'status');
  }

  takeIn(bureau: Bureau): void {
    this.#received = this.files.read(bureau.now);
    const present = new Set(this.#received.map(({ id }) => id));
    for (const id of this.#answers.keys()) if (!present.has(id)) this.#answers.delete(id);
    for (const received of this.#received) {
      const { id, request, alive } = received;
      if (request.op === 'got') this.#confirm(bureau, id, request.ack);
      else if (!this.#answers.has(id) && (alive || request.op !== 'wait')) this.#answers.set(id, this.#attempt(bureau, received));
    }

    this.waiters.clear();
    for (const { id, request, alive } of this.#received) {
      const coordinator =
        request.op === 'wait' && alive ? bureau.book.coordinator(this.#answers.get(id)?.coordinator ?? '') : undefined;
      if (!coordinator || request.op !== 'wait' || coordinator.agent !== this.#callerOf(request)?.id || !coordinator.holder)
        continue;
      const waiter = { id, at: request.at, timeoutMs: request.timeoutMs };
      const served = this.waiters.get(coordinator.id)?.id;
      if (isHeard(agentOf(bureau.book, coordinator), waiter) && (served === undefined || served !== coordinator.offer?.wait))
        this.waiters.set(coordinator.id, waiter);
    }
    for (const { id, offer } of bureau.book.coordinators())
      if (offer && this.waiters.get(id)?.id !== offer.wait) withdrawOffer(bureau, id);
  }

  offer(bureau: Bureau): void {
    for (const [id, waiter] of this.waiters) if (bureau.book.coordinator(id)) makeOffer(bureau, id, waiter);
  }

  /** Only once the ledger has all that they say. */
  answer(bureau: Bureau, store: Pick<Reply, 'store' | 'outage'>, view: () => CoordinationView): void {
    for (const received of this.#received) {
      const { id, request, alive, abandoned } = received;
      const known = this.#answers.get(id);
      const stays = (request.op === 'wait' || request.op === 'signal') && !known?.error && !abandoned;
      if (known && request.op !== 'got' && (alive || !stays) && !abandoned) {
        const more = known.error ? {} : this.#latest(bureau, received, known.coordinator, view);
        this.files.reply(id, { v: COORD_VERSION, ...store, ...known, ...more });
      }
      if (!stays) this.files.remove(received);
    }
    this.files.sweep(bureau.now, new Set(this.#received.map(({ id }) => id)));
  }

  #latest(bureau: Bureau, { id, request }: Received, meant: string | undefined, view: () => CoordinationView): Answer {
    const coordinator = bureau.book.coordinator(meant ?? '');
    if (request.op === 'status') {
      const status = view();
      return {
        status:
          meant === undefined ? status : { ...status, coordinators: status.coordinators.filter((each) => each.id === meant) },
      };
    }
    if (!coordinator) return {};
    const { offer, iteration, ack, board } = coordinator;
    if (offer?.wait === id) return { event: eventOf(bureau, coordinator, offer, this.site.where), iteration };
    const text = request.op === 'signal' ? (ack?.text ?? board.ack) : undefined;
    return text === undefined ? {} : { ack: { text, trusted: bureau.trusts(text, coordinator.id) } };
  }

  #callerOf({ agent }: Request): Agent | undefined {
    const found = agent === undefined ? [] : matching(this.site.records.agents(), agent);
    return found.length === 1 ? found[0] : undefined;
  }

  #confirm(bureau: Bureau, wait: string, ack: string | undefined): void {
    const coordinator = bureau.book.coordinators().find(({ offer }) => offer?.wait === wait);
    if (!coordinator) return;
    const { id, iteration, holder, offer } = coordinator;
    // Codex can keep variables with SECRET in their name from its commands, so we sign for our own agents.
    const secret = holder === 'agent' ? this.site.workspace.env[SECRET] : undefined;
    confirmOffer(bureau, id, ack ?? makeAck(id, iteration, bureau.now, secret));
    this.site.log('info', 'coordination', `${id}: its wait ended with ${offer?.event}`);
    this.events.served(id, offer?.message);
  }

  #attempt(bureau: Bureau, received: Received): Answer {
    try {
      const answer = this.#apply(bureau, received);
      if (answer.text) this.site.log('info', 'coordination', answer.text);
      return answer;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      return { error: { code: error.code, problem: error.problem, remedy: error.remedy } };
    }
  }

  /** The id that the request names, or else the caller's own. It must be in use. */
  #existing(bureau: Bureau, name: string | undefined, caller: Agent | undefined): string {
    const id = name === undefined ? caller && knownIdOf(bureau.book, caller) : meantId(bureau, name, caller);
    if (id === undefined)
      throw new UserError('usage', 'Cannot tell which coordinator you mean.', 'Give its id; "tx coord status" lists them.');
    if (!bureau.book.coordinator(id))
      throw new UserError('not-found', `There is no coordinator "${id}".`, '"tx coord status" lists them.');
    return id;
  }

  #apply(bureau: Bureau, { id: requestId, request, vouched }: Received): Answer {
    const caller = this.#callerOf(request);
    switch (request.op) {
      case 'wait':
        return { coordinator: beginWait(bureau, request.coordinator, caller) };
      case 'signal': {
        const coordinator = meantId(bureau, request.coordinator, caller);
        signal(bureau, coordinator);
        return { coordinator, text: `${coordinator}: signalled.` };
      }
      case 'retry': {
        const { file, issues, original: agent, errorType } = request;
        const retry = { id: requestId, file, issues, agent, errorType, requester: caller?.id };
        const { coordinator, attempt, outcome } = requestRetry(bureau, meantId(bureau, request.coordinator, caller), retry);
        if (outcome === 'escalated')
          throw new UserError(
            'refused',
            `${oneLine(file)} has had its ${bureau.policy.maxAttempts} attempts, so the user is asked.`,
            'Go on with the other files.',
          );
        const unheld = recordOf(bureau, coordinator).holder ? '' : ' Nobody waits under that id here yet.';
        return {
          coordinator,
          text: `${coordinator}: ${oneLine(file)} ${outcome === 'queued' ? 'is' : 'was already'} queued, as attempt ${attempt}.${unheld}`,
        };
      }
      case 'resolve': {
        const coordinator = heirOf(bureau.book, this.#existing(bureau, request.coordinator, caller));
        const isNews = resolve(bureau, coordinator, { ...request, by: caller?.id });
        this.events.heardFrom(coordinator);
        const outcome = !isNews ? 'was already resolved' : request.failed ? 'has failed this attempt' : 'is resolved';
        return { coordinator, text: `${coordinator}: ${oneLine(request.file)} ${outcome}.` };
      }
      case 'spawn': {
        const coordinator = heirOf(bureau.book, this.#existing(bureau, request.coordinator, caller));
        if (!vouched && !agentOf(bureau.book, recordOf(bureau, coordinator))?.enlisted) {
          const remedy = 'Fix the files yourself, or ask the user to send you any message first.';
          throw new UserError('refused', 'Agents are only started for a coordinator that a person has put to work.', remedy);
        }
        const files = wantWorkers(bureau, coordinator, request.file);
        this.events.heardFrom(coordinator);
        return {
          coordinator,
          text: `${coordinator}: ${counted(files.length, 'request')} handed to fresh agents. Each is resolved when its agent reports.`,
        };
      }
      default:
        return 'coordinator' in request && request.coordinator !== undefined
          ? { coordinator: this.#existing(bureau, request.coordinator, caller) }
          : {};
    }
  }
}
