import { basename, join } from 'node:path';
import { isOpen } from '../../core/agent/transcript.ts';
import { unspaced } from '../../core/text.ts';
import { stampOf, statOf } from '../../system/files.ts';
import type { Screen } from '../../system/screen.ts';
import { type AgentProcess, programOf } from '../cli.ts';
import { Streak } from '../log-facts.ts';
import { logsWrittenSince, PinnedLog } from '../pinned-log.ts';
import { sessionInArguments } from './arguments.ts';
import { projectFolder, searchLog, type Status } from './files.ts';
import { parseClaudeRecord } from './log.ts';
import { readComposer, showsWork } from './screen.ts';

const MOVED_ON_MS = 3000;
/** The status file has appeared this long after the start, in a release that has one. */
const STATUS_FILE_MS = 2000;
const SEARCH_EVERY_MS = 2000;

const open = (path: string): PinnedLog => new PinnedLog(path, () => parseClaudeRecord);

/** Decides which log is this process's. An explicit id beats a pin, and a pin beats a guess. */
export class ClaudePin {
  log: PinnedLog | undefined;
  source = 'none yet';
  /** The log will appear at this path, which is watched for its first line. */
  expected: string | undefined;
  #sessionId: string | undefined;
  #fromArguments: string | undefined;
  #searchedAt = -Infinity;
  readonly #movedOn = new Streak();
  /** Each log that was unpinned has its stamp from that time, so that it is not guessed again until it changes. */
  readonly #released = new Map<string, string>();

  constructor(
    private readonly subject: AgentProcess,
    private readonly home: string,
  ) {
    if (subject.known.log) this.confirm(subject.known.log, 'kept from the last supervisor');
    else this.#fromArguments = sessionInArguments(programOf(subject.process).args);
  }

  get conversation(): string | undefined {
    return this.#sessionId ?? (this.log && basename(this.log.path, '.jsonl'));
  }

  confirm(path: string, source: string): void {
    if (this.#sessionId !== undefined || this.log?.path === path) return;
    this.log = open(path);
    this.source = source;
  }

  /** Returns the logs in which this process's next prompt could turn up. */
  candidates(): string[] {
    const own = this.log?.path ?? this.expected;
    if (this.#sessionId !== undefined) return [own ?? [], this.log ? [] : (searchLog(this.home, this.#sessionId) ?? [])].flat();
    return [...(own ? [own] : []), ...this.#recentLogs()];
  }

  async update(status: Status | undefined, screen: Screen | undefined, now: number): Promise<void> {
    if (status) this.#follow(status, now);
    else if (!this.log && this.#sessionId === undefined && now - this.subject.process.startedAt > STATUS_FILE_MS)
      await this.#guess(screen);
    if (this.log && !(await this.log.update())) this.log = undefined;
    if (this.#sessionId !== undefined || !this.log) return;

    // With no status file, the only sign of a /clear is work on the screen that the log knows nothing of.
    const closed = !isOpen(this.log.transcript) && !this.log.transcript.turn?.tentative;
    if (this.#movedOn.lasted(closed && showsWork(screen), now, MOVED_ON_MS)) {
      this.#released.set(this.log.path, stampOf(statOf(this.log.path)));
      this.log = undefined;
      this.#fromArguments = undefined;
      this.source = 'none: it has moved on to another log';
    }
  }

  #recentLogs(): string[] {
    const logs = logsWrittenSince(projectFolder(this.home, this.subject.cwd), this.subject.process.startedAt);
    return logs.filter((path) => !basename(path).startsWith('agent-'));
  }

  #follow({ sessionId, cwd, status, changedAt }: Status, now: number): void {
    if (sessionId !== this.#sessionId) {
      if (this.conversation !== sessionId) this.log = undefined;
      this.#sessionId = sessionId;
      this.#searchedAt = -Infinity;
      this.source = 'the session id in its status file';
    }
    if (this.log) return;
    this.expected = join(projectFolder(this.home, cwd || this.subject.cwd), `${sessionId}.jsonl`);
    // The log appears with the first prompt, so a process that stays idle is not searched for again.
    const due =
      now - this.#searchedAt >= SEARCH_EVERY_MS && (status === 'busy' || this.#searchedAt < changedAt + SEARCH_EVERY_MS);
    if (due) this.#searchedAt = now;
    const path = statOf(this.expected) ? this.expected : due ? searchLog(this.home, sessionId) : undefined;
    if (path) this.log = open(path);
  }

  async #guess(screen: Screen | undefined): Promise<void> {
    if (this.#fromArguments) {
      const path = searchLog(this.home, this.#fromArguments);
      if (path) this.confirm(path, 'the session id in its arguments');
      return;
    }
    if (!screen || readComposer(screen).kind === 'draft') return;
    // Agents that share a folder share a log folder, so a log counts only if its last prompt is on this screen.
    const shown = unspaced(screen.lines.join(''));
    const matches: PinnedLog[] = [];
    for (const path of this.#recentLogs()) {
      if (this.#released.get(path) === stampOf(statOf(path))) continue;
      const log = open(path);
      await log.update();
      const prompt = unspaced(log.transcript.lastPrompt ?? '').slice(0, 60);
      if (prompt && ['❯', '>'].some((sign) => shown.includes(sign + prompt))) matches.push(log);
    }
    if (matches.length === 1) {
      this.log = matches[0];
      this.source = 'a guess: the only log whose last prompt is on its screen';
    }
  }
}
