// The stored shapes of a run's record in the ledger, and of its part in a task's.
import * as z from 'zod';
import { RUN_LIMITS } from '../core/work/reason.ts';
import type { RunWork } from '../core/work/run-work.ts';
import { PAUSE_CAUSES, type Run, RUN_STATUSES } from '../core/work/run.ts';
import { openingsSchema } from './agent-format.ts';
import { reviewSchema } from './coord-format.ts';
import {
  absentWorkSchema,
  checkResultSchema,
  conflictsSchema,
  factOf,
  notCarriedSchema,
  outsideCauseSchema,
  testCountsSchema,
} from './verdict-format.ts';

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

export const changesSchema = z.looseObject({
  branch: text,
  before: text,
  after: text.optional(),
  files: z.array(z.object({ path: text, change: z.enum(['added', 'modified', 'deleted']) })).optional(),
  count: number.optional(),
  lines: z.object({ added: number, removed: number }).optional(),
});

const runOptionsSchema = z.object({
  check: text.optional(),
  branch: text.optional(),
  agents: number.optional(),
  clis: texts.optional(),
  model: text.optional(),
  setup: text.optional(),
  copy: texts.optional(),
  sandbox: z
    .union([
      z.literal(false),
      z.object({ network: z.boolean(), writable: texts, readable: texts, keptVariables: texts }).partial(),
    ])
    .optional(),
  allow: texts.optional(),
  reviewCli: text.optional(),
  reviewConfidence: number.optional(),
  endsAt: number.optional(),
  endsAfterMs: number.optional(),
  tokenBudget: number.optional(),
  taskTokenBudget: number.optional(),
  taskTimeMs: number.optional(),
  maxAttempts: number.optional(),
  checkTimeoutMs: number.optional(),
  cwd: text.optional(),
});

const carriedSchema = z.object({
  commit: text,
  task: text.optional(),
  changes: changesSchema.omit({ branch: true }).optional(),
  why: notCarriedSchema.optional(),
});

const takenOffSchema = z.object({
  task: text,
  branch: text,
  base: text,
  commit: text,
  changes: changesSchema,
  fault: z.enum(['conflict', 'check']).optional(),
});

const rebuiltSchema = z.object({
  from: text,
  start: text.optional(),
  rewritten: z.array(z.object({ task: text, commits: texts, changes: changesSchema, result: checkResultSchema })),
  removal: z
    .object({
      takenOff: z.array(takenOffSchema),
      revert: z.object({ holder: text.optional() }).optional(),
      isChecked: z.boolean(),
    })
    .optional(),
});

const mergeSchema = z.object({
  task: text,
  candidate: text,
  onto: text,
  commit: text,
  conflicts: conflictsSchema,
  checked: z.object({ result: checkResultSchema, ofRun: checkResultSchema.optional(), isRepeat: z.boolean() }).optional(),
  isRefused: flag,
});

const obstacleSchema = z.discriminatedUnion('kind', [
  factOf(['checked-out'], { folder: text }),
  factOf(['needed-by-commit'], { commit: text }),
  factOf(['needed-by-revision'], { task: text }),
  factOf(['check-fails'], { result: checkResultSchema }),
  factOf(['problem'], { problem: text }),
]);

const remarkSchema = z.discriminatedUnion('kind', [
  factOf(['no-change'], {}),
  factOf(['check-files', 'deleted-tests', 'shorter-tests'], { paths: texts }),
  factOf(['recorded'], { text }),
]);

const place = z.object({ branch: text.optional(), commit: text });

const runFactSchema = z.discriminatedUnion('kind', [
  factOf(['disk-full'], {}),
  factOf(['problem'], { problem: text }),
  factOf(['checked-out'], { folder: text }),
  factOf(['moved'], { from: text, to: text.optional(), rescue: text.optional() }),
  factOf(['failures', 'set-aside'], { cause: outsideCauseSchema }),
  factOf(['setup-fails', 'check-fails'], {
    place,
    result: checkResultSchema,
    output: text.optional(),
    command: text.optional(),
    needs: z.enum(['network', 'more']).optional(),
  }),
  factOf(['failed-at-start'], { place }),
  factOf(['absent-work'], { absent: absentWorkSchema }),
  factOf(['not-carried'], { commit: text, task: text.optional(), why: notCarriedSchema, isQueued: z.boolean(), rescue: text }),
]);

const keptSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('files'), folder: text, files: texts, count: number, notKept: texts }),
  z.object({ kind: z.enum(['left-behind', 'after-report', 'revision']), branch: text }),
  z.object({ kind: z.literal('worktree'), folder: text, why: text }),
]);

export const runWorkSchema: z.ZodType<RunWork> = z.looseObject({
  id: text,
  hasWorktree: z.boolean(),
  worktree: text.optional(),
  agent: text,
  cli: text,
  branch: text,
  base: text,
  builtOn: texts.optional(),
  commit: text.optional(),
  leftOut: texts.optional(),
  conflicts: conflictsSchema.optional(),
  review: reviewSchema.optional(),
  reviewedReport: text.optional(),
  merged: text.optional(),
  landedOn: text.optional(),
  mergedBefore: texts.optional(),
  mergedChanges: changesSchema.optional(),
  rejectionOrder: number.optional(),
  notRejected: obstacleSchema.optional(),
  hasUnsavedWork: flag,
  maxAttempts: number.optional(),
  tokenBudget: number.optional(),
  mayChangeTests: flag,
  clockFrom: number,
  mayFinish: flag,
  restores: number,
  questions: texts.optional(),
  remarks: z.array(remarkSchema).optional(),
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
  sandbox: openingsSchema.optional(),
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
  mayChangeTests: flag,
  testPaths: texts.optional(),
  socket: text,
  path: text,
  author: z.object({ name: text, email: text }),
  start: text,
  tip: text,
  base: text.optional(),
  carryOver: z.object({ from: text, commits: texts, outcome: z.array(carriedSchema).optional() }).optional(),
  options: runOptionsSchema.optional(),
  isTipChecked: z.boolean(),
  isTipFailing: flag,
  merges: z.array(mergeSchema).optional(),
  landing: z.object({ task: text, commit: text, rebuilt: rebuiltSchema.optional() }).optional(),
  absentTasks: texts.optional(),
  testCounts: z.array(z.object({ commit: text, tests: testCountsSchema })).optional(),
  reopened: z
    .object({ endedAt: number, isReportRead: flag, latest: text.optional(), limit: z.enum(RUN_LIMITS).optional() })
    .optional(),
  leftTasks: texts.optional(),
  hasMergeWorktree: z.boolean(),
  status: z.enum(RUN_STATUSES),
  pauseCause: z.enum(PAUSE_CAUSES).optional(),
  limit: z.enum(RUN_LIMITS).optional(),
  halt: runFactSchema.optional(),
  failures: z.array(z.object({ cli: text.optional(), kind: text, tasks: texts })),
  spared: texts.optional(),
  notes: z.array(runFactSchema),
  startedAt: number,
  since: number,
  seenAt: number,
  isArchived: flag,
  isUnannounced: flag,
  isReportRead: flag,
});
