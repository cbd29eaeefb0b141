import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { object, objects } from '../../adapters/json.ts';
import { messageOf, UserError } from '../../core/errors.ts';
import { counted } from '../../core/text.ts';
import { type LaneHistory, notePoll } from '../../core/views/flicker.ts';
import { iso } from '../../core/views/snapshot.ts';
import { untilInterrupted, warn } from '../session.ts';

const ERRORS_KEPT = 20;
const POLL_LIMIT_MS = 5000;

interface Options {
  endpoint: string;
  intervalMs: number;
  durationMs: number;
  windowMs: number;
  out: string;
  outJsonl?: string;
  maxIntervalFactor: number;
  verbose?: boolean;
}

async function poll(endpoint: string): Promise<Record<string, unknown>[]> {
  const token = process.env.TX_API_TOKEN;
  const response = await fetch(endpoint, {
    headers: token ? { authorization: `Bearer ${token}` } : {},
    signal: AbortSignal.timeout(POLL_LIMIT_MS),
  });
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  const { agents } = object(await response.json());
  if (!Array.isArray(agents)) throw new Error('The answer has no "agents"');
  return objects(agents);
}

export async function run(options: Options): Promise<void> {
  const { endpoint, intervalMs, durationMs, windowMs, maxIntervalFactor, out, outJsonl, verbose } = options;
  if (!URL.canParse(endpoint))
    throw new UserError('usage', `"${endpoint}" is not a URL.`, 'Give one such as http://127.0.0.1:8787/api/snapshot');
  if (!(maxIntervalFactor >= 1)) throw new UserError('usage', '--max-interval-factor must be a number of at least 1.');
  const transitionsPath = outJsonl ?? `${out.replace(/\.json$/, '')}.transitions.jsonl`;
  for (const path of [out, transitionsPath]) mkdirSync(dirname(path), { recursive: true });
  writeFileSync(transitionsPath, '');

  const { signal } = untilInterrupted();
  const lanes = new Map<string, LaneHistory>();
  const errors: { ts: number; error: string }[] = [];
  const startedAt = Date.now();
  let polls = 0;
  let okPolls = 0;
  for (let ts = startedAt; ts < startedAt + durationMs && !signal.aborted; ts = Date.now()) {
    polls += 1;
    try {
      for (const change of notePoll(lanes, await poll(endpoint), ts, windowMs)) {
        appendFileSync(transitionsPath, `${JSON.stringify(change)}\n`);
        if (verbose) console.log(JSON.stringify(change));
      }
      okPolls += 1;
    } catch (error) {
      if (errors.length < ERRORS_KEPT)
        errors.push({ ts, error: messageOf(error instanceof Error && error.cause ? error.cause : error) });
    }
    await delay(Math.max(0, ts + intervalMs - Date.now()));
  }

  const finishedAt = Date.now();
  const effectiveIntervalMs = okPolls > 0 ? Math.round((finishedAt - startedAt) / okPolls) : null;
  const tooSlow = effectiveIntervalMs !== null && effectiveIntervalMs > intervalMs * maxIntervalFactor;
  const samplingReason =
    okPolls === 0
      ? `No poll succeeded (${errors[0]?.error}). Is "tx serve --port" running?`
      : tooSlow
        ? `Polls succeeded only every ${effectiveIntervalMs} ms.`
        : null;
  const agents = [...lanes.values()];
  const totalFlickerCount = agents.reduce((sum, lane) => sum + lane.flickerCount, 0);
  const settings = {
    endpoint,
    intervalMs,
    durationMs,
    windowMs,
    maxIntervalFactor,
    startedAt: iso(startedAt),
    finishedAt: iso(finishedAt),
  };
  const sampling = {
    polls,
    okPolls,
    effectiveIntervalMs,
    samplingOk: !samplingReason,
    samplingReason,
    errorCount: polls - okPolls,
    errors,
  };
  writeFileSync(
    out,
    `${JSON.stringify({ v: 1, ...settings, ...sampling, totalFlickerCount, transitionsPath, agents }, undefined, 2)}\n`,
  );

  console.log(
    `${counted(totalFlickerCount, 'flicker')} among ${counted(agents.length, 'agent')} in ${counted(okPolls, 'poll')}. The summary is in ${out}`,
  );
  if (samplingReason) warn(samplingReason);
  process.exitCode = samplingReason ? 2 : totalFlickerCount > 0 ? 1 : 0;
}
