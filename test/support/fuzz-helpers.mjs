// The inputs and checks that the fuzz tests share.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { runInNewContext } from 'node:vm';
import fc from 'fast-check';
import { readRecording, RECORDINGS } from './replay.mjs';

export const MIB = 1024 * 1024;
export const CONTROL = /[\p{Cc}\u2028\u2029\u202a-\u202e]/u;

export const recorded = Object.fromEntries(
  ['claude', 'codex'].map((cli) => [
    cli,
    readdirSync(join(RECORDINGS, cli)).flatMap((file) => readRecording(`${cli}/${file.replace('.jsonl', '')}`)),
  ]),
);

export const oneOf = (list) => fc.nat(list.length - 1).map((index) => list[index]);
export const isLine = (text, limit) => typeof text === 'string' && Array.from(text).length <= limit && !CONTROL.test(text);
export const isTime = (ms) => !Number.isNaN(new Date(ms).getTime());
export const filled = (word, length) => word.repeat(length / word.length);

/** Mocha cannot stop code that never yields, so this holds it to the test's own time-out. */
export const unstalled = (test, work) => runInNewContext('work()', { work }, { timeout: test.timeout() || undefined });
