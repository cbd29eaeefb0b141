// Stores the last time that the clock was set back. Agents' logs keep their old times, so every later supervisor needs to know.
import { join } from 'node:path';
import type { ClockStep } from '../core/clock-step.ts';
import { attempt, readBounded, writeAtomic } from '../system/files.ts';
import type { Workspace } from './workspace.ts';
import * as z from 'zod';

const VERSION = 1;
const schema = z.object({ version: z.literal(VERSION), at: z.number(), byMs: z.number() });

const pathOf = (workspace: Workspace): string => join(workspace.private, 'clock.json');

export const readClockStep = (workspace: Workspace): ClockStep | undefined =>
  attempt(() => schema.parse(JSON.parse(String(readBounded(pathOf(workspace), 1024)))));

export function writeClockStep(workspace: Workspace, { at, byMs }: ClockStep): void {
  writeAtomic(pathOf(workspace), `${JSON.stringify({ version: VERSION, at, byMs })}\n`, { mode: 0o600 });
}
