import { isDeepStrictEqual } from 'node:util';
import { conditionalFormatWith, listPanes, listWith, newSeparator, type Pane, parsePanes } from './panes.ts';
import type { Tmux } from './tmux.ts';

/** A program can change its folder, or give way to another, without drawing anything. */
const FULL_LIST_EVERY_MS = 60_000;

/** With the leading fields, this format gives what else can change in a pane that draws nothing. */
const BRIEF = '#{pane_pid} #{pane_dead} #{session_name}';
const briefEntryOf = ({ id, pid, dead, upkeep, viewedAt, session }: Pane, separator: string): string =>
  [id, upkeep ?? '', viewedAt ? viewedAt / 1000 : '', `${pid} ${Number(dead)} ${session}`].join(separator);

/**
 * One server's panes, from look to look. Describing a pane costs tmux four times as much as naming it, so only those that
 * have drawn are described again. A pane in which nothing has changed stays the same object.
 */
export class PaneList {
  #panes = new Map<string, Pane>();
  #listedAt = -Infinity;
  #fullyListedAt = -Infinity;

  async read(tmux: Tmux, now: number): Promise<Pane[]> {
    const isRecent = now >= this.#listedAt && now - this.#fullyListedAt < FULL_LIST_EVERY_MS;
    let panes = isRecent ? await this.#update(tmux) : undefined;
    if (!panes) {
      panes = (await listPanes(tmux)).map((pane) => {
        const known = this.#panes.get(pane.id);
        return known && isDeepStrictEqual(known, pane) ? known : pane;
      });
      this.#fullyListedAt = now;
    }
    this.#panes = new Map(panes.map((pane) => [pane.id, pane]));
    this.#listedAt = now;
    return panes;
  }

  /** Describes again only the panes that have drawn. Returns undefined if the answer does not fit what is known. */
  async #update(tmux: Tmux): Promise<Pane[] | undefined> {
    const separator = newSeparator();
    const end = newSeparator();
    const hasDrawn = `#{e|>=:#{window_activity},${Math.floor(this.#listedAt / 1000)}}`;
    const output = await listWith(tmux, `${conditionalFormatWith(separator, hasDrawn, BRIEF)}${end}`);
    if (output === undefined) return [];
    const panes = new Map<string, Pane>();
    for (const entry of `\n${output}`.split(end).slice(0, -1)) {
      const id = /^\n(%\d+)/.exec(entry)?.[1] ?? '';
      if (panes.has(id)) continue;
      const described = entry.endsWith(separator);
      const pane = described ? parsePanes(entry, separator)[0] : this.#panes.get(id);
      if (!pane || !(described || entry.slice(1) === briefEntryOf(pane, separator))) return undefined;
      panes.set(id, pane);
    }
    return panes.size > 0 ? [...panes.values()] : undefined;
  }
}
