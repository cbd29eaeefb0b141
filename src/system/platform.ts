// Chooses how processes are read on this system.
import { procProcesses } from './processes-proc.ts';
import { psProcesses } from './processes-ps.ts';
import type { Processes } from './processes.ts';

export const processesFor = (env: NodeJS.ProcessEnv): Processes =>
  env.TX_PROCESSES !== 'ps' && process.platform === 'linux' ? procProcesses : psProcesses;
