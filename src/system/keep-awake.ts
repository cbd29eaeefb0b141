// Keeps the machine from sleeping, with the system's own program for that.
import { oneLine } from '../core/text.ts';

const TRIAL_LIMIT_MS = 5000;

/** Each holds the machine awake for as long as the command that follows these arguments runs. */
const { program, args } =
  process.platform === 'darwin'
    ? { program: 'caffeinate', args: ['-i', '-s'] }
    : { program: 'systemd-inhibit', args: ['--what=idle:sleep', '--who=TX Squirrel', '--why=A run is under way'] };

/** With no terminal of its own, the program cannot ask for a password. */
const OPTIONS = { extendEnv: false, cwd: '/', reject: false, detached: true } as const;

/** Tries it, as the program can be installed and still be refused. Returns why it did not work, if it did not. */
export async function whyNotKeptAwake(env: NodeJS.ProcessEnv): Promise<string | undefined> {
  const { execa } = await import('execa');
  const trial = await execa(program, [...args, '/bin/sh', '-c', ':'], {
    ...OPTIONS,
    env,
    stdin: 'ignore',
    timeout: TRIAL_LIMIT_MS,
  });
  if (!trial.failed) return undefined;
  if (trial.code === 'ENOENT') return `${program} is not installed`;
  return trial.stderr ? `${program} says "${oneLine(trial.stderr, 200)}"` : `${program} does not work`;
}

/** Keeps the machine awake during the work, if that can be done. */
export async function whileAwake<T>(env: NodeJS.ProcessEnv, work: () => Promise<T>): Promise<T> {
  const { execa } = await import('execa');
  // The shell waits on a pipe from us, which closes however we die.
  const holder = execa(program, [...args, '/bin/sh', '-c', 'read -r _'], { ...OPTIONS, env, stdout: 'ignore', stderr: 'ignore' });
  try {
    return await work();
  } finally {
    holder.stdin.end();
  }
}
