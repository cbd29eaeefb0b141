import { spawnSync } from 'node:child_process';
import { UserError } from '../../core/errors.ts';
import { resolveOne } from '../../core/messages/address.ts';
import { shellWord } from '../../core/text.ts';
import { tmuxSocket } from '../../storage/workspace.ts';
import { findProgram } from '../../system/files.ts';
import { tmuxMissing } from '../../system/tmux.ts';
import { markReadByPerson } from '../reading.ts';
import { addressOf, ask } from '../session.ts';

export async function run(mesh: string, name: string | undefined): Promise<void> {
  const tmux = findProgram('tmux', process.env.PATH);
  if (!tmux) throw tmuxMissing();
  const agent = resolveOne((await ask((client) => client.state())).agents, addressOf(mesh, name));
  const { id, socket, pane, hasPane, host } = agent;
  if (host) throw new UserError('refused', `${id} is on another machine.`, `Attach on ${host}.`);
  if (!hasPane) throw new UserError('refused', `${id} has no pane any more.`, 'Start it again first.');
  const { TMUX, ...env } = process.env;
  const inside = TMUX !== undefined && tmuxSocket({ TMUX }) === socket;
  const args = ['-S', socket, inside ? 'switch-client' : 'attach', '-t', pane];
  if (!inside && !process.stdin.isTTY) {
    throw new UserError('refused', 'Attaching needs a terminal.', `In one, run: tmux ${args.map(shellWord).join(' ')}`);
  }
  await markReadByPerson(agent);
  process.exitCode = spawnSync(tmux, args, { stdio: 'inherit', env: inside ? process.env : env }).status === 0 ? 0 : 1;
}
