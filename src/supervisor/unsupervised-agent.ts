// Follows an agent that no supervisor has a record of. It is judged as any other, and nothing is typed or stored.
import type { Cli } from '../adapters/cli.ts';
import type { Agent } from '../core/agent/agent.ts';
import type { Facts } from '../core/agent/facts.ts';
import { endingOf } from '../core/agent/process-ending.ts';
import { step } from '../core/agent/step.ts';
import { withProcessEnded } from '../core/agent/transitions/process.ts';
import type { Clock, Policy } from '../core/policy.ts';
import type { Pane } from '../system/panes.ts';
import type { Process, Processes } from '../system/processes.ts';
import { WatchedProcess } from './watched-process.ts';

/** A process that is older than this when it is first seen is past its start-up. */
const STARTED_AFTER_MS = 10_000;

export interface FoundAgent {
  cli: Cli;
  process: Process;
}

export class UnsupervisedAgent {
  private constructor(
    public agent: Agent,
    readonly watched: WatchedProcess,
  ) {}

  static async open(
    agent: Agent,
    { cli, process }: FoundAgent,
    pane: Pane,
    processes: Processes,
    home: string,
  ): Promise<UnsupervisedAgent> {
    const env = { HOME: home, ...(await processes.environment(process.pid, cli.variables)) };
    const known = { log: agent.log, started: Date.now() - process.startedAt > STARTED_AFTER_MS };
    const observer = cli.observer({ process, processes, env, cwd: pane.cwd, known });
    return new UnsupervisedAgent(
      { ...agent, process: { pid: process.pid, birth: process.birth } },
      new WatchedProcess(cli, process, observer, pane, processes),
    );
  }

  follows({ process }: FoundAgent): boolean {
    return this.watched.process.pid === process.pid && this.watched.process.birth === process.birth;
  }

  /** Records that its process has gone from this pane. */
  end(pane: Pane, clock: Clock, policy: Policy): void {
    if (this.agent.ended) return;
    const life = endingOf({
      pane,
      exit: pane.dead ? pane.exit : undefined,
      leftCleanly: this.watched.observer.leftCleanly?.(),
      spawned: false,
    });
    const facts = { life, started: false, turnOpen: false, sources: {} };
    // Nothing is started again from here, so a spawned agent counts as any other.
    this.agent = step(withProcessEnded(this.agent, life), facts, clock, { ...policy, autoRecovery: false }).agent;
  }

  /** Returns the facts, the files whose change is worth another pass, and how soon one is due anyway. */
  async pass(clock: Clock, policy: Policy): Promise<{ facts: Facts; watch: string[]; againInMs: number }> {
    const {
      facts,
      watch,
      follow = [],
      hints = [],
      lookInMs,
      optionalLookInMs,
      rereadInMs,
    } = await this.watched.observe(clock.now, policy);
    const { agent, wakeAt = Infinity } = step(this.agent, { ...facts, watchOnly: true }, clock, policy);
    this.agent = agent;
    const waits = [lookInMs, optionalLookInMs, rereadInMs, wakeAt - clock.now].filter((ms) => ms !== undefined);
    return { facts, watch: [...watch, ...follow, ...hints], againInMs: Math.min(...waits) };
  }
}
