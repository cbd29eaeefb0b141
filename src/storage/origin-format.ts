// The stored shape of where a task was taken from.
import * as z from 'zod';
import { ITEM_KINDS, type Origin } from '../core/backlog/origin.ts';

const flag = z.boolean().optional();

export const originSchema: z.ZodType<Origin> = z.looseObject({
  file: z.string(),
  line: z.number(),
  headings: z.array(z.string()),
  parent: z.string().optional(),
  issue: z.looseObject({ number: z.number(), url: z.string().optional() }).optional(),
  kind: z.enum(ITEM_KINDS).optional(),
  isKindChosen: flag,
  digest: z.string(),
  mayChangeTests: flag,
  isClosed: flag,
});
