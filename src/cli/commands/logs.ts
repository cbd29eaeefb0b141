import { setTimeout as delay } from 'node:timers/promises';
import { UserError } from '../../core/errors.ts';
import { COMPONENTS, logLine, LogReader } from '../../storage/log.ts';
import { untilInterrupted, warn, workspaceHere } from '../session.ts';

const FOLLOW_MS = 250;

export async function run({ component, lines, follow }: { component?: string; lines: number; follow?: boolean }): Promise<void> {
  if (component !== undefined && !COMPONENTS.some((known) => known === component)) {
    throw new UserError('usage', `There is no component "${component}".`, `Use one of ${COMPONENTS.join(', ')}.`);
  }
  const reader = new LogReader(workspaceHere());
  const next = async (): Promise<string[]> =>
    (await reader.read()).filter((entry) => !component || entry.component === component).map(logLine);
  const first = await next();
  for (const line of first.slice(Math.max(0, first.length - lines))) console.log(line);
  if (!follow) {
    if (first.length === 0) warn('Nothing has been logged yet.');
    return;
  }
  const { signal } = untilInterrupted();
  while (!signal.aborted) {
    for (const line of await next()) console.log(line);
    await delay(FOLLOW_MS);
  }
}
