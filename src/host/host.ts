// A host keeps a window or `tx serve` attached to its workspace: as the owner if it can be, else as a client that takes over.
import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { Client, NoOwner } from '../api/client.ts';
import type { Snapshot } from '../core/views/snapshot.ts';
import { openWorkspace, type Workspace } from '../storage/workspace.ts';
import { startBackgroundOwner } from './background.ts';
import { movedTo } from './moving.ts';
import { type Owner, type OwnerOptions, tryToOwn } from './owner.ts';

const RETRY_MS = { handOver: 10, noOwner: 1000, failure: 5000 };

export interface HostOptions extends OwnerOptions {
  /** With this it never owns, and asks the owner to do nothing. */
  watchOnly?: boolean;
  /** With this it is given only one snapshot when it becomes the owner, as making the others is work that nobody would read. */
  showsNoAgents?: boolean;
  /** The snapshot is undefined while there is no owner to ask. */
  onSnapshot(snapshot: Snapshot | undefined): void;
  onError(error: unknown): void;
}

export class Host {
  readonly client: Client;
  owner: Owner | undefined;
  readonly #closing = new AbortController();
  readonly #closed = once(this.#closing.signal, 'abort');
  readonly #running: Promise<void>;

  constructor(
    readonly workspace: Workspace,
    private readonly options: HostOptions,
  ) {
    this.client = new Client(workspace, options.watchOnly);
    this.#running = this.#run();
  }

  /** Resolves with whether it was the owner and has left work behind. */
  async close(why: string): Promise<boolean> {
    this.#closing.abort();
    await this.#running;
    await this.owner?.resign(why);
    return this.owner?.hasWork() ?? false;
  }

  async #run(): Promise<void> {
    const { signal } = this.#closing;
    while (!signal.aborted) {
      let pauseMs = RETRY_MS.handOver;
      try {
        await this.#attach();
      } catch (error) {
        if (!(error instanceof NoOwner)) this.options.onError(error);
        if (!(error instanceof NoOwner) || this.options.watchOnly) {
          pauseMs = error instanceof NoOwner ? RETRY_MS.noOwner : RETRY_MS.failure;
          this.options.onSnapshot(undefined);
        }
      }
      await delay(pauseMs, undefined, { signal }).catch(() => {});
    }
  }

  /** Resolves when the present owner has gone. */
  async #attach(): Promise<void> {
    const { workspace, options, client } = this;
    if (this.owner?.isStopping()) {
      await this.owner.ended;
      this.owner = undefined;
      // We stay with the folder that was opened, so another process must go after one that has moved.
      const newRoot = movedTo(workspace);
      if (newRoot) void startBackgroundOwner(openWorkspace('/', { ...workspace.env, TX_ROOT: newRoot }), options.script);
    }
    if (!options.watchOnly && !this.owner) {
      this.owner = await tryToOwn(workspace, options);
      if (!this.owner && (await client.call('yield', {}))) return;
    }
    if (this.owner && options.showsNoAgents) {
      options.onSnapshot(await client.state());
      await Promise.race([this.owner.ended, this.#closed]);
      return;
    }
    await client.watch((snapshot) => options.onSnapshot(snapshot), this.#closing.signal);
  }
}
