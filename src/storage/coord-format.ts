// The stored shapes of coordination: request files, and its tables in the ledger.
import * as z from 'zod';
import type { Board, Numbered } from '../core/coordination/board.ts';
import type { Coordinator } from '../core/coordination/coordinator.ts';
import { FILE_LIMIT, isFileName } from '../core/coordination/retry-request.ts';
import type { Review } from '../core/work/review-record.ts';
import { COORD_VERSION, type Request } from './coord-files.ts';

const text = z.string();
const number = z.number();
const file = text.refine(isFileName, { error: `must be a name of 1 to ${FILE_LIMIT} characters, on one line` });

const request = z.object({ v: z.literal(COORD_VERSION), at: number, agent: text.optional(), coordinator: text.optional() });

export const requestSchema: z.ZodType<Request> = z.discriminatedUnion('op', [
  request.extend({ op: z.literal('wait'), timeoutMs: number.optional() }),
  request.extend({ op: z.literal('got'), ack: text.max(2000).optional() }),
  request.extend({
    op: z.literal('retry'),
    coordinator: text,
    file,
    issues: z.array(text),
    original: text.optional(),
    errorType: text.optional(),
  }),
  request.extend({ op: z.literal('resolve'), file, failed: z.boolean(), note: text.optional() }),
  request.extend({ op: z.literal('spawn'), file: file.optional() }),
  request.extend({ op: z.literal('signal'), coordinator: text }),
  request.extend({ op: z.literal('status') }),
]);

export const boardSchema: z.ZodType<Board> = z.object({
  queue: z.array(text),
  leased: z.array(text),
  signalled: z.boolean(),
  ack: text.optional(),
});

const itemSchema = z.looseObject({
  file: text,
  status: z.enum(['open', 'done', 'failed', 'escalated']),
  asked: number,
  attempts: number,
  key: text.optional(),
  history: z.array(z.object({ attempt: number, agent: text.optional(), status: text, error: text.optional() })),
  question: z.object({ id: text, entry: text }).optional(),
  untold: text.optional(),
});

const leaseSchema = z.looseObject({
  entry: text,
  file: text,
  attempt: number,
  at: number,
  birth: text.optional(),
  worker: z.object({ agent: text.optional(), task: text.optional() }).optional(),
});

export const coordinatorSchema: z.ZodType<Coordinator> = z.looseObject({
  id: text,
  holder: z.enum(['agent', 'script', 'other']).optional(),
  agent: text.optional(),
  conversation: text.optional(),
  begun: z.boolean(),
  board: boardSchema,
  leases: z.array(leaseSchema),
  items: z.array(itemSchema),
  settled: z.array(text),
  offer: z
    .object({
      wait: text,
      event: z.enum(['retry', 'message', 'complete', 'timeout']),
      entries: z.array(text),
      message: text.optional(),
    })
    .optional(),
  announced: text.optional(),
  inherits: z.boolean().optional(),
  iteration: number,
  quietSince: number,
  waitingSince: number.optional(),
  signalledAt: number.optional(),
  ack: z.object({ text, at: number }).optional(),
  wakes: number,
  diedAt: number.optional(),
  movedTo: text.optional(),
});

const change = z.object({ number, at: number });

export const changeSchema: z.ZodType<Numbered> = z.discriminatedUnion('kind', [
  change.extend({ kind: z.literal('hello') }),
  change.extend({ kind: z.enum(['push', 'lease', 'release']), id: text, entry: text }),
  change.extend({ kind: z.literal('settle'), id: text, entry: text, file: text.optional() }),
  change.extend({ kind: z.literal('move'), id: text, to: text }),
  change.extend({ kind: z.enum(['signal', 'clear']), id: text }),
  change.extend({ kind: z.literal('ack'), id: text, ack: text }),
  change.extend({ kind: z.literal('note'), file: text, history: text }),
]);

export const reviewSchema: z.ZodType<Review> = z.looseObject({
  mesh: text,
  task: text,
  phase: z.enum(['implement', 'validate', 'decide', 'escalated']),
  round: number,
  seats: z.array(z.object({ agent: text, task: text, tries: number, score: number.optional(), note: text.optional() })),
  work: text.optional(),
  feedback: text.optional(),
  consensus: number.optional(),
  question: text.optional(),
});

/** This workspace as a writer to a store: its name there, its last change's number, and the last that the store has applied. */
export const writerSchema = z.looseObject({ id: text, numbered: number, applied: number });
export type Writer = z.infer<typeof writerSchema>;

/** A record of something that came from another machine, kept so that a second copy of it is recognised. */
export const relaySchema = z.looseObject({
  at: number,
  host: text,
  envelope: text,
  delivery: text.optional(),
  told: z.boolean().optional(),
});
export type Relay = z.infer<typeof relaySchema>;
