// A CLI that is told to ignore a project's settings ignores its instructions too, so they are added to the briefing.
import { join } from 'node:path';
import { attempt, readBounded } from '../system/files.ts';
import type { LaunchRequest } from './cli.ts';

/** The briefing is one argument of a program, which Linux limits to 128 KiB. */
const LIMIT_BYTES = 80 * 1024;

/** They are read from the person's checkout, so what one task has written there does not instruct the next. */
export function briefingWithInstructions({ briefing, project }: LaunchRequest, names: readonly string[]): string {
  for (const name of names) {
    const text = attempt(() => readBounded(join(project, name), LIMIT_BYTES, { follow: true })?.toString());
    if (text)
      return `${briefing}\n\nThe project's instructions, from ${name}. Read any file that they name after "@".\n\n${text.replaceAll('\0', '')}`;
  }
  return briefing;
}
