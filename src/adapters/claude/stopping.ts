// Finds the background job that runs a conversation, which would outlive the pane that shows it.
import { dirname, join, resolve } from 'node:path';
import type { Cli } from '../cli.ts';
import { homeOf, readJobName, statusPathsIn } from './files.ts';

export const stopCommand: Cli['stopCommand'] = ({ conversation, log, env, cwd }) => {
  // The log is `<home>/projects/<project>/<id>.jsonl`, and so tells the home also when the pane's process has gone.
  const home = log === undefined ? homeOf(env, cwd) : resolve(dirname(log), '../..');
  const jobs = statusPathsIn(join(home, 'sessions')).map(readJobName);
  const job = jobs.find((each) => each?.sessionId === conversation);
  return job && { args: ['stop', job.id], env: home === homeOf(env, cwd) ? undefined : { CLAUDE_CONFIG_DIR: home } };
};
