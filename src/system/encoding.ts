import { getBOMEncoding, legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { UserError } from '../core/errors.ts';
import { attempt } from './files.ts';

const withLineFeeds = (text: string): string => text.replace(/\r\n?/g, '\n');

/** Decodes text by its byte order mark, or else as UTF-8, and refuses all else in the name of `source`. Every line then ends in LF. */
export function decodeText(bytes: Buffer, source: string): string {
  const text = attempt(() => new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8', { fatal: true }).decode(bytes));
  // No text has a NUL, but UTF-16 without a mark would pass for UTF-8 that is full of them.
  if (text === undefined || text.includes('\0'))
    throw new UserError('refused', `${source} is not UTF-8 text.`, 'Save it as UTF-8.');
  return withLineFeeds(text);
}

/** Decodes what it can. This is for finding something, such as a sender or a secret, in bytes whose text is never passed on. */
export const skimText = (bytes: Buffer): string => withLineFeeds(legacyHookDecode(bytes));
