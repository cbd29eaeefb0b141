// Ends the work that an agent does in a process other than its pane's, which closing the pane would leave running.
import { setTimeout as delay } from 'node:timers/promises';
import { inheritable } from '../adapters/environment.ts';
import type { Agent } from '../core/agent/agent.ts';
import type { PaneReading, Terminal } from '../delivery/terminal.ts';
import type { Runtime } from '../runtime/runtime.ts';
import type { Monitor } from '../supervisor/monitor.ts';
import type { Processes } from '../system/processes.ts';

const STOP_LIMIT_MS = 15_000;
const INTERRUPT_LIMIT_MS = 3000;
const POLL_MS = 150;

export interface DetachedWorkDeps extends Pick<Runtime, 'workspace' | 'config'> {
  monitor: Monitor;
  processes: Processes;
  terminalOf: (id: string) => Terminal | undefined;
}

const takesKeys = ({ facts, composer, tmuxHoldReason }: PaneReading): boolean =>
  facts.life === 'running' && !facts.waiting && !tmuxHoldReason && composer.kind === 'empty';

/** A shared daemon can be reached only through the agent's own pane. Returns whether nothing is left running. */
async function endThroughPane(terminal: Terminal, first: PaneReading, stopBackground: string | undefined): Promise<boolean> {
  let reading: PaneReading | undefined = first;
  let isInterrupted = false;
  for (const end = Date.now() + INTERRUPT_LIMIT_MS; reading?.facts.turnOpen && Date.now() < end;) {
    if (!takesKeys(reading)) return false;
    isInterrupted ||= await reading.interrupt();
    await delay(POLL_MS);
    reading = await terminal.read();
  }
  if (!reading || reading.facts.turnOpen) return false;
  if (!reading.facts.backgroundShell) return true;
  return stopBackground !== undefined && takesKeys(reading) && (await reading.command(stopBackground)) === 'sent';
}

/** It must come before the pane is closed. Returns a sentence for the person if some of the work may go on. */
export async function endDetachedWork(deps: DetachedWorkDeps, agent: Agent): Promise<string | undefined> {
  const { workspace, config, monitor, processes } = deps;
  const cli = config.clis.get(agent.cli);
  if (!cli) return undefined;
  const terminal = deps.terminalOf(agent.id);
  const reading = await terminal?.read().catch(() => undefined);
  if (!cli.stopCommand) {
    if (!terminal || !reading?.facts.detached) return undefined;
    const hasEnded = await endThroughPane(terminal, reading, cli.typing?.stopBackground).catch(() => false);
    return hasEnded
      ? undefined
      : `Its work may go on in ${cli.title}'s daemon. To end it, resume the conversation and interrupt it.`;
  }

  const { conversation, log } = reading?.facts ?? agent;
  if (conversation === undefined) return undefined;
  const watched = monitor.watchedProcessOf(agent);
  const own = watched && (await processes.environment(watched.process.pid).catch(() => undefined));
  const env = inheritable(own?.PATH ? own : workspace.env);
  const command = cli.stopCommand({ conversation, log, env, cwd: watched?.pane.cwd ?? workspace.root });
  if (!command) return undefined;
  const { execa } = await import('execa');
  const { failed } = await execa(cli.command, command.args, {
    env: { ...env, ...command.env },
    extendEnv: false,
    cwd: workspace.root,
    reject: false,
    timeout: STOP_LIMIT_MS,
    stdio: 'ignore',
  });
  return failed
    ? `Its conversation may still run in the background. To end it: ${[cli.command, ...command.args].join(' ')}`
    : undefined;
}
