import { attempt } from './files.ts';

/** Text as editors save it: UTF-8 or UTF-16 by its mark, else Windows-1252 if it is not valid UTF-8; any line ending. */
export function decodeText(bytes: Buffer): string {
  const mark = bytes.length >= 2 ? bytes.readUInt16BE(0) : 0;
  const encoding = mark === 0xfffe ? 'utf-16le' : mark === 0xfeff ? 'utf-16be' : 'utf-8';
  const text = attempt(() => new TextDecoder(encoding, { fatal: true }).decode(bytes)) ?? decodeLegacy(bytes);
  return text.replace(/\r\n?/g, '\n');
}

// Node 20's decoder reads Windows-1252 as Latin-1, which has control characters in place of these.
const WINDOWS_1252 = '€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ';

function decodeLegacy(bytes: Buffer): string {
  const damaged = bytes.toString('utf8');
  // One good multi-byte character shows that it is UTF-8 with a flaw, not another encoding.
  if (/[^\x00-\x7f\ufffd]/.test(damaged)) return damaged.replace(/^\ufeff/, '');
  return bytes.toString('latin1').replace(/[\x80-\x9f]/g, (character) => WINDOWS_1252.charAt(character.charCodeAt(0) - 0x80));
}
