// The ledger is JSON Lines: a header, then one line for each set of changes. A line counts whole or not at all.
import * as z from 'zod';
import type { Json } from '../core/json.ts';
import type { Mesh } from '../core/mesh/mesh.ts';
import { type Delivery, DELIVERY_STATES } from '../core/messages/message.ts';
import { agentSchema, chainSchema } from './agent-format.ts';
import { changeSchema, coordinatorSchema, relaySchema, reviewSchema, writerSchema } from './coord-format.ts';
import { runSchema } from './run-format.ts';
import { taskSchema } from './task-format.ts';

const text = z.string();
const time = z.number();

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
  aboutTask: text.optional(),
  answers: text.optional(),
  question: z.object({ id: text, headline: text }).optional(),
  chain: chainSchema.optional(),
  state: z.enum(DELIVERY_STATES),
  reason: text.optional(),
  since: time,
  attempts: z.number(),
  retryAt: time.optional(),
  refused: z.boolean().optional(),
  wasRetried: z.boolean().optional(),
  unread: z.boolean().optional(),
});

/** What a message file held when it was last read. One that is older than the ledger has none of this. */
const fileSchema = z.object({
  size: z.number().optional(),
  hash: text.optional(),
  /** `words` and `fingerprints` are described in `fingerprints.ts`. */
  words: text.optional(),
  fingerprints: z.array(text).optional(),
  /** The first delivery that was made of it. */
  delivery: text.optional(),
  /** Whether a checkout or a backup brought the file. */
  history: z.boolean().optional(),
});
export type KnownFile = z.infer<typeof fileSchema>;

const names = z.array(text);

const meshSchema: z.ZodType<Mesh> = z.looseObject({
  name: text,
  description: text.optional(),
  persistent: z.boolean(),
  agents: z.array(
    z.looseObject({ name: text, cli: text.optional(), model: text.optional(), prompt: text.optional(), task: text.optional() }),
  ),
  entryPoint: text,
  completionAgent: text.optional(),
  routing: z.record(text, z.record(text, z.record(text, text))),
  coordinators: names.optional(),
  sharesWorktree: z.boolean().optional(),
  reviewLoop: z
    .looseObject({
      implementers: names,
      validators: names,
      productOwner: text.optional(),
      confidence: z.number(),
      consensus: z.number(),
      maxRounds: z.number(),
    })
    .optional(),
});

/** In a table's changes, `null` removes the entry. */
const table = <T>(schema: z.ZodType<T>) => z.array(z.tuple([text, schema.nullable()])).optional();

export const changesSchema = z.object({
  agents: table(agentSchema),
  deliveries: table(deliverySchema),
  files: table(fileSchema),
  tasks: table(taskSchema),
  run: table(runSchema),
  /** When a person approved each command of the workspace's config. */
  approvals: table(time),
  coordinators: table(coordinatorSchema),
  outbox: table(changeSchema),
  writer: table(writerSchema),
  reviews: table(reviewSchema),
  relays: table(relaySchema),
  /** When each webhook was told of each notice that still stands. */
  told: table(time),
  /**
   * `meshes` and `settings` are copies of files in the workspace. A release that does not know them drops them, and they are
   * made again.
   */
  meshes: table(meshSchema),
  settings: table(z.record(text, z.unknown())),
  sequence: z.number().optional(),
});
export type Changes = z.infer<typeof changesSchema>;

type Row = [table: string, key: string, row: unknown];

/** Returns a line's rows, which are not checked, or undefined if the line is not a set of changes at all. */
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
