import type { IncomingMessage, ServerResponse } from 'node:http';
import { type ErrorCode, messageOf, UserError } from '../core/errors.ts';

const STATUS: Record<ErrorCode, number> = {
  usage: 400,
  'not-found': 404,
  ambiguous: 409,
  refused: 409,
  confirm: 428,
  failed: 500,
  unreachable: 503,
};

export function sendJson(response: ServerResponse, status: number, body: unknown, headers: Record<string, string> = {}): void {
  response
    .writeHead(status, { 'content-type': 'application/json', 'cache-control': 'no-store', ...headers })
    .end(`${JSON.stringify(body)}\n`);
}

export function sendError(response: ServerResponse, error: unknown, status?: number): void {
  const { code, problem, remedy } = error instanceof UserError ? error : new UserError('failed', messageOf(error));
  if (response.headersSent) response.destroy();
  else sendJson(response, status ?? STATUS[code], { error: { code, problem, remedy } });
}

export async function readBody(stream: IncomingMessage, limitBytes: number): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    if ((size += chunk.length) > limitBytes)
      throw new UserError('usage', `The request is over the limit of ${limitBytes} bytes.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}
