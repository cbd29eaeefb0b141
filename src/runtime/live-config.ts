// The settings that are in force, which follow the user's config and the workspace's as they are saved.
import { isDeepStrictEqual } from 'node:util';
import { type ConfiguredCli, knownClis } from '../adapters/registry.ts';
import { type Policy, recovers } from '../core/policy.ts';
import { type ConfigFile, workspaceConfigSchema } from '../storage/config-format.ts';
import { type Config, loadConfig } from '../storage/config.ts';
import type { Log } from '../storage/log.ts';
import type { LedgerTables } from '../storage/records.ts';
import type { Workspace } from '../storage/workspace.ts';
import { stampOf, statOf } from '../system/files.ts';
import type { Problems } from './problems.ts';

export interface LiveConfigDeps {
  workspace: Workspace;
  /** The ledger keeps the workspace's last good settings, so that they outlast their file. */
  records: LedgerTables;
  problems: Problems;
  log: Log;
}

export class LiveConfig {
  #clis: ReadonlyMap<string, ConfiguredCli> = new Map();
  #config: Config | undefined;
  #stamp: string | undefined;

  constructor(private readonly deps: LiveConfigDeps) {}

  get current(): Config {
    return this.#config ?? this.refresh();
  }

  get policy(): Policy {
    return this.current.policy;
  }

  get clis(): ReadonlyMap<string, ConfiguredCli> {
    return this.#clis;
  }

  /** Reads both files again if either has changed. */
  refresh(): Config {
    const { workspace, records, problems, log } = this.deps;
    const stamp = [workspace.config, workspace.userConfig].map((path) => stampOf(statOf(path))).join();
    const before = this.#config;
    if (before && stamp === this.#stamp) return before;
    if (before) log('info', 'config', 'The config has changed, and was read again.');
    const kept = workspaceConfigSchema.safeParse(records.settings).data;
    const config = loadConfig(workspace, before ?? { files: { workspace: kept } });
    // A new definition makes every agent's observer start again.
    if (!isDeepStrictEqual(config.clis, before?.clis)) this.#clis = knownClis(config.clis);
    this.#config = config;
    this.#stamp = stamp;
    if (!isDeepStrictEqual(config.files.workspace, kept ?? {})) records.putSettings(config.files.workspace);
    problems.set('config', 'config', config.problems.slice(0, 5).join(' ') || undefined);
    this.#announceRecovery(kept, config);
    return config;
  }

  /** A stash of a tracked config looks like any edit, so it takes effect. But typing must not begin unannounced. */
  #announceRecovery(before: ConfigFile | undefined, { policy, files }: Config): void {
    const { workspace, problems } = this.deps;
    const text = `Automatic recovery is on again, as ${workspace.config} has changed. If a stash or a checkout did that, switch it off again there.`;
    const wasOff = before?.state?.auto_recovery === false || before?.state?.enabled === false;
    // An empty config is how a person accepts the defaults.
    const isEmpty = Object.keys(files.workspace).length === 0;
    if (!recovers(policy)) problems.set(text, 'config', undefined);
    else if (wasOff && !isEmpty) problems.report('config', text);
  }
}
