// The settings of a task that any caller may choose. A check's command is not among them.
import * as z from 'zod';

const name = z.string().min(1).max(300);

export const taskSettingsShape = {
  to: name.optional(),
  after: z.array(name).max(1000).optional(),
  maxAttempts: z.int().min(1).max(100).optional(),
  tokenBudget: z.int().min(0).optional(),
};
