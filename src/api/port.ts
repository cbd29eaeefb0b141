// The API on a loopback port. It is a client of the owner, so it answers the same whoever that is.
import { timingSafeEqual } from 'node:crypto';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { codeOf, messageOf, UserError } from '../core/errors.ts';
import { digest } from '../storage/workspace.ts';
import type { Client } from './client.ts';
import { sendError, sendJson } from './http.ts';
import { lanesOf } from './lanes.ts';

const FULL_SCAN_LIMIT_MS = 5000;
const LOOPBACK = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;

/** A web page can reach a loopback port, directly or by rebinding its own name to it. */
function refusal(request: IncomingMessage, token: string | undefined): [status: number, problem: string] | undefined {
  const { authorization = '', host = '', origin } = request.headers;
  if (token) {
    const matches = timingSafeEqual(Buffer.from(digest(authorization, 64)), Buffer.from(digest(`Bearer ${token}`, 64)));
    return matches ? undefined : [401, 'Send TX_API_TOKEN as "Authorization: Bearer <token>".'];
  }
  const local = LOOPBACK.test(host) && (origin === undefined || origin === `http://${host}`);
  return local
    ? undefined
    : [403, 'Without TX_API_TOKEN, only requests from this machine and from no other origin are answered.'];
}

async function snapshotRoute(client: Client, query: URLSearchParams, response: ServerResponse): Promise<void> {
  let kind = 'cached';
  if (query.get('mode') === 'full' || query.get('full') === '1') {
    kind = await client.call('look', { wait: true }, FULL_SCAN_LIMIT_MS).then(
      () => 'full',
      () => 'cached-fallback',
    );
  } else if (query.get('refresh') === '1') {
    await client.call('look', { wait: false });
  }
  sendJson(response, 200, lanesOf(await client.state()), { 'x-consensus-snapshot': kind });
}

async function route(client: Client, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const refused = refusal(request, client.workspace.env.TX_API_TOKEN);
  if (refused) return sendError(response, new UserError('refused', refused[1]), refused[0]);
  if (request.method !== 'GET') return sendError(response, new UserError('refused', 'Only GET is served on this port.'), 405);
  const { pathname, searchParams } = new URL(request.url ?? '/', 'http://localhost');
  if (pathname === '/api/state') return sendJson(response, 200, await client.state());
  if (pathname === '/api/snapshot') return snapshotRoute(client, searchParams, response);
  throw new UserError('not-found', 'There is no such route.', 'Try /api/state or /api/snapshot.');
}

export async function openPort(client: Client, port: number): Promise<Server> {
  const server = createServer(
    (request, response) => void route(client, request, response).catch((error: unknown) => sendError(response, error)),
  );
  try {
    await new Promise<void>((resolve, reject) => server.once('error', reject).listen(port, '127.0.0.1', resolve));
  } catch (error) {
    const problem =
      codeOf(error) === 'EADDRINUSE' ? `Port ${port} is in use.` : `Cannot listen on port ${port}: ${messageOf(error)}.`;
    throw new UserError('failed', problem, 'Choose another with --port.');
  }
  return server;
}
