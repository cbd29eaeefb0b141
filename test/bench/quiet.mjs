// `npm run bench:quiet -- FOLDER`: is a learnt limit on silence a better early warning than a fixed one?
// Each log is judged by limits that were chosen on the other logs alone.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { claude } from '../../src/adapters/claude/index.ts';
import { codex } from '../../src/adapters/codex/index.ts';
import { parseObject } from '../../src/adapters/json.ts';
import { DEFAULT_POLICY } from '../../src/core/policy.ts';
import { EMPTY_TRANSCRIPT, foldEvent, isOpen } from '../../src/core/agent/transcript.ts';

/** Their silence is a person's, during which the agent is `blocked`. */
const ASKS = /^(AskUserQuestion|ExitPlanMode|request_user_input)/;
const STALL_S = DEFAULT_POLICY.stallMs / 1000;

/** Each silence inside a turn that ended by itself, with what was known when it began. */
function silencesOf(path) {
  const records = readFileSync(path, 'utf8')
    .split('\n')
    .flatMap((line) => parseObject(line) ?? []);
  const cli = [claude, codex].find(({ log }) => records.some((record) => log.owns(record)));
  const parse = cli.log.parser();
  const silences = [];
  let before = EMPTY_TRANSCRIPT;
  for (const event of records.flatMap((record) => parse(record))) {
    const after = foldEvent(before, event);
    const tool = before.openCalls.at(-1)?.label.split(':')[0] ?? 'the model';
    const goesOn = isOpen(before) && after.turn.startedAt === before.turn.startedAt && after.turn.outcome !== 'interrupted';
    if (goesOn && after.progressAt > before.progressAt && !ASKS.test(tool))
      silences.push({
        seconds: (after.progressAt - before.progressAt) / 1000,
        keys: [`${cli.name} ${before.model} ${tool}`, `${cli.name} ${tool}`, cli.name, ''],
      });
    before = after;
  }
  return silences;
}

/** A method turns silences into a limit for each situation. The setting makes it more or less patient. */
const METHODS = {
  fixed: { settings: Array.from({ length: STALL_S }, (_, index) => index + 1), learn: () => (_silence, setting) => setting },
  learnt: {
    settings: Array.from({ length: 120 }, (_, index) => 1.05 ** index),
    // A multiple of the 95th percentile, in the narrowest group that has 20 examples.
    learn(silences) {
      const groups = new Map();
      for (const { seconds, keys } of silences) for (const key of keys) groups.set(key, [...(groups.get(key) ?? []), seconds]);
      const usual = new Map(
        [...groups].flatMap(([key, all]) =>
          all.length < 20 ? [] : [[key, all.sort((a, b) => a - b)[Math.floor(all.length * 0.95)]]],
        ),
      );
      return ({ keys }, setting) => Math.min(STALL_S, Math.max(10, setting * usual.get(keys.find((key) => usual.has(key)))));
    },
  },
};

const folder = process.argv[2];
if (!folder) throw new Error('Name a folder of Claude Code and Codex logs: npm run bench:quiet -- FOLDER');
const logs = readdirSync(folder)
  .filter((name) => name.endsWith('.jsonl'))
  .map((name) => silencesOf(join(folder, name)));
console.log(`${logs.length} logs, with ${logs.flat().length} silences. A hang is injected at the start of each in turn.\n`);

const rows = [0.02, 0.01, 0.005].flatMap((budget) =>
  Object.entries(METHODS).map(([method, { settings, learn }]) => {
    const judged = logs.flatMap((log) => {
      const known = logs.filter((other) => other !== log).flat();
      const limitOf = learn(known);
      const fits = (setting) =>
        known.filter((silence) => silence.seconds > limitOf(silence, setting)).length <= budget * known.length;
      const setting = settings.find(fits) ?? settings.at(-1);
      return log.map((silence) => ({ ...silence, limit: limitOf(silence, setting) }));
    });
    const mean = judged.reduce((sum, { limit }) => sum + limit, 0) / judged.length;
    return {
      'aimed at': `${budget * 100}%`,
      method,
      'false alarms': judged.filter(({ seconds, limit }) => seconds > limit).length,
      'mean limit, s': Math.round(mean),
      'mean lead, s': Math.round(STALL_S - mean),
    };
  }),
);
console.table(rows);
