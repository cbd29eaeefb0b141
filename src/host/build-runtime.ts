// Constructs what the owner's parts share.
import { EventEmitter } from 'node:events';
import { addressRefusal } from '../core/coordination/service-addresses.ts';
import type { MessageContext } from '../core/messages/queueing.ts';
import type { OwnerEvents } from '../runtime/events.ts';
import { LiveConfig } from '../runtime/live-config.ts';
import { MeshConfigs } from '../runtime/mesh-configs.ts';
import { OwnedLedger } from '../runtime/owned-ledger.ts';
import { Problems } from '../runtime/problems.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { Secrets } from '../runtime/secrets.ts';
import { TmuxServers } from '../runtime/tmux-servers.ts';
import type { Ledger } from '../storage/ledger.ts';
import type { Log } from '../storage/log.ts';
import { shimPath } from '../storage/shim.ts';
import type { Workspace } from '../storage/workspace.ts';

export function buildRuntime(workspace: Workspace, file: Ledger, writeLog: Log, mayAct: () => boolean): Runtime {
  const { records } = file;
  const secrets = new Secrets(workspace);
  const log: Log = (level, component, message) => writeLog(level, component, secrets.hide(message));
  const events: OwnerEvents = new EventEmitter();
  // Each client that watches is a listener.
  events.setMaxListeners(0);
  const problems = new Problems(log);
  const config = new LiveConfig({ workspace, records, problems, log });
  const meshes = new MeshConfigs({ workspace, records, problems });
  const machines: Runtime['machines'] = {};
  const meshOf = meshes.get;
  const refuses: MessageContext['refuses'] = (delivery) =>
    addressRefusal({ records, meshOf, machines: machines.current }, delivery);
  const paths = { tx: shimPath(workspace), messages: workspace.messages };
  return {
    workspace,
    log,
    events,
    problems,
    records,
    ledger: new OwnedLedger({ workspace, file, problems, mayAct }),
    config,
    meshes,
    secrets,
    tmux: new TmuxServers(workspace.env, records),
    machines,
    agentPaths: paths,
    launching: new Set(),
    mayAct,
    messageContext: () => ({ records, meshOf, paths, policy: config.policy, now: Date.now(), refuses }),
  };
}
