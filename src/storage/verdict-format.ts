// The stored shapes of the facts about work: candidates, their verdicts, and the reasons for a task's phase.
import * as z from 'zod';
import { REASONS, STATES } from '../core/agent/states.ts';
import { CHECK_OUTCOMES } from '../core/check.ts';
import type { Candidate } from '../core/work/candidate.ts';
import { CANCELLERS, CLI_FAULTS, HOLD_CAUSES, type Reason, RUN_LIMITS, TASK_CAUSES } from '../core/work/reason.ts';
import { CONFLICT_KINDS } from '../core/worktrees/conflicts.ts';

const text = z.string();
const maybeText = text.optional();
const number = z.number();

export const testCountsSchema = z.object({ passed: number, failed: number });

export const checkResultSchema = z.looseObject({
  command: text,
  outcome: z.enum(CHECK_OUTCOMES),
  summary: text,
  tail: text,
  file: maybeText,
  durationMs: number,
  isFlaky: z.boolean().optional(),
  tests: testCountsSchema.optional(),
});

export const conflictsSchema = z.array(
  z.looseObject({ paths: z.array(text), kind: z.enum(CONFLICT_KINDS), theirs: maybeText, yours: maybeText, stamp: maybeText }),
);

const withheldSchema = z.discriminatedUnion('why', [
  z.object({ path: text, why: z.literal('secret'), source: text }),
  z.object({ path: text, why: z.literal('link') }),
]);

const strandedSchema = z.object({ path: text, kind: z.enum(['submodule', 'repository', 'name']), isIgnored: z.boolean() });

export const factOf = <const Kinds extends readonly string[], Shape extends z.ZodRawShape>(kinds: Kinds, shape: Shape) =>
  z.object({ ...shape, kind: z.enum(kinds) });

const weaknessSchema = z.discriminatedUnion('kind', [
  factOf(['deleted-tests', 'skipped-tests'], { path: text, names: z.array(text) }),
  factOf(['stops-tests', 'changed-assertions'], { path: text }),
  factOf(['check-file'], { path: text, part: maybeText }),
  factOf(['fewer-tests', 'hidden-failures'], { before: number, after: number }),
]);

const extraSchema = z.discriminatedUnion('kind', [
  factOf(['large'], { path: text, bytes: number }),
  factOf(['generated', 'agent-rights', 'ci-rights'], { path: text }),
]);

const verdictOf = <Gate extends string, Shape extends z.ZodRawShape>(gate: Gate, shape: Shape) =>
  z.object({ ...shape, gate: z.literal(gate), outcome: z.enum(CHECK_OUTCOMES), commit: maybeText });

const verdictSchema = z.discriminatedUnion('gate', [
  verdictOf('stranded', { work: strandedSchema, folder: text }),
  verdictOf('withheld', { files: z.array(withheldSchema) }),
  verdictOf('unresolved', { conflicts: conflictsSchema }),
  verdictOf('check', { result: checkResultSchema, changedTests: z.array(text).optional() }),
  verdictOf('any-work', {}),
  verdictOf('only-work', { extras: z.array(extraSchema), diff: maybeText }),
  verdictOf('check-strength', { weaknesses: z.array(weaknessSchema), diff: maybeText }),
  verdictOf('earlier-tests', { paths: z.array(text), ran: checkResultSchema.optional(), diff: maybeText }),
  verdictOf('shows-change', { ran: checkResultSchema }),
  verdictOf('review', { reviewer: text, score: number, needed: number, note: text, file: maybeText }),
  verdictOf('merge', { branch: text, conflicts: conflictsSchema }),
  verdictOf('merged-check', { branch: text, isAlone: z.boolean(), result: checkResultSchema }),
  verdictOf('recorded', { text }),
]);

export const candidateSchema: z.ZodType<Candidate> = z.looseObject({
  report: z.looseObject({
    id: text,
    at: number,
    type: text,
    status: text,
    headline: text,
    text,
    file: maybeText,
    to: maybeText,
    requester: maybeText,
    confidence: number.optional(),
  }),
  work: z.object({ run: text, base: text, commit: text }).optional(),
  verdicts: z.array(verdictSchema),
  wasHeld: z.boolean().optional(),
});

export const outsideCauseSchema = z.discriminatedUnion('kind', [
  factOf(CLI_FAULTS, { cli: text, said: maybeText }),
  factOf(['setup'], { result: checkResultSchema }),
  factOf(['git'], { error: text }),
]);

export const absentWorkSchema = z.object({ task: text, earlier: text, branch: text, commit: maybeText, itsBranch: maybeText });

export const notCarriedSchema = z.union([z.object({ conflicts: z.array(text) }), z.object({ result: checkResultSchema })]);

export const reasonSchema: z.ZodType<Reason> = z.discriminatedUnion('kind', [
  factOf(['reported', 'check-not-run', 'stranded', 'check-not-approved'], {}),
  factOf(['out-of-attempts'], { attempts: number, cause: z.enum(TASK_CAUSES) }),
  factOf(['held'], { cause: z.enum(HOLD_CAUSES) }),
  factOf(['earlier-held', 'waits-for-held'], { task: text }),
  factOf(['taken-off'], { task: text, fault: z.enum(['conflict', 'check']), position: number }),
  factOf(['rejected'], { branch: maybeText, others: z.array(text).optional(), revert: maybeText, holder: maybeText }),
  factOf(['budget'], { used: number, budget: number }),
  factOf(['rounds'], { limit: number, to: text }),
  factOf(['undelivered', 'no-review'], { problem: text }),
  factOf(['discarded', 'not-held', 'agent-stopped', 'disk-full', 'no-report'], {}),
  factOf(['earlier-task'], { task: text, outcome: text }),
  factOf(['agent-lost', 'stuck'], {
    agent: text,
    seen: z.object({ state: z.enum(STATES), reason: z.enum(REASONS).optional() }).optional(),
  }),
  factOf(['restores'], { times: number }),
  factOf(['time'], { limitMs: number }),
  factOf(['outside', 'waits-for-outside'], { cause: outsideCauseSchema }),
  factOf(['cancelled'], { by: z.enum(CANCELLERS) }),
  factOf(['not-carried'], { why: notCarriedSchema }),
  factOf(['run-limit'], { limit: z.enum(RUN_LIMITS) }),
  factOf(['absent-work'], { absent: absentWorkSchema }),
  factOf(['recorded'], { cause: z.enum(TASK_CAUSES).optional(), text }),
]);
