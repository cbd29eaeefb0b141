// The supervisor's end of the request and reply files. Anything can be in that folder.
import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../core/errors.ts';
import { oneLine } from '../core/text.ts';
import { coordFolder, type Reply, type Request, TOUCH_MS } from '../storage/coord-files.ts';
import { requestSchema } from '../storage/coord-format.ts';
import { dropVoucher, isVouched } from '../storage/outgoing.ts';
import { makeSharedFolder, type Workspace } from '../storage/workspace.ts';
import { decodeText } from '../system/encoding.ts';
import { attempt, listDirectory, lstatOf, readBounded, refuseLinks, writeAtomic } from '../system/files.ts';

const NAME = /^([\w-]{1,64})\.json$/;
const LIMIT_BYTES = 64 * 1024;
const BATCH = 500;
const ALIVE_MS = 5 * TOUCH_MS;
/** A process that is only starved of time finds its request gone after this, and writes it again. */
const ABANDONED_MS = 60_000;

export interface Received {
  id: string;
  request: Request;
  /** Its writer is still waiting. */
  alive: boolean;
  abandoned: boolean;
  /** It came from outside any sandbox. */
  vouched: boolean;
  bytes: Buffer;
}

export class RequestFiles {
  readonly folder: string;
  readonly #replies: string;
  /** What each reply file holds, so that it is written only when it changes. */
  readonly #written = new Map<string, string>();

  constructor(
    private readonly workspace: Workspace,
    private readonly complain: (text: string) => void,
  ) {
    this.folder = coordFolder(workspace, 'requests');
    this.#replies = coordFolder(workspace, 'replies');
  }

  /** Oldest first. */
  read(now: number): Received[] {
    const names = listDirectory(this.folder).filter((name) => NAME.test(name));
    if (names.length > 0) refuseLinks(this.workspace.root, this.folder);
    const all = names
      .sort()
      .slice(0, BATCH)
      .flatMap((name) => this.#readOne(name, now) ?? []);
    return all.sort((a, b) => a.request.at - b.request.at);
  }

  reply(id: string, reply: Reply): void {
    const [text, path] = [`${JSON.stringify(reply)}\n`, join(this.#replies, `${id}.json`)];
    if (this.#written.get(id) === text && lstatOf(path)) return;
    makeSharedFolder(this.workspace, this.#replies);
    writeAtomic(path, text);
    this.#written.set(id, text);
  }

  remove({ id, vouched, bytes }: Received): void {
    rmSync(join(this.folder, `${id}.json`), { force: true });
    if (vouched) dropVoucher(this.workspace, bytes);
    this.#written.delete(id);
  }

  /** Replies that nobody came for. */
  sweep(now: number, open: ReadonlySet<string>): void {
    for (const id of this.#written.keys()) if (!open.has(id)) this.#written.delete(id);
    const names = listDirectory(this.#replies).filter((name) => NAME.test(name) && !open.has(name.slice(0, -5)));
    if (names.length > 0) refuseLinks(this.workspace.root, this.#replies);
    for (const path of names.map((name) => join(this.#replies, name)))
      if (now - (lstatOf(path)?.mtimeMs ?? now) > ABANDONED_MS) attempt(() => rmSync(path));
  }

  #readOne(name: string, now: number): Received | undefined {
    const path = join(this.folder, name);
    const stats = lstatOf(path);
    const age = Math.abs(now - (stats?.mtimeMs ?? 0));
    try {
      const bytes = stats && readBounded(path, LIMIT_BYTES);
      if (!bytes) return undefined;
      const { data: request, error } = requestSchema.safeParse(JSON.parse(decodeText(bytes)));
      if (!request) throw new Error(`"${error.issues[0]?.path.join('.')}": ${error.issues[0]?.message}`);
      const vouched = request.op === 'spawn' && isVouched(this.workspace, bytes);
      return { id: name.slice(0, -5), request, bytes, vouched, alive: age <= ALIVE_MS, abandoned: age > ABANDONED_MS };
    } catch (error) {
      // Something other than `tx` may still be writing it.
      if (age < TOUCH_MS) return undefined;
      const folder = coordFolder(this.workspace, 'malformed');
      makeSharedFolder(this.workspace, folder);
      renameSync(path, join(folder, `${now}-${name}`));
      this.complain(
        `The request ${name} is malformed (${oneLine(messageOf(error))}), and is now in ${folder}. Send it with "tx coord".`,
      );
      return undefined;
    }
  }
}
