// The API on a loopback port. It is a client of the owner, so it answers the same whoever that is.
import { timingSafeEqual } from 'node:crypto';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { codeOf, messageOf, UserError } from '../core/errors.ts';
import { digest } from '../storage/workspace.ts';
import { attempt } from '../system/files.ts';
import type { Client } from './client.ts';
import { HttpError, readBody, sendError, sendJson } from './http.ts';
import { PORT_ACTIONS } from './port-actions.ts';
import { answerRead, READ_PATHS, readFor } from './port-reads.ts';

const BODY_LIMIT_BYTES = 1024 * 1024;
const CONNECTION_LIMIT = 200;
const LOOPBACK = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;

/** Returns why a request is refused, if it is. A web page can reach a loopback port, directly or by rebinding its own name to it. */
function refusal(request: IncomingMessage, token: string | undefined): HttpError | undefined {
  const { authorization = '', host = '', origin } = request.headers;
  if (token) {
    const matches = timingSafeEqual(Buffer.from(digest(authorization, 64)), Buffer.from(digest(`Bearer ${token}`, 64)));
    return matches ? undefined : new HttpError(401, 'Send TX_API_TOKEN as "Authorization: Bearer <token>".');
  }
  const local = LOOPBACK.test(host) && (origin === undefined || origin === `http://${host}`);
  return local
    ? undefined
    : new HttpError(403, 'Without TX_API_TOKEN, only requests from this machine and from no other origin are answered.');
}

async function route(client: Client, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const token = client.workspace.env.TX_API_TOKEN;
  const refused = refusal(request, token);
  if (refused) throw refused;
  const url = attempt(() => new URL(request.url ?? '/', 'http://localhost'));
  const path = url && attempt(() => decodeURIComponent(url.pathname));
  if (!url || path === undefined) throw new UserError('usage', 'The path is malformed.', 'Percent-encode it.');
  const read = readFor(path);
  const [pattern, action] = PORT_ACTIONS.find(([each]) => each.test(path)) ?? [];
  if (!read && !action && (token || request.method === 'GET'))
    throw new UserError('not-found', 'There is no such route.', `Try ${READ_PATHS.join(', ')}.`);
  const methods = [...(read || !action ? ['GET'] : []), ...(action ? ['POST'] : [])];
  if (!methods.includes(request.method ?? '')) {
    response.setHeader('allow', methods.join(', '));
    throw new HttpError(405, `This route takes only ${methods.join(' and ')}.`);
  }
  if (read && request.method === 'GET') return answerRead(read, client, url, response, Boolean(token));
  if (!token)
    throw new HttpError(
      403,
      'Without TX_API_TOKEN this port is read-only.',
      'Set it where the port is opened, and send it as a bearer token.',
    );
  sendJson(
    response,
    200,
    await action?.(client, await readBody(request, BODY_LIMIT_BYTES), ...(pattern?.exec(path)?.slice(1) ?? [])),
  );
}

export async function openPort(client: Client, port: number): Promise<Server> {
  const server = createServer(
    (request, response) => void route(client, request, response).catch((error: unknown) => sendError(response, error)),
  );
  server.maxConnections = CONNECTION_LIMIT;
  try {
    await new Promise<void>((resolve, reject) => server.once('error', reject).listen(port, '127.0.0.1', resolve));
  } catch (error) {
    const problem =
      codeOf(error) === 'EADDRINUSE' ? `Port ${port} is in use.` : `Cannot listen on port ${port}: ${messageOf(error)}.`;
    throw new UserError('failed', problem, 'Choose another with --port, or txSquirrel.port.');
  }
  return server;
}
