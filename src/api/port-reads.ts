// The routes of the port that only read. They answer through a `Reply`, which alone decides how much the caller is shown.
import type { IncomingMessage, ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { messageOf, UserError } from '../core/errors.ts';
import { parseObject } from '../core/json.ts';
import { type DocumentKind, publicPartOf } from '../core/views/public.ts';
import type { Client } from './client.ts';
import { sendJson } from './http.ts';
import { lanesOf } from './lanes.ts';
import { findTask, listTasks } from './task-lookup.ts';

const FULL_SCAN_LIMIT_MS = 5000;
const DATA = 'data: ';

const publicLine = (line: string): string =>
  line.startsWith(DATA) ? DATA + JSON.stringify(publicPartOf('event', parseObject(line.slice(DATA.length)) ?? {})) : line;

async function* publicEvents(chunks: AsyncIterable<string>): AsyncIterable<string> {
  let unfinished = '';
  for await (const chunk of chunks) {
    const lines = (unfinished + chunk).split('\n');
    unfinished = lines.pop() ?? '';
    yield lines.map((line) => `${publicLine(line)}\n`).join('');
  }
}

class Reply {
  constructor(
    private readonly response: ServerResponse,
    private readonly hasToken: boolean,
  ) {}

  json(kind: DocumentKind, document: unknown, headers?: Record<string, string>): void {
    sendJson(this.response, 200, this.hasToken ? document : publicPartOf(kind, document), headers);
  }

  /** The labels of metrics are only states and names, so everyone gets the same. */
  metrics(text: string): void {
    this.response.writeHead(200, { 'content-type': 'text/plain; version=0.0.4; charset=utf-8' }).end(text);
  }

  /** The pipe passes a slow reader's pace on to the owner, which keeps only its place. */
  async events(open: (lastId: string | undefined, closed: AbortSignal) => Promise<IncomingMessage>): Promise<void> {
    const { response } = this;
    const closed = new AbortController();
    response.on('close', () => closed.abort());
    const events = await open(response.req.headers['last-event-id']?.toString(), closed.signal);
    response.writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-store' });
    const shown = this.hasToken ? events : publicEvents(events.setEncoding('utf8'));
    // A stream ends only by breaking off, when its reader or the owner goes.
    await pipeline(shown, response, { end: false }).catch(() => {});
    response.end();
  }
}

type Read = (client: Client, query: URLSearchParams, reply: Reply) => Promise<void>;

const snapshotRoute: Read = async (client, query, reply) => {
  let kind = 'cached';
  if (query.get('mode') === 'full' || query.get('full') === '1') {
    kind = await client.call('look', { wait: true }, FULL_SCAN_LIMIT_MS).then(
      () => 'full',
      () => 'cached-fallback',
    );
  } else if (query.get('refresh') === '1') {
    await client.call('look', { wait: false });
  }
  reply.json('lanes', lanesOf(await client.state()), { 'x-consensus-snapshot': kind });
};

const healthRoute: Read = async (client, _, reply) => {
  const snapshot = await client
    .state(FULL_SCAN_LIMIT_MS)
    .catch((error: unknown) => Promise.reject(new UserError('unreachable', messageOf(error))));
  const { tmux, owner, agents, notices, coordination } = snapshot;
  const problems = notices.flatMap(({ kind, text }) => (kind === 'problem' ? text : []));
  reply.json('health', {
    status: problems.length > 0 ? 'degraded' : 'ok',
    owner,
    tmux,
    store: coordination?.store,
    agents: agents.length,
    problems,
  });
};

const READS: Record<string, Read> = {
  '/health': healthRoute,
  '/api/state': async (client, _, reply) => reply.json('state', await client.state()),
  '/api/snapshot': snapshotRoute,
  '/api/events': (client, _, reply) => reply.events((lastId, closed) => client.events(lastId, closed)),
  '/api/tasks': async (client, query, reply) =>
    reply.json('task', await listTasks(client, { archived: query.get('all') === '1' })),
  '/metrics': async (client, _, reply) => reply.metrics(await client.call('metrics', {})),
};

export const READ_PATHS = Object.keys(READS);

export function readFor(path: string): Read | undefined {
  const id = /^\/api\/tasks\/([^/]+)$/.exec(path)?.[1];
  if (id !== undefined) return async (client, _, reply) => reply.json('task', await findTask(client, id));
  return Object.hasOwn(READS, path) ? READS[path] : undefined;
}

/** An error can quote a file or a message, so without a token only its code is passed on. */
function publicError(error: unknown): UserError {
  const code = error instanceof UserError ? error.code : 'failed';
  if (code === 'not-found') return new UserError(code, 'There is no such task.', 'GET /api/tasks lists them.');
  const problem = code === 'unreachable' ? 'No supervisor answers.' : 'The request has failed.';
  return new UserError(code, problem, 'Run "tx doctor" in the workspace.');
}

export async function answerRead(
  read: Read,
  client: Client,
  url: URL,
  response: ServerResponse,
  hasToken: boolean,
): Promise<void> {
  try {
    await read(client, url.searchParams, new Reply(response, hasToken));
  } catch (error) {
    throw hasToken ? error : publicError(error);
  }
}
