// Reads requests and writes answers, for the owner's socket and for the port.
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

/** A refusal whose status says more than its code does. */
export class HttpError extends UserError {
  constructor(
    readonly status: number,
    problem: string,
    remedy = '',
  ) {
    super(status === 413 ? 'usage' : 'refused', problem, remedy);
  }
}

export function sendJson(response: ServerResponse, status: number, body: unknown, headers: Record<string, string> = {}): void {
  response
    .writeHead(status, { 'content-type': 'application/json', 'cache-control': 'no-store', ...headers })
    .end(`${JSON.stringify(body)}\n`);
}

export function sendError(response: ServerResponse, error: unknown): void {
  const { code, problem, remedy } = error instanceof UserError ? error : new UserError('failed', messageOf(error));
  const status = error instanceof HttpError ? error.status : STATUS[code];
  // What is left of the body is thrown away. Closing on it instead could reset the connection before the answer is read.
  response.req.resume();
  if (response.headersSent) response.destroy();
  else sendJson(response, status, { error: { code, problem, remedy } }, status === 401 ? { 'www-authenticate': 'Bearer' } : {});
}

export async function readBody(stream: IncomingMessage, limitBytes: number): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > limitBytes) throw new HttpError(413, `The request is over the limit of ${limitBytes} bytes.`, 'Send less.');
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}
