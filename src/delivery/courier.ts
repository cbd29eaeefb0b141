// Types into agents: notes the intent, pastes under guard, and follows the text until its fate is known.
import type { Agent, Intent } from '../core/agent/agent.ts';
import type { Facts } from '../core/agent/facts.ts';
import { interruptedByUs } from '../core/agent/judge.ts';
import { withInterruptAt, withLimitHandled, withPromptSentAgain } from '../core/agent/transitions/recovery.ts';
import { withIntentPasted, withIntentResubmitted } from '../core/agent/transitions/typing.ts';
import { withSuspension } from '../core/agent/transitions/work.ts';
import { messageOf } from '../core/errors.ts';
import { closeIntent, type Closing, failAttempt, openIntent } from '../core/messages/intents.ts';
import { type Delivery, withState } from '../core/messages/message.ts';
import { type HoldReason, holdsOnly, judgeIntent, planDeliveries, reasonNotToType } from '../core/messages/outbox.ts';
import { type AgentPaths, deliveryText, nudgeText, resumeText } from '../core/messages/prompts.ts';
import { failDelivery, type MessageContext } from '../core/messages/queueing.ts';
import type { Clock } from '../core/policy.ts';
import type { Log } from '../storage/log.ts';
import { randomHex } from '../system/files.ts';
import type { Reading, Terminal } from './terminal.ts';

export interface CourierDeps {
  messageContext(): MessageContext;
  agentPaths: AgentPaths;
  store(options: { durable: boolean }): boolean;
  /** Puts a message's file back if something has removed it. False if it is gone for good. */
  restoreFile(delivery: Delivery): boolean;
  log: Log;
}

export type Sent = 'sent' | HoldReason;

const COMPOSER_BARS = { draft: 'draft', absent: 'no-composer' } as const;

/** Calls for one agent must not overlap. */
export class Courier {
  /** The token of a paste whose tmux call failed, as opposed to one cut short by the last owner's death. */
  #failedCall: string | undefined;

  constructor(
    private readonly deps: CourierDeps,
    private readonly agentId: string,
    private readonly terminal: Terminal,
    private readonly random: () => number = Math.random,
  ) {}

  get #agent(): Agent {
    const agent = this.deps.messageContext().records.agent(this.agentId);
    if (!agent) throw new Error(`${this.agentId} is no longer in the ledger`);
    return agent;
  }

  /** Closes the open intent if its receipt is in the log. */
  async checkReceipt(): Promise<boolean> {
    const { intent } = this.#agent;
    if (!intent || !(await this.terminal.hasReceipt(intent))) return false;
    this.#close({ kind: 'delivered' });
    return true;
  }

  /** Decides about an intent that has no receipt. Returns when to ask again. */
  async followUp(facts: Facts, clock: Clock): Promise<number | undefined> {
    const open = this.#agent.intent;
    if (open && !open.pasted) await this.#settle(open);
    const { intent } = this.#agent;
    if (!intent) return undefined;

    let fate = judgeIntent(intent, this.#agent, facts, clock);
    const reading = fate.kind === 'look' ? await this.terminal.read() : undefined;
    if (reading) fate = judgeIntent(intent, this.#agent, reading.facts, clock, reading.composer);
    if (fate.kind === 'wait' || fate.kind === 'look') return fate.kind === 'wait' ? fate.until : undefined;
    // The receipt may have been written while we looked.
    if (await this.checkReceipt()) return undefined;
    if (fate.kind !== 'submit') this.#close(fate);
    else if (await reading?.submit()) this.deps.messageContext().records.putAgent(withIntentResubmitted(this.#agent));
    return undefined;
  }

  /** Types the next message that may go, and notes why the others wait. Returns whether it typed. */
  async deliver(facts: Facts): Promise<boolean> {
    const { records, now } = this.deps.messageContext();
    const { next, held } = planDeliveries(this.#agent, facts, records.pendingFor(this.agentId), now);
    for (const [delivery, reason] of held) records.putDelivery(withState(delivery, 'held', now, reason));
    if (!next) return false;
    if (!this.deps.restoreFile(next) && next.inline === undefined) {
      failDelivery(this.deps.messageContext(), { ...next, refused: true }, 'Its file has gone. Send it again.');
      return false;
    }
    const result = await this.#type('message', next.id, deliveryText(next, this.deps.agentPaths));
    const latest = records.delivery(next.id);
    const waiting = latest?.state === 'queued' || latest?.state === 'held';
    if (result !== 'sent' && waiting) records.putDelivery(withState(latest, 'held', this.deps.messageContext().now, result));
    return result === 'sent';
  }

  nudge(): Promise<Sent> {
    const [agent, id] = [this.#agent, `nudge-${randomHex(3)}`];
    const opened = agent.task && this.deps.messageContext().records.delivery(agent.task.id);
    if (opened) this.deps.restoreFile(opened);
    return this.#type('nudge', id, nudgeText(id, agent, opened, this.deps.agentPaths));
  }

  /** Tells it that its usage limit has reset. */
  async resume(facts: Facts): Promise<Sent> {
    const id = `resume-${randomHex(3)}`;
    return this.#type('resume', id, resumeText(id, this.#agent, this.deps.agentPaths), (agent) =>
      withLimitHandled(agent, facts.turn?.endedAt),
    );
  }

  /** Interrupts only a running turn: in a dialog the key would answer, and twice when idle it opens a menu. */
  async interrupt(): Promise<Sent> {
    const reading = await this.terminal.read();
    if (!reading || reading.facts.life !== 'running') return 'not-running';
    if (reading.facts.waiting) return 'dialog';
    if (reading.bar) return reading.bar;
    if (reading.composer.kind !== 'empty') return COMPOSER_BARS[reading.composer.kind];
    if (!reading.facts.turnOpen) return 'sent';
    const { records, now } = this.deps.messageContext();
    const { interruptedAt } = this.#agent;
    records.putAgent(withInterruptAt(this.#agent, now));
    // It counts as an interrupt that had no effect, so that the ladder goes on to a person.
    if (reading.missingKeys?.interrupt) return 'no-interrupt-key';
    if (this.deps.store({ durable: true }) && (await reading.interrupt())) {
      this.deps.log('info', 'delivery', `${this.agentId}: interrupted`);
      return 'sent';
    }
    records.putAgent(withInterruptAt(this.#agent, interruptedAt));
    return 'busy';
  }

  /** Types one of the CLI's own commands, which leaves no receipt. Only a person asks for one, so a suspension is no bar. */
  async command(text: string): Promise<Sent> {
    const reading = await this.terminal.read();
    return (
      this.#bar(reading, withSuspension(this.#agent, false)) ?? ((await reading?.paste(text, randomHex(6))) ? 'sent' : 'busy')
    );
  }

  #bar(reading: Reading | undefined, agent = this.#agent): HoldReason | undefined {
    if (!reading) return 'not-running';
    const bar = reasonNotToType(agent, reading.facts, this.deps.messageContext().now) ?? reading.bar;
    if (bar) return bar;
    if (reading.composer.kind !== 'empty') return COMPOSER_BARS[reading.composer.kind];
    return reading.missingKeys?.submit ? 'no-submit-key' : undefined;
  }

  async #type(kind: Intent['kind'], id: string, text: string, beforeTyping = (agent: Agent) => agent): Promise<Sent> {
    const { task } = this.#agent;
    let intent: Intent | undefined;
    try {
      const marks = await this.terminal.marks();
      const reading = await this.terminal.read();
      const bar = this.#bar(reading);
      if (bar === 'draft' && kind === 'nudge' && reading) return await this.#submitReturned(reading);
      if (bar || !reading) return bar ?? 'not-running';

      // Mail is taken in, and people act, while we read the pane.
      const context = this.deps.messageContext();
      const queued = context.records.pendingFor(this.agentId).some((delivery) => delivery.id === id && delivery.state !== 'sent');
      const withdrawn = kind === 'message' ? !queued : this.#agent.task !== task;
      if (withdrawn || this.#agent.intent) return 'busy';
      const before = this.#agent;
      const { detached, doubt, warning } = reading.facts;
      const mayGoElsewhere = Boolean(detached || doubt || warning);
      intent = openIntent(context, beforeTyping(before), { id, kind, text, marks, mayGoElsewhere, token: randomHex(6) });
      const stored = this.deps.store({ durable: true });
      if (!stored || !(await reading.paste(text, intent.token))) {
        this.#close({ kind: 'again', counts: false });
        context.records.putAgent(withLimitHandled(this.#agent, before.limitHandled));
        return stored ? 'busy' : 'disk-error';
      }
      this.#pasted(intent);
      return 'sent';
    } catch (error) {
      this.deps.log('warn', 'delivery', `${this.agentId}: could not send ${id}: ${messageOf(error)}`);
      // With an intent open the paste may have happened, and only tmux can say. It is asked on the next pass.
      if (!intent && kind === 'message') failAttempt(this.deps.messageContext(), id, this.random());
      if (intent) this.#failedCall = intent.token;
      return 'send-failed';
    }
  }

  async #settle(intent: Intent): Promise<void> {
    const happened = await this.terminal.settle(intent.token);
    if (happened) this.#pasted(intent);
    else if (!(await this.checkReceipt())) this.#close({ kind: 'again', counts: this.#failedCall === intent.token });
  }

  #pasted({ id, kind }: Intent): void {
    this.deps.messageContext().records.putAgent(withIntentPasted(this.#agent));
    this.deps.log('info', kind === 'message' ? 'delivery' : 'state-manager', `${this.agentId}: sent ${kind} ${id}`);
    if (!this.terminal.keepsLog) this.#close({ kind: 'unconfirmed' });
  }

  /** An interrupt before any output puts Claude Code's prompt back in the composer. If it is ours, sending it is the nudge. */
  async #submitReturned(reading: Reading): Promise<Sent> {
    const agent = this.#agent;
    const ours = agent.lastTyped !== undefined && holdsOnly(reading.composer, agent.lastTyped);
    if (!ours || !interruptedByUs(agent, reading.facts.turn) || !(await reading.submit())) return 'draft';
    const { records, now } = this.deps.messageContext();
    records.putAgent(withPromptSentAgain(this.#agent, now));
    return 'sent';
  }

  #close(fate: Closing): void {
    const { intent } = this.#agent;
    closeIntent(this.deps.messageContext(), this.#agent, fate, this.random());
    const level = fate.kind === 'failed' ? 'warn' : 'info';
    if (fate.kind !== 'again' || intent?.pasted)
      this.deps.log(level, 'delivery', `${this.agentId}: ${intent?.id} ${fate.kind === 'again' ? 'did not arrive' : fate.kind}`);
  }
}
