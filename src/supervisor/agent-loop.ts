// Each agent has a loop whose passes observe, decide and act. Its passes never overlap, and another agent's trouble never delays them.
import { Mutex } from 'async-mutex';
import { type Agent, openQuestionOf } from '../core/agent/agent.ts';
import type { Facts } from '../core/agent/facts.ts';
import { type CommandWatch, watchCommands } from '../core/agent/left-commands.ts';
import { mayRest } from '../core/agent/pace.ts';
import { withResumeAwaited } from '../core/agent/resuming.ts';
import { type Effect, step } from '../core/agent/step.ts';
import { messageOf } from '../core/errors.ts';
import type { Policy } from '../core/policy.ts';
import { isCalledOff, tellOfLeftCommand } from '../core/work/abandoning.ts';
import type { Courier } from '../delivery/courier.ts';
import type { Terminal } from '../delivery/terminal.ts';
import type { Runtime } from '../runtime/runtime.ts';
import type { Restart } from '../spawning/restart.ts';
import { Alarm } from '../system/alarm.ts';
import { yieldToEventLoop } from '../system/time-slice.ts';
import type { PathWatcher } from '../system/watch.ts';
import type { SupervisorClock } from './clock.ts';
import type { Monitor } from './monitor.ts';
import type { Pace } from './pace.ts';

/** A receipt can land in a log that is not watched yet. */
const RECEIPT_POLL_MS = 200;
const RECEIPT_POLL_FOR_MS = 3000;
const COMMAND_POLL_MS = 250;

export interface AgentLoopDeps extends Pick<Runtime, 'records' | 'config' | 'secrets' | 'problems' | 'launching' | 'events'> {
  monitor: Monitor;
  watcher: PathWatcher;
  clock: SupervisorClock;
  pace: Pace;
  restart: Restart;
  /** It is asked when a nudge is due, and returns whether something else is being done in its place. */
  replacesNudge: (agent: Agent) => boolean;
}

export class AgentLoop {
  facts: Facts | undefined;
  /** It says why the nudge that is due has not been typed. */
  nudgeHeld: string | undefined;
  /** It is set while an action is under way that no message or nudge may get in the middle of. */
  holdsTyping = false;
  readonly #alarm = new Alarm(() => this.wake());
  /** These are the inputs of the last pass, if that left nothing to wait for. */
  #restingInputs: { agent: Agent; policy: Policy; lookedAt: number | undefined } | undefined;
  readonly #jobs = new Mutex();
  #queuedPass: Promise<void> | undefined;
  #closed = false;
  #commands: CommandWatch;

  constructor(
    private readonly deps: AgentLoopDeps,
    readonly id: string,
    readonly terminal: Terminal,
    readonly courier: Courier,
  ) {
    // A supervisor that takes over just after a cancel knows the task only from the notice that waits to be typed.
    this.#commands = { taskId: deps.records.pendingFor(id).find(({ aboutTask }) => aboutTask)?.aboutTask };
  }

  get agent(): Agent | undefined {
    return this.deps.records.agent(this.id);
  }

  /** It is true if another pass could only find what the last one did. */
  get isResting(): boolean {
    const { config, monitor } = this.deps;
    const rest = this.#restingInputs;
    if (!rest || rest.agent !== this.agent || rest.policy !== config.policy || this.#hasTypingToDo) return false;
    return rest.lookedAt === monitor.watchedProcessOf(rest.agent)?.lookedAt;
  }

  get #hasTypingToDo(): boolean {
    return this.agent?.intent !== undefined || this.deps.records.pendingFor(this.id).length > 0;
  }

  readonly wake = (): void => void this.pass();

  /** Asks for a pass. Requests that arrive while one waits its turn are that same one. */
  pass(): Promise<void> {
    this.#queuedPass ??= this.exclusively(async () => {
      await yieldToEventLoop();
      this.#queuedPass = undefined;
      return this.#run();
    }).then(
      () =>
        this.deps.problems.set(`agent ${this.id}`, 'state-manager', this.facts?.warning && `${this.id}: ${this.facts.warning}`),
      (error: unknown) => this.deps.problems.set(`agent ${this.id}`, 'state-manager', `${this.id}: ${messageOf(error)}`),
    );
    return this.#queuedPass;
  }

  /** Runs a job between two passes. */
  exclusively<T>(job: () => Promise<T>): Promise<T> {
    return this.#jobs.runExclusive(job);
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#jobs.waitForUnlock();
    this.#alarm.cancel();
    for (const listener of [this.wake, this.#onProgress, this.#onHint]) this.deps.watcher.set(listener, []);
  }

  readonly #onHint = (): void => this.deps.pace.hint();

  readonly #onProgress = (): void => {
    const waitMs = this.#hasTypingToDo ? 0 : this.deps.pace.progressDelayMs;
    if (waitMs === 0) this.wake();
    else if (waitMs < this.deps.config.policy.lookIntervalMs) this.#alarm.ringIn(waitMs);
  };

  async #observe(agent: Agent): Promise<Facts | undefined> {
    const { monitor, config, launching, watcher, pace } = this.deps;
    const observation = await monitor.watchedProcessOf(agent)?.observe(this.deps.clock.read().now, config.policy);
    watcher.set(this.wake, observation?.watch ?? []);
    watcher.set(this.#onProgress, observation?.follow ?? []);
    watcher.set(this.#onHint, observation?.hints ?? []);
    if (observation?.lookInMs !== undefined) pace.lookIn(observation.lookInMs);
    if (observation?.optionalLookInMs !== undefined) pace.optionalLookIn(observation.optionalLookInMs);
    if (observation?.rereadInMs !== undefined) this.#alarm.ringIn(observation.rereadInMs);
    // The process may have been replaced while its log was read.
    const latest = this.agent;
    if (!latest || launching.has(this.id)) return undefined;
    return observation && latest.process === agent.process && !latest.ended
      ? withResumeAwaited(this.#withoutSecrets(observation.facts), latest, this.deps.clock.read().now)
      : monitor.factsWithoutProcess(latest);
  }

  /** A dialog is left whole, since a person must see exactly what they approve. */
  #withoutSecrets(facts: Facts): Facts {
    const { turn, lastAnswer, doing, detail } = facts;
    return { ...facts, ...this.deps.secrets.hideIn({ turn, lastAnswer, doing, detail }) };
  }

  async #run(): Promise<void> {
    const { records, config, events, replacesNudge } = this.deps;
    if (this.#closed || !this.agent) return;
    this.#restingInputs = undefined;
    const watched = this.deps.monitor.watchedProcessOf(this.agent);
    const lookedAt = watched?.lookedAt;
    await this.courier.checkReceipt();
    const facts = await this.#observe(this.agent);
    if (!facts || !this.agent || this.#closed) return;
    this.facts = facts;

    const clock = this.deps.clock.read();
    const { policy } = config;
    const { agent, effect, wakeAt } = step(this.agent, facts, clock, policy);
    records.putAgent(agent);
    const stepped = this.agent;
    events.emit('observed', this.id, facts);
    if (effect?.kind === 'restart') return this.#restart(agent, effect);
    if (this.holdsTyping) return;

    const askAt = await this.courier.followUp(facts, clock);
    if (await this.#endLeftCommands(agent, facts, clock.now)) return this.deps.pace.lookIn(COMMAND_POLL_MS);
    // A message wakes an agent as well as a nudge does.
    const delivered = await this.courier.deliver(facts);
    // A script could not know that what it types would be taken for the answer to a question.
    const isOfLadder =
      (effect?.kind === 'nudge' || effect?.kind === 'interrupt') && agent.stopTurnAt === undefined && !openQuestionOf(agent);
    const replaced = effect && isOfLadder && !delivered && replacesNudge(agent);
    const result = effect && !delivered && !replaced ? await this.#type(effect, facts) : 'sent';
    this.nudgeHeld = result === 'sent' || agent.stopTurnAt !== undefined ? undefined : result;

    const intent = this.agent?.intent;
    const pollAt = intent && clock.now - intent.at < RECEIPT_POLL_FOR_MS ? clock.now + RECEIPT_POLL_MS : undefined;
    const retries = records.pendingFor(this.id).map((delivery) => delivery.retryAt);
    for (const at of [wakeAt, askAt, pollAt, ...retries])
      if (at !== undefined && at > clock.now) this.#alarm.ringIn(at - clock.now);
    if (intent && !agent.intent) this.deps.pace.hint();
    if (!effect && mayRest(agent, facts, watched?.stillForMs ?? Infinity))
      this.#restingInputs = { agent: stepped, policy, lookedAt };
  }

  /** Deals with commands that have outlived a task which was called off. Returns whether messages must wait for that. */
  async #endLeftCommands(agent: Agent, facts: Facts, now: number): Promise<boolean> {
    const { records, config } = this.deps;
    const taskId = this.#commands.taskId ?? '';
    const text = config.clis.get(agent.cli)?.typing?.stopBackground;
    const situation = { now, wasCalledOff: isCalledOff(records.task(taskId)), canStop: text !== undefined };
    const { watch, action } = watchCommands(this.#commands, agent, facts, situation);
    this.#commands = watch;
    if (action === 'tell') tellOfLeftCommand({ records, now }, this.id, taskId);
    if (action === 'stop' && text !== undefined) {
      const result = await this.courier.command(text).catch(() => 'left-in-composer');
      this.#commands = { ...watch, isStopSent: result === 'sent' };
    }
    return action === 'stop' || action === 'wait';
  }

  #type(effect: Effect, facts: Facts): ReturnType<Courier['nudge']> {
    if (effect.kind === 'interrupt') return this.courier.interrupt();
    if (effect.kind === 'close-limit-menu') return this.courier.closeLimitMenu();
    return effect.kind === 'resume' ? this.courier.resume(facts) : this.courier.nudge();
  }

  async #restart(agent: Agent, { fresh, carryOn }: Extract<Effect, { kind: 'restart' }>): Promise<void> {
    // If it fails, the next look finds the pane still dead, and that counts as another crash.
    await this.deps.restart(agent, { fresh, carryOn, note: agent.history.at(-1)?.note ?? 'restarted' });
    this.deps.pace.lookIn(100);
  }
}
