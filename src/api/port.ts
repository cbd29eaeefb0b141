// The API on a loopback port. It is a client of the owner, so it answers the same whoever that is.
import { timingSafeEqual } from 'node:crypto';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { codeOf, messageOf, UserError } from '../core/errors.ts';
import { digest } from '../storage/workspace.ts';
import { attempt } from '../system/files.ts';
import type { Client } from './client.ts';
import { HttpError, readBody, sendError, sendJson } from './http.ts';
import { lanesOf } from './lanes.ts';
import { PORT_ACTIONS } from './port-actions.ts';
import { findTask, listTasks } from './task-lookup.ts';

const FULL_SCAN_LIMIT_MS = 5000;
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

async function healthRoute(client: Client, _query: URLSearchParams, response: ServerResponse): Promise<void> {
  const snapshot = await client
    .state(FULL_SCAN_LIMIT_MS)
    .catch((error: unknown) => Promise.reject(new UserError('unreachable', messageOf(error))));
  const { tmux, owner, agents, notices, coordination } = snapshot;
  const problems = notices.flatMap(({ kind, text }) => (kind === 'problem' ? text : []));
  sendJson(response, 200, {
    status: problems.length > 0 ? 'degraded' : 'ok',
    owner,
    tmux,
    store: coordination?.store,
    agents: agents.length,
    problems,
  });
}

/** The pipe passes a slow reader's pace on to the owner, which keeps only its place. */
async function eventsRoute(client: Client, _query: URLSearchParams, response: ServerResponse): Promise<void> {
  const closed = new AbortController();
  response.on('close', () => closed.abort());
  const events = await client.events(response.req.headers['last-event-id']?.toString(), closed.signal);
  response.writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-store' });
  events
    .on('error', () => {})
    .on('close', () => response.end())
    .pipe(response);
}

type Read = (client: Client, query: URLSearchParams, response: ServerResponse) => Promise<void>;

const READS: Record<string, Read> = {
  '/health': healthRoute,
  '/api/state': async (client, _, response) => sendJson(response, 200, await client.state()),
  '/api/snapshot': snapshotRoute,
  '/api/events': eventsRoute,
  '/api/tasks': async (client, query, response) =>
    sendJson(response, 200, await listTasks(client, { archived: query.get('all') === '1' })),
  '/metrics': async (client, _, response) => {
    const text = await client.call('metrics', {});
    response.writeHead(200, { 'content-type': 'text/plain; version=0.0.4; charset=utf-8' }).end(text);
  },
};

function readFor(path: string): Read | undefined {
  const id = /^\/api\/tasks\/([^/]+)$/.exec(path)?.[1];
  if (id !== undefined) return async (client, _, response) => sendJson(response, 200, await findTask(client, id));
  return Object.hasOwn(READS, path) ? READS[path] : undefined;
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
    throw new UserError('not-found', 'There is no such route.', `Try ${Object.keys(READS).join(', ')}.`);
  const methods = [...(read || !action ? ['GET'] : []), ...(action ? ['POST'] : [])];
  if (!methods.includes(request.method ?? '')) {
    response.setHeader('allow', methods.join(', '));
    throw new HttpError(405, `This route takes only ${methods.join(' and ')}.`);
  }
  if (read && request.method === 'GET') return read(client, url.searchParams, response);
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
