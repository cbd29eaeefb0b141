// JSON that people write: comments and trailing commas are read, and every error names the file, the line and the fix.
import { findNodeAtLocation, getNodeValue, type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser';
import type * as z from 'zod';
import { messageOf, UserError } from '../core/errors.ts';
import { decodeText, readBounded } from '../system/files.ts';

const LIMIT_BYTES = 1024 * 1024;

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
  /** `file:line` of a key, or of the nearest thing around it. */
  locate(path: readonly PropertyKey[]): string;
}

/** Undefined if there is no such file. */
export function readJsonc(path: string, options?: { follow: boolean }): JsonFile | undefined {
  let bytes: Buffer | undefined;
  try {
    bytes = readBounded(path, LIMIT_BYTES, options);
  } catch (error) {
    throw error instanceof UserError
      ? error
      : new UserError('failed', `Cannot read ${path}: ${messageOf(error)}.`, 'Check its permissions.');
  }
  return bytes && parseJsonc(decodeText(bytes), path);
}

function parseJsonc(text: string, path: string): JsonFile {
  const at = (offset: number): string => `${path}:${text.slice(0, offset).split('\n').length}`;
  const errors: ParseError[] = [];
  let tree: Node | undefined;
  try {
    tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  } catch {
    throw new UserError('failed', `${path}:1 is nested too deeply.`, 'Check its brackets.');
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

/** One schema complaint, as a sentence that says where it is and what is wanted. */
export function describeIssue(file: JsonFile, issue: z.core.$ZodIssue): string {
  const key = issue.path.length > 0 ? `"${issue.path.join('.')}"` : 'The file';
  const wanted =
    issue.code === 'invalid_type' && issue.message.startsWith('Invalid') ? `must be of type ${issue.expected}` : issue.message;
  return `${file.locate(issue.path)}: ${key} ${wanted}.`;
}
