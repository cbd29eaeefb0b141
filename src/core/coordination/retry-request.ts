// One entry of a coordinator's queue. Other tools write these too, so every field but `file` may be missing.
import { jsonText, parseObject } from '../json.ts';

export const ENTRY_LIMIT_BYTES = 16 * 1024;
export const FILE_LIMIT = 500;

export interface RetryRequest {
  /** Only the requests that we wrote have an id. */
  id?: string;
  file: string;
  issues: string[];
  /** The agent whose work failed. */
  agent?: string;
  errorType?: string;
  retryCount?: number;
  /** The agent to tell when it is fixed. */
  requester?: string;
}

export const isFileName = (file: string): boolean => file.trim() !== '' && file.length <= FILE_LIMIT && !/[\0-\x1f]/.test(file);

const nonEmptyText = (value: unknown): string | undefined => (typeof value === 'string' && value !== '' ? value : undefined);

/** Returns undefined if the entry is malformed. */
export function parseRequest(entry: string): RetryRequest | undefined {
  const fields = parseObject(entry);
  const file = nonEmptyText(fields?.file);
  if (!fields || file === undefined || !isFileName(file)) return undefined;
  const count = typeof fields.retryCount === 'object' ? 0 : Number(fields.retryCount);
  return {
    id: nonEmptyText(fields.txId),
    file,
    issues: [fields.issues ?? []].flat().map((issue: unknown) => (typeof issue === 'string' ? issue : jsonText(issue))),
    agent: nonEmptyText(fields.agent) ?? nonEmptyText(fields.originalAgent),
    errorType: nonEmptyText(fields.errorType),
    retryCount: Number.isSafeInteger(count) && count > 0 ? count : undefined,
    requester: nonEmptyText(fields.requester),
  };
}

/** Readers differ on whether they want `agent` or `originalAgent`, so the entry has both. */
export const formatRequest = ({ id, ...request }: RetryRequest, timestamp: number): string =>
  JSON.stringify({ ...request, originalAgent: request.agent, timestamp, txId: id });

/** Returns a short name for an entry (FNV-1a, 64 bits), by which it is known after it has left the board. */
export function keyOf(entry: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const character of entry) hash = BigInt.asUintN(64, (hash ^ BigInt(character.codePointAt(0) ?? 0)) * 0x100000001b3n);
  return hash.toString(36);
}
