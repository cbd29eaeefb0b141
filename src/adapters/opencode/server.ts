// Talks to the HTTP server inside one OpenCode process, which it has only if it was started with a port.
import { type AgentProcess, optionValue, programOf } from '../cli.ts';

/** A healthy server answers in milliseconds, but not while it loads a project on a busy machine. */
const ANSWER_LIMIT_MS = 3000;

export class Server {
  constructor(
    readonly port: number,
    private readonly headers: Record<string, string>,
  ) {}

  /** Rejects unless the server answers with success. */
  async get(path: string): Promise<unknown> {
    const response = await this.#request(path, {});
    if (!response.ok) throw new Error(`it answered ${response.status}`);
    return response.json();
  }

  /** Returns whether the server did it. */
  async post(path: string, body: object = {}): Promise<boolean> {
    const response = await this.#request(path, { method: 'POST', body: JSON.stringify(body) }).catch(() => undefined);
    await response?.body?.cancel();
    return response?.ok ?? false;
  }

  #request(path: string, init: RequestInit): Promise<Response> {
    const options = { headers: this.headers, redirect: 'error', signal: AbortSignal.timeout(ANSWER_LIMIT_MS) } as const;
    return fetch(`http://127.0.0.1:${this.port}${path}`, { ...options, ...init });
  }
}

export function serverOf({ process, env }: AgentProcess): Server | undefined {
  // `--port 0` lets OpenCode choose one, which nothing then tells.
  const port = Number(optionValue(programOf(process).args, ['--port'], /\d{1,5}/));
  const { OPENCODE_SERVER_USERNAME: user = 'opencode', OPENCODE_SERVER_PASSWORD: password } = env;
  const authorization = `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`;
  return port ? new Server(port, { 'content-type': 'application/json', ...(password && { authorization }) }) : undefined;
}
