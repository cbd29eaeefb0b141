// Reads the values of options, and refuses those that make no sense with what would.
import { InvalidArgumentError } from 'commander';
import { type State, STATES } from '../core/agent/states.ts';
import { parseConfidence } from '../core/messages/message.ts';

export const integer =
  (min: number, max = Number.MAX_SAFE_INTEGER) =>
  (text: string): number => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(
      `Give a whole number ${max < Number.MAX_SAFE_INTEGER ? `from ${min} to ${max}` : `of at least ${min}`}.`,
    );
  };

export function seconds(text: string): number {
  if (/^\d{1,7}(\.\d+)?$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a number of seconds, such as 30.');
}

export const repeated = (text: string, others: string[] = []): string[] => [...others, text];

export function names(text: string, others: string[] = []): string[] {
  const given = text.split(/[\s,]+/).filter(Boolean);
  if (given.length > 0) return [...others, ...given];
  throw new InvalidArgumentError('Give one or more names, separated by commas.');
}

export function variableNames(text: string, others: string[] = []): string[] {
  if (/^\w+(,\w+)*$/.test(text)) return [...others, ...text.split(',')];
  throw new InvalidArgumentError("Give a variable's name without its value, such as NPM_TOKEN.");
}

export function confidence(text: string): number {
  const value = parseConfidence(text);
  if (value !== undefined) return value;
  throw new InvalidArgumentError('Give a number from 0 to 1, such as 0.8.');
}

export function states(text: string, others: State[] = []): State[] {
  const named = text.split(',').map((word) => STATES.find((state) => state === word.trim().toLowerCase()));
  if (named.every((state) => state !== undefined)) return [...others, ...named];
  throw new InvalidArgumentError(`Give one or more of ${STATES.join(', ')}.`);
}

const UNIT_MS: Record<string, number> = { '': 1000, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

function lengthMs(text: string): number | undefined {
  const [, amount, unit = ''] = /^(\d{1,7}(?:\.\d+)?) ?([smhdw]?)$/i.exec(text.trim()) ?? [];
  return amount === undefined ? undefined : Number(amount) * (UNIT_MS[unit.toLowerCase()] ?? 1000);
}

/** Returns milliseconds. A bare number means seconds. */
export function timeLimit(text: string): number {
  const ms = lengthMs(text) ?? 0;
  if (ms > 0 && ms <= (UNIT_MS.w ?? 0)) return ms;
  throw new InvalidArgumentError('Give a length of time up to a week, such as 90s, 10m or 2h.');
}

export function tokenCount(text: string): number {
  const [, amount, unit = ''] = /^(\d{1,12}(?:\.\d+)?)([km]?)$/i.exec(text.replace(/[,_](?=\d{3})/g, '')) ?? [];
  if (amount === undefined) throw new InvalidArgumentError('Give a number of tokens, such as 500000, 500k or 2M.');
  return Math.round(Number(amount) * ({ k: 1e3, m: 1e6 }[unit.toLowerCase()] ?? 1));
}

/** Returns today's moment at which the clock shows a time such as `22:00` or `7am`. */
function todayAt(text: string, now: Date): Date | undefined {
  const [, hour, minutes, half] = /^(\d{1,2})(?::([0-5]\d))? ?(am|pm)?$/i.exec(text.trim()) ?? [];
  const isValid = half ? Number(hour) >= 1 && Number(hour) <= 12 : minutes !== undefined && Number(hour) < 24;
  const hours = half ? (Number(hour) % 12) + (half.toLowerCase() === 'pm' ? 12 : 0) : Number(hour);
  return isValid ? new Date(now.getFullYear(), now.getMonth(), now.getDate(), hours, Number(minutes ?? 0)) : undefined;
}

/** A date without a time would be read as midnight in UTC. */
const dateOf = (text: string): number =>
  /^\d{4}-\d\d-\d\d/.test(text) ? Date.parse(text.length === 10 ? `${text}T00:00` : text) : NaN;

/** Reads a length of time before now, the last time that the clock showed `22:00`, or a date. Times are local. */
export function pastTime(text: string): number {
  const now = new Date();
  const ago = /[a-z]$/i.test(text) ? lengthMs(text) : undefined;
  if (ago !== undefined) return Math.max(0, now.getTime() - ago);
  const then = todayAt(text, now);
  if (then) return then > now ? then.setDate(then.getDate() - 1) : then.getTime();
  if (Number.isNaN(dateOf(text)))
    throw new InvalidArgumentError('Give a time such as 8h, 2d, 22:00, 2026-12-24 or "2026-12-24 18:00".');
  return dateOf(text);
}

/** Reads a length of time from now, the next time that the clock shows `07:00`, or a date. Times are local. */
export function futureTime(text: string): number {
  const now = new Date();
  const length = /[a-z]$/i.test(text) ? lengthMs(text) : undefined;
  const then = todayAt(text, now);
  const next = then && (then <= now ? then.setDate(then.getDate() + 1) : then.getTime());
  const at = length === undefined ? (next ?? dateOf(text)) : now.getTime() + length;
  if (at > now.getTime() && at < now.getTime() + 52 * (UNIT_MS.w ?? 0)) return at;
  throw new InvalidArgumentError('Give a time within the next year, such as 07:00, 7am, 8h or "2026-12-24 18:00".');
}

/** The next run is to take as long, if this one's end was given as a length of time. */
export const endOfRun = (text: string): { endsAt: number; endsAfterMs?: number } => ({
  endsAt: futureTime(text),
  endsAfterMs: /[a-z]$/i.test(text) ? lengthMs(text) : undefined,
});
