// Runs a shell command in a process group of its own, which ends whole: at a limit, on request, and when we ourselves die.
import type { CheckResult } from '../core/check.ts';
import { messageOf } from '../core/errors.ts';
import { testCountsIn } from '../core/evidence/test-output.ts';
import { plain } from '../core/text.ts';
import { type CommandEnding, judgeEnding, tailOf } from '../core/work/check-output.ts';
import { attempt, randomHex } from './files.ts';
import { endMarkedProcesses, PROCESS_MARK } from './marked-processes.ts';
import { afterWakingTime } from './waking-timer.ts';

const HEAD_BYTES = 64 * 1024;
const TAIL_BYTES = 448 * 1024;
/** A command that has printed this much is taken to be stuck in a loop. */
const OUTPUT_LIMIT_BYTES = 4 * 1024 ** 3;
/** A process that has left the group can hold the pipe open for ever. */
const LAST_OUTPUT_MS = 1000;

/**
 * The command is its arguments. A watcher in its group waits on a pipe from us, which closes however we die, and then kills the group.
 * Otherwise the check that the next owner starts would run beside the old one.
 */
const WRAPPER = 'exec 3<&0 </dev/null 2>&1; { read -r _ <&3; kill -KILL 0; } >/dev/null 2>&1 & exec "$@" 3<&-';

/** Keeps the start and the end of a stream, however long it is. */
class BoundedOutput {
  size = 0;
  readonly #head: Buffer[] = [];
  readonly #tail: Buffer[] = [];
  #tailBytes = 0;
  #droppedBytes = 0;

  add(chunk: Buffer): void {
    if (this.size < HEAD_BYTES) {
      this.#head.push(chunk);
    } else {
      this.#tail.push(chunk);
      this.#tailBytes += chunk.length;
    }
    this.size += chunk.length;
    while (this.#tailBytes > TAIL_BYTES) {
      const dropped = this.#tail.shift()?.length ?? 0;
      this.#tailBytes -= dropped;
      this.#droppedBytes += dropped;
    }
  }

  toString(): string {
    const gap = this.#droppedBytes > 0 ? `\n[… ${this.#droppedBytes} bytes are left out …]\n` : '';
    return Buffer.concat([...this.#head, Buffer.from(gap), ...this.#tail]).toString();
  }
}

export interface ShellCommand {
  command: string;
  cwd: string;
  env: Record<string, string>;
  timeoutMs: number;
  signal?: AbortSignal;
  /** A script that runs its arguments in a sandbox, and whether all that they start ends with them there. */
  sandbox?: { script: string; endsProcesses: boolean };
  /** Takes out of its output what nobody may see. */
  hide: (text: string) => string;
}

async function runShellCommand(request: ShellCommand): Promise<{ ending: CommandEnding; output: string }> {
  const { command, cwd, timeoutMs, signal, sandbox } = request;
  const mark = randomHex(8);
  const env = { ...request.env, [PROCESS_MARK]: mark };
  const { execa } = await import('execa');
  signal?.throwIfAborted();
  const options = { cwd, env, extendEnv: false, reject: false, detached: true, buffer: false, stderr: 'ignore' } as const;
  const child = execa('/bin/sh', ['-c', WRAPPER, 'sh', ...(sandbox ? [sandbox.script] : []), '/bin/sh', '-c', command], options);
  const output = new BoundedOutput();
  let forced: CommandEnding | undefined;
  const killGroup = (): void => {
    const { pid } = child;
    if (pid !== undefined) attempt(() => process.kill(-pid, 'SIGKILL'));
  };
  const end = (why: CommandEnding): void => {
    forced ??= why;
    killGroup();
  };
  child.stdout.on('data', (chunk: Buffer) => {
    output.add(chunk);
    if (output.size > OUTPUT_LIMIT_BYTES && !forced) end({ kind: 'too-much-output' });
  });
  let cancelTimer = afterWakingTime(timeoutMs, () => end({ kind: 'timeout', afterMs: timeoutMs }));
  signal?.addEventListener('abort', killGroup);
  // Whatever the command has left running in the background goes with it.
  child.once('exit', () => {
    killGroup();
    cancelTimer();
    cancelTimer = afterWakingTime(LAST_OUTPUT_MS, () => child.stdout.destroy());
  });
  const result = await child;
  cancelTimer();
  signal?.removeEventListener('abort', killGroup);
  if (!sandbox?.endsProcesses) await endMarkedProcesses(mark);
  signal?.throwIfAborted();
  const natural: CommandEnding =
    result.exitCode !== undefined
      ? { kind: 'exit', code: result.exitCode }
      : result.signal
        ? { kind: 'signal', signal: result.signal }
        : { kind: 'not-started', why: messageOf(result.cause) };
  return { ending: forced ?? natural, output: output.toString() };
}

export interface JudgedCommand {
  result: CheckResult;
  /** All that was kept of what it printed, without escape codes. */
  output: string;
}

export function judged(command: string, ending: CommandEnding, printed = '', durationMs = 0): JudgedCommand {
  const output = plain(printed);
  return {
    result: { command, ...judgeEnding(ending, output), tail: tailOf(output), durationMs, tests: testCountsIn(output) },
    output,
  };
}

/** Runs a check or a set-up command, and says whether it has passed. */
export async function runAndJudge(request: ShellCommand): Promise<JudgedCommand> {
  const startedAt = performance.now();
  const { ending, output } = await runShellCommand(request);
  return judged(request.command, ending, request.hide(plain(output)), Math.round(performance.now() - startedAt));
}
