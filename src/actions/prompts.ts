// Looks into an agent's pane for a person, and gives its dialog the answer that they have picked.
import { setTimeout as delay } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { lastAnswer } from '../adapters/pinned-log.ts';
import type { Agent } from '../core/agent/agent.ts';
import { UserError } from '../core/errors.ts';
import { heldBack, notRunning, type Peek, type Prompt } from '../core/requests.ts';
import { oneLine, plain } from '../core/text.ts';
import type { PaneReading } from '../delivery/terminal.ts';
import type { Runtime } from '../runtime/runtime.ts';
import type { AgentLoop } from '../supervisor/agent-loop.ts';
import type { Monitor } from '../supervisor/monitor.ts';
import type { Supervisor } from '../supervisor/supervisor.ts';
import { readPane } from '../system/panes.ts';

/** No model's answer is this long. */
const ANSWER_LIMIT = 1_000_000;
const DIALOG_CLOSE_LIMIT_MS = 5000;
/** Claude Code was seen to ignore a key half a second after it had put a question. */
const DIALOG_SETTLE_MS = 1500;

function promptOf(reading: PaneReading | undefined, { process }: Agent, form: 'menu' | 'review'): Prompt | undefined {
  const dialog = reading?.facts[form];
  return dialog && process && reading.facts.life === 'running' ? { ...dialog, pid: process.pid } : undefined;
}

/** The person has read the proposal itself. The dialog's own picture of it is drawn a moment late, and changes with the pane's size. */
const identityOf = (prompt: Prompt | undefined): Prompt | undefined => (prompt?.proposal ? { ...prompt, text: [] } : prompt);

export interface PromptDeps extends Pick<Runtime, 'log' | 'config' | 'tmux'> {
  supervisor: Supervisor;
  monitor: Monitor;
}

/** A CLI says that it waits a moment before it has drawn its dialog. */
async function readDialog(agentLoop: AgentLoop, { since }: Agent): Promise<PaneReading | undefined> {
  for (; ; await delay(100)) {
    const reading = await agentLoop.exclusively(() => agentLoop.terminal.read());
    if (reading?.facts.review ?? reading?.facts.menu ?? Date.now() >= since + DIALOG_SETTLE_MS) return reading;
  }
}

/** Peeking only reads the pane, so the agent's window keeps its size. */
export async function peek(deps: PromptDeps, agent: Agent): Promise<Peek> {
  const { supervisor, monitor } = deps;
  const agentLoop = supervisor.agentLoop(agent.id);
  const format = deps.config.clis.get(agent.cli)?.log;
  // The pane may have been closed since the last look, and the answer is still worth showing.
  const shown = monitor.hasPane(agent)
    ? await readPane(deps.tmux.at(agent.place.socket), agent.place.pane).catch(() => undefined)
    : undefined;
  const reading = agentLoop?.facts?.waiting ? await readDialog(agentLoop, agent) : undefined;
  const answer = agent.log !== undefined && format ? await lastAnswer(agent.log, format) : agentLoop?.facts?.lastAnswer;
  return {
    screen: shown?.pane.server === agent.place.server ? shown.screen.lines.map(plain) : [],
    answer: answer === undefined ? null : plain(answer.slice(-ANSWER_LIMIT)),
    prompt: promptOf(reading, agent, 'menu') ?? null,
    review: promptOf(reading, agent, 'review'),
    folder: shown?.pane.cwd,
  };
}

/** Sends one key, and only if the dialog that the person saw is the one that shows. */
export async function answerPrompt(deps: PromptDeps, found: Agent, seen: Prompt, key: string): Promise<string> {
  const { supervisor } = deps;
  const agentLoop = supervisor.agentLoop(found.id);
  const choice = seen.choices.find((each) => each.key === key);
  if (!agentLoop) throw notRunning(found);
  if (!choice) throw new UserError('usage', 'That is not one of its choices.');
  const shows = (reading: PaneReading | undefined): reading is PaneReading =>
    isDeepStrictEqual(
      identityOf(promptOf(reading, agentLoop.agent ?? found, seen.proposal ? 'review' : 'menu')),
      identityOf(seen),
    );

  await delay(Math.min(DIALOG_SETTLE_MS, Math.max(0, found.since + DIALOG_SETTLE_MS - Date.now())));
  await agentLoop.exclusively(async () => {
    const reading = await agentLoop.terminal.read();
    if (agentLoop.agent?.paused) throw heldBack(found, 'suspended');
    if (shows(reading) && reading.tmuxHoldReason) throw heldBack(found, reading.tmuxHoldReason);
    if (!shows(reading) || !(await reading.choose(Number(key))))
      throw new UserError('refused', `${found.id} no longer shows that prompt, so nothing was sent.`);
    deps.log(
      'info',
      'state-manager',
      `${found.id}: a person chose "${oneLine(choice.label, 80)}" for "${oneLine(seen.subject, 200)}"`,
    );
    // Until the dialog has gone, a second click would pass the same check, and its key would land in whatever comes next.
    for (const end = Date.now() + DIALOG_CLOSE_LIMIT_MS; shows(await agentLoop.terminal.read()); await delay(50))
      if (Date.now() > end)
        throw new UserError('failed', `${found.id} was sent your answer, and still shows that prompt.`, 'Look at its terminal.');
  });
  supervisor.lookIn(0);
  return `Answered: ${oneLine(choice.label, 80)}`;
}
