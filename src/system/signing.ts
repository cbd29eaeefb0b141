// Acknowledgements of the completion signal, signed as claude-flow-novice signs them.
import { createHmac, timingSafeEqual } from 'node:crypto';
import { parseObject } from '../core/json.ts';

export const SECRET = 'BLOCKING_COORDINATION_SECRET';
/** The signal's key holds only `true`, so it has no id but its name. */
const SIGNAL_ID = 'complete';

const signature = (secret: string, id: string, timestamp: unknown, iteration: unknown): string =>
  createHmac('sha256', secret)
    .update(`${id}:${SIGNAL_ID}:${String(timestamp)}:${String(iteration)}`)
    .digest('hex');

export function makeAck(id: string, iteration: number, timestamp: number, secret: string | undefined): string {
  const signed = secret ? { signalId: SIGNAL_ID, signature: signature(secret, id, timestamp, iteration) } : {};
  return JSON.stringify({ coordinator: id, timestamp, iteration, ...signed });
}

/** Without a secret, any acknowledgement will do. */
export function isGenuine(ack: string, id: string, secret: string | undefined): boolean {
  if (!secret) return true;
  const fields = parseObject(ack);
  const given = Buffer.from(typeof fields?.signature === 'string' ? fields.signature : '');
  const wanted = Buffer.from(signature(secret, id, fields?.timestamp, fields?.iteration));
  return given.length === wanted.length && timingSafeEqual(given, wanted);
}
