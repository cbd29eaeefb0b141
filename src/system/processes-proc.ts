import { constants, lstatSync, readFileSync, readlinkSync } from 'node:fs';
import { codeOf } from '../core/errors.ts';
import { attempt, listDirectory } from './files.ts';
import { type Process, type Processes, type ProcessStatus, variablesIn } from './processes.ts';
import { TimeSlice } from './time-slice.ts';

/** Times in /proc are in ticks of USER_HZ, which is 100 on every Linux that Node runs on. */
const MS_PER_TICK = 10;
const TREE_LIMIT = 200;

const readProc = (path: string): string => attempt(() => readFileSync(`/proc/${path}`, 'utf8')) ?? '';
const argvOf = (pid: number): string[] => readProc(`${pid}/cmdline`).replace(/\0+$/, '').split('\0');
const bootedAt = (): number => Date.now() - Number.parseFloat(readProc('uptime')) * 1000;

function readStatus(pid: number, boot: number): (ProcessStatus & { name: string; parent: number; tty: string }) | undefined {
  let text: string;
  try {
    text = readFileSync(`/proc/${pid}/stat`, 'utf8');
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ESRCH') return undefined;
    throw error;
  }
  // The name may hold spaces and brackets. Fields are numbered as in proc(5).
  const rest = text.slice(text.lastIndexOf(')') + 2).split(' ');
  const field = (number: number): string => rest[number - 3] ?? '';
  const waitStatus = Number(field(52));
  return {
    pid,
    name: text.slice(text.indexOf('(') + 1, text.lastIndexOf(')')),
    parent: Number(field(4)),
    tty: field(7),
    birth: field(22),
    startedAt: boot + (Number(field(22)) - 2) * MS_PER_TICK,
    stopped: field(3) === 'T' || field(3) === 't',
    foreground: field(5) === field(8),
    exit: field(3) !== 'Z' ? undefined : waitStatus & 0x7f ? { signal: waitStatus & 0x7f } : { status: waitStatus >> 8 },
  };
}

const childrenOf = (pid: number): number[] =>
  listDirectory(`/proc/${pid}/task`).flatMap(
    (thread) => readProc(`${pid}/task/${thread}/children`).match(/\d+/g)?.map(Number) ?? [],
  );

function onTerminal(root: number, boot: number): Process[] {
  const found: Process[] = [];
  const queue = [root];
  let terminal: string | undefined;
  for (const pid of queue) {
    const status = readStatus(pid, boot);
    if (!status || status.exit) continue;
    terminal ??= status.tty;
    if (status.tty !== terminal) continue;
    found.push({ ...status, argv: argvOf(pid) });
    if (queue.length < TREE_LIMIT) queue.push(...childrenOf(pid));
  }
  return found;
}

/** Reads processes from /proc, on Linux. */
export const procProcesses: Processes = {
  async inPanes(panes) {
    const boot = panes.length > 0 ? bootedAt() : 0;
    const trees = new Map<number, Process[]>();
    const slice = new TimeSlice();
    for (const { pid } of panes) {
      if (slice.isUsedUp) await slice.renew();
      trees.set(pid, onTerminal(pid, boot));
    }
    return trees;
  },

  async statuses(pids) {
    const boot = bootedAt();
    const statuses = new Map<number, ProcessStatus>();
    const slice = new TimeSlice();
    for (const pid of pids) {
      if (slice.isUsedUp) await slice.renew();
      const status = readStatus(pid, boot);
      if (status) statuses.set(pid, status);
    }
    return statuses;
  },

  async ancestors(pid) {
    const boot = bootedAt();
    const found: Process[] = [];
    let status = readStatus(pid, boot);
    while (status && status.parent > 1) {
      status = readStatus(status.parent, boot);
      if (status) found.push({ ...status, argv: argvOf(status.pid) });
    }
    return found;
  },

  async writableFiles(pid, pattern) {
    return listDirectory(`/proc/${pid}/fd`).flatMap((fd) => {
      const link = `/proc/${pid}/fd/${fd}`;
      const path = attempt(() => readlinkSync(link)) ?? '';
      // The link's own permissions say how the file was opened.
      return pattern.test(path) && attempt(() => lstatSync(link).mode & constants.S_IWUSR) ? path : [];
    });
  },

  async environment(pid, names) {
    return variablesIn(readProc(`${pid}/environ`).split('\0'), names);
  },

  async hasChildren(pid) {
    return childrenOf(pid).length > 0;
  },
};
