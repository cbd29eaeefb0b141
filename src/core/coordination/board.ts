// What a store holds for one coordinator, and the changes that can be made to it. Entries stay the text that their
// writer gave them, as that text is how a Redis list finds them again.

export interface Board {
  /** The entries that wait, oldest first. */
  queue: string[];
  leased: string[];
  signalled: boolean;
  ack?: string;
}

export const EMPTY_BOARD: Board = { queue: [], leased: [], signalled: false };

export type Change =
  /** This changes nothing on a board. It makes the store count us, so that we can tell if it ever forgets. */
  | { kind: 'hello' }
  | { kind: 'push' | 'lease' | 'release'; id: string; entry: string }
  /** Takes an entry off the board. With `file`, that file is marked as fixed. */
  | { kind: 'settle'; id: string; entry: string; file?: string }
  | { kind: 'move'; id: string; to: string }
  | { kind: 'signal' | 'clear'; id: string }
  | { kind: 'ack'; id: string; ack: string }
  /** Stores a file's attempts so far, for other tools to read. */
  | { kind: 'note'; file: string; history: string };

/** A store applies each number of a writer once, so a write whose answer was lost can be sent again. */
export type Numbered = Change & { number: number; at: number };

function without(entries: string[], entry: string): string[] {
  const index = entries.indexOf(entry);
  return index < 0 ? entries : entries.toSpliced(index, 1);
}

/** Returns the boards that `change` alters, as they are after it. The Redis store's script does the same. */
export function applyChange(boardOf: (id: string) => Board, change: Change): [id: string, board: Board][] {
  if (!('id' in change)) return [];
  const { id } = change;
  const board = boardOf(id);
  const { queue, leased } = board;
  const changed = (fields: Partial<Board>): [string, Board][] => [[id, { ...board, ...fields }]];
  switch (change.kind) {
    case 'push':
      return queue.includes(change.entry) || leased.includes(change.entry) ? [] : changed({ queue: [...queue, change.entry] });
    case 'lease':
      return queue.includes(change.entry)
        ? changed({ queue: without(queue, change.entry), leased: [...leased, change.entry] })
        : [];
    case 'release':
      return leased.includes(change.entry)
        ? changed({ queue: [change.entry, ...queue], leased: without(leased, change.entry) })
        : [];
    case 'settle':
      return changed(
        leased.includes(change.entry) ? { leased: without(leased, change.entry) } : { queue: without(queue, change.entry) },
      );
    case 'move': {
      const target = boardOf(change.to);
      return [...changed({ queue: [], leased: [] }), [change.to, { ...target, queue: [...target.queue, ...leased, ...queue] }]];
    }
    case 'signal':
      // An acknowledgement without a signal is left over from an earlier run.
      return board.signalled ? [] : changed({ signalled: true, ack: undefined });
    case 'ack':
      return changed({ ack: change.ack });
    case 'clear':
      return changed({ signalled: false, ack: undefined });
  }
}

export function boardsAfter(boards: ReadonlyMap<string, Board>, changes: readonly Change[]): Map<string, Board> {
  const after = new Map(boards);
  for (const change of changes)
    for (const [id, board] of applyChange((other) => after.get(other) ?? EMPTY_BOARD, change)) after.set(id, board);
  return after;
}

/** Returns the changes that give a store which has lost data what we last knew. Only its holder knows what a board has leased. */
export function restoring(id: string, known: Board, found: Board, holder: boolean): Change[] {
  const missing = (entry: string): boolean => !found.queue.includes(entry) && !found.leased.includes(entry);
  const leased = holder ? known.leased : [];
  return [
    ...[...leased, ...known.queue].filter(missing).map((entry) => ({ kind: 'push', id, entry }) as const),
    ...leased.filter((entry) => !found.leased.includes(entry)).map((entry) => ({ kind: 'lease', id, entry }) as const),
    ...(known.signalled && !found.signalled ? [{ kind: 'signal', id } as const] : []),
    ...(known.ack !== undefined && found.ack === undefined ? [{ kind: 'ack', id, ack: known.ack } as const] : []),
  ];
}
