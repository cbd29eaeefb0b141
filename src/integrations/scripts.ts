// The user's own steps on the ladder.
import { delimiter, dirname } from 'node:path';
import { type Agent, withAside } from '../core/agent/agent.ts';
import { withNudgeCounted } from '../core/agent/transitions/recovery.ts';
import { recovers } from '../core/policy.ts';
import type { Runtime } from '../runtime/runtime.ts';
import type { ScriptConfig } from '../storage/integration-config.ts';
import { inheritable } from '../storage/workspace.ts';
import { attempt, findProgram } from '../system/files.ts';
import { shielded } from './guarded-listener.ts';

const AT_ONCE = 8;

/** Without `reasons` a script is for distractions. An error must be asked for by its reason. */
function isFor({ reasons, counts }: ScriptConfig, { state, reason, distractionCount }: Agent): boolean {
  const fits = reasons ? reason !== undefined && reasons.includes(reason) : state === 'distracted';
  return fits && (!counts || counts.includes(Math.max(1, distractionCount)));
}

export type ScriptsDeps = Pick<Runtime, 'workspace' | 'log' | 'events' | 'problems' | 'records' | 'config' | 'agentPaths'>;

export class Scripts {
  /** How to end each that runs, by script and agent. */
  readonly #running = new Map<string, () => void>();
  /** The step of each agent for which a script has taken the nudge's place, and whether it still holds that. */
  readonly #replaced = new Map<string, { step: string; holds: boolean }>();
  #stopped = false;

  constructor(private readonly deps: ScriptsDeps) {
    deps.records.events.on(
      'agent',
      shielded(deps.problems, 'recovery scripts', (before, after) => this.#agentChanged(before, after)),
    );
  }

  hasWork(): boolean {
    return this.#running.size > 0;
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    for (const end of this.#running.values()) end();
  }

  #scriptsFor(agent: Agent, replace: boolean): [string, ScriptConfig][] {
    const { config } = this.deps;
    return recovers(config.policy)
      ? Object.entries(config.current.scripts).filter(([, script]) => script.replace === replace && isFor(script, agent))
      : [];
  }

  #agentChanged(before: Agent | undefined, after: Agent | undefined): void {
    if (before && after?.state !== 'distracted') this.#replaced.delete(before.id);
    if (after?.state !== 'distracted' && after?.state !== 'error') return;
    const isNews =
      before?.state !== after.state || before.reason !== after.reason || before.distractionCount < after.distractionCount;
    if (isNews) for (const [name, script] of this.#scriptsFor(after, false)) void this.#run(name, script, after);
  }

  /** Asked when a nudge is due. If the script fails, the nudge goes after all. */
  replacesNudge(agent: Agent): boolean {
    const { deps } = this;
    const step = `${agent.task?.id} ${agent.nudges}`;
    const known = this.#replaced.get(agent.id);
    const [found] = this.#scriptsFor(agent, true);
    if (known?.step === step || !found) return known?.step === step && known.holds;
    const entry = { step, holds: true };
    this.#replaced.set(agent.id, entry);
    void this.#run(...found, agent).then((succeeded) => {
      entry.holds = false;
      if (this.#stopped) return;
      const counts = (latest: Agent): boolean =>
        succeeded && latest.task?.id === agent.task?.id && latest.nudges === agent.nudges;
      deps.records.updateAgent(agent.id, (latest) => (counts(latest) ? withNudgeCounted(latest, Date.now()) : latest));
      deps.events.emit('scriptEnded', agent.id);
    });
    return true;
  }

  async #run(name: string, script: ScriptConfig, agent: Agent): Promise<boolean> {
    const { deps } = this;
    const key = `${name} ${agent.id}`;
    const busy = this.#running.has(key) || this.#running.size >= AT_ONCE;
    let failure: string | undefined = 'was skipped, as too many were running';
    if (!busy) {
      this.#running.set(key, () => {});
      failure = await this.#execute(key, script, agent).catch(() => 'could not be started');
      this.#running.delete(key);
    }
    if (this.#stopped) return false;
    const outcome = `script ${name} ${failure ?? 'succeeded'}`;
    deps.records.updateAgent(agent.id, (latest) => withAside(latest, Date.now(), outcome));
    deps.log('info', 'integrations', `${agent.id}: ${outcome}`);
    if (!busy)
      deps.problems.set(
        `script ${name}`,
        'integrations',
        failure && `The recovery script "${name}" ${failure}. Check it in your user config.`,
      );
    return failure === undefined;
  }

  /** Resolves with how it failed, if it did. What it prints is not kept, as that could be anything. */
  async #execute(
    key: string,
    { command: [name = '', ...args], timeout }: ScriptConfig,
    agent: Agent,
  ): Promise<string | undefined> {
    const { workspace, agentPaths } = this.deps;
    const program = findProgram(name, workspace.env.PATH);
    if (!program) return 'was not found, by an absolute path or on PATH';
    const { id: agentId, state, reason, distractionCount, cli, enlisted, task, place, log } = agent;
    const event = {
      v: 1,
      type: `agent:${state}`,
      agentId,
      state,
      reason,
      distractionCount,
      timestamp: Date.now(),
      cli,
      enlisted,
      task: task ?? null,
      ...place,
      log: log ?? null,
    };
    const env = {
      ...inheritable(workspace.env),
      TX_ROOT: workspace.root,
      PATH: [dirname(agentPaths.tx), workspace.env.PATH].join(delimiter),
    };
    const options = {
      cwd: workspace.root,
      env,
      extendEnv: false,
      input: `${JSON.stringify(event)}\n`,
      reject: false,
      detached: true,
    } as const;
    const { execa } = await import('execa');
    if (this.#stopped) return 'was not started';
    const child = execa(program, args, { ...options, stdout: 'ignore', stderr: 'ignore' });
    // Its whole process group, or what it has started would run on.
    const end = (): void => void attempt(() => child.pid !== undefined && process.kill(-child.pid, 'SIGKILL'));
    let late = false;
    const timer = setTimeout(() => ((late = true), end()), timeout);
    this.#running.set(key, end);
    const { exitCode, signal } = await child.finally(() => clearTimeout(timer));
    if (late) return `was ended after ${timeout} ms`;
    if (exitCode === undefined) return signal ? `was killed by ${signal}` : 'could not be started';
    return exitCode === 0 ? undefined : `exited with ${exitCode}`;
  }
}
