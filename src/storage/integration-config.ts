// Webhooks and scripts, as the user's own config has them.
import * as z from 'zod';
import { REASONS } from '../core/agent/states.ts';
import { TASK_EVENTS } from '../core/work/events.ts';
import { WEBHOOK_EVENTS, WEBHOOK_FORMATS } from '../core/views/webhooks.ts';

const oneOf = (values: readonly string[]) => ({ error: `must be one of ${values.join(', ')}` });
const flag = z.boolean({ error: 'must be true or false, without quotes' }).default(false);

function wholeNumber(min: number, max: number, unit = '') {
  const error = `must be a whole number${unit} from ${min} to ${max}`;
  return z.int({ error }).min(min, { error }).max(max, { error });
}

const timeout = (fallback: number) => wholeNumber(100, 600_000, ' of milliseconds').default(fallback);

const isWebAddress = (text: string): boolean =>
  /^https?:\/\//.test(text) && URL.canParse(text) && !new URL(text).username && !new URL(text).password;

export const webhookSchema = z.strictObject({
  url: z
    .string({ error: 'must be a URL in quotes' })
    .refine(isWebAddress, { error: 'must be an http or https URL, with no user name in it' }),
  events: z.array(z.enum(WEBHOOK_EVENTS, oneOf(WEBHOOK_EVENTS))).default(['needs-you', 'run:finished']),
  format: z.enum(WEBHOOK_FORMATS, oneOf(WEBHOOK_FORMATS)).default('json'),
  secret: z.string().min(1).optional(),
  token: z
    .string()
    .regex(/^[!-~]+$/, { error: 'must be one word' })
    .optional(),
  include_text: flag,
  timeout: timeout(10_000),
  reminders: wholeNumber(0, 20).default(3),
  remind_after: wholeNumber(100, 86_400_000, ' of milliseconds').default(15 * 60_000),
});
export type WebhookConfig = z.infer<typeof webhookSchema>;

const commandError = { error: 'must be a list of the program and its arguments, such as ["/path/to/script"]' };

export const scriptSchema = z.strictObject({
  command: z.array(z.string(), commandError).min(1, commandError),
  reasons: z.array(z.enum(REASONS, oneOf(REASONS))).optional(),
  events: z.array(z.enum(TASK_EVENTS, oneOf(TASK_EVENTS))).optional(),
  counts: z.array(z.int({ error: 'must be a whole number from 1' }).min(1)).optional(),
  replace: flag,
  timeout: timeout(30_000),
});
export type ScriptConfig = z.infer<typeof scriptSchema>;
