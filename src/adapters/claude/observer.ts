// Gathers the facts about one Claude Code process from its status file, its log and its screen.
import { join } from 'node:path';
import type { Facts, Waiting } from '../../core/agent/facts.ts';
import { isOpen, type Transcript } from '../../core/agent/transcript.ts';
import { statOf } from '../../system/files.ts';
import type { Screen } from '../../system/screen.ts';
import { type AgentProcess, type Keys, type Observation, type Observer, type PaneView, programOf } from '../cli.ts';
import { logFacts, proposalsOf, StartUp, transcriptSince, unloggedEndFacts } from '../log-facts.ts';
import { jobInArguments } from './arguments.ts';
import { homeOf, readStatus, type Status } from './files.ts';
import { BackgroundJob } from './job.ts';
import { claudeKeys } from './keys.ts';
import { ClaudePin } from './pin.ts';
import { readComposer, readDialog, showsCompaction, showsWork } from './screen.ts';

/** A local command such as /context is `busy` for up to half a second. */
const LOCAL_COMMAND_MS = 900;
/** The log trails the status file. Past this, an open turn under an idle status was ended by an early Esc. */
const LOG_LAG_MS = 450;
/** On a busy machine the status file can trail the log instead, and then says nothing about the turn that has just begun. */
const STATUS_LAG_MS = 5000;
const STILL_MS = 3000;
const JOB_LOOK_MS = 250;

const waitingKind = (waitingFor: string): Waiting =>
  /permission|approv/.test(waitingFor) ? 'permission' : /input|question/.test(waitingFor) ? 'question' : 'dialog';

type TurnReading = Pick<Facts, 'turnOpen' | 'waiting' | 'backgroundShell' | 'doubt'> & { usable: boolean; source: string };

export class ClaudeObserver implements Observer {
  readonly #home: string;
  readonly #statusPath: string;
  readonly #pin: ClaudePin;
  readonly #startUp: StartUp;
  #status: Status | undefined;
  #job: BackgroundJob | undefined;
  #turnOpen = false;
  #idleSince = 0;
  #silentTurn = false;

  constructor(private readonly subject: AgentProcess) {
    const { env, process, cwd } = subject;
    const home = homeOf(env, cwd);
    this.#home = home;
    this.#statusPath = join(home, 'sessions', `${process.pid}.json`);
    this.#pin = new ClaudePin(subject, home);
    this.#startUp = new StartUp(subject);
    this.#followJob(jobInArguments(programOf(process).args));
  }

  wantsScreen(): boolean {
    return !this.#status?.status || this.#silentTurn;
  }

  async observe(view: PaneView): Promise<Observation> {
    const { now, screen, pane } = view;
    const { torn, offScreen } = await this.#updateStatus(view);
    await this.#pin.update(this.#status, screen, now);
    const { log } = this.#pin;
    const transcript = transcriptSince(log, this.subject.process.startedAt);

    const { usable, source, ...reading } = this.#status?.status
      ? this.#fromStatus(this.#status, transcript, now)
      : this.#fromLogAndScreen(transcript, view);
    this.#startUp.note(usable, now, this.#status?.changedAt || undefined);
    if (this.#turnOpen && !reading.turnOpen) this.#idleSince = now;
    this.#turnOpen = reading.turnOpen;
    const facts = { ...logFacts(log, transcript), ...reading };

    this.#silentTurn = reading.turnOpen && !facts.busyWith && now - (facts.progressAt ?? now) > view.policy.stallMs / 2;
    // A process that is busy with no turn in its log runs /compact, or has sub-agents at work in the background.
    if (reading.turnOpen && transcript.turn && !transcript.turn.tentative && !isOpen(transcript)) facts.busyWith = 'sub-agent';
    if (this.#silentTurn && showsCompaction(screen)) Object.assign(facts, { busyWith: 'compaction', doing: 'compacting' });
    const unlogged = !reading.turnOpen && !reading.waiting && transcript.turn?.outcome === 'open';
    const startedAt = transcript.turn?.startedAt ?? 0;
    const statusTrails = (this.#status?.changedAt || Infinity) < startedAt && now - startedAt < STATUS_LAG_MS;
    if (unlogged && !statusTrails && now - this.#idleSince >= LOG_LAG_MS) {
      const endedAt = Math.max(this.#status?.changedAt ?? 0, transcript.progressAt ?? 0);
      Object.assign(facts, unloggedEndFacts(transcript, endedAt));
    }

    const unsettled = torn || (this.#status?.status === 'busy' && !reading.turnOpen);
    const logPath = [log?.path ?? this.#pin.expected ?? []].flat();
    // While the status file and the log agree that a turn is running, the status file will tell of its end.
    const runs = Boolean(this.#status?.status) && reading.turnOpen && isOpen(transcript);
    const statusPaths = [this.#statusPath, this.#job?.statusPath ?? []].flat();
    const job = this.#job && { detached: true, offScreen };
    return {
      facts: {
        ...facts,
        ...job,
        started: this.#startUp.over || reading.turnOpen,
        conversation: this.#pin.conversation,
        drawnAt: pane.drawnAt,
        sources: { pin: this.#pin.source, turn: source, waiting: this.#status?.status ? source : 'the screen' },
      },
      proposals: proposalsOf(transcript),
      watch: runs ? statusPaths : [...statusPaths, ...logPath],
      follow: runs ? logPath : [],
      lookInMs: this.#job?.isArriving(now) ? JOB_LOOK_MS : this.#startUp.lookInMs(now),
      rereadInMs: unsettled && now - (this.#status?.changedAt ?? now) < LOCAL_COMMAND_MS ? 100 : undefined,
    };
  }

  keys(screen: Screen): Keys {
    return claudeKeys(this.#home, this.subject.cwd, screen);
  }

  async receiptLogs(): Promise<string[]> {
    return this.#pin.candidates();
  }

  confirmLog(path: string): void {
    this.#pin.confirm(path, 'our own message turned up in it');
  }

  /** /exit and SIGHUP remove the status file; a kill leaves it. */
  leftCleanly(): boolean | undefined {
    if (statOf(this.#statusPath)) return false;
    return this.#status ? true : undefined;
  }

  #followJob(wanted: string | undefined): void {
    if (wanted === this.#job?.wanted) return;
    this.#job = wanted ? new BackgroundJob(wanted, join(this.#home, 'sessions'), this.subject.processes) : undefined;
  }

  /** Takes the status from whichever process runs the conversation. */
  async #updateStatus({ now, pane }: PaneView): Promise<{ torn: boolean; offScreen: boolean }> {
    const read = readStatus(this.#statusPath, this.subject.process);
    // A file that is half written, or just removed by a clean exit, leaves the last status standing.
    const own = read === 'torn' ? undefined : read;
    if (own) this.#followJob(own.parkedJobId || undefined);
    const job = this.#job;
    if (!job) {
      this.#status = own ?? this.#status;
      return { torn: read === 'torn', offScreen: false };
    }
    const status = await job.read(now);
    this.#status = status ?? this.#status ?? own;
    // A job that has no process runs no turn.
    if (this.#status && !status && !job.isArriving(now)) this.#status = { ...this.#status, status: 'idle', waitingFor: '' };
    // From the list of agents, the pane can go on to show any other job. Only its title tells of that in older releases.
    return { torn: false, offScreen: !status || status.unwatched || job.isAnotherOnShow(pane.title) };
  }

  #fromStatus({ status, waitingFor, changedAt, promptedAt }: Status, transcript: Transcript, now: number): TurnReading {
    const waiting = status === 'waiting' ? waitingKind(waitingFor) : undefined;
    const isTurn = this.#turnOpen || isOpen(transcript) || promptedAt > changedAt - 1000 || now - changedAt >= LOCAL_COMMAND_MS;
    // A status that we have never seen leaves the decision to the log.
    const known = ['idle', 'busy', 'shell'].includes(status);
    return {
      turnOpen: known ? status === 'busy' && isTurn : waiting === 'dialog' ? this.#turnOpen : isOpen(transcript),
      waiting,
      backgroundShell: status === 'shell',
      usable: !waiting,
      source: `its status file, which says "${[status, waitingFor].filter(Boolean).join(': ')}"`,
    };
  }

  #fromLogAndScreen(transcript: Transcript, { screen, pane, lookedAt }: PaneView): TurnReading {
    const waiting = screen && readDialog(screen);
    const composer = screen ? readComposer(screen) : undefined;
    const usable = !waiting && composer !== undefined && composer.kind !== 'absent';
    const working = showsWork(screen);
    if (!this.#pin.log?.makesSense) {
      const doubt =
        this.#startUp.over && !this.#status ? 'Its log is not known for certain, so its state is read from the pane.' : undefined;
      return { turnOpen: working, waiting, usable, doubt, source: 'the screen' };
    }
    // An early Esc logs nothing. It leaves the prompt as a draft, on a screen that has gone still.
    const escaped =
      composer?.kind === 'draft' && !working && transcript.openCalls.length === 0 && lookedAt - pane.drawnAt > STILL_MS;
    const turnOpen = transcript.turn?.tentative
      ? working || lookedAt < (transcript.progressAt ?? 0)
      : isOpen(transcript) && !escaped;
    return { turnOpen, waiting, usable, source: 'its log, as this release keeps no status' };
  }
}
