// Lets a CLI that has its own adapter also take the patterns of the user's "clis" setting.
import type { CliConfig } from '../storage/config-format.ts';
import { lastLines, type Screen } from '../system/screen.ts';
import type { Pane } from '../system/panes.ts';
import type { AgentProcess, Cli, Controls, Observation, Observer, PaneView } from './cli.ts';
import { DIALOG_LINES, paneOnlyCli } from './pane-only.ts';

/** A screen that the adapter cannot read for this long is taken to be that of a release which it does not know. */
const UNKNOWN_SCREEN_MS = 15_000;

/** Adds the user's dialogs to what an adapter finds, and follows the pane's output for as long as the adapter finds nothing. */
class PatternObserver implements Observer {
  #wasRecognised = false;

  constructor(
    private readonly own: Observer,
    private readonly byOutput: Observer,
    private readonly dialogs: RegExp[],
    private readonly subject: AgentProcess,
  ) {}

  get controls(): Controls | undefined {
    return this.own.controls;
  }

  get hasNoLog(): boolean | undefined {
    return this.own.hasNoLog;
  }

  wantsScreen(pane: Pane): boolean {
    return !this.#wasRecognised || this.dialogs.length > 0 || this.own.wantsScreen(pane);
  }

  async observe(view: PaneView): Promise<Observation> {
    const observation = await this.own.observe(view);
    const { facts } = observation;
    this.#wasRecognised ||= facts.started || facts.waiting !== undefined;
    if (this.#wasRecognised || view.now - this.subject.process.startedAt < UNKNOWN_SCREEN_MS)
      return !facts.waiting && this.#showsDialog(view.screen)
        ? { ...observation, facts: { ...facts, waiting: 'dialog' } }
        : observation;
    const guess = await this.byOutput.observe(view);
    const doubt = 'Its screen is not one that we know, so its state is read from its output. "tx doctor" checks its release.';
    return guess.facts.started && !observation.lookInMs ? { ...guess, facts: { ...guess.facts, doubt } } : observation;
  }

  receiptLogs(): Promise<string[]> {
    return this.own.receiptLogs();
  }

  confirmLog(path: string): void {
    this.own.confirmLog?.(path);
  }

  leftCleanly(): boolean | undefined {
    return this.own.leftCleanly();
  }

  #showsDialog(screen: Screen | undefined): boolean {
    return lastLines(screen, DIALOG_LINES).some((line) => this.dialogs.some((dialog) => dialog.test(line)));
  }
}

/** `builtInDialogs` are used only where the CLI is followed by its output. */
export function withUserPatterns(cli: Cli, builtInDialogs: string[], config: CliConfig = {}): Cli {
  const { name, title, install, commandEnvironment, laneKind } = cli;
  const byOutput = paneOnlyCli({
    name,
    title,
    install,
    commandEnvironment,
    laneKind,
    patterns: { dialogs: builtInDialogs, ...config },
  });
  // Whoever describes the composer has a program whose screen is not the one that the adapter reads.
  if (config.composer !== undefined) return byOutput;
  const dialogs = (config.dialogs ?? []).map((source) => new RegExp(source, 'i'));
  const isRenamed = config.command !== undefined && !config.command.endsWith(name);
  return {
    ...cli,
    recognises: (process) =>
      config.process === undefined
        ? cli.recognises(process) || (isRenamed && byOutput.recognises(process))
        : byOutput.recognises(process),
    observer: (subject) => new PatternObserver(cli.observer(subject), byOutput.observer(subject), dialogs, subject),
    withConfig: (next) => withUserPatterns(cli, builtInDialogs, next),
  };
}
