// Logs have no schema and change with each release, so they are read leniently; zod on each line costs a third more CPU.
import { hash } from 'node:crypto';
import { isObject, type Json, parseObject } from '../core/json.ts';
import { onPresentClock } from '../system/clock.ts';
import { attempt, readBounded } from '../system/files.ts';

const NOTHING: Json = {};
const LAST_DATE_MS = 8.64e15;

export const object = (value: unknown): Json => (isObject(value) ? value : NOTHING);
export const objects = (value: unknown): Json[] => (Array.isArray(value) ? value.filter(isObject) : []);
export const string = (value: unknown): string => (typeof value === 'string' ? value : '');
export const number = (value: unknown): number => (typeof value === 'number' && Number.isFinite(value) ? value : 0);
/** Returns a count that is small enough that a sum of such counts cannot overflow. */
export const count = (value: unknown): number => (Number.isSafeInteger(value) ? Math.max(number(value), 0) : 0);
/** Returns milliseconds since 1970, or 0 if the value is no valid date. */
export const instant = (value: unknown): number => (number(value) > 0 && number(value) < LAST_DATE_MS ? number(value) : 0);
/** Returns when a record was written. */
export const time = (value: unknown): number | undefined => onPresentClock(Date.parse(string(value)) || 0) || undefined;

/** A signature stands for a tool's arguments or result, which can be megabytes. */
export const signature = (text: string): string => hash('sha1', text, 'base64');

/** This matches a command that sleeps or waits. Repeating one is polling, not looping. */
export const WAITS = /(?:^|[^\w-]|\\n)(?:sleep|wait|watch|timeout|inotifywait|setTimeout)\b|--watch\b|--wait\b/;

/** This matches a command that runs `tx coord wait`. */
export const COORD_WAIT = /\bcoord\s+wait\b/;

/** A message's content is a text, or a list of parts that each have one. */
export const contentText = (content: unknown, joint = '\n'): string =>
  typeof content === 'string'
    ? content
    : objects(content)
        .map((part) => string(part.text))
        .join(joint);

/** Reads one of a CLI's own small JSON files. One that is missing or damaged says nothing. */
export const readObject = (path: string, limitBytes: number, { follow = true } = {}): Json =>
  parseObject(attempt(() => readBounded(path, limitBytes, { follow }))?.toString() ?? '') ?? {};
