// Writes down what happens, for the timeline.
import type { Agent } from '../core/agent/agent.ts';
import { messageOf } from '../core/errors.ts';
import { PERSON } from '../core/messages/address.ts';
import type { Delivery } from '../core/messages/message.ts';
import { oneLine } from '../core/text.ts';
import { BEAT_MS, type Entry, SILENCE_MS } from '../core/views/timeline.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { JournalWriter } from '../storage/journal.ts';
import type { Supervisor } from '../supervisor/supervisor.ts';

const TEXT_LIMIT = 80;

const hasArrived = (delivery: Delivery | undefined): boolean =>
  delivery?.state === 'delivered' || delivery?.state === 'unconfirmed';

export interface TimelineRecorderDeps extends Pick<Runtime, 'workspace' | 'events' | 'problems' | 'records' | 'mayAct'> {
  supervisor: Supervisor;
}

export class TimelineRecorder {
  readonly #writer: JournalWriter;
  #entries: Entry[] = [];
  /** Each agent's last tool call in its present state, while the journal does not have it. */
  readonly #unwritten = new Map<string, string>();
  readonly #doing = new Map<string, string>();
  #writtenAt = 0;
  #beatAt = 0;

  constructor(private readonly deps: TimelineRecorderDeps) {
    this.#writer = new JournalWriter(deps.workspace);
    deps.records.events.on('agent', (before, after) => this.#agentChanged(before, after));
    deps.records.events.on('delivery', (before, after) => {
      const { from, recipient, type, headline } = after;
      if (hasArrived(after) && !hasArrived(before) && recipient !== undefined)
        this.#add([Date.now(), 'message', from, recipient, type, oneLine(headline, TEXT_LIMIT)]);
    });
    deps.events.on('acted', (action, id) => action === 'reset' && this.#add([Date.now(), 'reset', id]));
    deps.events.on('observed', (id, { doing }) => {
      if (doing !== undefined && doing !== this.#doing.get(id))
        for (const map of [this.#doing, this.#unwritten]) map.set(id, doing);
    });
    deps.events.on('changed', () => this.#flush());
  }

  async stop(): Promise<void> {
    this.#beatAt = 0;
    if (this.deps.mayAct()) this.#flush();
  }

  #stateOf({ id, state, reason, task, awaits }: Agent, now: number): Entry {
    // To wait for the answer to an ask-human is to wait for a person.
    const why = reason === 'ask' && awaits.some(({ on }) => on === PERSON) ? 'question' : (reason ?? '');
    const facts = this.deps.supervisor.agentLoop(id)?.facts;
    const doing = facts?.menu?.subject ?? facts?.doing ?? (state === 'error' ? facts?.detail : undefined) ?? '';
    return [now, 'state', id, state, why, oneLine(task?.headline ?? '', TEXT_LIMIT), oneLine(doing, TEXT_LIMIT)];
  }

  #standing(now: number): Entry[] {
    return this.deps.records.agents().flatMap((agent) => (agent.state === 'killed' ? [] : [this.#stateOf(agent, now)]));
  }

  #add(entry: Entry): void {
    const [now] = entry;
    // At our start, and after a sleep, the journal must not join what was to what is.
    if (now - this.#writtenAt > SILENCE_MS) this.#entries.push([now, 'start'], ...this.#standing(now));
    this.#writtenAt = now;
    this.#entries.push(entry);
  }

  #noteDoing(id: string, now: number): void {
    const doing = this.#unwritten.get(id);
    if (doing !== undefined && this.#unwritten.delete(id)) this.#add([now, 'doing', id, doing]);
  }

  #agentChanged(before: Agent | undefined, after: Agent | undefined): void {
    const now = Date.now();
    if (!after) {
      if (before && this.#doing.delete(before.id)) this.#unwritten.delete(before.id);
      if (before && before.state !== 'killed') this.#add([now, 'state', before.id, 'killed', '', '', '']);
      return;
    }
    const { id, intent, launch, history } = after;
    const asked = intent?.kind === 'nudge' && intent.pasted && !before?.intent?.pasted;
    if (asked || after.nudges > (before?.nudges ?? Infinity)) this.#add([now, 'nudge', id]);
    const relaunched = before?.launch && launch && launch.at > before.launch.at;
    if (relaunched && history.at(-1)?.note !== 'reset') this.#add([now, 'restart', id]);
    if (before?.state === after.state && before.reason === after.reason) return;
    this.#noteDoing(id, now);
    this.#doing.delete(id);
    this.#add(this.#stateOf(after, now));
  }

  #flush(): void {
    const { deps } = this;
    const now = Date.now();
    if (now - this.#beatAt >= BEAT_MS && deps.records.agents().some(({ state }) => state !== 'killed')) {
      this.#beatAt = now;
      this.#add([now, 'beat']);
      for (const id of this.#unwritten.keys()) this.#noteDoing(id, now);
    }
    if (this.#entries.length === 0) return;
    try {
      this.#writer.append(this.#entries.splice(0), now, () => this.#standing(now));
      deps.problems.set('journal', 'state-manager', undefined);
    } catch (error) {
      deps.problems.set(
        'journal',
        'state-manager',
        `The timeline's journal cannot be written (${messageOf(error).split(',')[0]}). Supervision goes on.`,
      );
    }
  }
}
