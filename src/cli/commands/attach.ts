import { UserError } from '../../core/errors.ts';
import { resolveOne } from '../../core/messages/address.ts';
import { oneLine } from '../../core/text.ts';
import { tmuxSocket } from '../../storage/workspace.ts';
import { type Frame, readFrame } from '../../system/pane-frames.ts';
import { PaneView, type ViewEnd } from '../../system/pane-view.ts';
import { Tmux } from '../../system/tmux.ts';
import { markReadByPerson } from '../caller.ts';
import { addressOf, ask } from '../session.ts';
import { run as peek } from './peek.ts';

async function showHere(tmux: Tmux, frame: Frame, id: string): Promise<ViewEnd> {
  const { stdin, stdout } = process;
  // A terminal that has not been given a size reports none.
  const size = () => ({ columns: stdout.columns || 80, rows: stdout.rows || 24 });
  stdin.setRawMode(true);
  const view = new PaneView(tmux, frame, size(), {
    write: (text) => stdout.write(text),
    footer: ` ${oneLine(id)} · Ctrl+\\ leaves · Shift+PageUp scrolls `,
  });
  const leave = (): void => view.end('left');
  stdin.setEncoding('utf8').on('data', (text: string) => view.take(text));
  stdin.on('end', leave);
  stdout.on('resize', () => view.resize(size()));
  process.once('SIGTERM', leave).once('SIGINT', leave);
  const end = await view.ended;
  stdin.setRawMode(false).pause();
  return end;
}

export async function run(mesh: string, name: string | undefined): Promise<void> {
  const agent = resolveOne((await ask((client) => client.state())).agents, addressOf(mesh, name));
  const { id, socket, pane, hasPane, host } = agent;
  if (host) throw new UserError('refused', `${id} is on another machine.`, `Attach on ${host}.`);
  const tmux = new Tmux(socket, process.env);
  const frame = hasPane ? await readFrame(tmux, pane) : undefined;
  if (!frame) throw new UserError('refused', `${id} has no pane any more.`, 'Start it again first.');
  if (frame.isDead) return peek(id, undefined, {});
  if (!process.stdin.isTTY || !process.stdout.isTTY)
    throw new UserError('refused', 'Attaching needs a terminal.', `Without one, read its screen with "tx peek ${id}".`);
  const { TMUX, TMUX_PANE } = process.env;
  if (TMUX_PANE === pane && tmuxSocket({ TMUX }) === socket) throw new UserError('refused', `This is the pane of ${id} already.`);
  await markReadByPerson(agent);
  const end = await showHere(tmux, frame, id);
  if (end === 'dead') await peek(id, undefined, {});
  if (end === 'gone') console.log(`The pane of ${oneLine(id)} has closed.`);
}
