// The ledger is JSON Lines: a header, then one line for each set of changes. A line counts whole or not at all.
import * as z from 'zod';
import type { Agent } from '../core/agent.ts';
import type { Json } from '../core/json.ts';
import { DELIVERY_STATES, type Delivery } from '../core/message.ts';
import { REASONS, STATES } from '../core/states.ts';
import { changeSchema, coordinatorSchema, relaySchema, reviewSchema, writerSchema } from './coord-format.ts';

const text = z.string();
const time = z.number();
const chain = z.object({ hops: z.number(), since: time });

export const transitionSchema = z.object({
  from: z.enum(STATES).nullable(),
  to: z.enum(STATES),
  at: time,
  reason: z.enum(REASONS).optional(),
  note: text.optional(),
  aside: z.boolean().optional(),
});

// Loose, so that fields added by a later release of the same version survive a turn of this one as owner.
const agentSchema: z.ZodType<Agent> = z.looseObject({
  id: text,
  mesh: text,
  name: text,
  cli: text,
  place: z.object({ socket: text, server: text, session: text, pane: text }),
  launch: z
    .looseObject({
      template: text,
      cwd: text,
      path: text,
      branch: text.optional(),
      at: time,
      resumed: z.boolean(),
      up: z.boolean(),
      restarts: z.array(time),
      worker: z.boolean().optional(),
    })
    .optional(),
  process: z.object({ pid: z.number(), birth: text, started: z.boolean().optional() }).optional(),
  ended: z.enum(['exited', 'crashed', 'vanished', 'stopped']).optional(),
  conversation: text.optional(),
  log: text.optional(),
  enlisted: z.boolean(),
  paused: z.boolean(),
  state: z.enum(STATES),
  reason: z.enum(REASONS).optional(),
  since: time,
  lastActivity: time,
  history: z.array(transitionSchema),
  task: z.object({ id: text, headline: text, requester: text, startedAt: time }).optional(),
  awaits: z.array(z.object({ id: text, alias: text.optional(), kind: z.enum(['ask', 'delegated']), on: text, since: time })),
  completing: z.boolean(),
  fault: z.object({ reason: z.enum(['chronic', 'undeliverable', 'reported']), at: time, detail: text.optional() }).optional(),
  distractionCount: z.number(),
  nudges: z.number(),
  nudgedAt: time.optional(),
  interruptedAt: time.optional(),
  episode: time.optional(),
  quietSince: time.optional(),
  closedAt: time.optional(),
  limitHandled: time.optional(),
  intent: z
    .object({
      id: text,
      kind: z.enum(['message', 'nudge', 'resume']),
      text,
      at: time,
      token: text,
      birth: text,
      marks: z.record(text, z.number()),
      pasted: z.boolean(),
      resubmitted: z.boolean(),
      turnSeen: z.boolean(),
    })
    .optional(),
  lastTyped: text.optional(),
  metadata: z.record(text, z.unknown()).optional(),
  coordinating: z.enum(['active', 'waiting']).optional(),
  chain: chain.optional(),
});

export const deliverySchema: z.ZodType<Delivery> = z.looseObject({
  id: text,
  alias: text.optional(),
  file: text.optional(),
  from: text,
  to: text,
  type: text,
  status: text.optional(),
  requester: text.optional(),
  inReplyTo: text.optional(),
  confidence: z.number().optional(),
  headline: text,
  vouched: z.boolean(),
  recipient: text.optional(),
  inline: text.optional(),
  sequence: z.number(),
  at: time,
  opensTask: z.boolean(),
  answers: text.optional(),
  chain: chain.optional(),
  state: z.enum(DELIVERY_STATES),
  reason: text.optional(),
  since: time,
  attempts: z.number(),
  retryAt: time.optional(),
  refused: z.boolean().optional(),
  unread: z.boolean().optional(),
});

/** What a message file held when it was taken in. A file that is only history has no fingerprint. */
const fileSchema = z.object({ size: z.number().optional(), hash: text.optional() });
export type KnownFile = z.infer<typeof fileSchema>;

/** `null` removes the entry. */
const table = <T>(schema: z.ZodType<T>) => z.array(z.tuple([text, schema.nullable()])).optional();

export const changesSchema = z.object({
  agents: table(agentSchema),
  deliveries: table(deliverySchema),
  files: table(fileSchema),
  coordinators: table(coordinatorSchema),
  outbox: table(changeSchema),
  writer: table(writerSchema),
  reviews: table(reviewSchema),
  relays: table(relaySchema),
  /** When each webhook was told of each notice that still stands. */
  told: table(time),
  sequence: z.number().optional(),
});
export type Changes = z.infer<typeof changesSchema>;

type Row = [table: string, key: string, row: unknown];

/** A line's rows, which are not checked. Undefined if it is not a set of changes at all. */
export function outlineOf(line: Json | undefined): { rows: Row[]; sequence: number | undefined } | undefined {
  const { sequence, ...tables } = line ?? {};
  if (!line || (sequence !== undefined && typeof sequence !== 'number')) return undefined;
  const rows: Row[] = [];
  for (const [name, entries] of Object.entries(tables)) {
    if (!Object.hasOwn(changesSchema.shape, name)) continue;
    if (!Array.isArray(entries)) return undefined;
    for (const entry of entries) {
      if (!Array.isArray(entry) || entry.length !== 2 || typeof entry[0] !== 'string') return undefined;
      rows.push([name, entry[0], entry[1]]);
    }
  }
  return { rows, sequence };
}

export const headerSchema = z.object({ format: z.literal('tx-ledger'), version: z.number() });
