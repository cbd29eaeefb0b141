// Runs the user's scripts: when an agent is distracted or in error, beside the nudge or in its place, and when a task has ended.
import { delimiter, dirname } from 'node:path';
import { Mutex } from 'async-mutex';
import { type Agent, withHistoryNote } from '../core/agent/agent.ts';
import { withNudgeCounted } from '../core/agent/transitions/recovery.ts';
import { recovers } from '../core/policy.ts';
import { TASK_EVENTS, type TaskEvent } from '../core/work/events.ts';
import type { Runtime } from '../runtime/runtime.ts';
import type { ScriptConfig } from '../storage/integration-config.ts';
import { inheritable } from '../adapters/environment.ts';
import { attempt, findProgram } from '../system/files.ts';
import { guardedListener } from './guarded-listener.ts';

const RUNNING_LIMIT = 8;

/** A script with neither `reasons` nor `events` applies to every distraction. It applies to an error only if it lists that error's reason. */
function appliesTo({ reasons, events, counts }: ScriptConfig, { state, reason, distractionCount }: Agent): boolean {
  // A script may type, and an agent that a person prompts is typed into only if they have asked for that.
  const fitsByDefault = state === 'distracted' && reason !== 'unfinished' && !events;
  const reasonFits = reasons ? reason !== undefined && reasons.includes(reason) : fitsByDefault;
  return reasonFits && (!counts || counts.includes(Math.max(1, distractionCount)));
}

/** Returns what a script is given on its standard input. */
function scriptInput(agent: Agent): string {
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
  return `${JSON.stringify(event)}\n`;
}

export type ScriptsDeps = Pick<
  Runtime,
  'workspace' | 'log' | 'events' | 'problems' | 'records' | 'config' | 'secrets' | 'agentPaths'
>;

export class Scripts {
  /** The function that kills each running script, by the script's name and the agent's id. */
  readonly #running = new Map<string, () => void>();
  /** For each agent, the step of its recovery at which a script took the nudge's place, and whether that script still runs. */
  readonly #replacedNudges = new Map<string, { step: string; isRunning: boolean }>();
  /** The runs for events of tasks go one after the other, so that none is skipped and each script hears of them in order. */
  readonly #eventRuns = new Mutex();
  #waitingEventRuns = 0;
  #stopped = false;

  constructor(private readonly deps: ScriptsDeps) {
    deps.records.events.on(
      'agent',
      guardedListener(deps.problems, 'recovery scripts', (before, after) => this.#agentChanged(before, after)),
    );
    for (const type of TASK_EVENTS) deps.events.on(type, (event) => this.#taskEventRaised(event));
  }

  hasWork(): boolean {
    return this.#running.size > 0 || this.#waitingEventRuns > 0;
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    for (const kill of this.#running.values()) kill();
  }

  #scriptsFor(agent: Agent, replace: boolean): [string, ScriptConfig][] {
    const { config } = this.deps;
    return recovers(config.policy)
      ? Object.entries(config.current.scripts).filter(([, script]) => script.replace === replace && appliesTo(script, agent))
      : [];
  }

  #agentChanged(before: Agent | undefined, after: Agent | undefined): void {
    if (before && after?.state !== 'distracted') this.#replacedNudges.delete(before.id);
    if (after?.state !== 'distracted' && after?.state !== 'error') return;
    const isNewOccurrence =
      before?.state !== after.state || before.reason !== after.reason || before.distractionCount < after.distractionCount;
    if (isNewOccurrence) for (const [name, script] of this.#scriptsFor(after, false)) void this.#run(name, script, after);
  }

  #taskEventRaised(event: TaskEvent): void {
    const { config, log, problems } = this.deps;
    for (const [name, script] of Object.entries(config.current.scripts).filter(([, { events }]) =>
      events?.includes(event.type),
    )) {
      this.#waitingEventRuns += 1;
      void this.#eventRuns.runExclusive(async () => {
        const key = `${name} ${event.type}`;
        const failure = await this.#execute(
          key,
          script,
          `${JSON.stringify({ v: 1, ...this.deps.secrets.hideIn(event) })}\n`,
        ).catch(() => 'could not be started');
        this.#running.delete(key);
        this.#waitingEventRuns -= 1;
        if (this.#stopped) return;
        log('info', 'integrations', `${event.taskId}: script ${name} ${failure ?? 'succeeded'}`);
        problems.set(
          `script ${name}`,
          'integrations',
          failure && `The script "${name}" ${failure}. Check it in your user config.`,
        );
      });
    }
  }

  /**
   * Tells whether a script takes the place of the nudge that is due, and starts that script. If the script fails, the next call
   * returns false, so that the nudge is sent after all.
   */
  replacesNudge(agent: Agent): boolean {
    const step = `${agent.task?.id} ${agent.nudges}`;
    const earlier = this.#replacedNudges.get(agent.id);
    if (earlier?.step === step) return earlier.isRunning;
    const [found] = this.#scriptsFor(agent, true);
    if (!found) return false;
    const [name, script] = found;
    const replaced = { step, isRunning: true };
    this.#replacedNudges.set(agent.id, replaced);
    void this.#run(name, script, agent).then((succeeded) => {
      replaced.isRunning = false;
      if (this.#stopped) return;
      if (succeeded) this.#countAsNudge(agent);
      this.deps.events.emit('scriptEnded', agent.id);
    });
    return true;
  }

  /** Counts a script as the agent's nudge, unless the agent has gone on to another task or step while the script ran. */
  #countAsNudge(agent: Agent): void {
    this.deps.records.updateAgent(agent.id, (latest) => {
      const isSameStep = latest.task?.id === agent.task?.id && latest.nudges === agent.nudges;
      return isSameStep ? withNudgeCounted(latest, Date.now()) : latest;
    });
  }

  /** Runs a script, and notes the outcome in the agent's history. Resolves with whether the script succeeded. */
  async #run(name: string, script: ScriptConfig, agent: Agent): Promise<boolean> {
    const { records, log, problems } = this.deps;
    const key = `${name} ${agent.id}`;
    const isSkipped = this.#running.has(key) || this.#running.size >= RUNNING_LIMIT;
    let failure: string | undefined = 'was skipped, as too many were running';
    if (!isSkipped) {
      // The script counts as running from now, though there is no process to kill yet.
      this.#running.set(key, () => {});
      failure = await this.#execute(key, script, scriptInput(agent)).catch(() => 'could not be started');
      this.#running.delete(key);
    }
    if (this.#stopped) return false;
    const outcome = `script ${name} ${failure ?? 'succeeded'}`;
    records.updateAgent(agent.id, (latest) => withHistoryNote(latest, Date.now(), outcome));
    log('info', 'integrations', `${agent.id}: ${outcome}`);
    const problem = failure && `The recovery script "${name}" ${failure}. Check it in your user config.`;
    if (!isSkipped) problems.set(`script ${name}`, 'integrations', problem);
    return failure === undefined;
  }

  /** Resolves with how the script failed, if it did. What the script prints is not kept, as that could be anything. */
  async #execute(
    key: string,
    { command: [name = '', ...args], timeout }: ScriptConfig,
    input: string,
  ): Promise<string | undefined> {
    const { workspace, agentPaths } = this.deps;
    const program = findProgram(name, workspace.env.PATH);
    if (!program) return 'was not found, by an absolute path or on PATH';
    const env = {
      ...inheritable(workspace.env),
      TX_ROOT: workspace.root,
      PATH: [dirname(agentPaths.tx), workspace.env.PATH].join(delimiter),
    };
    const options = {
      cwd: workspace.root,
      env,
      extendEnv: false,
      input,
      reject: false,
      detached: true,
    } as const;
    const { execa } = await import('execa');
    if (this.#stopped) return 'was not started';
    const child = execa(program, args, { ...options, stdout: 'ignore', stderr: 'ignore' });
    // The whole process group is killed, or what the script has started would run on.
    const kill = (): void => {
      const { pid } = child;
      if (pid !== undefined) attempt(() => process.kill(-pid, 'SIGKILL'));
    };
    let timedOut = false;
    const timer = setTimeout(() => {
      timedOut = true;
      kill();
    }, timeout);
    this.#running.set(key, kill);
    const { exitCode, signal } = await child.finally(() => clearTimeout(timer));
    if (timedOut) return `was ended after ${timeout} ms`;
    if (exitCode === undefined) return signal ? `was killed by ${signal}` : 'could not be started';
    return exitCode === 0 ? undefined : `exited with ${exitCode}`;
  }
}
