import { join } from 'node:path';
import { isOpen } from '../../core/agent/transcript.ts';
import { onPresentClock } from '../../system/clock.ts';
import type { AgentProcess } from '../cli.ts';
import { PinnedLog } from '../pinned-log.ts';
import { codexParser } from './log.ts';
import type { Title } from './screen.ts';
import { createdAt, daemonPid, dayFolder, heldThreads, readLineage, threadOfRollout } from './threads.ts';

interface Thread {
  id: string;
  /** The thread was made, or taken up by this process, at this time. */
  appearedAt: number;
  /** This was its `lastUsedAt` when the pane said that it had left the thread. A later turn in the thread takes it up again. */
  leftAfter?: number;
  log?: PinnedLog;
  lineage?: ReturnType<typeof readLineage>;
}

const lastUsedAt = ({ appearedAt, log }: Thread): number => Math.max(appearedAt, log?.transcript.turn?.startedAt ?? 0);

/**
 * Decides which thread is this pane's. A process that runs its own turns holds the files, and those decide. Plain `codex`
 * leaves them to a daemon that holds every pane's, so there only the title or our own receipt can tell.
 */
export class CodexPin {
  /** This is true while the process holds no thread itself, and so uses the shared daemon. */
  shared = true;
  source = 'none yet';
  #threads = new Map<string, Thread>();
  #current: Thread | undefined;
  /** The thread in which our own text turned up. */
  #proven: string | undefined;
  #scanned = false;
  /** The parent of each sub-agent that has been seen. One can stay on show after its files have been closed. */
  readonly #subAgents = new Map<string, string | undefined>();

  constructor(
    private readonly subject: AgentProcess,
    private readonly home: string,
  ) {
    this.#proven = subject.known.log && threadOfRollout(subject.known.log);
  }

  get log(): PinnedLog | undefined {
    return this.#current?.log;
  }

  get conversation(): string | undefined {
    return this.#current?.id;
  }

  /** Returns the logs of the current thread's sub-agents that are still at work. */
  get busyChildren(): PinnedLog[] {
    const children = [...this.#threads.values()].filter(({ lineage }) => lineage?.parent && lineage.parent === this.#current?.id);
    return children.flatMap(({ log }) => (log && isOpen(log.transcript) ? log : []));
  }

  /** Says whether the pin rests on our receipt alone, which says nothing of what the person has done in the pane since. */
  get isInferred(): boolean {
    return this.shared && this.#current !== undefined && this.#current.id === this.#proven;
  }

  confirm(path: string): void {
    this.#proven = threadOfRollout(path);
  }

  release(): void {
    this.#proven = undefined;
    this.#current = undefined;
    this.source = 'none: the pane has moved on to another thread';
  }

  /** Releases without thread locks hold nothing of a new thread until its first prompt, and keep the old one's log open. */
  leave(id: string | undefined): void {
    const thread = this.#current;
    if (thread && thread.id === id) thread.leftAfter = lastUsedAt(thread);
  }

  async candidates(): Promise<string[]> {
    return [...(await this.#held(true))].map(([id, path]) => path ?? join(dayFolder(this.home, createdAt(id)), `*${id}.jsonl`));
  }

  /** `rescan` says that something has happened that may have changed which files are held. */
  async update(shown: Title, now: number, rescan: boolean): Promise<void> {
    if (rescan || (this.#proven !== undefined && !this.#current && this.shared)) await this.#scan(shown, now);
    for (const thread of this.#threads.values()) {
      if (thread.log && !(await thread.log.update())) thread.log = undefined;
      thread.lineage ??= thread.log && readLineage(thread.log.path);
      if (thread.lineage?.isSubAgent) this.#subAgents.set(thread.id, thread.lineage.parent);
    }
    this.#choose(this.#conversationOf(shown.thread));
  }

  /** While the person looks at a sub-agent, the title has that one's id. The pane's conversation is still the thread that began it. */
  #conversationOf(prefix: string | undefined): string | undefined {
    const shown = prefix && [...this.#subAgents.keys()].find((id) => id.startsWith(prefix));
    if (!shown) return prefix;
    const ancestors = new Set([shown]);
    for (const id of ancestors) {
      if (!this.#subAgents.has(id)) return id;
      ancestors.add(this.#subAgents.get(id) ?? id);
    }
    return this.#current?.id;
  }

  /** Notes the sub-agent that the title names, and those above it, which may all have begun since the last scan. */
  #noteShownSubAgent(prefix: string, held: ReadonlyMap<string, string | undefined>): void {
    const ancestors = new Set([...held.keys()].filter((id) => id.startsWith(prefix)));
    for (const id of ancestors) {
      const path = held.get(id);
      const lineage = this.#threads.get(id)?.lineage ?? (path === undefined ? undefined : readLineage(path));
      if (lineage?.isSubAgent) this.#subAgents.set(id, lineage.parent);
      if (lineage?.parent) ancestors.add(lineage.parent);
    }
  }

  async #held(askDaemon: boolean): Promise<Map<string, string | undefined>> {
    const { processes, process } = this.subject;
    const own = await heldThreads(processes, process.pid);
    if (own.size > 0) this.shared = false;
    const daemon = this.shared && askDaemon ? daemonPid(this.home) : undefined;
    return daemon ? heldThreads(processes, daemon) : own;
  }

  async #scan(title: Title, now: number): Promise<void> {
    const held = await this.#held(title.thread !== undefined || this.#proven !== undefined);
    if (title.thread) this.#noteShownSubAgent(title.thread, held);
    const prefix = this.#conversationOf(title.thread);
    const isOurs = (id: string, path?: string): boolean =>
      (prefix ? id.startsWith(prefix) : id === this.#proven) ||
      (this.#current !== undefined &&
        path !== undefined &&
        (this.#threads.get(id)?.lineage ?? readLineage(path))?.parent === this.#current.id);
    const threads = new Map<string, Thread>();
    for (const [id, path] of held) {
      if (this.shared && !isOurs(id, path)) continue;
      const thread = this.#threads.get(id) ?? { id, appearedAt: this.#scanned ? now : onPresentClock(createdAt(id)) };
      if (path && path !== thread.log?.path) thread.log = new PinnedLog(path, codexParser);
      threads.set(id, thread);
    }
    // A look-up that finds nothing is no reason to let go: the pin stays until another thread takes its place.
    if (this.#current && threads.size === 0) threads.set(this.#current.id, this.#current);
    if (this.shared && !threads.has(this.#proven ?? '')) this.#proven = undefined;
    this.#threads = threads;
    this.#scanned = true;
  }

  #choose(prefix: string | undefined): void {
    const roots = [...this.#threads.values()].filter(({ lineage }) => !lineage?.isSubAgent);
    if (prefix) {
      this.#current = roots.find(({ id }) => id.startsWith(prefix));
      this.#proven = undefined;
      this.source = 'the thread id in its title';
    } else if (this.shared) {
      this.#current = roots.find(({ id }) => id === this.#proven);
      if (this.#current) this.source = 'our own message turned up in it';
    } else {
      // A thread with no first line yet may be a sub-agent's, so it cannot take over from a turn in progress.
      const busy = this.log !== undefined && isOpen(this.log.transcript);
      const known = roots.filter((thread) => thread.lineage || !busy || thread === this.#current);
      const [latest] = known.toSorted((a, b) => lastUsedAt(b) - lastUsedAt(a));
      this.#current = latest && latest.leftAfter !== lastUsedAt(latest) ? latest : undefined;
      this.source = 'the files that its process holds open';
    }
  }
}
