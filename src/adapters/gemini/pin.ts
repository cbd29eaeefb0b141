// Works out which log is one Gemini CLI process's. Its logs name no process, and all those of one project share a folder.
import { unspaced } from '../../core/text.ts';
import { statOf } from '../../system/files.ts';
import type { Screen } from '../../system/screen.ts';
import { type AgentProcess, optionValue, type PaneView, programOf } from '../cli.ts';
import { lettersOf, onlyOne } from '../menu.ts';
import { logsWrittenSince, PinnedLog } from '../pinned-log.ts';
import { conversationOf, firstLogOf, homeOf, idStartOf, logFolderOf } from './files.ts';
import { geminiParser } from './log.ts';
import { showsNoConversation, shownPrompt } from './screen.ts';

/** A prompt is logged and drawn within this time of each other. */
const DRAWING_MS = 1500;
const ANSWER_LETTERS = 40;

export class GeminiPin {
  log: PinnedLog | undefined;
  conversation: string | undefined;
  source = 'none yet: its log is told by its first prompt';
  #folder: string | undefined;
  /** These are the logs that may be the process's, which are followed only while it is in doubt. */
  #candidates = new Map<string, PinnedLog>();
  /** The prompt on the screen was not there yet at `absentAt`. */
  #prompt: { text: string | undefined; absentAt: number } | undefined;
  #lookedAt = 0;
  #pinnedAt = 0;
  /** This is the conversation that the command line names, until its log has been found. */
  #named: string | undefined;

  constructor(private readonly subject: AgentProcess) {
    const { known, process } = subject;
    if (known.log) this.confirm(known.log, 'it was known to the last supervisor');
    else this.#named = optionValue(programOf(process).args, ['-r', '--resume', '--session-id'], /[\da-f]{8}-\S*/)?.slice(0, 8);
  }

  get folder(): string | undefined {
    return (this.#folder ??= logFolderOf(homeOf(this.subject.env), this.subject.cwd));
  }

  /** Returns the logs that have been written since the process started. Its own is among them. */
  recentLogs(): string[] {
    return this.folder ? logsWrittenSince(this.folder, this.subject.process.startedAt) : [];
  }

  confirm(path: string, source: string): void {
    if (path !== this.log?.path) this.log = this.#candidates.get(path) ?? new PinnedLog(path, geminiParser);
    Object.assign(this, { conversation: conversationOf(path), source });
    this.#pinnedAt = Date.now();
    this.#named = undefined;
    this.#candidates.clear();
  }

  async update({ screen, lookedAt }: PaneView): Promise<void> {
    const named = this.#named && this.folder && firstLogOf(this.folder, this.#named);
    if (named) this.confirm(named, 'its command line names the conversation');
    if (this.log && !(await this.log.update())) this.#forget();
    if (!screen) return;
    const text = shownPrompt(screen);
    if (!this.#prompt || text !== this.#prompt.text) this.#prompt = { text, absentAt: this.#lookedAt };
    this.#lookedAt = lookedAt;

    if (showsNoConversation(screen)) {
      if (this.#wasCleared(lookedAt)) this.#forget();
    } else if (!this.log || (text !== undefined && !this.#hasShownPrompt(this.log))) {
      await this.#search(screen);
    }
  }

  #forget(): void {
    Object.assign(this, { log: undefined, conversation: undefined, source: 'none yet: its log is told by its next prompt' });
  }

  /** /clear empties the screen and starts a log under another id. A resume also begins with an empty screen and a second log. */
  #wasCleared(lookedAt: number): boolean {
    const { log } = this;
    const writtenAt = log?.transcript.progressAt;
    if (!log || writtenAt === undefined || lookedAt < Math.max(writtenAt, this.#pinnedAt)) return false;
    return this.recentLogs().some((path) => idStartOf(path) !== idStartOf(log.path) && (statOf(path)?.mtimeMs ?? 0) > writtenAt);
  }

  #hasShownPrompt({ transcript: { lastPrompt = '' } }: PinnedLog): boolean {
    const shown = unspaced(this.#prompt?.text ?? '');
    const logged = unspaced(lastPrompt);
    return shown !== '' && logged !== '' && (logged.startsWith(shown) || (lastPrompt.length > 100 && shown.startsWith(logged)));
  }

  async #search(screen: Screen): Promise<void> {
    const paths = this.recentLogs();
    this.#candidates = new Map(paths.map((path) => [path, this.#candidates.get(path) ?? new PinnedLog(path, geminiParser)]));
    const logs = [...this.#candidates.values()];
    for (const log of logs) await log.update();

    const since = (this.#prompt?.absentAt ?? 0) - DRAWING_MS;
    const byPrompt = logs.filter((log) => this.#hasShownPrompt(log) && (log.transcript.turn?.startedAt ?? 0) >= since);
    const shown = lettersOf(screen.lines.join(''));
    const byAnswer = (this.#prompt?.text === undefined ? logs : byPrompt).filter(({ transcript }) => {
      const end = lettersOf(transcript.lastAnswer ?? '').slice(-ANSWER_LETTERS);
      return end.length === ANSWER_LETTERS && shown.includes(end);
    });
    const found = onlyOne(byPrompt) ?? onlyOne(byAnswer);
    const only = this.log ? undefined : onlyOne(paths);
    if (found) this.confirm(found.path, 'it alone has what the screen shows');
    else if (only) this.confirm(only, 'no other log of this folder has been written since it started');
  }
}
