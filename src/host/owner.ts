// Being the owner: holding the lock, running the supervisor, and answering clients.
import { rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { EventLog } from '../api/event-log.ts';
import { answer } from '../api/owner-routes.ts';
import type { Service } from '../api/service.ts';
import { Coordination } from '../coordination/coordination.ts';
import { messageOf, UserError } from '../core/errors.ts';
import { AGENT_EVENTS } from '../core/events.ts';
import type { Role } from '../core/snapshot.ts';
import { Metrics } from '../integrations/metrics.ts';
import { Scripts } from '../integrations/scripts.ts';
import { Webhooks } from '../integrations/webhooks.ts';
import { Site } from '../meshes/site.ts';
import { Ledger } from '../storage/ledger.ts';
import { type LogEntry, openLog } from '../storage/log.ts';
import { shimPath, writeShim } from '../storage/shim.ts';
import type { Workspace } from '../storage/workspace.ts';
import { Chronicler } from '../supervisor/chronicler.ts';
import { Spawning } from '../supervisor/spawning.ts';
import { Supervisor } from '../supervisor/supervisor.ts';
import { statOf } from '../system/files.ts';
import { acquire, type Lock } from '../system/lock.ts';
import { processesFor } from '../system/platform.ts';
import { callsFor } from './calls.ts';
import { Clients } from './clients.ts';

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
  /** Resolves once the lock is free again, for whatever reason. */
  ended: Promise<void>;
  resign(why: string): Promise<void>;
}

function buildSupervisor(workspace: Workspace, { role, script, demo = false, onLog }: OwnerOptions, lock: Lock): Supervisor {
  const mayAct = (): boolean => lock.isHeld() && statOf(workspace.root) !== undefined;
  const site = new Site(workspace, new Ledger(workspace, Date.now()), openLog(workspace, onLog), mayAct);
  try {
    writeShim(shimPath(workspace), script, { TX_ROOT: workspace.root, XDG_STATE_HOME: dirname(dirname(workspace.private)) });
  } catch (error) {
    site.problem('shim', 'host', `The tx command for agents cannot be written: ${messageOf(error)}`);
  }
  return new Supervisor(site, processesFor(workspace.env), { role, demo });
}

/** Undefined if the workspace has an owner already. */
export async function tryToOwn(workspace: Workspace, options: OwnerOptions): Promise<Owner | undefined> {
  if (!statOf(workspace.root))
    throw new UserError('not-found', `The workspace ${workspace.root} is gone.`, 'Supervision goes on if it comes back.');
  const server = createServer({ requestTimeout: 0 });
  const lock = await acquire(workspace.lock, server);
  if (!lock) return undefined;
  let supervisor: Supervisor;
  try {
    supervisor = buildSupervisor(workspace, options, lock);
  } catch (error) {
    server.close();
    throw error instanceof UserError
      ? error
      : new UserError(
          'failed',
          `Cannot keep a ledger in ${workspace.private}: ${messageOf(error)}.`,
          'Check its permissions and the free space, or set XDG_STATE_HOME.',
        );
  }
  const { log } = supervisor.site;
  const spawning = new Spawning(supervisor);
  const coordination = new Coordination(supervisor, spawning);
  supervisor.parts.push(new Chronicler(supervisor), coordination, new Webhooks(supervisor), new Scripts(supervisor));
  const [metrics, events] = [new Metrics(supervisor), new EventLog()];
  for (const type of AGENT_EVENTS) supervisor.on(type, events.add);
  const background = options.role === 'background';
  const clients = new Clients();
  let resigning: Promise<void> | undefined;

  // The lock goes last: a successor must find the ledger complete and nobody typing.
  const resign = (why: string): Promise<void> =>
    (resigning ??= (async () => {
      log('info', 'host', `The supervisor (pid ${process.pid}) is stopping: ${why}.`);
      await supervisor.stop();
      await spawning.idle();
      await Promise.race([clients.answered(), delay(FAREWELL_MS, undefined, { ref: false })]);
      if (!statOf(workspace.root) && lock.isHeld()) rmSync(workspace.lock, { recursive: true, force: true });
      server.close().closeAllConnections();
    })());

  // A spawn or a reset cannot be repeated safely, so one that is under way is finished first. The asker waits as a client.
  const makeWay = (): boolean => {
    if (background) void clients.answered().then(() => resign('an editor or "tx serve" is taking over'));
    return background && clients.calls === 1;
  };
  supervisor.on('looked', () => {
    if (clients.connected > 0 || supervisor.hasWork()) clients.lastAt = Date.now();
    if (!statOf(workspace.root)) void resign('its workspace is gone');
    else if (!lock.isHeld()) void resign('its lock was deleted');
    else if (background && Date.now() - clients.lastAt > LINGER_MS) void resign('it has nothing left to do');
  });

  log('info', 'host', `Supervising ${workspace.root} (${options.role}, pid ${process.pid}).`);
  const started = supervisor.start();
  const service: Service = {
    calls: callsFor({ supervisor, spawning, coordination, metrics }, { demo: options.demo ?? false, makeWay }),
    events,
    async ready(socket) {
      await started;
      if (socket !== undefined && supervisor.addSocket(socket)) await supervisor.look();
      if (supervisor.stopped) throw new UserError('unreachable', 'The supervisor is stopping.');
    },
    snapshot: () => supervisor.snapshot(),
    subscribe: (listener) => (supervisor.on('changed', listener), () => void supervisor.off('changed', listener)),
  };
  supervisor.setMaxListeners(0);
  server.on('request', (request, response) => {
    clients.add(request, response);
    answer(service, request, response);
  });
  return { supervisor, resign, ended: new Promise((resolve) => server.once('close', resolve)) };
}
