// The routes on the owner's socket. Only this user can reach it, so there is no other check of who calls.
import type { IncomingMessage, ServerResponse } from 'node:http';
import { ACTION_NAMES } from '../actions/table.ts';
import type { Proposal } from '../core/agent/proposals.ts';
import { STATES } from '../core/agent/states.ts';
import { UserError } from '../core/errors.ts';
import { COORDINATOR_ACTIONS } from '../core/requests.ts';
import { RUN_ACTIONS } from '../core/runs/requests.ts';
import { attempt } from '../system/files.ts';
import { readBody, sendError, sendJson } from './http.ts';
import { type Calls, DELTA_HEADER, PROTOCOL_HEADER, PROTOCOL_VERSION, type Service, SOCKET_HEADER } from './service.ts';
import { streamSnapshots } from './snapshot-stream.ts';
import * as z from 'zod';
import { TASK_ACTIONS } from '../core/tasks/requests.ts';
import { taskSettingsShape } from './task-settings.ts';

const BODY_LIMIT_BYTES = 32 * 1024 * 1024;

const target = z.object({ target: z.string() });
const caller = z.object({ env: z.record(z.string(), z.string()), socket: z.string() });
const metadata = z.record(z.string(), z.unknown()).optional();
const message = z.object({ id: z.string() });
const shellCommand = z.string().max(10_000);
const preparation = { copy: z.array(z.string().min(1)).optional(), setup: shellCommand.optional() };
const taskSettings = z.object({
  ...taskSettingsShape,
  check: z.object({ command: shellCommand, path: z.string().optional() }).nullable().optional(),
  checkTimeoutMs: z
    .number()
    .positive()
    .max(7 * 86_400_000)
    .optional(),
});

const count = z.int().min(0).optional();
const runRequest = caller.extend({
  ...preparation,
  cwd: z.string().optional(),
  branch: z.string().optional(),
  agents: z.int().min(1).optional(),
  clis: z.array(z.string()).min(1).optional(),
  model: z.string().optional(),
  allow: z.array(z.string()).optional(),
  check: shellCommand.optional(),
  checkTimeoutMs: taskSettings.shape.checkTimeoutMs,
  reviewCli: z.string().optional(),
  reviewConfidence: z.number().min(0).max(1).optional(),
  tokenBudget: count,
  endsAt: z.number().optional(),
  taskTokenBudget: count,
  taskTimeMs: z.number().positive().optional(),
  maxAttempts: taskSettings.shape.maxAttempts,
  mayStartFailing: z.boolean().optional(),
});

const ARGUMENTS: { [Name in keyof Calls]: z.ZodType<Parameters<Calls[Name]>[0]> } = {
  look: z.object({ wait: z.boolean() }),
  act: target.extend({ action: z.enum(ACTION_NAMES), confirmed: z.boolean(), episode: z.string().optional() }),
  spawn: caller.extend({
    ...preparation,
    mesh: z.string(),
    agent: z.string().optional(),
    cli: z.string().optional(),
    task: z.string().optional(),
    newInstance: z.boolean().optional(),
    worktree: z.boolean().optional(),
    model: z.string().optional(),
    permissionMode: z.string().optional(),
  }),
  explain: target,
  history: target,
  declare: z.discriminatedUnion('kind', [
    target.extend({ kind: z.literal('agent'), session: z.string(), socket: z.string() }),
    target.extend({
      kind: z.literal('state'),
      state: z.enum(STATES),
      note: z.string().optional(),
      waitingFor: z.string().optional(),
      metadata,
    }),
    target.extend({ kind: z.literal('task'), id: z.string(), text: z.string(), metadata }),
    target.extend({ kind: z.literal('activity') }),
  ]),
  metrics: z.object({}),
  peek: target,
  answer: target.extend({
    key: z.string().regex(/^[1-9]$/),
    prompt: z.object({
      pid: z.number(),
      subject: z.string(),
      text: z.array(z.string()),
      choices: z.array(z.object({ key: z.string(), label: z.string() })),
      // It is only compared with what the agent shows now.
      proposal: z.custom<Proposal>().optional(),
    }),
  }),
  markRead: target,
  mail: target,
  intake: message.extend({ awaitsTyping: z.boolean().optional() }),
  retry: message,
  discard: message,
  coordinate: z.object({}),
  coordinator: caller.extend({ action: z.enum(COORDINATOR_ACTIONS), id: z.string(), heir: z.string().optional() }),
  addTask: taskSettings.extend({ id: z.string().optional(), text: z.string() }),
  addTaskFile: taskSettings.extend({ file: z.string(), text: z.string() }),
  planRun: runRequest,
  startRun: runRequest,
  actOnRun: z.object({ action: z.enum(RUN_ACTIONS) }),
  actOnTask: taskSettings.extend({ action: z.enum(TASK_ACTIONS), id: z.string() }),
  tasks: z.object({}),
  task: z.object({ id: z.string(), measure: z.boolean() }),
  tasksSince: z.object({ since: z.number() }),
  checkCommands: z.object({}),
  approveCommands: z.object({ commands: z.array(z.string()) }),
  clean: z.object({ remove: z.array(z.string()) }),
  yield: z.object({}),
};

async function route(service: Service, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const version = request.headers[PROTOCOL_HEADER] ?? PROTOCOL_VERSION;
  if (version !== PROTOCOL_VERSION) {
    throw new UserError(
      'refused',
      `The supervisor (pid ${process.pid}) speaks protocol ${PROTOCOL_VERSION}, not ${String(version)}.`,
      'Update both to one release, and restart it.',
    );
  }
  const socket = request.headers[SOCKET_HEADER];
  const body = await readBody(request, BODY_LIMIT_BYTES);
  await service.ready(typeof socket === 'string' ? decodeURIComponent(socket) : undefined);
  if (response.destroyed) return;
  const name = request.url?.replace('/api/', '') ?? '';
  if (request.method === 'GET' && name === 'state') return sendJson(response, 200, service.snapshot());
  if (request.method === 'GET' && name === 'watch') return streamSnapshots(service, response, DELTA_HEADER in request.headers);
  if (request.method === 'GET' && name === 'events')
    return service.events.stream(response, request.headers['last-event-id']?.toString());
  if (request.method !== 'POST' || !Object.hasOwn(ARGUMENTS, name)) {
    throw new UserError(
      'not-found',
      `The supervisor (pid ${process.pid}) does not know "${name}".`,
      'It may be an older release; restart it.',
    );
  }
  const { data, error } = ARGUMENTS[name as keyof Calls].safeParse(attempt(() => JSON.parse(body)));
  if (error) throw new UserError('usage', `The request for "${name}" is malformed: ${error.issues[0]?.message}.`);
  sendJson(response, 200, await service.calls[name as keyof Calls](data as never));
}

export function answer(service: Service, request: IncomingMessage, response: ServerResponse): void {
  route(service, request, response).catch((error: unknown) => sendError(response, error));
}
