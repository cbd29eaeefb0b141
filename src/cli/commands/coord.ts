// `tx coord` and its subcommands.
import { longestWaitSeconds } from '../../adapters/calling-cli.ts';
import { callerOf } from '../../adapters/environment.ts';
import { UserError } from '../../core/errors.ts';
import { FILE_LIMIT, isFileName } from '../../core/coordination/retry-request.ts';
import { oneLine } from '../../core/text.ts';
import type { WaitEvent } from '../../core/coordination/waiting.ts';
import type { Ask, Reply } from '../../storage/coord-files.ts';
import { isGenuine, makeAck, SECRET } from '../../system/signing.ts';
import { identifyCaller } from '../caller.ts';
import { Call } from '../coord-call.ts';
import { ask, printJson, printOutcomes, untilInterrupted, warn, workspaceHere } from '../session.ts';

/** This wait is within every CLI's time limit, and longer than the 5 s for which a supervisor may wait for Redis. */
const REPLY_WAIT_MS = 8000;
/** A command that is not in a sandbox starts a supervisor if none runs, which takes a while on a busy machine. */
const START_WAIT_MS = 32_000;
const SIGNAL_ATTEMPTS = 3;

const noAnswerRemedy = ({ trouble }: Call): string =>
  trouble ?? 'Open this folder in an editor with TX Squirrel, or run "tx serve" in it.';

function checkFile(file: string): string {
  if (isFileName(file)) return file;
  throw new UserError('usage', 'That cannot name a file.', `Give --file 1 to ${FILE_LIMIT} characters, on one line.`);
}

/** Sends one request and prints the reply. Returns undefined if no supervisor has answered, and the request stays stored. */
async function sendRequest(asked: Ask): Promise<Reply | undefined> {
  const call = new Call(await identifyCaller(workspaceHere()), asked);
  const waitMs = Math.min(START_WAIT_MS, longestWaitSeconds(process.env) * 1000);
  const reply = await call.until(() => true, Date.now() + waitMs);
  call.close({ keep: asked.op !== 'status' });
  if (!reply && asked.op === 'status') throw new UserError('failed', 'No supervisor has answered.', noAnswerRemedy(call));
  if (!reply) warn(`The request is stored, but no supervisor has taken it in yet. ${noAnswerRemedy(call)}`);
  else if (reply.text) console.log(oneLine(reply.text, 2000));
  return reply;
}

export async function wait(coordinator: string | undefined, options: { for?: number; timeout?: number }): Promise<void> {
  const { env } = process;
  const waitSeconds = options.for ?? longestWaitSeconds(env);
  const { signal } = untilInterrupted();
  const timeoutMs = options.timeout === undefined ? undefined : options.timeout * 1000;
  const call = new Call(await identifyCaller(workspaceHere()), { op: 'wait', coordinator, timeoutMs });
  const startedAt = Date.now();
  // However short the wait is, an event that is already there is printed.
  if (!(await call.until(() => true, startedAt + REPLY_WAIT_MS, signal)) && !signal.aborted)
    warn(`No supervisor has answered. ${noAnswerRemedy(call)}`);
  const reply = await call.until(({ event }) => event, startedAt + waitSeconds * 1000, signal);
  if (!reply?.event) {
    call.close({ keep: false });
    const next = 'Nothing yet. Run this again, or end your turn: you will be woken.';
    const again: WaitEvent = { event: 'again', coordinator: call.reply?.coordinator ?? coordinator, next };
    if (signal.aborted) process.exitCode = 130;
    else console.log(JSON.stringify(again));
    return;
  }
  // Only what has really been printed is confirmed.
  const failure = await new Promise((resolve) => process.stdout.write(`${JSON.stringify(reply.event)}\n`, resolve));
  if (failure) return call.close({ keep: false });
  const mustSign = reply.event.event === 'complete' && env[SECRET];
  call.confirm(mustSign ? makeAck(reply.coordinator ?? '', reply.iteration ?? 0, Date.now(), env[SECRET]) : undefined);
}

export async function retry(
  coordinator: string,
  options: { file: string; issue: string[]; agent?: string; errorType?: string },
): Promise<void> {
  const issues = options.issue.filter((issue) => issue.trim() !== '');
  if (issues.length === 0) throw new UserError('usage', 'The issue is empty.', 'Say what is wrong: --issue "..."');
  await sendRequest({
    op: 'retry',
    coordinator,
    file: checkFile(options.file),
    issues,
    original: options.agent,
    errorType: options.errorType,
  });
}

export async function resolve(
  coordinator: string | undefined,
  { file, failed = false, note }: { file: string; failed?: boolean; note?: string },
): Promise<void> {
  await sendRequest({ op: 'resolve', coordinator, file: checkFile(file), failed, note });
}

export async function spawn(coordinator: string | undefined, { file }: { file?: string }): Promise<void> {
  await sendRequest({ op: 'spawn', coordinator, file: file === undefined ? undefined : checkFile(file) });
}

export async function signal(coordinator: string, { timeout }: { timeout: number }): Promise<void> {
  const workspace = workspaceHere();
  const secret = workspace.env[SECRET];
  const isAcknowledged = ({ ack, coordinator: id = '' }: Reply): boolean =>
    ack !== undefined && (secret ? isGenuine(ack.text, id, secret) : ack.trusted);
  for (let attempt = 1; ; attempt += 1) {
    const call = new Call(await identifyCaller(workspace), { op: 'signal', coordinator });
    const startedAt = Date.now();
    await call.until(() => true, startedAt + REPLY_WAIT_MS);
    const reply = await call.until(isAcknowledged, startedAt + (timeout * 1000) / SIGNAL_ATTEMPTS);
    const isLast = attempt === SIGNAL_ATTEMPTS;
    call.close({ keep: isLast });
    if (reply) return console.log(`${reply.coordinator}: acknowledged${secret ? ', and the signature is right' : ''}.`);
    if (!isLast) continue;
    if (!call.reply)
      throw new UserError('failed', 'The signal is stored, but no supervisor has taken it in.', noAnswerRemedy(call));
    const id = call.reply.coordinator;
    if (call.reply.ack)
      throw new UserError(
        'failed',
        `The acknowledgement of ${id} is not signed with this secret.`,
        `Give both sides the same ${SECRET}.`,
      );
    throw new UserError(
      'failed',
      `${id} has not acknowledged the signal after ${SIGNAL_ATTEMPTS} attempts in ${timeout} s.`,
      'The signal stands, and it is safe to send it again; see "tx coord status".',
    );
  }
}

export async function status(coordinator: string | undefined, { json }: { json?: boolean }): Promise<void> {
  const view = (await sendRequest({ op: 'status', coordinator }))?.status;
  if (view && json) printJson(view);
  else if (view) console.log((await import('../views/coordination.ts')).coordinationText(view, Date.now()));
}

async function byPerson(action: 'replace' | 'reset', id: string, successor?: string): Promise<void> {
  // An agent's `tx coord` is approved in advance, and these are a person's decisions.
  if ((await identifyCaller(workspaceHere())).isAgent)
    throw new UserError('refused', `An agent may not ${action} a coordinator.`, 'Ask the user: tx msg --type ask-human "..."');
  const caller = callerOf(process.env);
  printOutcomes([await ask((client) => client.call('coordinator', { action, id, heir: successor, ...caller }))]);
}

export const replace = (id: string, options: { with?: string }): Promise<void> => byPerson('replace', id, options.with);
export const reset = (id: string): Promise<void> => byPerson('reset', id);
