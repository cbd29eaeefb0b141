// How the editor and the command line talk to the owner, even when it is in the same process.
import { type IncomingMessage, request } from 'node:http';
import { createInterface } from 'node:readline';
import { codeOf, type ErrorCode, messageOf, UserError } from '../core/errors.ts';
import { applyDelta, type Delta } from '../core/views/snapshot-delta.ts';
import type { Role, Snapshot } from '../core/views/snapshot.ts';
import { tmuxSocket, type Workspace } from '../storage/workspace.ts';
import { attempt } from '../system/files.ts';
import { ownerSocket } from '../system/lock.ts';
import type { Calls } from './call-table.ts';
import { readBody } from './http.ts';
import { HEARTBEAT_MS, PROTOCOL_HEADER, PROTOCOL_VERSION, SOCKET_HEADER } from './service.ts';

const QUICK_MS = 15_000;
const SLOW_MS = 300_000;
/** The slow calls are also the ones that cannot safely be made twice. */
const SLOW_CALLS: (keyof Calls)[] = [
  'spawn',
  'act',
  'coordinator',
  'answer',
  'addTask',
  'addTaskFile',
  'actOnTask',
  'startRun',
  'clean',
];

/** Nobody has acted on the request, so it can be made again once there is an owner. */
export class NoOwner extends UserError {
  constructor() {
    super('unreachable', 'No supervisor is running for this workspace.', 'Start one with "tx serve".');
  }
}

/** The owner is there but does not answer. It keeps the lock, because it may wake in the middle of typing. */
export class SilentOwner extends UserError {
  constructor(forMs: number) {
    super('failed', `The supervisor has not answered for ${forMs / 1000} s.`, 'If its process is stopped, continue or end it.');
  }
}

export class Sandboxed extends UserError {
  constructor() {
    super('refused', 'This sandbox does not let tx reach the supervisor.', 'Only "tx msg", "tx done" and "tx coord" work in it.');
  }
}

const HOW_TO_REPLACE: Record<Role, string> = {
  background: 'Run "tx state", which takes over from it.',
  editor: 'Update the extension in its window, and run "Developer: Reload Window" there. The agents go on meanwhile.',
  serve: 'End that "tx serve" with Ctrl-C, and start the new one. The agents go on meanwhile.',
};

const olderOwner = ({ role, pid }: Snapshot['owner']): UserError =>
  new UserError('refused', `The supervisor (${role}, pid ${pid}) is of an older release.`, HOW_TO_REPLACE[role]);

function asUserError(error: unknown, repeatable: boolean): UserError {
  if (error instanceof UserError) return error;
  const code = String(codeOf(error));
  if (code === 'EPERM' || code === 'EACCES') return new Sandboxed();
  if (['ENOENT', 'ECONNREFUSED', 'ENOTSOCK', 'EPIPE'].includes(code) || (repeatable && code === 'ECONNRESET'))
    return new NoOwner();
  return new UserError(
    'failed',
    `The supervisor did not answer (${messageOf(error)}).`,
    'Check with "tx state" whether it was done.',
  );
}

export class Client {
  constructor(
    readonly workspace: Workspace,
    /** A client that only watches does not ask the owner to look at its own tmux server, or to make way. */
    private readonly watchOnly = false,
    /** With null it is answered by any release. */
    private readonly protocol: number | null = PROTOCOL_VERSION,
  ) {}

  state(timeoutMs = QUICK_MS): Promise<Snapshot> {
    return this.#json('GET', 'state', undefined, timeoutMs) as Promise<Snapshot>;
  }

  call<Name extends keyof Calls>(name: Name, argument: Parameters<Calls[Name]>[0], timeoutMs?: number): ReturnType<Calls[Name]> {
    return this.#json('POST', name, argument, timeoutMs ?? (SLOW_CALLS.includes(name) ? SLOW_MS : QUICK_MS)) as ReturnType<
      Calls[Name]
    >;
  }

  /** Calls `listener` with each new snapshot. Resolves when the owner goes or falls silent, or on `signal`. */
  async watch(listener: (snapshot: Snapshot) => void, signal?: AbortSignal): Promise<void> {
    const response = await this.#open('GET', 'watch', undefined, 3 * HEARTBEAT_MS, signal).catch((error: unknown) => {
      if (!signal?.aborted) throw asUserError(error, true);
    });
    if (!response) return;
    const lines = createInterface({ input: response }).on('error', () => {});
    let snapshot: Snapshot | undefined;
    lines.on('line', (line) => {
      // A dying owner can cut its last line short.
      const update = attempt(() => JSON.parse(line) as Snapshot | Delta);
      if (!update) return;
      snapshot = 'agents' in update ? update : snapshot && applyDelta(snapshot, update);
      if (snapshot) listener(snapshot);
    });
    await new Promise((resolve) => response.on('close', resolve));
    lines.close();
  }

  /** Opens the stream of server-sent events, which ends when the owner goes. */
  events(lastId: string | undefined, signal: AbortSignal): Promise<IncomingMessage> {
    return this.#open('GET', 'events', undefined, 0, signal, lastId).catch((error: unknown) =>
      Promise.reject(asUserError(error, true)),
    );
  }

  async #json(method: string, name: string, body: unknown, timeoutMs: number): Promise<unknown> {
    try {
      return JSON.parse(await readBody(await this.#open(method, name, body, timeoutMs), Infinity));
    } catch (error) {
      throw asUserError(error, !SLOW_CALLS.some((call) => call === name));
    }
  }

  async #open(
    method: string,
    name: string,
    body: unknown,
    timeout: number,
    signal?: AbortSignal,
    lastId?: string,
  ): Promise<IncomingMessage> {
    const headers: Record<string, string> = {};
    if (this.protocol !== null) headers[PROTOCOL_HEADER] = String(this.protocol);
    if (lastId !== undefined) headers['last-event-id'] = lastId;
    if (!this.watchOnly) headers[SOCKET_HEADER] = encodeURIComponent(tmuxSocket(this.workspace.env));
    const options = {
      socketPath: ownerSocket(this.workspace.lock),
      path: `/api/${name}`,
      method,
      headers,
      agent: false,
      // Without a server name Node works one out for TLS, with patterns that take 5 ms to compile.
      servername: '',
      timeout,
      signal,
    };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const call = request(options, resolve).on('error', reject);
      call.on('timeout', () => call.destroy(new SilentOwner(timeout))).end(body === undefined ? undefined : JSON.stringify(body));
    });
    if (response.statusCode === 200) return response;
    const { error } = JSON.parse(await readBody(response, Infinity)) as {
      error: { code: ErrorCode; problem: string; remedy: string };
    };
    if (error.code === 'unreachable') throw new NoOwner();
    const isOlder = Number(response.headers[PROTOCOL_HEADER] ?? 1) < (this.protocol ?? 0);
    throw isOlder ? await this.#dismissOlderOwner() : new UserError(error.code, error.problem, error.remedy);
  }

  /** A background owner is asked to go, and the caller then starts another. For the other kinds, returns what a person must do. */
  async #dismissOlderOwner(): Promise<UserError> {
    const anyRelease = new Client(this.workspace, true, null);
    const { owner } = await anyRelease.state();
    if (owner.role !== 'background' || this.watchOnly) return olderOwner(owner);
    await anyRelease.call('yield', {});
    return new NoOwner();
  }
}
