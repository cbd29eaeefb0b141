// Types into an agent: stores the intent to type, pastes if the pane is unchanged, and follows up until the outcome is known.
import type { Agent, Intent } from '../core/agent/agent.ts';
import type { Facts } from '../core/agent/facts.ts';
import { interruptedByUs } from '../core/agent/interrupts.ts';
import { withTurnRecorded } from '../core/agent/last-turn.ts';
import { withInterruptAt, withLimitHandled, withPromptSentAgain } from '../core/agent/transitions/recovery.ts';
import { withIntentPasted, withIntentResubmitted } from '../core/agent/transitions/typing.ts';
import { asEnlisted, withSuspension } from '../core/agent/transitions/work.ts';
import { messageOf, UserError } from '../core/errors.ts';
import { closeIntent, type Closing, failAttempt, openIntent } from '../core/work/intents.ts';
import { type Delivery, withState } from '../core/messages/message.ts';
import { type HoldReason, holdsOnly, judgeIntent, planDeliveries, reasonNotToType } from '../core/messages/outbox.ts';
import { type AgentPaths, deliveryText, nudgeText, resumeText } from '../core/messages/prompts.ts';
import { failDelivery } from '../core/messages/queueing.ts';
import type { TaskContext } from '../core/work/task.ts';
import { waitsForSentDraft, withdrawOutdatedReplies } from '../core/messages/replies.ts';
import type { Clock } from '../core/policy.ts';
import type { Log } from '../storage/log.ts';
import { backgroundOf, firstTaskOf } from '../core/work/background.ts';
import { fileOf } from '../core/work/queueing.ts';
import { randomHex } from '../system/files.ts';
import type { PaneReading, Terminal } from './terminal.ts';

export interface CourierDeps {
  messageContext(): TaskContext;
  agentPaths: AgentPaths;
  store(options: { durable: boolean }): boolean;
  /** Puts a message's file back if something has removed it. Returns false if the file is gone for good. */
  restoreFile(message: Pick<Delivery, 'file'>): boolean;
  /** Notes what must be known from before an agent begins a task. It never rejects. */
  beforeTask?(taskId: string, agentId: string): Promise<void>;
  log: Log;
}

export type TypingResult = 'sent' | HoldReason;

const COMPOSER_HOLD_REASONS = { draft: 'draft', absent: 'no-composer' } as const;

/** A CLI that has taken a key has drawn the result by then. A digit that came after its menu had closed would stay as a draft. */
const MENU_CLOSING_MS = 10_000;

/** Each agent has one courier, and calls to it must not overlap. */
export class Courier {
  /** The token of a paste whose tmux call failed, as opposed to one cut short by the last owner's death. */
  #failedPasteToken: string | undefined;
  #choseAt = -Infinity;
  /** When the prompt box was first seen without the last draft. It is undefined for as long as that is there. */
  #draftGoneAt: number | undefined = -Infinity;

  constructor(
    private readonly deps: CourierDeps,
    private readonly agentId: string,
    private readonly terminal: Terminal,
    private readonly random: () => number = Math.random,
  ) {}

  get #records(): TaskContext['records'] {
    return this.deps.messageContext().records;
  }

  get #agent(): Agent {
    const agent = this.#records.agent(this.agentId);
    if (!agent) throw new Error(`${this.agentId} is no longer in the ledger`);
    return agent;
  }

  /** Closes the open intent if its receipt is in the log. Returns whether it was. */
  async checkReceipt(): Promise<boolean> {
    const { intent } = this.#agent;
    if (!intent || !(await this.terminal.hasReceipt(intent))) return false;
    this.#close({ kind: 'delivered' });
    return true;
  }

  /** Decides about an intent that has no receipt. Returns when to ask again. */
  async followUp(facts: Facts, clock: Clock): Promise<number | undefined> {
    const open = this.#agent.intent;
    if (open && !open.pasted) await this.#settleUnknownPaste(open);
    const { intent } = this.#agent;
    if (!intent) return undefined;

    let outcome = judgeIntent(intent, this.#agent, facts, clock);
    const reading = outcome.kind === 'look' ? await this.terminal.read() : undefined;
    if (reading) outcome = judgeIntent(intent, this.#agent, reading.facts, clock, reading.composer);
    if (outcome.kind === 'wait') return outcome.until;
    if (outcome.kind === 'look') return undefined;
    // The receipt may have been written while we looked.
    if (await this.checkReceipt()) return undefined;
    if (outcome.kind === 'submit') {
      const submitted = await reading?.submit();
      if (submitted) this.#records.putAgent(withIntentResubmitted(this.#agent));
    } else {
      this.#close(outcome);
    }
    return undefined;
  }

  /** Types the next message that may go, and notes why the others wait. Returns whether it typed. */
  async deliver(facts: Facts): Promise<boolean> {
    withdrawOutdatedReplies(this.deps.messageContext(), this.#agent);
    const { records, now } = this.deps.messageContext();
    const { next, held } = planDeliveries(this.#agent, facts, records.pendingFor(this.agentId), now);
    for (const [delivery, reason] of held) records.putDelivery(withState(delivery, 'held', now, reason));
    if (!next) return false;
    const hasFile = this.deps.restoreFile(next);
    if (!hasFile && next.inline === undefined) {
      failDelivery(this.deps.messageContext(), { ...next, refused: true }, 'Its file has gone. Send it again.');
      return false;
    }
    const background = next.opensTask ? await this.#prepareTask(next.id) : '';
    const result = await this.#type('message', next.id, deliveryText(next, this.deps.agentPaths, background));
    const latest = records.delivery(next.id);
    const waiting = latest?.state === 'queued' || latest?.state === 'held';
    if (result !== 'sent' && waiting) records.putDelivery(withState(latest, 'held', this.deps.messageContext().now, result));
    return result === 'sent';
  }

  nudge(): Promise<TypingResult> {
    const id = `nudge-${randomHex(3)}`;
    return this.#type('nudge', id, nudgeText(id, this.#agent, this.#restoredTaskMessage(), this.deps.agentPaths));
  }

  /** Tells the agent that its usage limit has reset. */
  async resume(facts: Facts): Promise<TypingResult> {
    const id = `resume-${randomHex(3)}`;
    return this.#type('resume', id, resumeText(id, this.#agent, this.#restoredTaskMessage(), this.deps.agentPaths), (agent) =>
      withLimitHandled(agent, facts.turn?.endedAt),
    );
  }

  /** Gives a usage limit's menu the answer that only waits, if that menu still shows. */
  async closeLimitMenu(): Promise<TypingResult> {
    const { now } = this.deps.messageContext();
    if (Math.abs(now - this.#choseAt) < MENU_CLOSING_MS) return 'sent';
    const reading = await this.terminal.read();
    if (!reading || reading.facts.life !== 'running') return 'not-running';
    if (reading.tmuxHoldReason) return reading.tmuxHoldReason;
    const { waitingChoice } = reading.facts;
    if (waitingChoice === undefined) return 'sent';
    const chosen = await reading.choose(Number(waitingChoice));
    if (!chosen) return 'busy';
    this.#choseAt = now;
    this.deps.log('info', 'delivery', `${this.agentId}: chose to wait for its usage limit to reset`);
    return 'sent';
  }

  /** Interrupts only a running turn. In a dialog the key would answer, and two presses while the agent is idle open a menu. */
  async interrupt(): Promise<TypingResult> {
    const reading = await this.terminal.read();
    if (!reading || reading.facts.life !== 'running') return 'not-running';
    if (reading.facts.waiting) return 'dialog';
    if (reading.tmuxHoldReason) return reading.tmuxHoldReason;
    if (reading.composer.kind !== 'empty') return COMPOSER_HOLD_REASONS[reading.composer.kind];
    if (!reading.facts.turnOpen) return 'sent';
    const { records, now } = this.deps.messageContext();
    const { interruptedAt } = this.#agent;
    records.putAgent(withInterruptAt(this.#agent, now));
    // A missing key counts as an interrupt that had no effect, so that recovery goes on to ask a person.
    if (reading.missingKeys?.interrupt) return reading.lacksApi ? 'no-api' : 'no-interrupt-key';
    const stored = this.deps.store({ durable: true });
    const interrupted = stored && (await reading.interrupt());
    if (interrupted) {
      this.deps.log('info', 'delivery', `${this.agentId}: interrupted`);
      return 'sent';
    }
    records.putAgent(withInterruptAt(this.#agent, interruptedAt));
    return 'busy';
  }

  /**
   * Types one of the CLI's own commands, which leaves no receipt. Only a person asks for one, so a suspension does not hold it
   * back.
   */
  async command(text: string): Promise<TypingResult> {
    const reading = await this.terminal.read();
    const holdReason = this.#holdReason(reading, withSuspension(this.#agent, false));
    if (holdReason) return holdReason;
    if (reading?.lacksApi) return 'no-api';
    const result = (await reading?.command(text)) ?? 'busy';
    if (result !== 'left-in-composer') return result;
    throw new UserError(
      'failed',
      `${this.agentId} did not take ${text.trim()}, which is still in its prompt box.`,
      `Send or clear it there: tx attach ${this.agentId}`,
    );
  }

  /** Returns the message that gave the open task, and sees to it that its file is there. */
  #restoredTaskMessage(): Delivery | undefined {
    const { task } = this.#agent;
    const message = task && this.#records.delivery(task.id);
    if (message) this.deps.restoreFile(message);
    return message;
  }

  /** Returns what the agent is told about the task beyond its text, and sees to it that the files which that names are there. */
  async #prepareTask(id: string): Promise<string> {
    await this.deps.beforeTask?.(id, this.agentId);
    const records = this.#records;
    const task = records.task(id);
    if (!task) return '';
    const first = firstTaskOf(records, task);
    if (first) this.deps.restoreFile({ file: fileOf(records, first) });
    return backgroundOf(records, task, this.deps.agentPaths);
  }

  /** Returns why nothing may be typed into the pane now, if there is a reason. */
  #holdReason(reading: PaneReading | undefined, agent = this.#agent): HoldReason | undefined {
    if (!reading) return 'not-running';
    const holdReason = reasonNotToType(agent, reading.facts, this.deps.messageContext().now) ?? reading.tmuxHoldReason;
    if (holdReason) return holdReason;
    if (reading.composer.kind !== 'empty') return COMPOSER_HOLD_REASONS[reading.composer.kind];
    return reading.missingKeys?.submit ? 'no-submit-key' : undefined;
  }

  async #type(kind: Intent['kind'], id: string, text: string, beforeTyping = (agent: Agent) => agent): Promise<TypingResult> {
    const { task } = this.#agent;
    let intent: Intent | undefined;
    try {
      const marks = await this.terminal.marks();
      const reading = await this.terminal.read();
      // A nudge is asked for only where a person or their own setting allows it.
      const holdReason = this.#holdReason(reading, kind === 'nudge' ? asEnlisted(this.#agent) : this.#agent);
      if (reading?.composer.kind === 'draft') this.#draftGoneAt = undefined;
      if (holdReason === 'draft' && kind === 'nudge' && reading && task) return await this.#submitReturnedPrompt(reading);
      if (holdReason === 'draft' && reading && !task && this.#isReturnedPrompt(reading)) await reading.clearDraft();
      if (holdReason || !reading) return holdReason ?? 'not-running';

      // Messages are taken in, and people act, while we read the pane, so the text may no longer be wanted.
      const context = this.deps.messageContext();
      if (kind === 'message') withdrawOutdatedReplies(context, withTurnRecorded(this.#agent, reading.facts, context.now));
      const queued = context.records.pendingFor(this.agentId).some((delivery) => delivery.id === id && delivery.state !== 'sent');
      const withdrawn = kind === 'message' ? !queued : this.#agent.task !== task;
      if (withdrawn || this.#agent.intent) return 'busy';
      this.#draftGoneAt ??= context.now;
      const message = kind === 'message' ? context.records.delivery(id) : undefined;
      if (message && waitsForSentDraft(message, context.now - this.#draftGoneAt)) return 'draft';
      const before = this.#agent;
      const { detached, logIsCopy, doubt, warning } = reading.facts;
      const mayGoElsewhere = Boolean(detached || logIsCopy || doubt || warning);
      intent = openIntent(context, beforeTyping(before), { id, kind, text, marks, mayGoElsewhere, token: randomHex(6) });
      const stored = this.deps.store({ durable: true });
      const pasted = stored && (await reading.paste(text, intent.token));
      if (!pasted) {
        this.#close({ kind: 'again', counts: false });
        context.records.putAgent(withLimitHandled(this.#agent, before.limitHandled));
        return stored ? 'busy' : 'disk-error';
      }
      this.#notePasted(intent);
      return 'sent';
    } catch (error) {
      this.deps.log('warn', 'delivery', `${this.agentId}: could not send ${id}: ${messageOf(error)}`);
      // With an intent open the paste may have happened, and only tmux can say. The next pass asks it.
      if (!intent && kind === 'message') failAttempt(this.deps.messageContext(), id, this.random());
      if (intent) this.#failedPasteToken = intent.token;
      return 'send-failed';
    }
  }

  /** Finds out whether an intent was pasted, after a failed tmux call or the last owner's death has left that unknown. */
  async #settleUnknownPaste(intent: Intent): Promise<void> {
    const happened = await this.terminal.settle(intent.token);
    if (happened) {
      this.#notePasted(intent);
      return;
    }
    const arrived = await this.checkReceipt();
    if (!arrived) this.#close({ kind: 'again', counts: this.#failedPasteToken === intent.token });
  }

  #notePasted({ id, kind }: Intent): void {
    this.#records.putAgent(withIntentPasted(this.#agent));
    this.deps.log('info', kind === 'message' ? 'delivery' : 'state-manager', `${this.agentId}: sent ${kind} ${id}`);
    if (!this.terminal.keepsLog) this.#close({ kind: 'unconfirmed' });
  }

  /** An interrupt before any output puts Claude Code's prompt back in the composer. Tells whether we did that to one of ours. */
  #isReturnedPrompt({ composer, facts }: PaneReading): boolean {
    const agent = this.#agent;
    return agent.lastTyped !== undefined && holdsOnly(composer, agent.lastTyped) && interruptedByUs(agent, facts.turn);
  }

  /** While the task is open, sending our prompt again is the nudge. */
  async #submitReturnedPrompt(reading: PaneReading): Promise<TypingResult> {
    if (!this.#isReturnedPrompt(reading)) return 'draft';
    const submitted = await reading.submit();
    if (!submitted) return 'draft';
    const { records, now } = this.deps.messageContext();
    records.putAgent(withPromptSentAgain(this.#agent, now));
    return 'sent';
  }

  #close(outcome: Closing): void {
    const { intent } = this.#agent;
    closeIntent(this.deps.messageContext(), this.#agent, outcome, this.random());
    const level = outcome.kind === 'failed' ? 'warn' : 'info';
    if (outcome.kind !== 'again' || intent?.pasted)
      this.deps.log(
        level,
        'delivery',
        `${this.agentId}: ${intent?.id} ${outcome.kind === 'again' ? 'did not arrive' : outcome.kind}`,
      );
  }
}
