import type { IncomingMessage, ServerResponse } from 'node:http';

/** It counts the clients that are talking to the owner. */
export class Clients {
  connected = 0;
  /** These are the requests that ask for something to be done, as opposed to those that only watch. */
  calls = 0;
  /** It is when the owner was last needed. */
  lastAt = Date.now();
  readonly #waiting: (() => void)[] = [];

  add(request: IncomingMessage, response: ServerResponse): void {
    const call = Number(request.method === 'POST');
    this.connected += 1;
    this.calls += call;
    this.lastAt = Date.now();
    response.on('close', () => {
      this.connected -= 1;
      this.calls -= call;
      if (this.calls === 0) for (const resolve of this.#waiting.splice(0)) resolve();
    });
  }

  /** Resolves once no call is under way. */
  answered(): Promise<void> {
    return this.calls === 0 ? Promise.resolve() : new Promise((resolve) => this.#waiting.push(resolve));
  }
}
