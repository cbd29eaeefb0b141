// The routes on the owner's socket. Only this user can reach it, so there is no other check of who calls.
import type { IncomingMessage, ServerResponse } from 'node:http';
import { UserError } from '../core/errors.ts';
import { attempt } from '../system/files.ts';
import { CALLS, type Calls } from './call-table.ts';
import { readBody, sendError, sendJson } from './http.ts';
import { PROTOCOL_HEADER, PROTOCOL_VERSION, type Service, SOCKET_HEADER } from './service.ts';
import { streamSnapshots } from './snapshot-stream.ts';

const BODY_LIMIT_BYTES = 32 * 1024 * 1024;

async function route(service: Service, request: IncomingMessage, response: ServerResponse): Promise<void> {
  response.setHeader(PROTOCOL_HEADER, PROTOCOL_VERSION);
  const version = Number(request.headers[PROTOCOL_HEADER] ?? PROTOCOL_VERSION);
  // Only an older client shows these words. A newer one has its own.
  if (version !== PROTOCOL_VERSION) {
    throw new UserError(
      'refused',
      `The supervisor (pid ${process.pid}) is of a newer release: it speaks protocol ${PROTOCOL_VERSION}, not ${version}.`,
      'Update tx and the extension, and then start this again or reload this window.',
    );
  }
  const socket = request.headers[SOCKET_HEADER];
  const body = await readBody(request, BODY_LIMIT_BYTES);
  await service.ready(typeof socket === 'string' ? decodeURIComponent(socket) : undefined);
  if (response.destroyed) return;
  const name = request.url?.replace('/api/', '') ?? '';
  if (request.method === 'GET' && name === 'state') return sendJson(response, 200, service.snapshot());
  if (request.method === 'GET' && name === 'watch') return streamSnapshots(service, response);
  if (request.method === 'GET' && name === 'events')
    return service.events.stream(response, request.headers['last-event-id']?.toString());
  if (request.method !== 'POST' || !Object.hasOwn(CALLS, name))
    throw new UserError('not-found', `The supervisor (pid ${process.pid}) does not know "${name}".`);
  const { data, error } = CALLS[name as keyof Calls].argument.safeParse(attempt(() => JSON.parse(body)));
  if (error) throw new UserError('usage', `The request for "${name}" is malformed: ${error.issues[0]?.message}.`);
  sendJson(response, 200, await service.calls[name as keyof Calls](data as never));
}

export function answer(service: Service, request: IncomingMessage, response: ServerResponse): void {
  route(service, request, response).catch((error: unknown) => sendError(response, error));
}
