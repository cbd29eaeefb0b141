import { basename } from 'node:path';
import { Mutex } from 'async-mutex';
import { splitCommandLine } from './command-line.ts';
import { statOf } from './files.ts';
import { type Process, type Processes, variablesIn } from './processes.ts';

const TIMEOUT_MS = 5000;
const COLUMNS = ['pid', 'ppid', 'pgid', 'tpgid', 'stat', 'etime', 'tty', 'lstart', 'args'].flatMap((name) => ['-o', `${name}=`]);
const ROW = /^\s*(\d+)\s+(\d+)\s+(\d+)\s+(-?\d+)\s+(\S+)\s+(\S+)\s+(\S+)\s+(\S+\s+\S+\s+\d+\s+[\d:]+\s+\d+)\s+(.*)$/;

/**
 * Apple's ps reads the whole process table for a list of two or more. With `-x` that is reported to take 10 ms rather than 130,
 * and it selects nothing more. On Linux `-x` would add all of the user's processes.
 */
const LIST_OPTIONS = process.platform === 'darwin' ? ['-x', '-ww'] : ['-ww'];

/** ps, lsof and pgrep exit with 1 when nothing matches, and also when they fail. Only a failure prints an error. */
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
  if (!result.stdout && result.stderr) throw new Error(`${program} failed: ${result.stderr.split('\n')[0]}`);
  return result.stdout;
}

/** Reads a time of the form `[[days-]hours:]minutes:seconds`. */
function elapsedMs(text: string): number {
  const [seconds = 0, minutes = 0, hours = 0, days = 0] = text.split(/[-:]/).map(Number).reverse();
  return (((days * 24 + hours) * 60 + minutes) * 60 + seconds) * 1000;
}

type Row = Process & { tty: string };

export function parseProcessList(output: string, now: number): Row[] {
  return output.split('\n').flatMap((line) => {
    const [, pid, parent, group, terminalGroup, state = '', elapsed = '', tty = '', birth = '', args = ''] = ROW.exec(line) ?? [];
    if (pid === undefined) return [];
    const argv = splitCommandLine(args);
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

const list = async (selector: string, values: (string | number)[]): Promise<Row[]> => {
  const now = Date.now();
  return values.length > 0
    ? parseProcessList(await run('ps', [...LIST_OPTIONS, ...COLUMNS, selector, values.join(',')]), now)
    : [];
};

/** ps lists nothing if one of the terminals has gone, as one does whenever a pane closes. */
async function onTerminals(terminals: string[]): Promise<Row[]> {
  try {
    return await list('-t', terminals);
  } catch (error) {
    const left = terminals.filter((terminal) => statOf(`/dev/${terminal}`));
    if (left.length === terminals.length) throw error;
    return onTerminals(left);
  }
}

/**
 * `lsof -Fpan` gives a line `p<pid>` for each process, and then the lines `a<access>` and `n<name>` for each of its files. The
 * access is `w` for writing, and `u` for both reading and writing.
 */
export function parseWritableFiles(output: string): Map<number, string[]> {
  const byPid = new Map<number, string[]>();
  let files: string[] = [];
  let isWritable = false;
  for (const line of output.split('\n')) {
    if (line.startsWith('a')) isWritable = line === 'aw' || line === 'au';
    if (line.startsWith('n/') && isWritable) files.push(line.slice(1));
    if (line.startsWith('n')) isWritable = false;
    if (!line.startsWith('p')) continue;
    files = [];
    byPid.set(Number(line.slice(1)), files);
  }
  return byPid;
}

const lsofRuns = new Mutex();
let nextLsof: { pids: Set<number>; files: Promise<Map<number, string[]>> } | undefined;

/** Most of lsof's cost is in starting. So one runs at a time, and the next answers all who have asked meanwhile. */
async function writableFiles(pid: number, pattern: RegExp): Promise<string[]> {
  if (!nextLsof) {
    const pids = new Set<number>();
    const files = lsofRuns.runExclusive(async () => {
      nextLsof = undefined;
      return parseWritableFiles(await run('lsof', ['-n', '-P', '-l', '-w', '-Fpan', '-p', [...pids].join(',')]));
    });
    nextLsof = { pids, files };
  }
  nextLsof.pids.add(pid);
  const paths = (await nextLsof.files).get(pid) ?? [];
  return paths.filter((path) => pattern.test(path));
}

/** Reads processes with ps, lsof and pgrep, on macOS and any other system without /proc. */
export const psProcesses: Processes = {
  async inPanes(panes) {
    const unknown = await list(
      '-p',
      panes.flatMap(({ pid, tty }) => (tty ? [] : pid)),
    );
    const terminals = [...panes, ...unknown].flatMap(({ tty }) => (/^\?*$/.test(tty) ? [] : tty.replace('/dev/', '')));
    const all = await onTerminals(terminals);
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

  // One pid at a time is the look-up that the kernel answers directly.
  async ancestors(pid) {
    const found: Process[] = [];
    let [entry] = await list('-p', [pid]);
    while (entry && entry.parent > 1) {
      [entry] = await list('-p', [entry.parent]);
      if (entry) found.push(entry);
    }
    return found;
  },

  writableFiles,

  async environment(pid, names) {
    // The variables follow the arguments, with nothing but a space between them.
    const text = await run('ps', [process.platform === 'darwin' ? '-E' : 'e', '-ww', '-o', 'args=', '-p', String(pid)]);
    return variablesIn(text.trim().split(/ (?=[A-Za-z_]\w*=)/), names);
  },

  async hasChildren(pid) {
    return (await run('pgrep', ['-P', String(pid)])) !== '';
  },
};
