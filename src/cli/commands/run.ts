// The `tx run` commands.
import { resolve } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { listRuns } from '../../api/task-lookup.ts';
import { UserError } from '../../core/errors.ts';
import { oneLine } from '../../core/text.ts';
import { planText } from '../../core/views/run-plan.ts';
import type { RunView } from '../../core/views/run-view.ts';
import { runSentence, taskTotalOf } from '../../core/views/run-words.ts';
import type { Snapshot } from '../../core/views/snapshot.ts';
import { optionsToReuse, optionWords } from '../../core/work/run-options.ts';
import { noRun, type RunAction, type RunRequest } from '../../core/work/run-requests.ts';
import { whileAwake } from '../../system/keep-awake.ts';
import { plainCallerOf, refuseAgents } from '../caller.ts';
import { ask, freshState, printJson, untilInterrupted, warn, warnOfProblems, workspaceHere } from '../session.ts';
import { liveView } from '../views/agents.ts';
import { runListText, runText } from '../views/run.ts';

const POLL_MS = 100;
/** A supervisor that has gone may have a successor on its way, such as an editor window that takes over. */
const SUCCESSOR_WAIT_MS = 1000;

interface Options {
  check?: string;
  into?: string;
  agents?: number;
  cli?: string[];
  model?: string;
  allow?: string[];
  sandbox?: boolean;
  network?: boolean;
  writable?: string[];
  readable?: string[];
  keepEnv?: string[];
  setup?: string;
  copy?: string[];
  review?: string | true;
  reviewConfidence?: number;
  until?: Pick<RunRequest, 'endsAt' | 'endsAfterMs'>;
  fresh?: boolean;
  budget?: number;
  taskBudget?: number;
  taskTime?: number;
  attempts?: number;
  checkTimeout?: number;
  evenIfFailing?: boolean;
  mayChangeTests?: boolean;
  dryRun?: boolean;
  watch?: boolean;
  json?: boolean;
  keepAlive?: boolean;
}

function sandboxOf({ sandbox, network, writable, readable, keepEnv }: Options): RunRequest['sandbox'] {
  if (sandbox === false && (network ?? writable ?? readable ?? keepEnv))
    throw new UserError(
      'usage',
      'With --no-sandbox there is nothing to open.',
      'Leave it out, or leave out what opens the sandbox.',
    );
  const whole = (paths: string[] | undefined): string[] | undefined => paths?.map((path) => resolve(path));
  return sandbox !== false && { network, writable: whole(writable), readable: whole(readable), keptVariables: keepEnv };
}

async function requestOf(options: Options): Promise<RunRequest> {
  const { check, agents, model, allow, setup, copy, review, reviewConfidence } = options;
  if (copy?.includes('')) throw new UserError('usage', 'A --copy is empty.', 'Give it a path, such as .env.');
  return {
    ...(await plainCallerOf(workspaceHere())),
    cwd: process.cwd(),
    check,
    agents,
    model,
    allow,
    sandbox: sandboxOf(options),
    setup,
    copy,
    reviewConfidence,
    reviewCli: review === true ? '' : review,
    branch: options.into,
    clis: options.cli,
    ...options.until,
    tokenBudget: options.budget,
    taskTokenBudget: options.taskBudget,
    taskTimeMs: options.taskTime,
    maxAttempts: options.attempts,
    checkTimeoutMs: options.checkTimeout,
    mayChangeTests: options.mayChangeTests,
    mayStartFailing: options.evenIfFailing,
  };
}

/** Fills in what the person has left out from the project's last run, and says so. */
async function withRemembered(given: RunRequest, { fresh }: Options): Promise<RunRequest> {
  const remembered = fresh ? null : await ask((client) => client.call('rememberedRunOptions', {}));
  const reused = optionsToReuse(remembered ?? {}, given);
  const request = { ...given, ...reused };
  if (request.reviewConfidence !== undefined && request.reviewCli === undefined)
    throw new UserError('usage', '--review-confidence is for a review.', 'Add --review.');
  const words = optionWords(reused);
  const where = request.cwd === given.cwd ? '' : `, in ${request.cwd}`;
  if (words || where) warn(`As in the last run${where}: ${words} (--fresh leaves these out)`);
  return request;
}

async function runOnce(isReached: (run: RunView) => boolean): Promise<RunView> {
  for (; ; await delay(POLL_MS)) {
    const { run } = await ask((client) => client.state());
    if (!run) throw noRun();
    if (isReached(run)) return run;
  }
}

/** Shows the run until it is over, or the person has seen enough. Like any command, it starts a supervisor if there is none. */
async function watch(isOver: (run: RunView | undefined) => boolean, json = false): Promise<Snapshot | undefined> {
  const { signal } = untilInterrupted();
  const over = new AbortController();
  const inPlace = process.stdout.isTTY && !json;
  const render = (snapshot: Snapshot, now: number): string =>
    json ? JSON.stringify(snapshot.run ?? null) : runText(snapshot, now);
  const view = liveView(render, inPlace);
  const ending = AbortSignal.any([signal, over.signal]);
  let last: Snapshot | undefined;
  const show = (snapshot: Snapshot): void => {
    if (last) return;
    view.show(snapshot);
    if (!isOver(snapshot.run)) return;
    last = snapshot;
    over.abort();
  };
  try {
    while (!ending.aborted) {
      await ask((client) => client.watch(show, ending));
      // The delay rejects only when the watching is over.
      await delay(SUCCESSOR_WAIT_MS, undefined, { signal: ending }).catch(() => {});
    }
  } finally {
    view.close();
  }
  if (last && inPlace) console.log(runText(last, Date.now()));
  return last;
}

async function watchToEnd(json?: boolean): Promise<void> {
  const { run } = (await watch((each) => (each?.status ?? 'ended') === 'ended', json)) ?? {};
  if (run && run.counts.done + run.counts.cancelled + run.counts.rejected < taskTotalOf(run)) process.exitCode = 1;
}

export async function start(options: Options): Promise<void> {
  const { dryRun, json } = options;
  if (!dryRun) await refuseAgents('start a run');
  const request = await withRemembered(await requestOf(options), options);
  if (dryRun) {
    const plan = await ask((client) => client.call('planRun', request));
    return json ? printJson(plan) : console.log(planText(plan));
  }
  const { plan } = await ask((client) => client.call('startRun', request));
  if (plan.unlanded?.length) warn(`Not landed yet, and carried over: ${plan.unlanded.join(', ')}`);
  for (const warning of plan.warnings) warn(warning);
  if (process.stderr.isTTY) console.error('The check first runs on the starting commit. If you leave now, the run goes on.');
  const run = await runOnce(({ status, reason }) => status !== 'starting' && (reason !== 'not-started' || status === 'ended'));
  if (run.reason === 'not-started') throw new UserError('failed', `The run did not start, and no token was spent. ${run.detail}`);
  for (const note of run.notes) warn(note);
  if (options.watch) return watchToEnd(json);
  if (json) return printJson(run);
  console.log(oneLine(runSentence(run), 500));
  console.log('It goes on without this terminal. "tx run status --watch" follows it, and "tx report" says what it did.');
}

export async function status({ watch: watches, json, keepAlive }: Options): Promise<void> {
  if (keepAlive) {
    await whileAwake(process.env, () => watch((run) => !run?.isLive));
    return;
  }
  const snapshot = await freshState();
  if (!snapshot.run) throw noRun();
  if (watches) return watchToEnd(json);
  warnOfProblems(snapshot);
  if (json) printJson(snapshot.run);
  else console.log(runText(snapshot, Date.now()));
}

export async function list({ json }: Options): Promise<void> {
  const runs = await ask(listRuns);
  if (json) printJson(runs);
  else console.log(runListText(runs));
}

export async function act(action: RunAction): Promise<void> {
  await refuseAgents(`${action} a run`);
  console.log(oneLine(await ask((client) => client.call('actOnRun', { action })), 500));
  if (action !== 'stop') return;
  const run = await runOnce((each) => each.status !== 'running');
  if (run.status === 'paused') throw new UserError('failed', `The run could not be ended. ${run.detail}`, '→ tx run stop');
  console.log(oneLine(runSentence(run), 500));
}
