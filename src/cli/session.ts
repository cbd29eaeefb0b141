// What the commands share: the workspace, the way to its owner, and printing.
import { realpathSync } from 'node:fs';
import { Client } from '../api/client.ts';
import { UserError } from '../core/errors.ts';
import type { Outcome } from '../core/requests.ts';
import { oneLine } from '../core/text.ts';
import type { Snapshot } from '../core/views/snapshot.ts';
import { withOwner } from '../host/background.ts';
import { openWorkspace, type Workspace } from '../storage/workspace.ts';
import { attempt } from '../system/files.ts';

export const script = (): string => realpathSync(process.argv[1] ?? '');

/** With TX_ROOT, a command must work even if the folder that it runs in has been deleted. */
export function workspaceHere(): Workspace {
  if (process.env.TX_OUTBOX)
    throw new UserError(
      'refused',
      'In the sandbox of a run, tx can only check, report and write to the user.',
      'Use "tx check", "tx done" or "tx msg --type ask-human".',
    );
  return openWorkspace(process.env.TX_ROOT?.startsWith('/') ? (attempt(() => process.cwd()) ?? '/') : process.cwd(), process.env);
}

/** Makes a request of the workspace's owner, starting one in the background if there is none. */
export function ask<T>(request: (client: Client) => Promise<T>, workspace = workspaceHere()): Promise<T> {
  return withOwner(workspace, script(), () => request(new Client(workspace)));
}

/** The owner takes a look first, so that what was changed a moment ago is what is shown. */
export const freshState = (): Promise<Snapshot> =>
  ask(async (client) => {
    await client.call('look', { wait: true });
    return client.state();
  });

export const addressOf = (mesh: string, agent: string | undefined): string => (agent === undefined ? mesh : `${mesh}/${agent}`);

export const printJson = (value: unknown): void => console.log(JSON.stringify(value, undefined, 2));

export const warn = (text: string): void => console.error(`tx: ${oneLine(text, 2000)}`);

export function warnOfProblems({ notices }: Snapshot): void {
  for (const notice of notices) if (notice.kind === 'problem') warn(notice.text);
}

export function printOutcomes(outcomes: readonly Outcome[]): void {
  for (const { id, ok, text } of outcomes) {
    // A failure is not prefixed with the id if it names its agent already. An id in a suggested command does not count.
    const line = text.includes(id) && !ok && !text.includes(`attach ${id}`) ? text : `${id}: ${text}`;
    if (ok) console.log(oneLine(line, 2000));
    else warn(line);
  }
  if (outcomes.some(({ ok }) => !ok)) process.exitCode = 1;
}

/** Aborts on Ctrl-C, on a request to end, and when the terminal or pipe closes. */
export function untilInterrupted(): { signal: AbortSignal; interrupted: Promise<void> } {
  const controller = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(name, () => controller.abort());
  return {
    signal: controller.signal,
    interrupted: new Promise((resolve) => controller.signal.addEventListener('abort', () => resolve())),
  };
}
