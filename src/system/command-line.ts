// `ps` joins a process's arguments with spaces, so a space in a path looks like the end of that path.
import { statOf } from './files.ts';

/** The most pieces that one path is put together from. */
const PIECES_LIMIT = 12;
/** This matches the start of an option, or of a path of its own. A lone dash is neither, as in `OneDrive - Work`. */
const NEW_ARGUMENT = /^(-\S|\/|\.{1,2}\/|~\/)/;

export type IsFile = (path: string) => boolean;

/** Returns how many of these pieces make up the first argument. Only an absolute path can have more than one. */
function piecesInFirst(pieces: string[], isFile: IsFile): number {
  if (!pieces[0]?.startsWith('/')) return 1;
  const candidates = pieces.slice(0, PIECES_LIMIT);
  const found = candidates.findIndex((_, last) => isFile(candidates.slice(0, last + 1).join(' ')));
  if (found >= 0) return found + 1;
  // A CLI that updates itself deletes the file that is running. Its path then goes on for as long as folders follow.
  const end = candidates.findIndex((piece, index) => index > 0 && NEW_ARGUMENT.test(piece));
  return candidates.slice(0, end < 0 ? undefined : end).findLastIndex((piece) => piece.includes('/')) + 1;
}

/**
 * Splits a command line, and keeps whole the two paths that name a program: the first word, and the first after its options,
 * which may be a script.
 */
export function splitCommandLine(line: string, isFile: IsFile = (path) => statOf(path)?.isFile() ?? false): string[] {
  const pieces = line.trim().split(' ');
  const takeArgument = (): string => pieces.splice(0, piecesInFirst(pieces, isFile)).join(' ');
  const argv = [takeArgument()];
  while (pieces[0] === '' || pieces[0]?.startsWith('-')) argv.push(takeArgument());
  argv.push(takeArgument(), ...pieces);
  return argv.filter((word) => word !== '');
}
