// Which other supervisors share our project, and their agents as they last published them.
import { parseObject } from '../core/json.ts';
import type { AgentView } from '../core/views/snapshot.ts';
import { HOST_NAME } from '../storage/config-format.ts';
import type { RedisSettings } from '../storage/config.ts';
import { digest } from '../storage/workspace.ts';
import { randomHex } from '../system/files.ts';
import type { Redis } from '../system/redis.ts';
import { fleetSchema, PEER_VERSION, type Presence, presenceSchema, remoteView, sharedPartOf } from './peer-format.ts';

const STALE_MS = 10_000;
/** A machine that has been silent this long is forgotten. */
export const GONE_MS = 86_400_000;
const HOST_LIMIT = 100;

export interface Peer extends Presence {
  /** The machine counts as stale after this time, by our own clock. */
  freshUntil: number;
  agents: AgentView[];
}

export class PeerList {
  readonly peers = new Map<string, Peer>();
  /** Another process is publishing under our name. */
  hasNameClash = false;
  /** Redis's clock, as last read. */
  now = 0;
  readonly #instance = randomHex(4);
  #published: { revision: string; at: number } | undefined;

  constructor(
    private readonly redis: Redis,
    private readonly base: string,
    private readonly settings: RedisSettings,
  ) {}

  isStale(host: string): boolean {
    return Date.now() > (this.peers.get(host)?.freshUntil ?? 0);
  }

  agents(): AgentView[] {
    return [...this.peers].flatMap(([host, { agents }]) => agents.map((agent) => ({ ...agent, stale: this.isStale(host) })));
  }

  async exchange(own: readonly AgentView[]): Promise<void> {
    const { redis, base } = this;
    const [[seconds, micros], fields] = await Promise.all([
      redis.send<[string, string]>(['TIME']),
      redis.send<string[]>(['HGETALL', `${base}hosts`]),
    ]);
    this.now = Number(seconds) * 1000 + Math.floor(Number(micros) / 1000);
    const found = new Map<string, Presence>();
    for (let index = 0; index < Math.min(fields.length, 2 * HOST_LIMIT); index += 2) {
      const host = fields[index] ?? '';
      const presence = presenceSchema.safeParse(parseObject(fields[index + 1] ?? '')).data;
      if (presence && this.now - presence.at > GONE_MS) await redis.send(['HDEL', `${base}hosts`, host]);
      else if (presence && HOST_NAME.test(host)) found.set(host, presence);
    }
    await this.#publish(own, found.get(this.settings.host));
    found.delete(this.settings.host);
    for (const [host, presence] of found) await this.#follow(host, presence);
    // A machine that Redis has forgotten is kept, as stale, until it has had time to come back.
    for (const [host, { freshUntil }] of this.peers) if (Date.now() - freshUntil > GONE_MS) this.peers.delete(host);
  }

  async #publish(own: readonly AgentView[], stored: Presence | undefined): Promise<void> {
    const { redis, base, now } = this;
    const { host, acceptRemote } = this.settings;
    this.hasNameClash =
      this.#published !== undefined &&
      stored !== undefined &&
      stored.instance !== this.#instance &&
      stored.at >= this.#published.at;
    const agents = own.flatMap((agent) => sharedPartOf(agent) ?? []);
    const fleet = JSON.stringify({ v: PEER_VERSION, agents });
    // The revision includes the hour, so that an unchanging fleet is written again before its key expires.
    const revision = digest(`${Math.floor(now / 3_600_000)}${fleet}`, 12);
    if (stored?.revision !== revision) await redis.send(['PSETEX', `${base}host:${host}`, `${GONE_MS}`, fleet]);
    const presence: Presence = { v: PEER_VERSION, at: now, instance: this.#instance, revision, accepts: acceptRemote };
    await redis.send(['HSET', `${base}hosts`, host, JSON.stringify(presence)]);
    this.#published = { revision, at: now };
  }

  async #follow(host: string, presence: Presence): Promise<void> {
    const known = this.peers.get(host);
    let agents = known?.agents ?? [];
    if (known?.revision !== presence.revision) {
      const [text] = await this.redis.send<(string | null)[]>(['MGET', `${this.base}host:${host}`]);
      agents = fleetSchema.safeParse(parseObject(text ?? '')).data?.agents.map((agent) => remoteView(host, agent)) ?? agents;
    }
    this.peers.set(host, { ...presence, agents, freshUntil: Date.now() + STALE_MS - (this.now - presence.at) });
  }
}
