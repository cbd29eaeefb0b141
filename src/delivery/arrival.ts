// Reads one message file, and says when it can be taken for finished.
import type { Stats } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../core/errors.ts';
import { oneLine } from '../core/text.ts';
import { type ParsedMessage, parseMessage } from '../storage/message-file.ts';
import { decodeText, skimText } from '../system/encoding.ts';
import { lstatOf, readBounded } from '../system/files.ts';
import { readRange } from '../system/tail.ts';

/** How long a hand-written file must stay unchanged before it is taken in, by how complete it looks. */
const QUIET_MS = { finished: 700, unfinished: 2500, noFrontMatter: 10_000 };
/** A file's path is typed into an agent, where these characters would attach a file or act as keys. */
const UNTYPEABLE_NAME = /[\x00-\x1f\x7f-\x9f]|\s@/;
const HEAD_BYTES = 8192;
/** `tx` takes a message's timestamp at most this long before it has written the file. */
const WRITING_MS = 60_000;
const LONG_AGO_MS = 30 * 86_400_000;

export interface Arrival {
  name: string;
  stats: Stats;
  bytes: Buffer;
  /** The file's text, if all of the file has been read. */
  text?: string;
  parsed?: ParsedMessage;
  /** Why the file cannot be delivered, whatever else it says. */
  refusal?: string;
  /** When the file can be taken for finished, if it does not change until then. */
  readyAt: number;
}

function completenessOf(text: string, parsed: ParsedMessage | undefined): keyof typeof QUIET_MS {
  if (!parsed) return 'noFrontMatter';
  return parsed.body !== '' && text.endsWith('\n') ? 'finished' : 'unfinished';
}

/** Returns undefined if the file has gone. */
export function readArrival(folder: string, name: string, limit: number): Arrival | undefined {
  const path = join(folder, name);
  const stats = lstatOf(path);
  if (!stats) return undefined;
  // The ctime is used, because a writer can set the mtime. A change "in the future" comes from a disk with another clock, and
  // counts as long past.
  const changedAt = stats.ctimeMs > Date.now() + QUIET_MS.finished ? 0 : stats.ctimeMs;
  const isTooLarge = stats.isFile() && stats.size > limit;
  let bytes: Buffer | undefined;
  try {
    bytes = isTooLarge ? readRange(path, 0, HEAD_BYTES) : readBounded(path, limit);
  } catch (error) {
    return { name, stats, bytes: Buffer.alloc(0), refusal: messageOf(error), readyAt: changedAt + QUIET_MS.finished };
  }
  if (!bytes) return undefined;

  // The sender is told of a refusal, so the front matter is read even from a file that is cut short or is not UTF-8.
  const skimmed = skimText(bytes);
  const parsed = parseMessage(skimmed);
  const completeness = completenessOf(skimmed, parsed);
  const arrival = { name, stats, bytes, parsed, readyAt: parsed?.whole ? 0 : changedAt + QUIET_MS[completeness] };
  if (isTooLarge) {
    const refusal = `It has ${stats.size} bytes, over the limit of ${limit} (limits.message_size). Send the path of a file instead.`;
    return { ...arrival, refusal };
  }
  if (UNTYPEABLE_NAME.test(name))
    return { ...arrival, refusal: 'Its file name has a control character or " @" in it. Use a plain name.' };
  let text: string;
  try {
    text = decodeText(bytes, name);
  } catch (error) {
    return { ...arrival, parsed: parsed && { ...parsed, headline: oneLine(name) }, refusal: messageOf(error) };
  }
  if (parsed) return { ...arrival, text };
  return {
    ...arrival,
    text,
    refusal: 'It has no front matter. Begin it with "---", lines such as "to: mesh/agent", and "---" again.',
  };
}

/** Returns how old the file's timestamp was when the file came into the folder, or NaN if it has no timestamp. */
const claimedAgeMs = ({ parsed, stats }: Arrival): number => stats.ctimeMs - Date.parse(parsed?.timestamp ?? '');

/** Tells whether `tx` wrote the file in this very folder, in which case no checkout can have brought it. */
export const isFreshFromTx = (arrival: Arrival): boolean =>
  arrival.parsed?.whole === true && Math.abs(claimedAgeMs(arrival)) < WRITING_MS;

/**
 * Tells whether the file was copied here long after it was written. Models make timestamps up, so an old one needs more
 * evidence: the file's own time, or the name that `tx` gives to what it has stamped itself.
 */
export function isFromLongAgo(arrival: Arrival): boolean {
  const { name, stats, parsed } = arrival;
  const stampedByTx = parsed?.whole === true && name.endsWith(`-${parsed.alias}.md`) && /^\d{10}-/.test(name);
  return claimedAgeMs(arrival) > LONG_AGO_MS && (stampedByTx || stats.ctimeMs - stats.mtimeMs > LONG_AGO_MS);
}
