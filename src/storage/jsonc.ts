// JSON that people write: comments and trailing commas are read, and every error names the file, the line and the fix.
import {
  createScanner,
  findNodeAtLocation,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from 'jsonc-parser';
import { messageOf, UserError } from '../core/errors.ts';
import { oneLine } from '../core/text.ts';
import { decodeText } from '../system/encoding.ts';
import { readBounded } from '../system/files.ts';
import type * as z from 'zod';

const LIMIT_BYTES = 1024 * 1024;
/** The depth is limited because everything that walks the value recurses. */
const DEPTH_LIMIT = 64;
/** This limits keys, values and punctuation. Each becomes a node, and perhaps an error, of a hundred times its size. */
const TOKEN_LIMIT = 50_000;

const FIXES: Record<string, string> = {
  CommaExpected: 'a comma is missing before this',
  ColonExpected: 'put a colon after the key',
  ValueExpected: 'a value is missing',
  PropertyNameExpected: 'put the key in double quotes',
  CloseBraceExpected: 'a "}" is missing',
  CloseBracketExpected: 'a "]" is missing',
  EndOfFileExpected: 'remove what follows the last "}"',
  InvalidSymbol: 'put text and keys in straight double quotes, and write true, false and numbers bare',
  UnexpectedEndOfString: 'a closing quote is missing',
};

export interface JsonFile {
  value: unknown;
  /** Returns the `file:line` of a key, or of the nearest thing around it. */
  locate(path: readonly PropertyKey[]): string;
}

/** Returns undefined if there is no such file. */
export function readJsonc(path: string, options?: { follow: boolean }): JsonFile | undefined {
  let bytes: Buffer | undefined;
  try {
    bytes = readBounded(path, LIMIT_BYTES, options);
  } catch (error) {
    throw error instanceof UserError
      ? error
      : new UserError('failed', `Cannot read ${path}: ${messageOf(error)}.`, 'Check its permissions.');
  }
  return bytes && parseJsonc(decodeText(bytes, path), path);
}

function lineAt(text: string, offset: number): number {
  let line = 1;
  for (let end = text.indexOf('\n'); end >= 0 && end < offset; end = text.indexOf('\n', end + 1)) line += 1;
  return line;
}

const tooDeep = (place: string): UserError => new UserError('failed', `${place} is nested too deeply.`, 'Check its brackets.');

function checkLimits(text: string, at: (offset: number) => string): void {
  const scanner = createScanner(text, true);
  let depth = 0;
  for (let tokens = 1; ; tokens += 1) {
    scanner.scan();
    const offset = scanner.getTokenOffset();
    const first = text[offset];
    if (first === undefined) return;
    if ('[{'.includes(first)) depth += 1;
    if (']}'.includes(first)) depth -= 1;
    if (depth > DEPTH_LIMIT) throw tooDeep(at(offset));
    if (tokens > TOKEN_LIMIT)
      throw new UserError(
        'refused',
        `${at(offset)} is past the limit of ${TOKEN_LIMIT} keys, values and signs.`,
        'Make it shorter.',
      );
  }
}

function parseJsonc(text: string, path: string): JsonFile {
  const at = (offset: number): string => `${path}:${lineAt(text, offset)}`;
  checkLimits(text, at);
  const errors: ParseError[] = [];
  let tree: Node | undefined;
  try {
    tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  } catch {
    // The parser skips a closing bracket of the wrong kind, and so can go deeper than was counted.
    throw tooDeep(at(0));
  }
  const [error] = errors;
  if (error) {
    const name = printParseErrorCode(error.error);
    const fix = text.startsWith('```', error.offset) ? 'remove the ``` lines' : (FIXES[name] ?? `mend it (${name})`);
    throw new UserError('failed', `${at(error.offset)} is not valid JSON:`, `${fix}.`);
  }
  const locate = (keys: readonly PropertyKey[]): string => {
    const node = tree && findNodeAtLocation(tree, keys as (string | number)[]);
    return node ? at(node.offset) : keys.length > 0 ? locate(keys.slice(0, -1)) : at(0);
  };
  return { value: tree ? getNodeValue(tree) : {}, locate };
}

/** Quotes a key or a name from the file, so that it can stand in a sentence. */
export const quoted = (text: string): string => `"${oneLine(text, 100)}"`;

/** Turns one schema error into a sentence that says where it is and what is wanted. */
export function describeIssue(file: JsonFile, issue: z.core.$ZodIssue): string {
  const key = issue.path.length > 0 ? quoted(issue.path.join('.')) : 'The file';
  // zod's default message for a wrong type starts with "Invalid", and does not fit into this sentence as our own messages do.
  const wanted =
    issue.code === 'invalid_type' && issue.message.startsWith('Invalid') ? `must be of type ${issue.expected}` : issue.message;
  return `${file.locate(issue.path)}: ${key} ${oneLine(wanted, 400)}.`;
}
