// Carries messages and remote actions between machines, each of which has a stream in Redis. A sender repeats a message until
// it has a receipt, and the receiver's ledger knows a repeat, so it arrives once even if Redis forgets.
import { setTimeout as delay } from 'node:timers/promises';
import type { CoordinationContext } from '../core/coordination/coordinator.ts';
import { machineRefusal, type Machines, NOT_ACCEPTED } from '../core/coordination/service-addresses.ts';
import { messageOf, UserError } from '../core/errors.ts';
import { parseObject } from '../core/json.ts';
import { isElsewhere } from '../core/messages/address.ts';
import { type Delivery, isPending, unusedId, withState } from '../core/messages/message.ts';
import { acceptMessage } from '../core/work/protocol.ts';
import { failDelivery } from '../core/messages/queueing.ts';
import type { ActRequest, Outcome } from '../core/requests.ts';
import { oneLine } from '../core/text.ts';
import type { AgentView } from '../core/views/snapshot.ts';
import type { Runtime } from '../runtime/runtime.ts';
import type { RedisSettings } from '../storage/config.ts';
import type { Supervisor } from '../supervisor/supervisor.ts';
import { randomHex } from '../system/files.ts';
import type { Redis } from '../system/redis.ts';
import { type Content, type Envelope, envelopeSchema, PEER_VERSION } from './peer-format.ts';
import { GONE_MS, PeerList } from './presence.ts';

const PRESENCE_MS = 1000;
const RESEND_MS = 30_000;
/** A nudge or reset that arrives later than this could hit other work, and is dropped. */
const ACT_LIFETIME_MS = 20_000;
const OUTCOME_WAIT_MS = 45_000;
const RELAY_KEPT_MS = 7 * 86_400_000;

type EnvelopeOf<Kind> = Extract<Envelope, { kind: Kind }>;

const hostOf = (address: string): string => address.slice(0, address.indexOf(':'));
const localPart = (address: string): string => address.slice(address.indexOf(':') + 1);
/** A person's Retry gives a message a new sequence, so that its envelope is not taken for a repeat. */
const envelopeId = ({ id, sequence, at }: Delivery): string => `${id}.${sequence}.${at}`;

/** The state of the Redis connection, which other machines share with the coordinators' store. */
export interface Connection {
  /** Why Redis cannot be used just now. */
  readonly outage: string | undefined;
  /** Runs work on Redis, and records a failure as an outage. It never rejects. */
  guarded(work: () => Promise<void>): Promise<void>;
}

export interface PeersDeps extends Pick<Runtime, 'log' | 'problems' | 'records' | 'ledger' | 'config' | 'mayAct'> {
  supervisor: Supervisor;
  /** The names of the actions that machines may ask of each other. */
  remoteActions: readonly string[];
  /** Performs an action that another machine asks for. */
  act: (request: ActRequest) => Promise<Outcome[]>;
}

export class Peers {
  readonly #base: string;
  readonly #peerList: PeerList;
  readonly #sentAt = new Map<string, number>();
  readonly #awaitedOutcomes = new Map<string, (outcome: EnvelopeOf<'outcome'>) => void>();
  #exchangedAt = 0;
  #shown = '';

  constructor(
    private readonly deps: PeersDeps,
    private readonly redis: Redis,
    private readonly settings: RedisSettings,
    private readonly connection: Connection,
    private readonly context: () => CoordinationContext,
  ) {
    this.#base = `${settings.prefix}tx:${settings.project}:`;
    this.#peerList = new PeerList(redis, this.#base, settings);
  }

  agents(): AgentView[] {
    return this.#peerList.agents();
  }

  get machines(): Machines {
    const isComplete = !this.connection.outage && this.#exchangedAt > 0;
    return { ownHost: this.settings.host, others: this.#peerList.peers, isComplete };
  }

  /** Makes one exchange with the other machines. `outgoing` holds the messages that wait for them. */
  async run(outgoing: Delivery[]): Promise<void> {
    const { deps } = this;
    if (!this.connection.outage) {
      await this.connection.guarded(async () => {
        if (Date.now() - this.#exchangedAt >= PRESENCE_MS) {
          await this.#peerList.exchange(this.deps.supervisor.snapshot().agents.filter(({ host }) => host === undefined));
          this.#exchangedAt = Date.now();
        }
        await this.#receive();
        await this.#sendReceipts();
        await this.#sendMessages(outgoing);
      });
    }
    // After an outage Redis may have lost the messages that were sent. Sending them all again keeps their order.
    if (this.connection.outage) this.#sentAt.clear();
    const nameClash = `Another supervisor is also called ${this.settings.host}. Give each its own redis.host.`;
    if (this.#peerList.hasNameClash) this.deps.problems.report('coordination', nameClash);
    const shown = JSON.stringify(
      [...this.#peerList.peers].map(([host, { revision }]) => [host, revision, this.#peerList.isStale(host)]),
    );
    if (shown !== this.#shown && deps.mayAct()) this.deps.supervisor.changed();
    this.#shown = shown;
  }

  async act({ action, target, confirmed, episode }: ActRequest): Promise<Outcome[]> {
    const host = hostOf(target);
    if (!this.deps.remoteActions.includes(action))
      throw new UserError(
        'refused',
        "Another machine's agent can only be sent a message, nudged or reset.",
        `Do that on ${host}.`,
      );
    const refusal =
      this.connection.outage ??
      machineRefusal(this.machines, host, false) ??
      (this.#peerList.isStale(host) ? `${host} has not been heard from lately.` : undefined);
    if (refusal !== undefined) throw new UserError('refused', `Nothing was sent: ${refusal}`);

    const id = randomHex(8);
    const answered = new Promise<EnvelopeOf<'outcome'>>((resolve) => this.#awaitedOutcomes.set(id, resolve));
    const timedOut = delay(OUTCOME_WAIT_MS, undefined, { ref: false });
    try {
      await this.#send(host, { kind: 'act', id, action, target: localPart(target), confirmed, episode });
      const answer = await Promise.race([answered, timedOut]);
      if (!answer) throw new UserError('failed', `${host} did not answer.`, 'Check with "tx state" whether it was done.');
      if (answer.confirm !== undefined) throw new UserError('confirm', answer.confirm, 'Add --yes to go ahead.');
      return answer.outcomes.map((outcome) => ({ ...outcome, id: `${host}:${outcome.id}` }));
    } finally {
      this.#awaitedOutcomes.delete(id);
    }
  }

  async #send(host: string, content: Content): Promise<void> {
    const key = `${this.#base}inbox:${host}`;
    const text = JSON.stringify({ v: PEER_VERSION, host: this.settings.host, ...content });
    await Promise.all([
      this.redis.send(['XADD', key, 'MAXLEN', '~', '10000', '*', 'envelope', text]),
      this.redis.send(['PEXPIRE', key, `${GONE_MS}`]),
    ]);
  }

  async #sendMessages(outgoing: Delivery[]): Promise<void> {
    const { deps } = this;
    const open = new Set(outgoing.map(envelopeId));
    for (const id of this.#sentAt.keys()) if (!open.has(id)) this.#sentAt.delete(id);
    for (const known of outgoing.toSorted((a, b) => a.sequence - b.sequence)) {
      const context = this.context();
      const delivery = deps.records.delivery(known.id);
      if (!delivery || !isPending(delivery)) continue;
      const host = hostOf(delivery.to);
      const id = envelopeId(delivery);
      if (this.#peerList.isStale(host)) {
        this.#sentAt.delete(id);
        if (delivery.state !== 'sent') deps.records.putDelivery(withState(delivery, 'held', context.now, 'host-away'));
        else if (context.now - delivery.since > GONE_MS)
          failDelivery(context, delivery, `${host} has been away for a day, and may or may not have it.`);
      } else if (context.now - (this.#sentAt.get(id) ?? 0) > RESEND_MS) {
        deps.records.putDelivery(withState(delivery, 'sent', context.now));
        if (!deps.ledger.store({ durable: true })) return;
        const { from, type, status, confidence, headline, vouched, chain } = delivery;
        // The message that this one answers may have been given another id here, and its sender knows only the original.
        const quoted = deps.records.delivery(delivery.inReplyTo ?? '');
        const inReplyTo = (quoted?.from.startsWith(`${host}:`) ? quoted.alias : undefined) ?? delivery.inReplyTo;
        const fields = { from, type, status, confidence, headline, vouched, inReplyTo, hops: chain?.hops };
        await this.#send(host, {
          kind: 'message',
          id,
          message: { ...fields, id: delivery.id, to: localPart(delivery.to), body: context.readText(delivery) },
        });
        this.#sentAt.set(id, context.now);
      }
    }
  }

  async #sendReceipts(): Promise<void> {
    const { records } = this.deps;
    for (const [key, relay] of records.relays) {
      const delivery = relay.told || relay.delivery === undefined ? undefined : records.delivery(relay.delivery);
      if (!delivery && Date.now() - relay.at > RELAY_KEPT_MS) records.relays.put(key, null);
      if (!delivery || isPending(delivery)) continue;
      const state = delivery.state === 'delivered' || delivery.state === 'unconfirmed' ? delivery.state : 'failed';
      const reason = state === 'failed' ? oneLine(delivery.reason ?? 'It was discarded there.', 500) : undefined;
      await this.#send(relay.host, { kind: 'receipt', id: relay.envelope, state, reason });
      records.relays.put(key, { ...relay, told: true });
    }
  }

  async #receive(): Promise<void> {
    const { deps } = this;
    const key = `${this.#base}inbox:${this.settings.host}`;
    for (const [entry, [, text = '']] of await this.redis.send<[string, string[]][]>(['XRANGE', key, '-', '+', 'COUNT', '50'])) {
      if (this.deps.supervisor.stopped) return;
      const envelope = this.#parse(text);
      const followUp = envelope && this.#take(envelope, this.#peerList.now - Number.parseInt(entry));
      if (!envelope) {
        await this.redis.send(['XADD', `${key}:malformed`, 'MAXLEN', '100', '*', 'envelope', text]);
        this.deps.problems.report(
          'coordination',
          `An entry in the Redis stream ${key} could not be read, and is now in ${key}:malformed. Its sender may be a newer release.`,
        );
      }
      // The envelope must be in the ledger before it is acted on, and before it is deleted from the stream.
      if (!deps.ledger.store({ durable: true })) return;
      void followUp?.().catch((error: unknown) =>
        deps.log('warn', 'coordination', `An answer to another machine was lost: ${messageOf(error)}`),
      );
      await this.redis.send(['XDEL', key, entry]);
    }
  }

  /** Returns undefined for a malformed envelope. One that asks for an action that is not remote counts as malformed. */
  #parse(text: string): Envelope | undefined {
    const envelope = envelopeSchema.safeParse(parseObject(text)).data;
    return envelope?.kind === 'act' && !this.deps.remoteActions.includes(envelope.action) ? undefined : envelope;
  }

  /** Records an envelope in the ledger, and returns what is to be done once that is stored. */
  #take(envelope: Envelope, ageMs: number): (() => Promise<void>) | undefined {
    const { records } = this.deps;
    const { host, id } = envelope;
    const key = `${host} ${id}`;
    const known = records.relays.get(key);
    if (envelope.kind === 'outcome') this.#awaitedOutcomes.get(id)?.(envelope);
    else if (envelope.kind === 'receipt') this.#takeReceipt(envelope);
    else if (known) records.relays.put(key, { ...known, told: false });
    if (known || envelope.kind === 'outcome' || envelope.kind === 'receipt') return undefined;
    if (envelope.kind === 'act') {
      records.relays.put(key, { at: Date.now(), host, envelope: id });
      return async () => this.#send(host, { kind: 'outcome', id, ...(await this.#perform(envelope, ageMs)) });
    }
    const refusal = this.#takeMessage(envelope, key);
    return refusal === undefined ? undefined : () => this.#send(host, { kind: 'receipt', id, state: 'failed', reason: refusal });
  }

  #takeReceipt({ id, host, state, reason }: EnvelopeOf<'receipt'>): void {
    const context = this.context();
    const delivery = context.records.delivery(id.split('.')[0] ?? '');
    if (!delivery || envelopeId(delivery) !== id || delivery.state !== 'sent' || hostOf(delivery.to) !== host) return;
    if (state === 'failed') failDelivery(context, delivery, `On ${host}: ${reason}`);
    else context.records.putDelivery(withState(delivery, state, context.now));
  }

  /** Takes in another machine's message, or returns why it is refused. */
  #takeMessage({ host, id: envelope, message: { hops, ...message } }: EnvelopeOf<'message'>, key: string): string | undefined {
    const { deps } = this;
    const context = this.context();
    const asked = deps.records.delivery(message.inReplyTo ?? '');
    const isReply = asked?.to.startsWith(`${host}:`) && asked.from === message.to && message.type !== 'task';
    if (!this.settings.acceptRemote && !isReply) return `${this.settings.host} ${NOT_ACCEPTED}`;
    if (isElsewhere(message.to)) return 'A message is not passed on to a third machine.';
    if (Buffer.byteLength(message.body) > deps.config.policy.maxMessageBytes)
      return `It is over the limit of ${deps.config.policy.maxMessageBytes} bytes (limits.message_size).`;

    const id = unusedId(deps.records, message.id);
    const from = `${host}:${oneLine(message.from, 200)}`;
    const origin = {
      from,
      requester: message.type === 'task' ? from : undefined,
      vouched: message.vouched && this.settings.acceptRemote,
    };
    const chain = hops === undefined ? undefined : { hops, since: context.now };
    const arrived = {
      ...message,
      ...origin,
      id,
      alias: message.id,
      chain,
      file: context.storeText(`${host}-${id}`, message.body),
    };
    acceptMessage(context, arrived);
    deps.records.relays.put(key, { at: context.now, host, envelope, delivery: id });
    deps.log('info', 'coordination', `Took in ${id} from ${from}`);
    return undefined;
  }

  async #perform(
    { host, action, target, confirmed, episode }: EnvelopeOf<'act'>,
    ageMs: number,
  ): Promise<{ outcomes: Outcome[]; confirm?: string }> {
    const refused = (text: string) => ({ outcomes: [{ id: target, ok: false, text }] });
    if (!this.settings.acceptRemote) return refused(`${this.settings.host} ${NOT_ACCEPTED}`);
    if (ageMs > ACT_LIFETIME_MS) return refused('It arrived too late, and was not done.');
    this.deps.log('info', 'coordination', `${host} asks to ${action} ${oneLine(target)}`);
    try {
      return { outcomes: await this.deps.act({ action, target, confirmed, episode }) };
    } catch (error) {
      return error instanceof UserError && error.code === 'confirm'
        ? { outcomes: [], confirm: error.problem }
        : refused(messageOf(error));
    }
  }
}
