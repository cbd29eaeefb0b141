// The stored shape of where a task was taken from.
import * as z from 'zod';

export const originSchema = z.looseObject({ file: z.string() });
