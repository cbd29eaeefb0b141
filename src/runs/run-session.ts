// The tmux session of a run. It keeps the environment of whoever started the run, which may have keys and so is never stored.
// Its pane shows the run's progress with a `tx` that, like any other, starts a supervisor when there is none.
import { basename } from 'node:path';
import { inheritable } from '../adapters/environment.ts';
import type { Run } from '../core/runs/run.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { environmentOf, killPane, panesTagged, startSession } from '../system/sessions.ts';

export type RunSessionDeps = Pick<Runtime, 'workspace' | 'tmux' | 'agentPaths'>;

export class RunSession {
  #known: { id: string; env: Promise<Record<string, string>> } | undefined;
  #lastChange: Promise<unknown> = Promise.resolve();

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
    return this.#inTurn(async () => {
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
    return this.#inTurn(async () => {
      const tmux = this.deps.tmux.at(run.socket, { PATH: run.path });
      for (const pane of await panesTagged(tmux, this.#tagOf(run))) await killPane(tmux, pane);
    });
  }

  async idle(): Promise<void> {
    await this.#lastChange;
  }

  #inTurn(change: () => Promise<void>): Promise<void> {
    const result = this.#lastChange.then(change);
    this.#lastChange = result.catch(() => undefined);
    return result;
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
