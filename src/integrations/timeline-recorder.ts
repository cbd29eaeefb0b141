// Records what happens in the journal, from which the timeline is drawn.
import { type Agent, openQuestionOf, pendingTurnOf } from '../core/agent/agent.ts';
import { messageOf } from '../core/errors.ts';
import { PERSON } from '../core/messages/address.ts';
import type { Delivery } from '../core/messages/message.ts';
import { oneLine } from '../core/text.ts';
import { statusWords } from '../core/views/task-words.ts';
import { taskView } from '../core/views/tasks.ts';
import { BEAT_MS, type Entry, SILENCE_MS } from '../core/views/timeline.ts';
import { verdictsOf } from '../core/work/candidate.ts';
import { statusOf, type Task } from '../core/work/task.ts';
import { refusalWords } from '../core/work/verdict-words.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { JournalWriter } from '../storage/journal.ts';
import type { Supervisor } from '../supervisor/supervisor.ts';

const TEXT_LIMIT = 80;
/** A question or an error is rare, and is of little use unless it can be read to its end. */
const ABOUT_LIMIT = 400;

const hasArrived = (delivery: Delivery | undefined): boolean =>
  delivery?.state === 'delivered' || delivery?.state === 'unconfirmed';

/** However an agent has put a question to a person, or if it waits for their instructions, the timeline counts its time as waiting for them. */
function shownStateOf(agent: Agent): Pick<Agent, 'state' | 'reason'> {
  const { state, reason, awaits } = agent;
  if (state === 'ready' && pendingTurnOf(agent)?.ending === 'interrupted') return { state: 'blocked', reason: 'person' };
  const asksPerson =
    reason === 'ask' ? awaits.some(({ on }) => on === PERSON) : state === 'ready' && openQuestionOf(agent) !== undefined;
  return asksPerson ? { state: 'blocked', reason: 'question' } : { state, reason };
}

export interface TimelineRecorderDeps extends Pick<Runtime, 'workspace' | 'events' | 'problems' | 'records' | 'mayAct'> {
  supervisor: Supervisor;
}

export class TimelineRecorder {
  readonly #writer: JournalWriter;
  /** The entries that wait to be appended to the journal. */
  #entries: Entry[] = [];
  /** The last tool calls for which no entry has been made yet, by agent. */
  readonly #unrecordedCalls = new Map<string, string>();
  /** Each agent's last tool call in its present state. */
  readonly #lastCalls = new Map<string, string>();
  #lastEntryAt = 0;
  #lastHeartbeatAt = 0;

  constructor(private readonly deps: TimelineRecorderDeps) {
    const { workspace, records, events } = deps;
    this.#writer = new JournalWriter(workspace);
    records.events.on('agent', (before, after) => this.#agentChanged(before, after));
    records.events.on('delivery', (before, after) => {
      const { from, recipient, type, headline } = after;
      if (hasArrived(after) && !hasArrived(before) && recipient !== undefined)
        this.#add([Date.now(), 'message', from, recipient, type, oneLine(headline, TEXT_LIMIT)]);
    });
    records.events.on('task', (before, after) => this.#taskChanged(before, after));
    events.on('acted', (action, id) => {
      if (action === 'reset') this.#add([Date.now(), 'reset', id]);
    });
    events.on('observed', (id) => {
      const agent = records.agent(id);
      const doing = agent && this.#about(agent);
      if (doing === undefined || doing === this.#lastCalls.get(id)) return;
      this.#lastCalls.set(id, doing);
      this.#unrecordedCalls.set(id, doing);
      // A prompt can be read only a moment after its state has begun, and may stand for hours.
      if (agent?.reason) this.#recordLastCall(id, Date.now());
    });
    events.on('changed', () => this.#flush());
  }

  async stop(): Promise<void> {
    this.#lastHeartbeatAt = 0;
    if (this.deps.mayAct()) this.#flush();
  }

  /** Returns what an agent's present state is about: its question, its error, or else its last tool call. */
  #about(agent: Agent): string | undefined {
    const { id, state, reason, fault, awaits, lastTurn } = agent;
    const facts = this.deps.supervisor.agentLoop(id)?.facts;
    const asked = reason === 'ask' || reason === 'delegated' ? this.deps.records.delivery(awaits[0]?.id ?? '') : undefined;
    const error =
      state === 'error' || reason === 'turn-failed' || reason === 'usage-limit' ? (fault?.detail ?? facts?.detail) : undefined;
    const said = state === 'distracted' ? lastTurn?.gist : undefined;
    const about =
      (facts?.review ?? facts?.menu)?.subject ??
      asked?.inline ??
      asked?.headline ??
      error ??
      (shownStateOf(agent).reason === 'question' ? openQuestionOf(agent)?.text : undefined) ??
      said;
    return about ? oneLine(about, ABOUT_LIMIT) : facts?.doing;
  }

  #stateEntry(agent: Agent, now: number): Entry {
    const { state, reason = '' } = shownStateOf(agent);
    return [now, 'state', agent.id, state, reason, oneLine(agent.task?.headline ?? '', TEXT_LIMIT), this.#about(agent) ?? ''];
  }

  #currentStateEntries(now: number): Entry[] {
    return this.deps.records.agents().flatMap((agent) => (agent.state === 'killed' ? [] : [this.#stateEntry(agent, now)]));
  }

  #add(entry: Entry): void {
    const [now] = entry;
    // At our start, and after a sleep, the timeline must show a gap and not carry the earlier states across it.
    if (now - this.#lastEntryAt > SILENCE_MS) this.#entries.push([now, 'start'], ...this.#currentStateEntries(now));
    this.#lastEntryAt = now;
    this.#entries.push(entry);
  }

  #recordLastCall(id: string, now: number): void {
    const doing = this.#unrecordedCalls.get(id);
    if (doing === undefined) return;
    this.#unrecordedCalls.delete(id);
    this.#add([now, 'doing', id, doing]);
  }

  #agentChanged(before: Agent | undefined, after: Agent | undefined): void {
    const now = Date.now();
    if (!after) {
      if (before) this.#agentRemoved(before, now);
      return;
    }
    const { id, intent, launch } = after;
    const nudgeWasPasted = intent?.kind === 'nudge' && intent.pasted && !before?.intent?.pasted;
    const nudgeWasCounted = before !== undefined && after.nudges > before.nudges;
    if (nudgeWasPasted || nudgeWasCounted) this.#add([now, 'nudge', id]);
    const relaunched = before?.launch && launch && launch.at > before.launch.at;
    // A reset gets an entry of its own, when the action has succeeded.
    if (relaunched && !launch.byReset) this.#add([now, 'restart', id]);
    const [was, is] = [before && shownStateOf(before), shownStateOf(after)];
    if (was?.state === is.state && was.reason === is.reason) return;
    this.#recordLastCall(id, now);
    this.#lastCalls.set(id, this.#about(after) ?? '');
    this.#add(this.#stateEntry(after, now));
  }

  #taskChanged(before: Task | undefined, after: Task): void {
    const { agent, status, headline, detail } = taskView(after);
    const earlier = before && statusOf(before);
    if (agent === null || !earlier || earlier === status || !this.deps.records.agent(agent)) return;
    const name = `"${oneLine(headline, TEXT_LIMIT)}"`;
    const wasSentBack = (status === 'active' || status === 'queued') && (earlier === 'checking' || earlier === 'merging');
    const why =
      refusalWords(verdictsOf(after.attempts.findLast(({ endedAt }) => endedAt !== undefined)).at(-1)) ?? 'Its check has failed.';
    const setback = status === 'failed' ? `${name} has failed. ${detail}` : wasSentBack && `${name} was sent back. ${why}`;
    if (status === 'done') this.#add([Date.now(), 'task', agent, 'yes', `${name} is ${statusWords(taskView(after))}`]);
    else if (setback) this.#add([Date.now(), 'task', agent, 'no', oneLine(setback, ABOUT_LIMIT)]);
  }

  #agentRemoved({ id, state }: Agent, now: number): void {
    this.#lastCalls.delete(id);
    this.#unrecordedCalls.delete(id);
    if (state !== 'killed') this.#add([now, 'state', id, 'killed', '', '', '']);
  }

  #flush(): void {
    const { records, problems } = this.deps;
    const now = Date.now();
    if (now - this.#lastHeartbeatAt >= BEAT_MS && records.agents().some(({ state }) => state !== 'killed')) {
      this.#lastHeartbeatAt = now;
      this.#add([now, 'beat']);
      for (const id of this.#unrecordedCalls.keys()) this.#recordLastCall(id, now);
    }
    if (this.#entries.length === 0) return;
    const entries = this.#entries;
    this.#entries = [];
    try {
      this.#writer.append(entries, now, () => this.#currentStateEntries(now));
      problems.set('journal', 'state-manager', undefined);
    } catch (error) {
      // Node's message names the call and the path after a comma, and only the cause before it is of use here.
      const [cause] = messageOf(error).split(',');
      problems.set('journal', 'state-manager', `The timeline's journal cannot be written (${cause}). Supervision goes on.`);
    }
  }
}
