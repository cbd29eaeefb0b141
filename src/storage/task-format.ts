// The stored shape of a task's record in the ledger.
import * as z from 'zod';
import { CHECK_OUTCOMES, type Task, TASK_CAUSES, TASK_STATUSES } from '../core/tasks/task.ts';
import { checkSchema, runWorkSchema } from './run-format.ts';

const text = z.string();
const number = z.number();
const flag = z.boolean().optional();

const reportSchema = z.looseObject({
  id: text,
  at: number,
  type: text,
  status: text,
  headline: text,
  text,
  file: text.optional(),
  to: text.optional(),
  requester: text.optional(),
  confidence: number.optional(),
});

const checkResultSchema = z.looseObject({
  command: text,
  outcome: z.enum(CHECK_OUTCOMES),
  summary: text,
  tail: text,
  file: text.optional(),
  durationMs: number,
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

const changesSchema = z.looseObject({
  branch: text,
  before: text,
  after: text.optional(),
  files: z.array(z.object({ path: text, change: z.enum(['added', 'modified', 'deleted']) })).optional(),
  count: number.optional(),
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
  attempts: z.array(
    z.looseObject({
      startedAt: number,
      endedAt: number.optional(),
      report: reportSchema.optional(),
      check: checkResultSchema.optional(),
      refusal: text.optional(),
    }),
  ),
  attemptsBeforeRetry: number.optional(),
  periods: z.array(periodSchema),
  folder: text.optional(),
  changes: changesSchema.optional(),
  run: runWorkSchema.optional(),
  denied: z.array(text).optional(),
  status: z.enum(TASK_STATUSES),
  cause: z.enum(TASK_CAUSES).optional(),
  detail: text.optional(),
  createdAt: number,
  since: number,
  isSent: flag,
  dismissed: flag,
  isUnannounced: flag,
  finishesMesh: text.optional(),
});
