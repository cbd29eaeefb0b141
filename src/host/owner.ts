// Being the owner: holding the lock, running the supervisor, and answering clients.
import { closeSync, openSync, rmSync } from 'node:fs';
import { createServer, type Server } from 'node:http';
import { dirname } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { Spawner } from '../actions/spawner.ts';
import { EventLog } from '../api/event-log.ts';
import { sendError } from '../api/http.ts';
import { answer } from '../api/owner-routes.ts';
import type { Service } from '../api/service.ts';
import { Coordination } from '../coordination/coordination.ts';
import { AGENT_EVENTS } from '../core/agent/events.ts';
import { messageOf, UserError } from '../core/errors.ts';
import type { Role } from '../core/views/snapshot.ts';
import { Metrics } from '../integrations/metrics.ts';
import { Scripts } from '../integrations/scripts.ts';
import { TimelineRecorder } from '../integrations/timeline-recorder.ts';
import { Webhooks } from '../integrations/webhooks.ts';
import { Site } from '../runtime/site.ts';
import { Ledger } from '../storage/ledger.ts';
import { type LogEntry, openLog } from '../storage/log.ts';
import { installTx } from '../storage/shim.ts';
import type { Workspace } from '../storage/workspace.ts';
import { Supervisor } from '../supervisor/supervisor.ts';
import { attempt, statOf } from '../system/files.ts';
import { acquire, type Lock } from '../system/lock.ts';
import { processesFor } from '../system/platform.ts';
import { yieldToEventLoop } from '../system/time-slice.ts';
import { callsFor } from './calls.ts';
import { Clients } from './clients.ts';
import { adviseOnRestarts, movedTo, noteNewPlace, settleIn } from './moving.ts';

/** A background owner with nothing to do stays this long, so that a run of commands does not start one each. */
const LINGER_MS = 10_000;
/** How long calls get to be answered when the owner must go. A closing window has 5 s in all. */
const FAREWELL_MS = 2000;

export interface OwnerOptions {
  role: Role;
  /** The path of `tx.js`. */
  script: string;
  demo?: boolean;
  onLog?: (entry: LogEntry) => void;
}

export interface Owner {
  supervisor: Supervisor;
  /** Whether it stopped for a reason that leaves its work to be done, with nobody on the way to do it. */
  wasUnseated(): boolean;
  /** Resolves once the lock is free again, for whatever reason. */
  ended: Promise<void>;
  resign(why: string): Promise<void>;
}

/** What a process has from the moment that it wins the lock. */
interface Seat {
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

async function buildSupervisor(
  workspace: Workspace,
  { role, script, demo = false, onLog }: OwnerOptions,
  lock: Lock,
): Promise<Supervisor> {
  // Another folder may take the workspace's place between two looks.
  const inode = statOf(workspace.root)?.ino;
  const mayAct = (): boolean => lock.isHeld() && statOf(workspace.root)?.ino === inode;
  const site = new Site(workspace, await openLedger(workspace), openLog(workspace, onLog), mayAct);
  try {
    settleIn(site);
  } catch (error) {
    site.problem('moving', 'host', `The work may not follow if this folder is moved: ${messageOf(error)}`);
  }
  try {
    installTx(workspace.private, script, { TX_ROOT: workspace.root, XDG_STATE_HOME: dirname(dirname(workspace.private)) });
  } catch (error) {
    site.problem('shim', 'host', `The tx command for agents cannot be written: ${messageOf(error)}`);
  }
  return new Supervisor(site, processesFor(workspace.env), { role, demo });
}

/** Starts the supervisor and all that runs beside it. */
function run(supervisor: Supervisor, options: OwnerOptions, { lock, server, clients }: Seat): { owner: Owner; service: Service } {
  const { log, workspace } = supervisor.site;
  const spawner = new Spawner(supervisor);
  const coordination = new Coordination(supervisor, spawner);
  supervisor.parts.push(new TimelineRecorder(supervisor), coordination, new Webhooks(supervisor), new Scripts(supervisor));
  const [metrics, events] = [new Metrics(supervisor), new EventLog()];
  for (const type of AGENT_EVENTS) supervisor.on(type, events.add);
  const background = options.role === 'background';
  let resigning: Promise<void> | undefined;
  let unseated = false;
  supervisor.on('looked', adviseOnRestarts(supervisor.site));
  const { claims } = supervisor.monitor;
  supervisor.on('changed', () => claims.publish({ running: true }));

  // The lock goes last: a successor must find the ledger complete and nobody typing.
  const resign = (why: string): Promise<void> =>
    (resigning ??= (async () => {
      log('info', 'host', `The supervisor (pid ${process.pid}) is stopping: ${why}.`);
      await supervisor.stop();
      await spawner.idle();
      if (supervisor.site.mayAct()) claims.publish({ running: false });
      await Promise.race([clients.answered(), delay(FAREWELL_MS, undefined, { ref: false })]);
      if (!statOf(workspace.root) && !movedTo(workspace) && lock.isHeld())
        rmSync(workspace.lock, { recursive: true, force: true });
      server.close().closeAllConnections();
    })());

  // A spawn or a reset cannot be repeated safely, so one that is under way is finished first. The asker waits as a client.
  const makeWay = (): boolean => {
    if (background) void clients.answered().then(() => resign('an editor or "tx serve" is taking over'));
    return background && clients.calls === 1;
  };
  const openRoot = attempt(() => openSync(workspace.root, 'r'));
  if (openRoot !== undefined) server.once('close', () => closeSync(openRoot));
  const unseat = (why: string): void => {
    if (openRoot !== undefined && resigning === undefined) attempt(() => noteNewPlace(workspace, openRoot));
    unseated ||= resigning === undefined;
    void resign(why);
  };
  supervisor.on('looked', () => {
    if (clients.connected > 0 || supervisor.hasWork()) clients.lastAt = Date.now();
    if (!lock.isHeld()) unseat('its lock was deleted');
    else if (!supervisor.site.mayAct()) unseat('its workspace is gone');
    else if (supervisor.clockWasSetBack) unseat('the clock was set back');
    else if (background && Date.now() - clients.lastAt > LINGER_MS) void resign('it has nothing left to do');
  });

  log('info', 'host', `Supervising ${workspace.root} (${options.role}, pid ${process.pid}).`);
  let starting: Promise<void> | undefined = supervisor.start().then(() => void (starting = undefined));
  const service: Service = {
    calls: callsFor({ supervisor, spawner, coordination, metrics }, { demo: options.demo ?? false, makeWay }),
    events,
    async ready(socket) {
      // Each of those that have waited for the first look is about to be sent every agent.
      await starting?.then(yieldToEventLoop);
      if (socket !== undefined && supervisor.addSocket(socket)) await supervisor.look();
      // A client at the workspace's new place comes to the same socket, and must get an owner that knows of the move.
      if (!supervisor.site.mayAct()) await supervisor.look();
      if (supervisor.stopped) throw new UserError('unreachable', 'The supervisor is stopping.');
    },
    snapshot: () => supervisor.snapshot(),
    subscribe: (listener) => (supervisor.on('changed', listener), () => void supervisor.off('changed', listener)),
  };
  supervisor.setMaxListeners(0);
  const ended = new Promise<void>((resolve) => server.once('close', resolve));
  return { service, owner: { supervisor, resign, ended, wasUnseated: () => unseated } };
}

/** Undefined if the workspace has an owner already. */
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
  const running = buildSupervisor(workspace, options, lock).then((supervisor) =>
    run(supervisor, options, { lock, server, clients }),
  );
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
