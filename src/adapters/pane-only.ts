// The adapter for any CLI whose log we cannot read. Its state comes from its pane alone: recent output is work, and patterns find dialogs.
import { basename } from 'node:path';
import type { Composer } from '../core/agent/facts.ts';
import type { CliConfig } from '../storage/config-format.ts';
import { lastLines, type Screen } from '../system/screen.ts';
import { type Cli, type Observation, type Observer, type PaneView, programOf } from './cli.ts';

const DIALOG_LINES = 5;
const COMMON_DIALOGS = [String.raw`[\[(]y(es)?/no?[\])]`, 'Do you want to', 'Press enter to'];

interface Description extends Pick<Cli, 'name' | 'title' | 'install' | 'commandEnvironment' | 'laneKind'> {
  /** These patterns have the form of an entry under "clis" in the user's config, which overrides them one by one. */
  patterns: CliConfig;
}

export const showsDialog = (screen: Screen | undefined, dialogs: readonly RegExp[]): boolean =>
  lastLines(screen, DIALOG_LINES).some((line) => dialogs.some((dialog) => dialog.test(line)));

class PaneObserver implements Observer {
  readonly hasNoLog = true;
  #shown: string | undefined;
  #changedAt = 0;

  constructor(
    private readonly dialogs: RegExp[],
    private readonly watchOnly: boolean,
  ) {}

  async observe({ screen, pane, now, lookedAt, policy }: PaneView): Promise<Observation> {
    // tmux's own activity time is shared by all the panes of a window, so it only dates a change that we have seen.
    const shown = screen?.lines.join('\n');
    if (shown !== this.#shown) {
      this.#shown = shown;
      this.#changedAt = Math.min(pane.drawnAt, lookedAt);
    }
    const waiting = showsDialog(screen, this.dialogs);
    const quietInMs = this.#changedAt + policy.distractionMs - now;
    // Stillness is only known as of the last look.
    const turnOpen = lookedAt < this.#changedAt + policy.distractionMs;
    return {
      facts: {
        started: Boolean(shown?.trim()),
        turnOpen,
        waiting: waiting ? 'dialog' : undefined,
        quietSince: this.#changedAt,
        watchOnly: this.watchOnly,
        sources: {
          pin: 'none: we cannot read its log',
          turn: 'recent output in its pane',
          waiting: 'patterns in its last lines',
        },
      },
      watch: [],
      lookInMs: turnOpen && quietInMs < policy.lookIntervalMs ? Math.max(quietInMs, 50) : undefined,
    };
  }
}

export function paneOnlyCli({ patterns, ...description }: Description): Cli {
  const { name } = description;
  const dialogs = [...COMMON_DIALOGS, ...(patterns.dialogs ?? [])].map((source) => new RegExp(source, 'i'));
  const emptyComposer = patterns.composer === undefined ? undefined : new RegExp(patterns.composer);
  const program = patterns.process === undefined ? undefined : new RegExp(patterns.process);
  const names = [name, basename(patterns.command ?? name)].filter(
    (word) => !/^(node|bun|npx|python[\d.]*|(ba|z)?sh|env)$/.test(word),
  );
  // The pattern describes the cursor's line while nothing is typed there. Anything else could be a draft.
  const composer = ({ solid, cursor }: Screen): Composer =>
    [solid[cursor.y] ?? '', (solid[cursor.y] ?? '').padEnd(cursor.x)].some((line) => emptyComposer?.test(line))
      ? { kind: 'empty' }
      : { kind: 'absent' };
  return {
    ...description,
    command: name,
    variables: [],
    recognises: (process) =>
      program ? program.test(process.argv.join(' ')) : names.includes(programOf(process).name) || names.includes(process.name),
    observer: () => new PaneObserver(dialogs, !emptyComposer),
    launch: () => ({ args: [] }),
    typing: emptyComposer && { composer, submit: 'Enter', interrupt: ['Escape'] },
    withConfig: (config) => paneOnlyCli({ ...description, patterns: { ...patterns, ...config } }),
  };
}
