// Follows an OpenCode process by its screen alone, because it serves no API.
import type { AgentProcess, Observation, Observer, PaneView } from '../cli.ts';
import { StartUp } from '../log-facts.ts';
import { readComposer, readWaiting, showsWork } from './screen.ts';

const NO_PORT =
  'It has no port, so its state is read from its screen. To make it exact, start it with "opencode --port 4096" or any free port.';

export class ScreenObserver implements Observer {
  readonly hasNoLog = true;
  readonly #startUp: StartUp;
  #turnOpen = false;

  constructor(subject: AgentProcess) {
    this.#startUp = new StartUp(subject);
  }

  async observe({ screen, now }: PaneView): Promise<Observation> {
    const waiting = screen && readWaiting(screen);
    const hasComposer = screen !== undefined && readComposer(screen).kind !== 'absent';
    // A dialog covers the sign of work.
    this.#turnOpen = showsWork(screen) || (this.#turnOpen && !hasComposer);
    this.#startUp.note(hasComposer, now);
    const sources = { pin: 'none: it serves no API', turn: 'the screen', waiting: 'the screen' };
    return {
      facts: { started: this.#startUp.over, turnOpen: this.#turnOpen, waiting, doubt: NO_PORT, sources },
      watch: [],
      lookInMs: this.#startUp.lookInMs(now),
    };
  }
}
