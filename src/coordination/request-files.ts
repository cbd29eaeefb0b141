// Reads the request files of `tx coord`, and writes its reply files. Agents can put anything in these folders.
import { renameSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { messageOf } from '../core/errors.ts';
import { oneLine } from '../core/text.ts';
import { coordFolder, type Reply, type Request, TOUCH_MS } from '../storage/coord-files.ts';
import { requestSchema } from '../storage/coord-format.ts';
import { dropVoucher, isVouched } from '../storage/outgoing.ts';
import { makeSharedFolder, type Workspace } from '../storage/workspace.ts';
import { decodeText } from '../system/encoding.ts';
import { attempt, listDirectory, lstatOf, readBounded, refuseLinks, writeAtomic } from '../system/files.ts';

const FILE_NAME = /^([\w-]{1,64})\.json$/;
const LIMIT_BYTES = 64 * 1024;
const REQUESTS_PER_PASS = 500;
/** A caller touches its request while it waits, and counts as gone once it has not done so for this long. */
const ALIVE_MS = 5 * TOUCH_MS;
/** A request is removed after this long untouched. A caller that was only starved of time then writes it again. */
const ABANDONED_MS = 60_000;

export interface ReceivedRequest {
  id: string;
  request: Request;
  /** Whether the request's writer is still waiting. */
  alive: boolean;
  abandoned: boolean;
  /** Whether the request came from outside any sandbox. */
  vouched: boolean;
  bytes: Buffer;
}

export class RequestFiles {
  readonly folder: string;
  readonly #repliesFolder: string;
  /** What each reply file holds, so that it is written only when it changes. */
  readonly #written = new Map<string, string>();

  constructor(
    private readonly workspace: Workspace,
    private readonly reportProblem: (text: string) => void,
  ) {
    this.folder = coordFolder(workspace, 'requests');
    this.#repliesFolder = coordFolder(workspace, 'replies');
  }

  /** Returns the requests, oldest first. */
  read(now: number): ReceivedRequest[] {
    const names = listDirectory(this.folder).filter((name) => FILE_NAME.test(name));
    if (names.length > 0) refuseLinks(this.workspace.root, this.folder);
    const requests = names
      .sort()
      .slice(0, REQUESTS_PER_PASS)
      .flatMap((name) => this.#readOne(name, now) ?? []);
    return requests.sort((a, b) => a.request.at - b.request.at);
  }

  reply(id: string, reply: Reply): void {
    const text = `${JSON.stringify(reply)}\n`;
    const path = join(this.#repliesFolder, `${id}.json`);
    if (this.#written.get(id) === text && lstatOf(path)) return;
    makeSharedFolder(this.workspace, this.#repliesFolder);
    writeAtomic(path, text);
    this.#written.set(id, text);
  }

  remove({ id, vouched, bytes }: ReceivedRequest): void {
    rmSync(join(this.folder, `${id}.json`), { force: true });
    if (vouched) dropVoucher(this.workspace, bytes);
    this.#written.delete(id);
  }

  /** Removes the old replies that no caller has collected. `open` has the ids of the requests that are still there. */
  removeUnreadReplies(now: number, open: ReadonlySet<string>): void {
    for (const id of this.#written.keys()) if (!open.has(id)) this.#written.delete(id);
    const names = listDirectory(this.#repliesFolder).filter((name) => FILE_NAME.test(name) && !open.has(basename(name, '.json')));
    if (names.length > 0) refuseLinks(this.workspace.root, this.#repliesFolder);
    for (const path of names.map((name) => join(this.#repliesFolder, name)))
      if (now - (lstatOf(path)?.mtimeMs ?? now) > ABANDONED_MS) attempt(() => rmSync(path));
  }

  #readOne(name: string, now: number): ReceivedRequest | undefined {
    const path = join(this.folder, name);
    const stats = lstatOf(path);
    const ageMs = Math.abs(now - (stats?.mtimeMs ?? 0));
    try {
      const bytes = stats && readBounded(path, LIMIT_BYTES);
      if (!bytes) return undefined;
      const { data: request, error } = requestSchema.safeParse(JSON.parse(decodeText(bytes, name)));
      if (!request) throw new Error(`"${error.issues[0]?.path.join('.')}": ${error.issues[0]?.message}`);
      const vouched = request.op === 'spawn' && isVouched(this.workspace, bytes);
      return { id: basename(name, '.json'), request, bytes, vouched, alive: ageMs <= ALIVE_MS, abandoned: ageMs > ABANDONED_MS };
    } catch (error) {
      // Something other than `tx` may still be writing the file.
      if (ageMs < TOUCH_MS) return undefined;
      const folder = coordFolder(this.workspace, 'malformed');
      makeSharedFolder(this.workspace, folder);
      renameSync(path, join(folder, `${now}-${name}`));
      this.reportProblem(
        `The request ${name} is malformed (${oneLine(messageOf(error))}), and is now in ${folder}. Send it with "tx coord".`,
      );
      return undefined;
    }
  }
}
