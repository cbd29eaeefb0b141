// The stored shape of a task's record in the ledger.
import * as z from 'zod';
import { OUTCOMES, type Task } from '../core/work/task.ts';
import { originSchema } from './origin-format.ts';
import { changesSchema, checkSchema, runWorkSchema } from './run-format.ts';
import { candidateSchema, factOf, reasonSchema } from './verdict-format.ts';

const text = z.string();
const number = z.number();
const flag = z.boolean().optional();

const ownerSchema = z.union([factOf(['backlog'], {}), factOf(['run', 'agent', 'coordinator', 'review'], { id: text })]);

const why = reasonSchema.optional();

const ownPhaseSchema = z.discriminatedUnion('is', [
  z.object({ is: z.literal('waiting'), why }),
  z.object({ is: z.literal('preparing'), start: z.object({ base: text, commit: text.optional() }).optional() }),
  z.object({ is: z.literal('sent') }),
  z.object({ is: z.literal('working') }),
  z.object({ is: z.literal('verifying'), candidate: text, why }),
  z.object({ is: z.literal('reviewing'), candidate: text }),
  z.object({ is: z.literal('merging'), candidate: text }),
  z.object({ is: z.literal('held'), candidate: text, why: reasonSchema }),
  z.object({ is: z.literal('ended'), outcome: z.enum(OUTCOMES), why }),
]);

const parkedSchema = z.object({
  is: z.literal('parked'),
  on: z.enum(['answer', 'usage-limit']),
  cli: text,
  since: number,
  resumes: ownPhaseSchema,
});

const periodSchema = z.looseObject({
  agent: text,
  cli: text,
  from: number,
  to: number.optional(),
  logs: z.array(text),
  input: number,
  output: number,
  isCounted: flag,
});

// The schema is loose, so that fields added by a later release of the same format survive while this release is the owner.
export const taskSchema: z.ZodType<Task> = z.looseObject({
  id: text,
  headline: text,
  text,
  file: text.optional(),
  from: text,
  requester: text,
  agent: text.optional(),
  parent: text.optional(),
  handOff: z.object({ first: text, round: number, agentsInRound: z.array(text) }).optional(),
  after: z.array(text),
  check: checkSchema.optional(),
  maxAttempts: number.optional(),
  tokenBudget: number.optional(),
  mayChangeTests: flag,
  origin: originSchema.optional(),
  attempts: z.array(
    z.looseObject({
      startedAt: number,
      endedAt: number.optional(),
      candidates: z.array(candidateSchema),
    }),
  ),
  attemptsBeforeRetry: number.optional(),
  periods: z.array(periodSchema),
  folder: text.optional(),
  changes: changesSchema.optional(),
  testsAtStart: z.object({ head: text, stamps: z.record(text, text) }).optional(),
  run: runWorkSchema.optional(),
  denied: z.array(text).optional(),
  trials: z.array(text).optional(),
  owner: ownerSchema,
  phase: z.union([ownPhaseSchema, parkedSchema]),
  createdAt: number,
  since: number,
  dismissed: flag,
  isReviewed: flag,
  revision: z
    .object({
      text,
      file: text,
      run: text.optional(),
      start: z.object({ base: text, commit: text }).optional(),
      before: text.optional(),
      after: text.optional(),
    })
    .optional(),
  beforeRejection: ownPhaseSchema.optional(),
  isUnannounced: flag,
  finishesMesh: text.optional(),
});
