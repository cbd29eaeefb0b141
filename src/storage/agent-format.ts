// The stored shape of an agent's record in the ledger.
import * as z from 'zod';
import type { Agent } from '../core/agent/agent.ts';
import { ENDINGS, REASONS, STATES } from '../core/agent/states.ts';

const text = z.string();
const time = z.number();

export const chainSchema = z.object({ hops: z.number(), since: time });

export const transitionSchema = z.object({
  from: z.enum(STATES).nullable(),
  to: z.enum(STATES),
  at: time,
  reason: z.enum(REASONS).optional(),
  note: text.optional(),
  aside: z.boolean().optional(),
});

// The schema is loose, so that fields added by a later release of the same format survive while this release is the owner.
export const openingsSchema = z.object({
  network: z.boolean(),
  writable: z.array(text),
  readable: z.array(text),
  keptVariables: z.array(text),
});

export const agentSchema: z.ZodType<Agent> = z.looseObject({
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
      byReset: z.boolean().optional(),
      model: text.optional(),
      permissionMode: text.optional(),
      bounds: z
        .object({ mayEdit: z.boolean(), checks: z.array(text), rules: z.array(text), sandbox: openingsSchema.optional() })
        .optional(),
    })
    .optional(),
  process: z.object({ pid: z.number(), birth: text, started: z.boolean().optional() }).optional(),
  ended: z.enum(['exited', 'crashed', 'vanished', 'stopped']).optional(),
  wasLostWithServer: z.union([text, z.literal(false)]).optional(),
  folder: text.optional(),
  conversation: text.optional(),
  log: text.optional(),
  enlisted: z.boolean(),
  paused: z.boolean(),
  state: z.enum(STATES),
  reason: z.enum(REASONS).optional(),
  since: time,
  lastActivity: time,
  history: z.array(transitionSchema),
  task: z
    .object({
      id: text,
      headline: text,
      requester: text,
      startedAt: time,
      isInCheck: z.boolean().optional(),
      isForgotten: z.boolean().optional(),
    })
    .optional(),
  awaits: z.array(z.object({ id: text, alias: text.optional(), kind: z.enum(['ask', 'delegated']), on: text, since: time })),
  completing: z.boolean(),
  fault: z.object({ reason: z.enum(['chronic', 'undeliverable', 'reported']), at: time, detail: text.optional() }).optional(),
  distractionCount: z.number(),
  nudges: z.number(),
  nudgedAt: time.optional(),
  interruptedAt: time.optional(),
  stopTurnAt: time.optional(),
  episode: time.optional(),
  quietSince: time.optional(),
  closedAt: time.optional(),
  limitHandled: time.optional(),
  lastTurn: z
    .looseObject({
      key: text,
      endedAt: time,
      ending: z.enum([...ENDINGS, 'interrupted']),
      gist: text,
      question: text.optional(),
      isRead: z.boolean(),
      isDismissed: z.boolean(),
      isPastReminding: z.boolean(),
    })
    .optional(),
  workTurnAt: time.optional(),
  wasRemindedHowToAsk: z.boolean().optional(),
  wakeUps: z.array(z.object({ id: text, setAt: time, at: time, repeatsUntil: time.optional() })).optional(),
  intent: z
    .object({
      id: text,
      kind: z.enum(['message', 'nudge', 'resume']),
      text,
      at: time,
      token: text,
      birth: text,
      marks: z.record(text, z.number()),
      mayGoElsewhere: z.boolean().optional(),
      pasted: z.boolean(),
      resubmitted: z.boolean(),
      turnSeen: z.boolean(),
    })
    .optional(),
  lastTyped: text.optional(),
  metadata: z.record(text, z.unknown()).optional(),
  coordinating: z.enum(['active', 'waiting']).optional(),
  chain: chainSchema.optional(),
});
