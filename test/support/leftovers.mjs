// Finds the tmux servers and supervisors that a suite has left running. Both detach, so they would outlive the whole run.
import { spawnSync } from 'node:child_process';
import { until } from './until.mjs';

const TMUX_OR_SUPERVISOR = /^(\S*\/)?tmux\b|\/tx\.js serve\b/;
/** A process that a test has just told to end gets this long to do so. */
const GRACE_MS = 5000;

const ps = (...args) => spawnSync('ps', args, { encoding: 'utf8', maxBuffer: Infinity }).stdout;

/** A supervisor names its workspace only in its environment, which `ps e` prints after the command. */
const belongsTo = (folder, pid) => ps('eww', '-p', String(pid)).includes(`${folder}/`);

function runningIn(folder) {
  const lines = ps('-A', '-ww', '-o', 'pid=,args=').matchAll(/^ *(\d+) (.*)$/gm);
  return [...lines]
    .map(([, pid, command]) => ({ pid: Number(pid), command }))
    .filter(({ pid, command }) => TMUX_OR_SUPERVISOR.test(command) && belongsTo(folder, pid));
}

/** Ends a process that one of our own commands started, unless it has just ended by itself. */
export function kill(pid) {
  try {
    process.kill(pid, 'SIGKILL');
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
  }
}

/** Ends the tmux servers and supervisors of this scratch folder, and returns what they were. */
export async function endLeftovers(folder) {
  await until(() => runningIn(folder).length === 0, 'the processes to end', GRACE_MS).catch(() => {});
  const leftovers = runningIn(folder);
  for (const { pid } of leftovers) kill(pid);
  return leftovers;
}
