// The tmux session of a run. It keeps the environment of whoever started the run, which may have keys and so is never stored.
// Its pane shows the run's progress with a `tx` that, like any other, starts a supervisor when there is none.
// That `tx` also keeps the machine awake, as it outlasts a supervisor that is killed.
import { basename } from 'node:path';
import { Mutex } from 'async-mutex';
import { inheritable } from '../adapters/environment.ts';
import { messageOf } from '../core/errors.ts';
import { isLive, isRecent, type Run } from '../core/work/run.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { environmentOf, killPane, panesTagged, startSession } from '../system/sessions.ts';

export type RunSessionDeps = Pick<Runtime, 'workspace' | 'records' | 'problems' | 'tmux' | 'agentPaths'>;

const CHECK_EVERY_MS = 10_000;

export class RunSession {
  #known: { id: string; env: Promise<Record<string, string>> } | undefined;
  readonly #changing = new Mutex();
  #checkedAt = -Infinity;
  /** A new supervisor does not know whether the last one has closed the run's session. */
  #mayBeOpen = true;

  constructor(private readonly deps: RunSessionDeps) {}

  remember(id: string, env: Record<string, string>): void {
    this.#known = { id, env: Promise.resolve(env) };
  }

  /** After a reboot the session is gone, and the run has the supervisor's environment with its own PATH. */
  environmentOf(run: Run): Promise<Record<string, string>> {
    if (this.#known?.id !== run.id) this.#known = { id: run.id, env: this.#read(run) };
    return this.#known.env;
  }

  /** Starts the session unless it is there. */
  open(run: Run): Promise<void> {
    return this.#changing.runExclusive(async () => {
      const env = await this.environmentOf(run);
      const tmux = this.deps.tmux.at(run.socket, env);
      const panes = await panesTagged(tmux, this.#tagOf(run));
      if (panes.some(({ isDead }) => !isDead)) return;
      const argv: [string, string, ...string[]] = [this.deps.agentPaths.tx, 'run', 'status', '--keep-alive'];
      await startSession(tmux, { name: `tx-run-${run.id}`, tag: this.#tagOf(run), argv, env });
      for (const pane of panes) await killPane(tmux, pane);
    });
  }

  close(run: Run): Promise<void> {
    return this.#changing.runExclusive(async () => {
      const tmux = this.deps.tmux.at(run.socket, { PATH: run.path });
      for (const pane of await panesTagged(tmux, this.#tagOf(run))) await killPane(tmux, pane);
    });
  }

  /** Keeps the session there while the run is live, and closes it afterwards. */
  follow(): void {
    const { records, problems } = this.deps;
    const run = records.run();
    if (!run) return;
    const isNeeded = isLive(records);
    if (isNeeded && performance.now() - this.#checkedAt >= CHECK_EVERY_MS) {
      this.#checkedAt = performance.now();
      this.open(run).then(
        () => problems.set('run session', 'run', undefined),
        (error: unknown) => problems.set('run session', 'run', `The run's tmux session cannot be started: ${messageOf(error)}`),
      );
    } else if (!isNeeded && this.#mayBeOpen) {
      problems.set('run session', 'run', undefined);
      // A session that stays by mistake shows the run's last status, and does no harm.
      if (isRecent(run, Date.now())) this.close(run).catch(() => undefined);
    }
    this.#mayBeOpen = isNeeded;
  }

  idle(): Promise<void> {
    return this.#changing.waitForUnlock();
  }

  /** This is unlike an agent's tag, so that no supervisor looks for an agent in the pane. */
  #tagOf({ id }: Run): string {
    return `run-${id}:${basename(this.deps.workspace.private)}`;
  }

  async #read(run: Run): Promise<Record<string, string>> {
    const tmux = this.deps.tmux.at(run.socket, { PATH: run.path });
    const [found] = await panesTagged(tmux, this.#tagOf(run)).catch(() => []);
    const kept = found ? await environmentOf(tmux, found.pane) : {};
    return inheritable({ ...(Object.keys(kept).length > 0 ? kept : this.deps.workspace.env), PATH: run.path });
  }
}
