import { basename } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { type ConfiguredCli, knownClis } from '../adapters/registry.ts';
import type { Agent } from '../core/agent/agent.ts';
import { messageOf } from '../core/errors.ts';
import type { Mesh } from '../core/mesh/mesh.ts';
import type { Delivery } from '../core/messages/message.ts';
import type { AgentPaths } from '../core/messages/prompts.ts';
import type { MessageContext } from '../core/messages/queueing.ts';
import { type Policy, recovers } from '../core/policy.ts';
import { oneLine } from '../core/text.ts';
import type { Notice } from '../core/views/snapshot.ts';
import { type ConfigFile, workspaceConfigSchema } from '../storage/config-format.ts';
import { type Config, loadConfig } from '../storage/config.ts';
import { restoreText } from '../storage/kept-texts.ts';
import type { Ledger } from '../storage/ledger.ts';
import type { Component, Log } from '../storage/log.ts';
import type { LedgerTables } from '../storage/records.ts';
import { shimPath } from '../storage/shim.ts';
import { digest, inheritable, type Workspace } from '../storage/workspace.ts';
import { findProgram, stampOf, statOf } from '../system/files.ts';
import { Tmux } from '../system/tmux.ts';
import { MeshConfigs } from './mesh-configs.ts';

const REPORT_MS = 10 * 60_000;

/** What all parts of one workspace's owner share. */
export class Site {
  readonly records: LedgerTables;
  readonly where: AgentPaths;
  /** Agents whose pane is being made or replaced. A look that overlaps with that says nothing about them. */
  readonly launching = new Set<string>();
  clis: Map<string, ConfiguredCli> = new Map();
  onProblem: () => void = () => {};
  refuses: MessageContext['refuses'];
  /** Whether something else is being done in place of the nudge that is due. */
  replacesNudge: (agent: Agent) => boolean = () => false;
  #config: Config | undefined;
  #configStamp: string | undefined;
  readonly #meshes: MeshConfigs;
  readonly #problems = new Map<string, string>();
  readonly #reportedAt = new Map<string, number>();

  constructor(
    readonly workspace: Workspace,
    readonly ledger: Ledger,
    readonly log: Log,
    /** False once the lock or the workspace is gone, and another process may be the owner. */
    readonly mayAct: () => boolean = () => true,
  ) {
    this.records = ledger.records;
    this.#meshes = new MeshConfigs(workspace, this.records, (name, text) => this.problem(`mesh ${name}`, 'config', text));
    this.where = { tx: shimPath(workspace), messages: workspace.messages };
  }

  get config(): Config {
    return this.#config ?? this.refreshConfig();
  }

  get policy(): Policy {
    return this.config.policy;
  }

  /** Reads the config again if either file has changed, and likewise those of the meshes that run. */
  refreshConfig(): Config {
    this.#meshes.refresh();
    const stamp = [this.workspace.config, this.workspace.userConfig].map((path) => stampOf(statOf(path))).join();
    const before = this.#config;
    if (before && stamp === this.#configStamp) return before;
    if (before) this.log('info', 'config', 'The config has changed, and was read again.');
    const kept = workspaceConfigSchema.safeParse(this.records.settings).data;
    const config = loadConfig(this.workspace, before ?? { files: { workspace: kept } });
    // A new definition makes every agent's observer start again.
    if (!isDeepStrictEqual(config.clis, before?.clis)) this.clis = knownClis(config.clis);
    this.#config = config;
    this.#configStamp = stamp;
    if (!isDeepStrictEqual(config.files.workspace, kept ?? {})) this.records.putSettings(config.files.workspace);
    this.problem('config', 'config', config.problems.slice(0, 5).join(' ') || undefined);
    this.#noteRecovery(kept, config);
    return config;
  }

  /** A stash of a tracked config looks like any edit, so it takes effect. But typing must not begin unannounced. */
  #noteRecovery(before: ConfigFile | undefined, { policy, files }: Config): void {
    const text = `Automatic recovery is on again, as ${this.workspace.config} has changed. If a stash or a checkout did that, switch it off again there.`;
    const wasOff = before?.state?.auto_recovery === false || before?.state?.enabled === false;
    // An empty config is how a person accepts the defaults.
    const isEmpty = Object.keys(files.workspace).length === 0;
    if (!recovers(policy)) this.problem(text, 'config', undefined);
    else if (wasOff && !isEmpty) this.report('config', text);
  }

  /** For routing, which must go on while a config is being edited or has been taken away. */
  readonly meshOf = (template: string): Mesh | undefined => this.#meshes.get(template);

  /** Puts a message's file back if it has gone, so that an agent can be pointed at it. False if it is gone for good. */
  restoreFile({ file }: Pick<Delivery, 'file'>): boolean {
    return file === undefined || restoreText(this.workspace, file);
  }

  messageContext(): MessageContext {
    return { records: this.records, meshOf: this.meshOf, policy: this.policy, now: Date.now(), refuses: this.refuses };
  }

  /** Without a caller's environment it has ours, and if our PATH lacks tmux, that of whoever spawned an agent. */
  tmux(socket: string, env?: NodeJS.ProcessEnv): Tmux {
    const own = inheritable(env ?? this.workspace.env);
    const hasTmux = (path: string | undefined): boolean => findProgram('tmux', path) !== undefined;
    const PATH = hasTmux(own.PATH) ? own.PATH : this.records.agents().find(({ launch }) => hasTmux(launch?.path))?.launch?.path;
    return new Tmux(socket, { ...own, PATH });
  }

  /** What we write on a pane that we start, by which it is known even if the ledger is lost. */
  tag(agentId: string): string {
    return `${basename(this.workspace.private)}:${agentId}`;
  }

  /** Reports a standing problem once, however often it is met. Without `text`, it is over. */
  problem(key: string, component: Component, text: string | undefined): void {
    if (this.#problems.get(key) === text) return;
    if (text === undefined) this.#problems.delete(key);
    else this.#problems.set(key, text);
    if (text !== undefined) this.log('warn', component, text);
    this.onProblem();
  }

  /** For something that has been dealt with, such as a file that was set aside. It stays among the problems for a while. */
  report(component: Component, text: string): void {
    this.#reportedAt.set(text, Date.now());
    this.problem(text, component, text);
  }

  dropOldReports(now: number): void {
    for (const [text, at] of this.#reportedAt)
      if (now - at > REPORT_MS && this.#reportedAt.delete(text)) this.problem(text, 'host', undefined);
  }

  problems(): Notice[] {
    return [...this.#problems.values()].map((text) => ({
      id: `problem:${digest(text, 12)}`,
      kind: 'problem',
      text: oneLine(text, 900),
    }));
  }

  /** False if the disk refused, in which case nothing may be done that depends on the record. */
  store(options?: { durable: boolean }): boolean {
    if (!this.mayAct()) return false;
    try {
      this.ledger.store(options);
      this.problem('ledger', 'state-manager', undefined);
      return true;
    } catch (error) {
      const cause = messageOf(error).split(',')[0];
      this.problem(
        'ledger',
        'state-manager',
        `The ledger in ${this.workspace.private} cannot be written (${cause}). Nothing is typed until it can; free some space or check the permissions.`,
      );
      return false;
    }
  }
}
