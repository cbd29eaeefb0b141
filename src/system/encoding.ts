import { isUtf8 } from 'node:buffer';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';

/** Decodes a file as editors save it: by its byte order mark, or else as UTF-8 or Windows-1252. Every line then ends in LF. */
export const decodeText = (bytes: Buffer): string =>
  legacyHookDecode(bytes, isUtf8(bytes) ? 'utf-8' : 'windows-1252').replace(/\r\n?/g, '\n');
