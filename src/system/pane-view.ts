// Shows one pane in a person's terminal, and passes on what they type.
//
// It is no tmux client. A client shows whichever pane its session has selected, gives that window its own size, and crashes
// tmux before 3.5 by focusing a dead pane. This names the pane in every call, and leaves nothing behind when it is killed.
import { parseRows, withCursor } from '../core/terminal/cells.ts';
import { changesBetween, drawLines, RELEASE_TERMINAL, TAKE_TERMINAL } from '../core/terminal/drawing.ts';
import { fit, type Size } from '../core/terminal/fitting.ts';
import { type Input, parseInput, wheelAt } from '../core/terminal/input.ts';
import { Keyboard } from './keys.ts';
import { type Frame, readFrame } from './pane-frames.ts';
import { Serial } from './serial.ts';
import type { Tmux } from './tmux.ts';
import { widthOf } from './width.ts';

/** The pane is read quickly for a second after a key, steadily while it draws, and otherwise seldom. */
const PAUSE_MS = { typing: 30, drawing: 150, still: 500, hidden: 2000 };
const LIVELY_MS = 1000;
const WHEEL_ROWS = 3;
const HISTORY_ROWS = 2000;
const BELL = '\x07';

export type ViewEnd = 'left' | 'dead' | 'gone';

export interface Display {
  write(text: string): void;
  /** This takes the terminal's last line. */
  footer?: string;
  isHidden?(): boolean;
}

export class PaneView {
  readonly ended: Promise<ViewEnd>;
  readonly #keyboard: Keyboard;
  readonly #refreshes = new Serial(() => this.#refresh());
  #resolveEnded: (end: ViewEnd) => void = () => {};
  #hasEnded = false;
  #timer: NodeJS.Timeout | undefined;
  #drawn: string[] = [];
  #scrolledBack = 0;
  #unfinishedInput = '';
  #inputs = Promise.resolve();
  #typedAt = -Infinity;
  #changedAt = -Infinity;

  constructor(
    private readonly tmux: Tmux,
    private frame: Frame,
    private size: Size,
    private readonly display: Display,
  ) {
    this.ended = new Promise((resolve) => (this.#resolveEnded = resolve));
    this.#keyboard = new Keyboard(tmux, frame);
    display.write(TAKE_TERMINAL);
    this.resize(size);
  }

  resize(size: Size): void {
    this.size = size;
    this.#drawn = [];
    this.#draw();
    this.refresh();
  }

  refresh(): void {
    void this.#refreshes.run();
  }

  take(text: string): void {
    const { inputs, unfinished } = parseInput(this.#unfinishedInput + text);
    this.#unfinishedInput = unfinished;
    // Keys must arrive in the order in which they were typed. One that tmux did not take is not sent again.
    for (const input of inputs) this.#inputs = this.#inputs.then(() => this.#obey(input)).catch(() => this.display.write(BELL));
  }

  end(how: ViewEnd): void {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    clearTimeout(this.#timer);
    this.display.write(RELEASE_TERMINAL);
    this.#resolveEnded(how);
  }

  async #obey(input: Input): Promise<void> {
    if (this.#hasEnded) return;
    switch (input.kind) {
      case 'leave':
        return this.end('left');
      case 'wheel':
        await this.#scroll(input.isUp, WHEEL_ROWS);
        break;
      case 'page':
        await this.#scroll(input.isUp, Math.max(1, this.size.rows - 2));
        break;
      case 'keys':
      case 'paste':
        this.#scrolledBack = 0;
        await this.#keyboard.send(input.text, input.kind);
    }
    this.#typedAt = performance.now();
    this.refresh();
  }

  /** A program that fills the screen keeps its own history, so it gets the wheel once the view can go no further. */
  async #scroll(isUp: boolean, rows: number): Promise<void> {
    const before = this.#scrolledBack;
    this.#scrolledBack += isUp ? rows : -rows;
    const { takesWheel, size } = this.frame;
    if (!takesWheel) return;
    this.#draw();
    if (this.#scrolledBack !== before) return;
    await this.#keyboard.send(wheelAt(isUp, Math.ceil(size.columns / 2), Math.ceil(size.rows / 2)), 'keys');
  }

  async #refresh(): Promise<void> {
    if (this.#hasEnded) return;
    const before = this.frame;
    const wantsHistory = this.#scrolledBack > 0;
    // A call that fails says nothing about the pane, so the view stays as it is.
    const frame = await readFrame(this.tmux, before.pane, wantsHistory ? HISTORY_ROWS : 0).catch(() => before);
    if (frame?.server !== before.server) return this.end('gone');
    if (frame.isDead) return this.end('dead');
    if (frame.ansi !== before.ansi) this.#changedAt = performance.now();
    this.frame = frame;
    // If scrolling began during the call, a drawing without the history would undo it. The next refresh is due already.
    if (wantsHistory || this.#scrolledBack <= 0) this.#draw();
    clearTimeout(this.#timer);
    if (!this.#hasEnded) this.#timer = setTimeout(() => this.refresh(), this.#pauseMs());
  }

  #pauseMs(): number {
    const now = performance.now();
    if (now - this.#typedAt < LIVELY_MS) return this.#scrolledBack > 0 ? PAUSE_MS.drawing : PAUSE_MS.typing;
    if (this.display.isHidden?.()) return PAUSE_MS.hidden;
    return now - this.#changedAt < LIVELY_MS && this.#scrolledBack === 0 ? PAUSE_MS.drawing : PAUSE_MS.still;
  }

  #draw(): void {
    if (this.#hasEnded) return;
    const { ansi, size, cursor, usesApplicationKeys } = this.frame;
    const { footer } = this.display;
    const rows = parseRows(ansi, widthOf);
    const screen = rows.slice(-size.rows).map((row, at) => (at === cursor?.y ? withCursor(row, cursor.x) : row));
    const room = { columns: this.size.columns, rows: this.size.rows - (footer ? 1 : 0) };
    const fitted = fit(rows.slice(0, -size.rows), screen, room, this.#scrolledBack);
    this.#scrolledBack = fitted.scrolledBack;
    const shown = Array.from({ length: room.rows }, (_, at) => fitted.rows[at] ?? []);
    if (footer) shown.push(...parseRows(`\x1b[7m${footer}`, widthOf));
    const drawing = drawLines(shown, this.size.rows, usesApplicationKeys);
    const changes = changesBetween(this.#drawn, drawing);
    this.#drawn = drawing;
    if (changes) this.display.write(changes);
  }
}
