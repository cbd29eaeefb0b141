// Reads all that is needed to draw a pane in another terminal.
import type { Size } from '../core/terminal/fitting.ts';
import { emptyIfGone, type Tmux } from './tmux.ts';

export interface Frame {
  pane: string;
  server: string;
  isDead: boolean;
  size: Size;
  /** This is missing while the program hides its cursor. */
  cursor?: { x: number; y: number };
  usesApplicationKeys: boolean;
  takesWheel: boolean;
  /** The screen is the last lines of this, after any history that was asked for. */
  ansi: string;
}

const FORMAT = [
  '#{pid}-#{start_time}',
  '#{pane_dead} #{pane_width} #{pane_height}',
  '#{cursor_flag} #{cursor_x} #{cursor_y} #{keypad_cursor_flag}',
  '#{&&:#{alternate_on},#{&&:#{mouse_any_flag},#{mouse_sgr_flag}}}',
].join(' ');

/** Returns undefined if the pane or its server is gone. */
export async function readFrame(tmux: Tmux, pane: string, historyRows = 0): Promise<Frame | undefined> {
  const capture = ['capture-pane', '-pe', '-S', `${-historyRows}`, '-t', pane];
  const output = await tmux.run(['display', '-p', '-t', pane, FORMAT, ';', ...capture]).catch(emptyIfGone);
  if (output === '') return undefined;
  const [header = '', ...lines] = output.split('\n');
  const [server = '', ...numbers] = header.split(' ');
  const [dead, columns = 0, rows = 0, showsCursor, x = 0, y = 0, applicationKeys, wheel] = numbers.map(Number);
  return {
    pane,
    server,
    isDead: dead === 1,
    size: { columns, rows },
    cursor: showsCursor === 1 ? { x, y } : undefined,
    usesApplicationKeys: applicationKeys === 1,
    takesWheel: wheel === 1,
    // The history behind a program that takes the wheel is not that program's.
    ansi: (wheel === 1 ? lines.slice(-rows) : lines).join('\n'),
  };
}
