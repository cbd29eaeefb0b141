// The stored shapes of a run's record in the ledger, and of its part in a task's.
import * as z from 'zod';
import { LIMITS, PAUSE_CAUSES, type Run, RUN_STATUSES } from '../core/runs/run.ts';
import { RUN_STAGES, type RunWork } from '../core/tasks/run-work.ts';
import { CONFLICT_KINDS } from '../core/worktrees/conflicts.ts';
import { reviewSchema } from './coord-format.ts';

const text = z.string();
const texts = z.array(text);
const number = z.number();
const flag = z.boolean().optional();

export const checkSchema = z.looseObject({
  command: text,
  source: z.enum(['person', 'user-config', 'workspace']),
  path: text.optional(),
  timeoutMs: number.optional(),
  folder: text.optional(),
  isOfRun: flag,
});

const conflictSchema = z.union([
  z.looseObject({
    paths: texts,
    kind: z.enum(CONFLICT_KINDS),
    theirs: text.optional(),
    yours: text.optional(),
    stamp: text.optional(),
  }),
  // Release 40b99d3 has stored only the path.
  text.transform((path) => ({ paths: [path], kind: 'markers' as const })),
]);

const keptSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('files'), folder: text, files: texts, count: number, notKept: texts }),
  z.object({ kind: z.enum(['left-behind', 'after-report']), branch: text }),
  z.object({ kind: z.literal('worktree'), folder: text, why: text }),
]);

export const runWorkSchema: z.ZodType<RunWork> = z.looseObject({
  id: text,
  stage: z.enum(RUN_STAGES),
  agent: text,
  cli: text,
  branch: text,
  base: text,
  commit: text.optional(),
  committedReport: text.optional(),
  leftOut: texts.optional(),
  conflicts: z.array(conflictSchema).optional(),
  review: reviewSchema.optional(),
  reviewedReport: text.optional(),
  merged: text.optional(),
  hasUnsavedWork: flag,
  maxAttempts: number.optional(),
  tokenBudget: number.optional(),
  clockFrom: number,
  wait: z.object({ for: z.enum(['answer', 'usage-limit']), cli: text, since: number }).optional(),
  mayFinish: flag,
  restores: number,
  questions: texts.optional(),
  remarks: texts.optional(),
  kept: z.array(keptSchema).optional(),
  priceUsd: number.optional(),
});

export const runSchema: z.ZodType<Run> = z.looseObject({
  id: text,
  branch: text,
  agents: number,
  clis: texts,
  model: text.optional(),
  allow: texts,
  check: checkSchema,
  copy: texts,
  setup: text.optional(),
  copyFolder: text.optional(),
  setupFolder: text.optional(),
  review: z.object({ cli: text, confidence: number }).optional(),
  tokenBudget: number.optional(),
  endsAt: number.optional(),
  taskTokenBudget: number.optional(),
  taskTimeMs: number,
  maxAttempts: number.optional(),
  mayStartFailing: flag,
  socket: text,
  path: text,
  author: z.object({ name: text, email: text }),
  start: text,
  tip: text,
  isTipChecked: z.boolean(),
  landing: z.object({ task: text, commit: text }).optional(),
  absentTasks: texts.optional(),
  hasMergeWorktree: z.boolean(),
  status: z.enum(RUN_STATUSES),
  pauseCause: z.enum(PAUSE_CAUSES).optional(),
  limit: z.enum(LIMITS).optional(),
  detail: text.optional(),
  failures: z.array(z.object({ cli: text.optional(), kind: text, tasks: texts })),
  notes: texts,
  startedAt: number,
  since: number,
  isUnannounced: flag,
  isReportRead: flag,
});
