// A terminal that is not shown, which turns a program's raw output into what tmux would say of its pane.
import type { Terminal } from '@xterm/headless';
import type { Screen } from './screen.ts';

/** The real size is not known. Full-screen programs place their own text, so any larger size shows the same. */
const SIZE = { cols: 500, rows: 200 };
const CURSOR_MODE = 25;

export class VirtualScreen {
  title = '';
  drawnAt = Date.now();
  #cursorVisible = true;

  private constructor(private readonly terminal: Terminal) {
    terminal.onTitleChange((title) => {
      this.title = title;
    });
    for (const final of ['h', 'l']) {
      terminal.parser.registerCsiHandler({ prefix: '?', final }, (modes) => {
        if (modes.includes(CURSOR_MODE)) this.#cursorVisible = final === 'h';
        return false;
      });
    }
  }

  static async open(): Promise<VirtualScreen> {
    const { Terminal } = await import('@xterm/headless');
    return new VirtualScreen(new Terminal({ ...SIZE, scrollback: 0, allowProposedApi: true, logLevel: 'off' }));
  }

  write(data: string): Promise<void> {
    this.drawnAt = Date.now();
    return new Promise((resolve) => this.terminal.write(data, resolve));
  }

  /** Dim text is not told from solid here. That only matters before typing, and nothing is typed into this screen. */
  read(): Screen {
    const buffer = this.terminal.buffer.active;
    const lines = Array.from(
      { length: SIZE.rows },
      (_, y) => buffer.getLine(y)?.translateToString(true).replaceAll('\u00a0', ' ').trimEnd() ?? '',
    );
    return { lines, solid: lines, cursor: { x: buffer.cursorX, y: buffer.cursorY, visible: this.#cursorVisible } };
  }

  close(): void {
    this.terminal.dispose();
  }
}
