import type { Agent } from '../agent/agent.ts';
import type { Facts } from '../agent/facts.ts';
import type { Delivery } from '../messages/message.ts';
import { holdWords } from '../messages/outbox.ts';
import { type Policy, recovers } from '../policy.ts';
import { ago, duration, oneLine } from '../text.ts';
import { stateWords } from '../agent/words.ts';

export interface Explanation {
  id: string;
  verdict: string;
  facts: { fact: string; value: string; source: string }[];
}

const LIFE_WORDS: Record<Facts['life'], string> = {
  launching: 'not found yet',
  running: 'running',
  paused: 'stopped, or in the background',
  exited: 'exited',
  crashed: 'crashed',
  vanished: 'gone, with its pane',
};

/** Lists the facts behind an agent's state, each with its source. */
export function explain(
  agent: Agent,
  facts: Facts | undefined,
  pending: readonly Delivery[],
  policy: Policy,
  now: number,
): Explanation {
  const { sources = {}, turn } = facts ?? {};
  const log = facts?.log ? 'its log' : 'its pane';
  const held = pending.find((delivery) => delivery.state === 'held')?.reason;
  const ended = turn?.endedAt === undefined ? '' : `, ${ago(now - turn.endedAt)}`;
  const rows: [string, string | false | undefined, string | undefined][] = [
    [
      'Process',
      facts ? `${LIFE_WORDS[facts.life]}${agent.process ? ` (pid ${agent.process.pid})` : ''}` : 'not seen in the last look',
      sources.life,
    ],
    ['Log', facts?.log ?? agent.log ?? 'none', sources.pin],
    ['Doubt', facts?.doubt ?? facts?.warning, sources.pin],
    ['Turn', facts && sources.turn && (facts.turnOpen ? 'open' : 'closed'), sources.turn],
    ['Last turn', turn && !facts?.turnOpen && `${turn.outcome}${ended}`, log],
    ['Ending', !facts?.turnOpen && agent.lastTurn && `${agent.lastTurn.ending}: ${agent.lastTurn.gist}`, log],
    ['Detail', facts?.detail, agent.ended ? 'its pane' : log],
    ['Waits for a person', sources.waiting && (facts?.waiting ?? 'no'), sources.waiting],
    ['Doing', facts?.doing ?? facts?.busyWith, log],
    ['Background shell', facts?.backgroundShell && 'running', sources.turn],
    ['Looping', (facts?.looping && 'the same tool calls') || (facts?.repeatsEmptyTurns && 'empty turns'), log],
    ['Last progress', facts?.progressAt !== undefined && ago(now - facts.progressAt), log],
    ['Last drawn', facts?.drawnAt !== undefined && ago(now - facts.drawnAt), 'tmux'],
    ['Task', agent.task ? `${agent.task.id}: ${agent.task.headline}` : 'none', 'the ledger'],
    ['Awaits', agent.awaits.map((wait) => `${wait.id} from ${wait.on}`).join(', '), 'the ledger'],
    ['Nudges sent', agent.task && `${agent.nudges} of ${policy.maxDistractions}`, 'the ledger'],
    ['Queued', pending.length > 0 && `${pending.length}${held ? `, held: ${holdWords(held)}` : ''}`, 'the ledger'],
    ['May be typed into', agent.enlisted && !facts?.watchOnly ? 'yes' : 'no, it is only watched', 'the ledger'],
    ['Thresholds', `distracted after ${duration(policy.distractionMs)}, stalled after ${duration(policy.stallMs)}`, 'the config'],
    ['Automatic recovery', recovers(policy) ? 'on' : 'off', 'the config'],
  ];
  return {
    id: agent.id,
    verdict: `${stateWords(agent)}, for ${duration(now - agent.since)}`,
    facts: rows.flatMap(([fact, value, source]) =>
      value ? { fact, value: oneLine(value, 400), source: oneLine(source ?? 'the ledger') } : [],
    ),
  };
}

export function explanationText({ id, verdict, facts }: Explanation): string {
  const width = Math.max(...facts.map(({ fact }) => fact.length));
  const lines = facts.map(
    ({ fact, value, source }) => `  ${fact.padEnd(width)}  ${value}\n  ${' '.repeat(width)}    source: ${source}`,
  );
  return `${oneLine(id)} is ${verdict}.\n\n${lines.join('\n')}\n`;
}
