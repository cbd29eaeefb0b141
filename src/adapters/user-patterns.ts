// Lets a CLI that has its own adapter also take the patterns of the user's "clis" setting.
import type { CliConfig } from '../storage/config-format.ts';
import type { AgentProcess, Cli, Observation, Observer, PaneView } from './cli.ts';
import { paneOnlyCli, showsDialog } from './pane-only.ts';

/** A screen that the adapter cannot read for this long is taken to be that of a release which it does not know. */
const UNKNOWN_SCREEN_MS = 15_000;

/** Adds the user's dialogs to what an adapter finds, and follows the pane's output for as long as the adapter finds nothing. */
function withPatterns(own: Observer, byOutput: Observer, dialogs: RegExp[], subject: AgentProcess): Observer {
  let wasRecognised = false;

  async function observe(view: PaneView): Promise<Observation> {
    const observation = await own.observe(view);
    const { facts } = observation;
    wasRecognised ||= facts.started || facts.waiting !== undefined;
    if (wasRecognised || view.now - subject.process.startedAt < UNKNOWN_SCREEN_MS)
      return !facts.waiting && showsDialog(view.screen, dialogs)
        ? { ...observation, facts: { ...facts, waiting: 'dialog' } }
        : observation;
    const guess = await byOutput.observe(view);
    const doubt = 'Its screen is not one that we know, so its state is read from its output. "tx doctor" checks its release.';
    return guess.facts.started && !observation.lookInMs ? { ...guess, facts: { ...guess.facts, doubt } } : observation;
  }

  return {
    observe,
    wantsScreen: (pane) => !wasRecognised || dialogs.length > 0 || (own.wantsScreen?.(pane) ?? true),
    controls: own.controls,
    hasNoLog: own.hasNoLog,
    receiptLogs: own.receiptLogs?.bind(own),
    confirmLog: own.confirmLog?.bind(own),
    leftCleanly: own.leftCleanly?.bind(own),
  };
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
    observer: (subject) => withPatterns(cli.observer(subject), byOutput.observer(subject), dialogs, subject),
    withConfig: (next) => withUserPatterns(cli, builtInDialogs, next),
  };
}
