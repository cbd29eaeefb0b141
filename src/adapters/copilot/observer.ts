// Gathers the facts about one Copilot CLI process from its log and its screen.
import { basename, dirname, join, resolve } from 'node:path';
import type { Waiting } from '../../core/agent/facts.ts';
import { isOpen, type Transcript } from '../../core/agent/transcript.ts';
import { stampOf, statOf } from '../../system/files.ts';
import { type AgentProcess, type Observation, type Observer, optionValue, type PaneView, programOf, UUID } from '../cli.ts';
import { logFacts, StartUp, transcriptSince } from '../log-facts.ts';
import { PinnedLog } from '../pinned-log.ts';
import { copilotParser } from './log.ts';
import { readComposer, showsDialog, showsWork } from './screen.ts';

/** The next request of a turn is logged within milliseconds of the end of the last. */
const NEXT_REQUEST_MS = 1000;
const SEVERAL_SESSIONS = 'It has several sessions open, and does not tell which one shows. Close the others to send it messages.';

const logIn = (session: string): string => join(session, 'events.jsonl');

function waitingIn({ permissionRequests, openCalls }: Transcript): Waiting | undefined {
  if (permissionRequests?.length) return 'permission';
  return openCalls.some(({ label }) => /^(ask_user|exit_plan_mode)\b/.test(label)) ? 'question' : undefined;
}

export class CopilotObserver implements Observer {
  readonly #sessionsFolder: string;
  readonly #startUp: StartUp;
  /** These are the folders of the sessions that the process has open. */
  #sessions: string[] = [];
  /** A process that resumes a session may not lock it until the next prompt, and meanwhile only its command line tells. */
  readonly #resumedLog: string | undefined;
  #searchedAs: string | undefined;
  #log: PinnedLog | undefined;

  constructor(private readonly subject: AgentProcess) {
    const { env, cwd, process } = subject;
    this.#sessionsFolder = join(resolve(cwd, env.COPILOT_HOME ?? join(env.HOME ?? '/', '.copilot')), 'session-state');
    const resumed = optionValue(programOf(process).args, ['--resume'], UUID);
    this.#resumedLog = resumed && logIn(join(this.#sessionsFolder, resumed));
    this.#startUp = new StartUp(subject);
  }

  async observe({ now, screen, pane }: PaneView): Promise<Observation> {
    await this.#findSessions(pane.title);
    const path = this.#latestLog();
    if (path !== this.#log?.path) this.#log = path === undefined ? undefined : new PinnedLog(path, copilotParser);
    const log = (await this.#log?.update()) ? this.#log : undefined;
    const transcript = transcriptSince(log, this.subject.process.startedAt);

    const isBetweenRequests = transcript.turn?.tentative === true && now - (transcript.progressAt ?? 0) < NEXT_REQUEST_MS;
    const isFromLog = path !== undefined && log?.makesSense !== false;
    const turnOpen = isFromLog ? isOpen(transcript) || isBetweenRequests : showsWork(screen);
    // The screen is older than the log, so inside a turn it may still show a prompt that has been answered.
    const isScreenCurrent = screen !== undefined && !turnOpen && pane.drawnAt >= (transcript.progressAt ?? 0);
    const waiting = waitingIn(transcript) ?? (isScreenCurrent && showsDialog(screen) ? 'dialog' : undefined);
    this.#startUp.note(!waiting && screen !== undefined && readComposer(screen).kind !== 'absent', now);
    const hasSeveral = this.#sessions.length > 1;
    const source = isFromLog ? 'its log' : 'the screen';
    return {
      facts: {
        ...logFacts(log, transcript),
        started: this.#startUp.over || turnOpen,
        turnOpen,
        waiting,
        backgroundShell: / - Waiting for background \w+ - GitHub Copilot$/.test(pane.title),
        offScreen: hasSeveral,
        doubt: hasSeveral ? SEVERAL_SESSIONS : undefined,
        conversation: path && basename(dirname(path)),
        drawnAt: pane.drawnAt,
        sources: {
          pin: this.#sessions.length === 0 && path ? 'its command line' : 'the lock file that its process holds',
          turn: source,
          waiting: `${source}, and the screen for other dialogs`,
        },
      },
      proposals: transcript.permissionRequests?.flatMap(({ proposal }) => proposal ?? []),
      watch: [...this.#logs(), ...this.#sessions.map((session) => this.#lockIn(session))],
      lookInMs: this.#startUp.lookInMs(now),
      rereadInMs: isBetweenRequests ? NEXT_REQUEST_MS : undefined,
    };
  }

  async receiptLogs(): Promise<string[]> {
    return this.#logs();
  }

  /** /exit and SIGHUP remove the lock file, and a kill leaves it. */
  leftCleanly(): boolean | undefined {
    return this.#sessions.length === 0 ? undefined : !this.#sessions.some((session) => statOf(this.#lockIn(session)));
  }

  #lockIn(session: string): string {
    return join(session, `inuse.${this.subject.process.pid}.lock`);
  }

  /** Listing a process's open files is slow on macOS, so it is done only when a session may have been opened or closed. */
  async #findSessions(title: string): Promise<void> {
    const { processes, process } = this.subject;
    const signs = `${stampOf(statOf(this.#sessionsFolder))} ${title}`;
    const areAllLocked = this.#sessions.length > 0 && this.#sessions.every((session) => statOf(this.#lockIn(session)));
    if (areAllLocked && signs === this.#searchedAs) return;
    this.#searchedAs = signs;
    // It holds a file of the same name in its own program's folder.
    const isHold = new RegExp(`/session-state/[^/]+/inuse\\.${process.pid}\\.hold$`);
    const held = await processes.writableFiles(process.pid, isHold);
    // A process that is ending holds nothing, and its last session is still needed to tell how it ended.
    if (held.length > 0) this.#sessions = [...new Set(held.map((path) => dirname(path)))];
  }

  #logs(): string[] {
    return this.#sessions.length > 0 ? this.#sessions.map(logIn) : [this.#resumedLog ?? []].flat();
  }

  #latestLog(): string | undefined {
    const writtenAt = (path: string): number => statOf(path)?.mtimeMs ?? 0;
    return this.#logs().sort((a, b) => writtenAt(b) - writtenAt(a))[0];
  }
}
