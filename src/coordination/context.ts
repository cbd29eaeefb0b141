// Gives the core's decisions about coordinators the few things that need a disk or a secret.
import type { CoordinationContext } from '../core/coordination/coordinator.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { keepOwnText, textOf } from '../storage/own-texts.ts';
import { isGenuine, SECRET } from '../system/signing.ts';

export type ContextDeps = Pick<Runtime, 'workspace' | 'records' | 'config' | 'agentPaths' | 'messageContext'>;

/** The context holds the present time, so it must be made anew after each `await`. */
export function coordinationContext(deps: ContextDeps): CoordinationContext {
  const { records, workspace, agentPaths, config, messageContext } = deps;
  return {
    ...messageContext(),
    records,
    tx: agentPaths.tx,
    storeText: (id, text) => keepOwnText(workspace, id, text),
    readText: (delivery) => textOf(workspace, delivery, config.policy.maxMessageBytes),
    trustsAck: (ack, id) => isGenuine(ack, id, workspace.env[SECRET]),
  };
}
