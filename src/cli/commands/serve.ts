import type { AddressInfo } from 'node:net';
import { setFlagsFromString } from 'node:v8';
import type { Client } from '../../api/client.ts';
import { openPort } from '../../api/port.ts';
import { messageOf } from '../../core/errors.ts';
import { Host } from '../../host/host.ts';
import { movedTo } from '../../host/moving.ts';
import { tryToOwn } from '../../host/owner.ts';
import { logLine } from '../../storage/log.ts';
import { openWorkspace } from '../../storage/workspace.ts';
import { statOf } from '../../system/files.ts';
import { script, untilInterrupted, warn, workspaceHere } from '../session.ts';

/**
 * V8's defaults suit a program that computes. This one wakes for a few milliseconds at a time, so optimising its code costs more
 * than it saves, and a young generation that grows would only hold more garbage. Left to itself, V8 also lets the heap grow to
 * four times what is in use, now and then, before it collects.
 */
const FLAGS_FOR_LIGHT_WORK = ['--no-opt', '--semi-space-growth-factor=1', '--heap-growing-percent=50'];

/** Opens the API's port, if one is given, and returns a function that closes it. */
export async function servePort(client: Client, port: number | undefined): Promise<() => void> {
  if (port === undefined) return () => {};
  const server = await openPort(client, port);
  console.log(`The API is at http://127.0.0.1:${(server.address() as AddressInfo).port}/api/state`);
  return () => server.close().closeAllConnections();
}

async function inBackground(): Promise<void> {
  const options = { role: 'background', script: script() } as const;
  const { signal, interrupted } = untilInterrupted();
  for (let workspace = workspaceHere(); !signal.aborted;) {
    const owner = await tryToOwn(workspace, options);
    if (!owner) return;
    void interrupted.then(() => owner.resign('it was asked to end'));
    await owner.ended;
    const root = movedTo(workspace) ?? workspace.root;
    // Nobody stands by to replace a background owner, so it replaces itself.
    if (!owner.needsSuccessor() || !statOf(root)) return;
    workspace = openWorkspace('/', { ...process.env, TX_ROOT: root });
  }
}

export async function run({ port, background }: { port?: number; background?: boolean }): Promise<void> {
  for (const flag of FLAGS_FOR_LIGHT_WORK) setFlagsFromString(flag);
  if (background) return inBackground();
  const { interrupted } = untilInterrupted();
  let ownerPid: number | undefined;
  let lastWarning = '';
  let giveUp = (_error: unknown): void => {};
  const failed = new Promise<never>((_, reject) => {
    giveUp = reject;
  });
  const host = new Host(workspaceHere(), {
    role: 'serve',
    showsNoAgents: true,
    script: script(),
    onLog: (entry) => console.log(logLine(entry)),
    onSnapshot(snapshot) {
      if (!snapshot || snapshot.owner.pid === ownerPid) return;
      ownerPid = snapshot.owner.pid;
      if (ownerPid !== process.pid)
        console.log(`Process ${ownerPid} (${snapshot.owner.role}) supervises this workspace. Standing by to take over.`);
    },
    // An error that stops the supervisor from starting at all is fatal. A later one may pass.
    onError(error) {
      if (ownerPid === undefined) giveUp(error);
      else if (lastWarning !== messageOf(error)) {
        lastWarning = messageOf(error);
        warn(lastWarning);
      }
    },
  });
  const opening = servePort(host.client, port);
  try {
    await Promise.race([failed, opening.then(() => interrupted)]);
  } finally {
    const closePort = await opening.catch(() => undefined);
    closePort?.();
    await host.close('it was asked to end');
  }
}
