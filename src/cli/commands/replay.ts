import { replayLog } from '../../adapters/replay.ts';
import { counted, duration } from '../../core/text.ts';
import { statOf } from '../../system/files.ts';
import { addressOf, ask, printJson } from '../session.ts';
import { transitionLine } from '../views/agents.ts';
import { table } from '../views/table.ts';

async function replayFile(path: string, json: boolean): Promise<void> {
  const replay = await replayLog(path);
  if (json) return printJson(replay);
  const { cli, turns, tokens, skippedLines } = replay;
  const rows = turns.map(({ startedAt, endedAt, outcome, ending, toolCalls, looped }, index) => [
    String(index + 1),
    startedAt,
    endedAt ? duration(Date.parse(endedAt) - Date.parse(startedAt)) : '-',
    String(toolCalls),
    looped ? `${outcome}, after looping` : outcome,
    ending ?? '-',
  ]);
  if (rows.length > 0) console.log(table(['Turn', 'Started', 'Took', 'Tool calls', 'Outcome', 'Ending'], [rows]));
  console.log(
    `${cli}: ${counted(turns.length, 'turn')}, ${tokens.input} tokens in and ${tokens.output} out, ${counted(skippedLines, 'line')} skipped`,
  );
}

export async function run(subject: string, agent: string | undefined, { json = false }): Promise<void> {
  if (agent === undefined && (subject.endsWith('.jsonl') || statOf(subject)?.isFile())) return replayFile(subject, json);
  const history = await ask((client) => client.call('history', { target: addressOf(subject, agent) }));
  if (json) printJson(history);
  else console.log(history.transitions.map(transitionLine).join('\n'));
}
