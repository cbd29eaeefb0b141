// Ends what a command has left running, where no sandbox does. A daemon leaves its process group, but keeps its environment.
import { readFile } from 'node:fs/promises';
import { attempt, listDirectory } from './files.ts';

/** We give this variable a value that nothing else has. */
export const PROCESS_MARK = 'TX_PROCESS_MARK';

async function markedOnLinux(entry: string): Promise<number[]> {
  const marked: number[] = [];
  for (const name of listDirectory('/proc').filter((each) => /^\d+$/.test(each))) {
    const environment = await readFile(`/proc/${name}/environ`, 'latin1').catch(() => '');
    if (environment.split('\0').includes(entry)) marked.push(Number(name));
  }
  return marked;
}

async function markedOnMacos(entry: string): Promise<number[]> {
  const { execa } = await import('execa');
  const { stdout } = await execa('/bin/ps', ['-xEww', '-o', 'pid=,command='], { reject: false });
  return stdout.split('\n').flatMap((line) => (line.split(' ').includes(entry) ? Number.parseInt(line, 10) : []));
}

export async function endMarkedProcesses(mark: string): Promise<void> {
  const pids = await (process.platform === 'linux' ? markedOnLinux : markedOnMacos)(`${PROCESS_MARK}=${mark}`);
  for (const pid of pids) attempt(() => process.kill(pid, 'SIGKILL'));
}
