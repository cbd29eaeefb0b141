// Turns what has been typed into the run's form into a request, by the rules of `tx run`, and back.
import { relative, resolve } from 'node:path';
import { confidence, endOfRun, integer, names, timeLimit, tokenCount, variableNames } from '../cli/option-values.ts';
import { messageOf, UserError } from '../core/errors.ts';
import { RUN_FIELDS, type RunFieldName, type RunFormValues } from '../core/views/run-form.ts';
import type { RunRequest } from '../core/work/run-requests.ts';
import type { RunOptions } from '../core/work/run-options.ts';

/** `root` is what a relative path starts from. No shell has expanded a `~`, so that needs `home`. */
export function optionsOf(
  values: RunFormValues,
  { root, home = '~' }: { root: string; home?: string },
): Omit<RunRequest, 'env' | 'socket'> {
  const read = <T>(name: RunFieldName, parse: (text: string) => T): T | undefined => {
    const text = values[name]?.trim();
    try {
      return text ? parse(text) : undefined;
    } catch (error) {
      throw new UserError('usage', `${RUN_FIELDS[name].label} (${RUN_FIELDS[name].flag}):`, messageOf(error));
    }
  };
  const lines = (text: string): string[] => text.split('\n').flatMap((line) => line.trim() || []);
  const paths = (text: string): string[] =>
    lines(text).map((path) =>
      resolve(
        root,
        path.replace(/^~(?=\/|$)/, () => home),
      ),
    );
  const isOn = (name: RunFieldName): boolean => Boolean(values[name]);
  const openings = {
    network: isOn('network'),
    writable: read('writable', paths) ?? [],
    readable: read('readable', paths) ?? [],
    keptVariables: read('keptVariables', (text) => variableNames(names(text).join(','))) ?? [],
  };
  const reviewCli = read('reviewer', String);
  return {
    check: read('check', String),
    setup: read('setup', String),
    branch: read('branch', String),
    agents: read('agents', integer(1, 200)),
    clis: read('clis', names),
    model: read('model', String),
    copy: read('copy', lines),
    sandbox: !isOn('noSandbox') && openings,
    allow: read('allow', lines),
    ...read('until', endOfRun),
    tokenBudget: read('tokenBudget', tokenCount),
    taskTokenBudget: read('taskTokenBudget', tokenCount),
    taskTimeMs: read('taskTime', timeLimit),
    maxAttempts: read('attempts', integer(1, 100)),
    checkTimeoutMs: read('checkTimeout', timeLimit),
    reviewCli,
    reviewConfidence: reviewCli === undefined ? undefined : read('reviewConfidence', confidence),
    cwd: read('cwd', paths)?.[0],
    mayChangeTests: isOn('mayChangeTests'),
    mayStartFailing: isOn('mayStartFailing'),
  };
}

function lengthText(ms: number | undefined): string | undefined {
  if (ms === undefined) return undefined;
  if (ms % 3_600_000 === 0) return `${ms / 3_600_000}h`;
  return ms % 60_000 === 0 ? `${ms / 60_000}m` : `${ms / 1000}s`;
}

export function valuesOf(options: RunOptions, root: string): RunFormValues {
  const { check, setup, branch, model, sandbox, reviewCli, clis, endsAt, cwd } = options;
  const openings = sandbox || {};
  const on = (isOn: boolean | undefined): string | undefined => (isOn ? 'on' : undefined);
  return {
    check,
    setup,
    branch,
    agents: options.agents?.toString(),
    clis: clis?.join(','),
    model,
    copy: options.copy?.join('\n'),
    network: on(openings.network),
    writable: openings.writable?.join('\n'),
    readable: openings.readable?.join('\n'),
    keptVariables: openings.keptVariables?.join('\n'),
    allow: options.allow?.join('\n'),
    noSandbox: on(sandbox === false),
    until: lengthText(options.endsAfterMs) ?? (endsAt === undefined ? undefined : new Date(endsAt).toTimeString().slice(0, 5)),
    tokenBudget: options.tokenBudget?.toString(),
    taskTokenBudget: options.taskTokenBudget?.toString(),
    taskTime: lengthText(options.taskTimeMs),
    attempts: options.maxAttempts?.toString(),
    checkTimeout: lengthText(options.checkTimeoutMs),
    reviewer: reviewCli === '' ? clis?.at(-1) : reviewCli,
    reviewConfidence: options.reviewConfidence?.toString(),
    cwd: cwd && relative(root, cwd),
  };
}
