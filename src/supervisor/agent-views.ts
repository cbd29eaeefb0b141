import type { Agent } from '../core/agent/agent.ts';
import type { Delivery } from '../core/messages/message.ts';
import { agentView, type AgentView, type LiveDetails } from '../core/views/snapshot.ts';

/** Each agent's row is made again only when something that it shows has changed. */
export class AgentViews {
  readonly #made = new WeakMap<Agent, { pending: readonly Delivery[]; live: LiveDetails; view: AgentView }>();

  of(agent: Agent, pending: readonly Delivery[], live: LiveDetails): AgentView {
    const made = this.#made.get(agent);
    const { facts, nudgeHeld, quiet, hasPane, branch, resumeCommand } = made?.live ?? {};
    const sameLive =
      facts === live.facts &&
      nudgeHeld === live.nudgeHeld &&
      quiet === live.quiet &&
      hasPane === live.hasPane &&
      resumeCommand === live.resumeCommand &&
      branch === live.branch;
    if (made?.pending === pending && sameLive) return made.view;
    const view = agentView(agent, pending, live);
    this.#made.set(agent, { pending, live, view });
    return view;
  }
}
