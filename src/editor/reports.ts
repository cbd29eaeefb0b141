// Read-only documents: the supervisor's log, and the facts behind a state. Plain text, so nothing in them can act.
import * as vscode from 'vscode';
import { fileStem } from '../core/agent.ts';
import { explanationText } from '../core/explain.ts';
import { logLine, LogReader } from '../storage/log.ts';
import type { Fleet } from './fleet.ts';
import { chooseAgents, chooseWorkspace, type Target } from './targets.ts';

const SCHEME = 'tx-squirrel';
const LOG_LINES = 2000;

export class Reports implements vscode.Disposable {
  readonly #texts = new Map<string, string>();
  readonly #changed = new vscode.EventEmitter<vscode.Uri>();
  readonly #registration = vscode.Disposable.from(
    this.#changed,
    vscode.workspace.onDidCloseTextDocument(({ uri }) => uri.scheme === SCHEME && this.#texts.delete(uri.path)),
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      onDidChange: this.#changed.event,
      provideTextDocumentContent: (uri) => this.#texts.get(uri.path) ?? 'Run the command again to see this.',
    }),
  );

  constructor(private readonly fleet: Fleet) {}

  dispose(): void {
    this.#registration.dispose();
  }

  /** From the file, not this window's own output, since another process may be the one that supervises. */
  async showLog(targets: Target[]): Promise<void> {
    const source = await chooseWorkspace(this.fleet, targets);
    if (!source) return;
    const subject = targets[0]?.agent ?? targets[0]?.mesh;
    const entries = (await new LogReader(source.host.workspace).read()).filter(({ message }) => message.includes(subject ?? ''));
    await this.#open(
      `${subject ? fileStem(subject) : 'supervisor'}.log`,
      entries.slice(-LOG_LINES).map(logLine).join('\n') || 'Nothing has been logged yet.',
    );
  }

  async explain(targets: Target[]): Promise<void> {
    const [agent] = await chooseAgents(this.fleet, targets, 'Explain State');
    if (agent)
      await this.#open(
        `${fileStem(agent.id)}.txt`,
        explanationText(await agent.source.host.client.call('explain', { target: agent.id })),
      );
  }

  async #open(name: string, text: string): Promise<void> {
    const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${name}` });
    this.#texts.set(uri.path, text);
    this.#changed.fire(uri);
    await vscode.window.showTextDocument(uri);
  }
}
