// Repeats a check that has failed, so that no task is blamed for a flaky test or for a port that another check had.
import { Semaphore } from 'async-mutex';
import { asRepeated } from '../../core/check.ts';
import type { JudgedCommand } from '../../system/shell-command.ts';

/** No setting lets this many checks run at once. */
const ALL_TURNS = 1000;

/** Lets checks run side by side, and one of them alone when it must have every port to itself. */
export class CheckTurns {
  readonly #turns = new Semaphore(ALL_TURNS);

  take<T>(check: () => Promise<T>, { isAlone = false } = {}): Promise<T> {
    return this.#turns.runExclusive(check, isAlone ? ALL_TURNS : 1);
  }

  /** A failure is repeated once. `check` must begin each time from the same files, or it could pass on what it has left behind. */
  async withRepeat<Ran extends JudgedCommand>(check: (isRepeat: boolean) => Promise<Ran>, sharesNetwork: boolean): Promise<Ran> {
    const first = await this.take(() => check(false));
    if (first.result.outcome !== 'failed') return first;
    const second = await this.take(() => check(true), { isAlone: sharesNetwork });
    return { ...second, result: asRepeated(second.result) };
  }
}
