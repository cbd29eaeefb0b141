// A scripted stand-in for a model provider, on loopback. Real agent CLIs talk to it, so they write
// their real logs and draw their real screens with no account and no network.
import { EventEmitter, once } from 'node:events';
import { createServer } from 'node:http';

/**
 * One step answers one model request. Its fields combine, in this order:
 *   status  answer with this HTTP error (`body` and `headers` optional)
 *   hang    accept the request and never send a byte
 *   think   seconds of a live stream with no finished output
 *   say     assistant text
 *   run     a shell command, or an array of them as parallel tool calls
 *   tool    any other tool call: { name, input }
 * A step with neither `run` nor `tool` ends the turn. A step may also be a function of the prompt that returns or promises one.
 *
 * Emits 'prompt' (text, whole request) for each request of an agent's main loop, and 'served' (key, stepsLeft).
 */
export class Model extends EventEmitter {
  #plans = new Map();
  #server = createServer((request, response) => this.#answer(request, response));
  #protocols;

  /** A protocol is { handles(url), promptOf(body, url), respond(step, body, response, url) }. */
  constructor(protocols) {
    super();
    this.#protocols = protocols;
  }

  async listen() {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${this.#server.address().port}`;
  }

  /** Requests whose latest prompt contains `key` get these steps, one each. Others get "OK". */
  plan(key, steps) {
    this.#plans.set(key, [...steps]);
  }

  /** Resolves when the last step planned for `key` has been answered in full. */
  finished(key) {
    return new Promise((resolve) => {
      const check = (served, left) => {
        if (served !== key || left > 0) return;
        this.off('served', check);
        resolve();
      };
      this.on('served', check);
    });
  }

  close() {
    this.#server.closeAllConnections();
    this.#server.close();
  }

  async #answer(request, response) {
    const protocol = this.#protocols.find((candidate) => candidate.handles(request.url));
    // An agent that is interrupted or killed may drop its request half-way.
    const raw = Buffer.concat(await request.toArray().catch(() => [])).toString();
    if (!protocol || request.method !== 'POST' || !raw) return void response.writeHead(404).end();

    const body = JSON.parse(raw);
    // No prompt means a side request, such as a title or a token count.
    const prompt = protocol.promptOf(body, request.url);
    if (prompt !== undefined) this.emit('prompt', prompt, raw);
    const [key, steps] = [...this.#plans].find(([k, s]) => s.length > 0 && prompt?.includes(k)) ?? [];
    const planned = steps?.shift() ?? { say: 'OK' };
    const step = typeof planned === 'function' ? await planned(prompt) : planned;

    if (step.hang) return;
    if (step.status) {
      response.writeHead(step.status, { 'content-type': 'application/json', ...step.headers });
      response.end(JSON.stringify(step.body ?? { error: { type: 'api_error', message: 'Scripted failure' } }));
    } else {
      await protocol.respond(step, body, response, request.url);
    }
    if (steps) this.emit('served', key, steps.length);
  }
}
