// The owner holds the lock, runs the supervisor and answers clients.
import { closeSync, openSync, rmSync } from 'node:fs';
import { createServer, type Server } from 'node:http';
import { dirname } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { EventLog } from '../api/event-log.ts';
import { sendError } from '../api/http.ts';
import { answer } from '../api/owner-routes.ts';
import type { Service } from '../api/service.ts';
import { AGENT_EVENTS } from '../core/agent/events.ts';
import { messageOf, UserError } from '../core/errors.ts';
import { TASK_EVENTS } from '../core/work/events.ts';
import type { Role } from '../core/views/snapshot.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { Ledger } from '../storage/ledger.ts';
import { type LogEntry, openLog } from '../storage/log.ts';
import { installTx } from '../storage/shim.ts';
import type { Workspace } from '../storage/workspace.ts';
import { attempt, statOf } from '../system/files.ts';
import { acquire, type Lock } from '../system/lock.ts';
import { yieldToEventLoop } from '../system/time-slice.ts';
import { buildRuntime } from './build-runtime.ts';
import { buildServices, type Services } from './build-services.ts';
import { callsFor } from './calls.ts';
import { Clients } from './clients.ts';
import { adviseOnRestarts, movedTo, noteNewPlace, recordWorkspacePlace } from './moving.ts';

/** A background owner with nothing to do stays this long, so that a run of commands does not start one each. */
const LINGER_MS = 10_000;
/** Calls get this long to be answered when the owner must go. A closing window has 5 s in all. */
const LAST_CALLS_MS = 2000;

export interface OwnerOptions {
  role: Role;
  /** It is the path of `tx.js`. */
  script: string;
  demo?: boolean;
  onLog?: (entry: LogEntry) => void;
}

export type Owner = ReturnType<typeof ownerOf>;

/** A process has these from the moment that it wins the lock. */
interface Ownership {
  lock: Lock;
  server: Server;
  clients: Clients;
}

async function openLedger(workspace: Workspace): Promise<Ledger> {
  try {
    return await Ledger.open(workspace, Date.now());
  } catch (error) {
    if (error instanceof UserError) throw error;
    const remedy = 'Check its permissions and the free space, or set XDG_STATE_HOME.';
    throw new UserError('failed', `Cannot keep a ledger in ${workspace.private}: ${messageOf(error)}.`, remedy);
  }
}

async function openRuntime(workspace: Workspace, { script, onLog }: OwnerOptions, lock: Lock): Promise<Runtime> {
  // Another folder may take the workspace's place between two looks.
  const inode = statOf(workspace.root)?.ino;
  const mayAct = (): boolean => lock.isHeld() && statOf(workspace.root)?.ino === inode;
  const runtime = buildRuntime(workspace, await openLedger(workspace), openLog(workspace, onLog), mayAct);
  const { problems } = runtime;
  try {
    recordWorkspacePlace(runtime);
  } catch (error) {
    problems.set('moving', 'host', `The work may not follow if this folder is moved: ${messageOf(error)}`);
  }
  try {
    installTx(workspace.private, script, { TX_ROOT: workspace.root, XDG_STATE_HOME: dirname(dirname(workspace.private)) });
  } catch (error) {
    problems.set('shim', 'host', `The tx command for agents cannot be written: ${messageOf(error)}`);
  }
  return runtime;
}

/** Decides when the owner ends, and ends it. `makeWay` is for a client that wants to take over. */
function ownerOf(runtime: Runtime, services: Services, role: Role, ownership: Ownership) {
  const { workspace, log, events, mayAct } = runtime;
  const { lock, server, clients } = ownership;
  const background = role === 'background';
  let resigning: Promise<void> | undefined;
  let needsSuccessor = false;

  // The lock goes last: a successor must find the ledger complete and nobody typing.
  async function shutDown(why: string): Promise<void> {
    log('info', 'host', `The supervisor (pid ${process.pid}) is stopping: ${why}.`);
    await services.stop();
    if (mayAct()) services.claims.publish({ running: false });
    await Promise.race([clients.answered(), delay(LAST_CALLS_MS, undefined, { ref: false })]);
    if (!statOf(workspace.root) && !movedTo(workspace) && lock.isHeld()) rmSync(workspace.lock, { recursive: true, force: true });
    server.close().closeAllConnections();
  }

  function resign(why: string): Promise<void> {
    resigning ??= shutDown(why);
    return resigning;
  }

  const openRoot = attempt(() => openSync(workspace.root, 'r'));
  if (openRoot !== undefined) server.once('close', () => closeSync(openRoot));

  function resignUnexpectedly(why: string): void {
    if (resigning) return;
    if (openRoot !== undefined) attempt(() => noteNewPlace(workspace, openRoot));
    needsSuccessor = true;
    void resign(why);
  }

  events.on('looked', () => {
    if (clients.connected > 0 || services.hasWork()) clients.lastAt = Date.now();
    if (!lock.isHeld()) resignUnexpectedly('its lock was deleted');
    else if (!mayAct()) resignUnexpectedly('its workspace is gone');
    else if (services.clock.wasSetBack) resignUnexpectedly('the clock was set back');
    else if (background && Date.now() - clients.lastAt > LINGER_MS) void resign('it has nothing left to do');
  });

  return {
    resign,
    /** Resolves once the lock is free again, for whatever reason. */
    ended: new Promise<void>((resolve) => server.once('close', resolve)),
    /** Returns whether it has begun to end. */
    isStopping: () => services.supervisor.stopped,
    hasWork: services.hasWork,
    /** Returns whether it ended for a reason that leaves its work to be done, with nobody on the way to do it. */
    needsSuccessor: () => needsSuccessor,
    // A spawn or a reset cannot be repeated safely, so one that is under way is finished first. The asker waits as a client.
    makeWay: () => {
      if (background) void clients.answered().then(() => resign('an editor, "tx serve" or a newer release is taking over'));
      return background && clients.calls === 1;
    },
  };
}

/** Starts the supervisor and all that runs beside it. */
function run(runtime: Runtime, { role, demo = false }: OwnerOptions, ownership: Ownership): { owner: Owner; service: Service } {
  const { workspace, log, events, mayAct } = runtime;
  const services = buildServices(runtime, { role, demo });
  const { supervisor, claims } = services;
  const eventLog = new EventLog();
  for (const type of [...AGENT_EVENTS, ...TASK_EVENTS, 'run:finished'] as const) events.on(type, eventLog.add);
  events.on('looked', adviseOnRestarts(runtime));
  events.on('changed', () => claims.publish({ running: true }));
  const owner = ownerOf(runtime, services, role, ownership);

  log('info', 'host', `Supervising ${workspace.root} (${role}, pid ${process.pid}).`);
  let starting: Promise<void> | undefined = supervisor.start().then(() => {
    starting = undefined;
  });
  const service: Service = {
    calls: callsFor(runtime, services, { demo, makeWay: owner.makeWay }),
    events: eventLog,
    async ready(socket) {
      // Each of those that have waited for the first look is about to be sent every agent.
      await starting?.then(yieldToEventLoop);
      if (socket !== undefined && supervisor.addSocket(socket)) await supervisor.look();
      // A client at the workspace's new place comes to the same socket, and must get an owner that knows of the move.
      if (!mayAct()) await supervisor.look();
      if (supervisor.stopped) throw new UserError('unreachable', 'The supervisor is stopping.');
    },
    snapshot: services.snapshot,
    subscribe(listener) {
      events.on('changed', listener);
      return () => events.off('changed', listener);
    },
  };
  return { service, owner };
}

/** Returns undefined if the workspace has an owner already. */
export async function tryToOwn(workspace: Workspace, options: OwnerOptions): Promise<Owner | undefined> {
  const newRoot = movedTo(workspace);
  if (newRoot)
    throw new UserError(
      'not-found',
      `The workspace ${workspace.root} has moved to ${newRoot}.`,
      'Open it there, where its work goes on.',
    );
  if (!statOf(workspace.root))
    throw new UserError('not-found', `The workspace ${workspace.root} is gone.`, 'Supervision goes on if it comes back.');
  const server = createServer({ requestTimeout: 0 });
  const lock = await acquire(workspace.lock, server);
  if (!lock) return undefined;
  const clients = new Clients();
  const running = openRuntime(workspace, options, lock).then((runtime) => run(runtime, options, { lock, server, clients }));
  // Clients come as soon as the lock is held, and wait while the ledger is read.
  server.on('request', (request, response) => {
    clients.add(request, response);
    running.then(
      ({ service }) => answer(service, request, response),
      () => sendError(response, new UserError('unreachable', 'The supervisor could not start.')),
    );
  });
  try {
    return (await running).owner;
  } catch (error) {
    server.close();
    throw error;
  }
}
