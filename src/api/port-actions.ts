// The routes of the port that change something. None answers a dialog, and none chooses a program, a command or an environment.
import * as z from 'zod';
import { ACTION_NAMES } from '../actions/table.ts';
import { callerOf } from '../adapters/environment.ts';
import { UserError } from '../core/errors.ts';
import { PERSON, resolveAll } from '../core/messages/address.ts';
import type { Outcome } from '../core/requests.ts';
import { TASK_ACTIONS } from '../core/work/requests.ts';
import { loadConfig } from '../storage/config.ts';
import { writeMessage } from '../storage/outgoing.ts';
import { attempt } from '../system/files.ts';
import { openTaskSettings, shortText } from './call-table.ts';
import type { Client } from './client.ts';

type Handler = (client: Client, body: string, ...parts: string[]) => Promise<unknown>;

function parse<T>(schema: z.ZodType<T>, body: string): T {
  const value: unknown = body.trim() === '' ? {} : attempt(() => JSON.parse(body));
  if (value === undefined) throw new UserError('usage', 'The body is not JSON.', 'Send one JSON object.');
  const { data, error } = schema.safeParse(value);
  if (error)
    throw new UserError(
      'usage',
      `The body is malformed: ${[error.issues[0]?.path.join('.'), error.issues[0]?.message].filter(Boolean).join(': ')}.`,
    );
  return data;
}

/** If nothing at all was done, that is an error, so that a caller need only look at the status. */
function requireSuccess<T extends { outcomes: Outcome[] }>(result: T): T {
  if (result.outcomes.some(({ ok }) => ok)) return result;
  throw new UserError('refused', result.outcomes.map(({ text }) => text).join(' '));
}

const messageSchema = z.strictObject({
  to: shortText.optional(),
  text: z.string().trim().min(1),
  type: shortText.optional(),
  replyTo: shortText.optional(),
  headline: shortText.optional(),
});
const actSchema = z.strictObject({ confirmed: z.boolean().optional(), episode: shortText.optional() });
const spawnSchema = z.strictObject({
  mesh: shortText,
  agent: shortText.optional(),
  cli: shortText.optional(),
  task: z.string().min(1).optional(),
  newInstance: z.boolean().optional(),
  worktree: z.boolean().optional(),
});

const taskSettingsSchema = z.strictObject(openTaskSettings.shape);
const newTaskSchema = taskSettingsSchema.extend({ text: z.string(), id: shortText.optional() });

const send: Handler = async (client, body) => {
  const { to, text, replyTo, headline, type = replyTo ? 'ask-response' : 'update' } = parse(messageSchema, body);
  if (to === undefined && replyTo === undefined)
    throw new UserError('usage', 'The message has no recipient.', 'Give "to" or "replyTo".');
  const { agents } = await client.state();
  const header = { to, from: PERSON, type, status: type === 'task' ? 'start' : undefined, 'in-reply-to': replyTo, headline };
  const id = writeMessage(client.workspace, header, text, {
    byPerson: true,
    limitBytes: loadConfig(client.workspace).policy.maxMessageBytes,
  });
  const view = await client.call('intake', { id });
  if (view?.delivery !== 'failed' && view?.delivery !== 'discarded') return view ?? { id };
  // This throws the error that says whether the address is unknown or ambiguous.
  if (to !== undefined) resolveAll(agents, to);
  throw new UserError('refused', `Not delivered: ${view.reason}`);
};

const revisionSchema = taskSettingsSchema.extend({ text: z.string() });

export const PORT_ACTIONS: [RegExp, Handler][] = [
  [
    new RegExp(`^/api/agents/(.+)/(${ACTION_NAMES.join('|')})$`),
    async (client, body, target = '', action) => {
      const { confirmed = false, episode } = parse(actSchema, body);
      return requireSuccess({
        outcomes: await client.call('act', { action: z.enum(ACTION_NAMES).parse(action), target, confirmed, episode }),
      });
    },
  ],
  [
    /^\/api\/spawn$/,
    async (client, body) =>
      requireSuccess(await client.call('spawn', { ...parse(spawnSchema, body), ...callerOf(client.workspace.env) })),
  ],
  [/^\/api\/messages$/, send],
  [/^\/api\/tasks$/, (client, body) => client.call('addTask', parse(newTaskSchema, body))],
  [
    new RegExp(`^/api/tasks/([^/]+)/(${TASK_ACTIONS.join('|')})$`),
    async (client, body, id = '', action) =>
      requireSuccess({
        outcomes: [
          await client.call('actOnTask', {
            ...parse(action === 'revise' ? revisionSchema : taskSettingsSchema, body),
            action: z.enum(TASK_ACTIONS).parse(action),
            id,
          }),
        ],
      }),
  ],
  [
    /^\/api\/messages\/([^/]+)\/(retry|discard)$/,
    (client, _, id = '', action) => client.call(action === 'retry' ? 'retry' : 'discard', { id }),
  ],
  [
    /^\/api\/coordinators\/(.+)\/signal$/,
    async (client, _, id = '') => ({
      outcomes: [await client.call('coordinator', { action: 'signal', id, ...callerOf(client.workspace.env) })],
    }),
  ],
];
