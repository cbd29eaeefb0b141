import { basename } from 'node:path';
import type { Process, Processes } from './processes.ts';

const TIMEOUT_MS = 5000;
const COLUMNS = ['pid', 'ppid', 'pgid', 'tpgid', 'stat', 'etime', 'tty', 'lstart', 'args'].flatMap((name) => ['-o', `${name}=`]);
const ROW = /^\s*(\d+)\s+(\d+)\s+(\d+)\s+(-?\d+)\s+(\S+)\s+(\S+)\s+(\S+)\s+(\S+\s+\S+\s+\d+\s+[\d:]+\s+\d+)\s+(.*)$/;

/** All three tools exit with 1 when nothing matches, which is an answer and not a failure. */
async function run(program: string, args: string[]): Promise<string> {
  const env = {
    PATH: `${process.env.PATH}:/usr/sbin:/usr/bin:/bin`,
    LC_TIME: 'C',
    LC_CTYPE: process.platform === 'darwin' ? 'UTF-8' : 'C.UTF-8',
    TZ: 'UTC',
  };
  const { execa } = await import('execa');
  const result = await execa(program, args, { env, extendEnv: false, reject: false, timeout: TIMEOUT_MS, stdin: 'ignore' });
  if (result.exitCode !== 0 && result.exitCode !== 1) throw new Error(`${program} failed: ${result.shortMessage}`);
  return result.stdout;
}

/** `[[days-]hours:]minutes:seconds` */
function elapsedMs(text: string): number {
  const [seconds = 0, minutes = 0, hours = 0, days = 0] = text.split(/[-:]/).map(Number).reverse();
  return (((days * 24 + hours) * 60 + minutes) * 60 + seconds) * 1000;
}

export function parseProcessList(output: string, now: number): (Process & { tty: string })[] {
  return output.split('\n').flatMap((line) => {
    const [, pid, parent, group, terminalGroup, state = '', elapsed = '', tty = '', birth = '', args = ''] = ROW.exec(line) ?? [];
    if (pid === undefined) return [];
    const argv = args.trim().split(/\s+/);
    return {
      pid: Number(pid),
      parent: Number(parent),
      tty,
      birth: birth.replace(/\s+/g, ' '),
      // The elapsed time is in whole seconds.
      startedAt: now - elapsedMs(elapsed) - 1000,
      stopped: /^[Tt]/.test(state),
      foreground: group === terminalGroup,
      exit: state.startsWith('Z') ? {} : undefined,
      name: basename(argv[0] ?? ''),
      argv,
    };
  });
}

const list = async (selector: string, values: (string | number)[]): Promise<ReturnType<typeof parseProcessList>> => {
  const now = Date.now();
  return values.length > 0 ? parseProcessList(await run('ps', ['-ww', ...COLUMNS, selector, values.join(',')]), now) : [];
};

/** macOS, and any system without /proc. */
export const psProcesses: Processes = {
  async inPanes(panes) {
    const unknown = await list(
      '-p',
      panes.flatMap(({ pid, tty }) => (tty ? [] : pid)),
    );
    const terminals = [...panes, ...unknown].flatMap(({ tty }) => (/^\?*$/.test(tty) ? [] : tty.replace('/dev/', '')));
    const all = await list('-t', terminals);
    return new Map(
      panes.map(({ pid }) => {
        const tree = all.filter((entry) => entry.pid === pid);
        for (const parent of tree) tree.push(...all.filter((entry) => entry.parent === parent.pid && entry.tty === parent.tty));
        return [pid, tree.filter((entry) => !entry.exit)];
      }),
    );
  },

  async statuses(pids) {
    return new Map((await list('-p', [...pids])).map((status) => [status.pid, status]));
  },

  async openFiles(pid) {
    const lines = (await run('lsof', ['-n', '-P', '-w', '-Fn', '-p', String(pid)])).split('\n');
    return lines.filter((line) => line.startsWith('n/')).map((line) => line.slice(1));
  },

  async environment(pid, names) {
    // The variables follow the arguments, with nothing but a space between them.
    const text = await run('ps', [process.platform === 'darwin' ? '-E' : 'e', '-ww', '-o', 'args=', '-p', String(pid)]);
    const entries = text.trim().split(/ (?=[A-Za-z_]\w*=)/);
    const found = names.map((name) => [name, entries.findLast((entry) => entry.startsWith(`${name}=`))?.slice(name.length + 1)]);
    return Object.fromEntries(found.filter(([, value]) => value)) as Record<string, string>;
  },

  async hasChildren(pid) {
    return (await run('pgrep', ['-P', String(pid)])) !== '';
  },
};
