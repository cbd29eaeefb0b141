// Opens the store that the config names. Other machines can be reached only through Redis, so they come with it.
import type { CoordinationContext } from '../core/coordination/coordinator.ts';
import { Peers, type PeersDeps } from '../peers/peers.ts';
import type { Runtime } from '../runtime/runtime.ts';
import type { RedisSettings } from '../storage/config.ts';
import { Redis } from '../system/redis.ts';
import { FileStore } from './file-store.ts';
import { RedisStore } from './redis-store.ts';
import { StoreSync, type StoreSyncDeps } from './store-sync.ts';

export interface StoreConnection {
  /** The settings with which the connection was made. The file store has none. */
  settings: RedisSettings | undefined;
  sync: StoreSync;
  redis?: Redis;
  peers?: Peers;
}

export type StoreConnectionDeps = StoreSyncDeps & PeersDeps & Pick<Runtime, 'workspace' | 'config'>;

export function connectStore(deps: StoreConnectionDeps, context: () => CoordinationContext): StoreConnection {
  const settings = deps.config.current.redis;
  if (!settings) return { settings, sync: new StoreSync(deps, new FileStore(deps.workspace.private), context) };
  const redis = new Redis(settings.url);
  const sync = new StoreSync(deps, new RedisStore(redis, settings.prefix), context);
  return { settings, redis, sync, peers: new Peers(deps, redis, settings, sync, context) };
}
