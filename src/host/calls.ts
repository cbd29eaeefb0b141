// The supervisor's side of each call that a client can make.
import { setTimeout as delay } from 'node:timers/promises';
import { declare } from '../actions/declaring.ts';
import { answerPrompt, peek } from '../actions/prompts.ts';
import { agentsIn } from '../actions/stopping.ts';
import { callerOf } from '../adapters/environment.ts';
import type { Calls } from '../api/call-table.ts';
import type { Agent } from '../core/agent/agent.ts';
import { SETTLE_MS } from '../core/agent/judge.ts';
import { withAnswerRead } from '../core/agent/last-turn.ts';
import { UserError } from '../core/errors.ts';
import { isElsewhere, resolveOne } from '../core/messages/address.ts';
import { type Delivery, withState } from '../core/messages/message.ts';
import { retryDelivery } from '../core/messages/queueing.ts';
import { isReply } from '../core/messages/replies.ts';
import { explain } from '../core/views/explain.ts';
import { messageView, transitionViews } from '../core/views/snapshot.ts';
import { discardDelivery } from '../core/work/protocol.ts';
import { Repository } from '../git/repository.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { clean } from '../worktrees/cleaning.ts';
import type { Services } from './build-services.ts';

export function callsFor(runtime: Runtime, services: Services, options: { demo: boolean; makeWay(): boolean }): Calls {
  const { workspace, records, ledger, config, messageContext } = runtime;
  const { supervisor, monitor, inbox, spawner, coordination, metrics, tasks, runs, landed } = services;
  const deps = { ...runtime, supervisor, monitor };
  const deliveryOf = (id: string): Delivery => {
    const delivery = records.delivery(id);
    if (!delivery) throw new UserError('not-found', `No message has the id "${id}".`, '"tx msg" lists them.');
    return delivery;
  };
  // A demo stays inside its own tmux server and environment, whoever asks.
  const confined = options.demo ? callerOf(workspace.env) : {};
  const ownAgent = (target: string): Agent => {
    if (!isElsewhere(target)) return resolveOne(records.agents(), target);
    throw new UserError('refused', `Only its own supervisor knows that about ${target}.`, 'Ask on its machine.');
  };
  /** A turn that has just ended holds a message for a moment, which is no reason to say that it waits. */
  async function tryToType(id: string): Promise<void> {
    const recipient = records.delivery(id)?.recipient ?? '';
    await supervisor.look();
    const settledInMs = (records.agent(recipient)?.closedAt ?? 0) + SETTLE_MS - Date.now();
    if (settledInMs > 0) await delay(Math.min(settledInMs, SETTLE_MS) + 1);
    await supervisor.agentLoop(recipient)?.pass();
  }
  const storeAndView = (id: string) => {
    ledger.store({ durable: true });
    return messageView(deliveryOf(id));
  };

  return {
    async look({ wait }) {
      supervisor.branches.forget(Date.now());
      if (wait)
        await supervisor
          .look()
          .then(() => coordination.firstPass())
          .then(() => landed.refresh());
      else supervisor.lookIn(0);
      return null;
    },

    act: (request) =>
      coordination.peers && isElsewhere(request.target) ? coordination.peers.act(request) : services.act(request),

    spawn: (request) => spawner.spawn({ ...request, ...confined }),

    coordinate: async () => {
      coordination.soon();
      return null;
    },

    coordinator: async (request) => ({ id: request.id, ok: true, text: await coordination.command({ ...request, ...confined }) }),

    async explain({ target }) {
      await supervisor.look({ thorough: true });
      const agent = ownAgent(target);
      return explain(agent, supervisor.agentLoop(agent.id)?.facts, records.pendingFor(agent.id), config.policy, Date.now());
    },

    async history({ target }) {
      const { id, history } = ownAgent(target);
      return { id, transitions: transitionViews(history) };
    },

    async declare(declaration) {
      const id = await declare(deps, declaration.kind === 'agent' ? { ...declaration, ...confined } : declaration);
      return resolveOne(supervisor.snapshot().agents, id);
    },

    metrics: () => metrics.text(),

    peek: async ({ target }) => peek(deps, ownAgent(target)),

    async markRead({ target }) {
      records.updateAgent(ownAgent(target).id, withAnswerRead);
      return null;
    },

    answer: async ({ target, prompt, key }) => ({
      id: target,
      ok: true,
      text: await answerPrompt(deps, ownAgent(target), prompt, key),
    }),

    async mail({ target }) {
      const { id } = ownAgent(target);
      return records
        .deliveries()
        .filter(({ from, recipient }) => from === id || recipient === id)
        .slice(-200)
        .map(messageView);
    },

    async intake({ id, awaitsTyping }) {
      await inbox.takeIn();
      // Its recipient may have been started since the last look.
      if (records.delivery(id)?.state === 'held' && records.delivery(id)?.recipient === undefined) await supervisor.look();
      if (awaitsTyping) await tryToType(id);
      const delivery = records.delivery(id);
      // The person gets the failure as this call's answer, and needs no dead letter as well.
      if (delivery?.state === 'failed' && delivery.vouched && delivery.recipient === undefined) {
        records.putDelivery(withState(delivery, 'discarded', Date.now(), delivery.reason));
      }
      ledger.store();
      return delivery ? messageView(delivery) : null;
    },

    async retry({ id }) {
      const delivery = deliveryOf(id);
      if (delivery.state !== 'failed')
        throw new UserError('refused', `Message ${id} is ${delivery.state}.`, 'Only one that has failed can be retried.');
      if (delivery.refused)
        throw new UserError(
          'refused',
          `Message ${id} cannot be delivered as it is written.`,
          `${delivery.reason} ${isReply(delivery) ? 'Reply to what it asks now.' : 'It is taken in again when its file changes.'}`,
        );
      retryDelivery(messageContext(), delivery);
      return storeAndView(id);
    },

    async discard({ id }) {
      const delivery = deliveryOf(id);
      if (!delivery.unread && !['queued', 'held', 'failed'].includes(delivery.state)) {
        throw new UserError(
          'refused',
          `Message ${id} is already ${delivery.state}.`,
          'Only one that waits or has failed can be discarded.',
        );
      }
      discardDelivery(messageContext(), delivery);
      return storeAndView(id);
    },

    addTask: (request) => tasks.add(request),
    actOnTask: ({ action, id, ...settings }) => tasks.act(action, id, settings),
    tasks: () => landed.refresh().then(() => tasks.list()),
    async task({ id, measure }) {
      if (measure) await landed.refresh();
      return tasks.details(id, measure);
    },
    addTaskFile: (request) => tasks.addFile(request),
    inspectTaskFile: (request) => tasks.inspectFile(request),
    tasksSince({ since }) {
      runs.markReportRead();
      return tasks.detailsSince(since);
    },
    planRun: (request) => runs.plan({ ...request, ...confined }),
    planRunWithFile: ({ backlog, ...request }) => runs.planWithFile({ ...request, ...confined }, backlog),
    startRun: (request) => runs.start({ ...request, ...confined }),
    rememberedRunOptions: async () => runs.rememberedOptions(),
    recordsForLanding: () => landed.refresh().then(() => runs.forLanding()),
    actOnRun: async ({ action }) => runs.act(action),
    checkCommands: async () => tasks.commands(),
    async approveCommands({ commands }) {
      tasks.approve(commands);
      return null;
    },
    async clean({ remove }) {
      await supervisor.look();
      const usersOf = (folder: string): string[] =>
        runs.usesFolder(folder) ? ['the run'] : agentsIn({ records, monitor }, folder);
      const repository = await Repository.open(workspace).catch(() => undefined);
      return repository ? clean(repository, usersOf, remove) : [];
    },
    yield: async () => options.makeWay(),
  };
}
