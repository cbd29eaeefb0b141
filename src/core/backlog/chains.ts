// Works out the steps in which a file's format has its items done. Each step of a chain waits for the whole of the one before.
import type { BacklogItem } from './item.ts';
import { pathsNamedIn } from './named-files.ts';
import { plansOf } from './phases.ts';
import { type Backlog, isParallel } from './reading.ts';
import { stepsOf } from './stated-order.ts';
import { stepsOfWaves } from './waves.ts';

type Chain = BacklogItem[][];

/** What each item comes after: other items, and tasks from elsewhere by their ids. */
export type Edges = Map<BacklogItem, Set<BacklogItem | string>>;

/** Returns the items, each behind those that it comes after, and the first circle that it meets. */
export function sorted(edges: Edges, items: Iterable<BacklogItem>): { placed: Set<BacklogItem>; circle?: BacklogItem[] } {
  const placed = new Set<BacklogItem>();
  const trail = new Set<BacklogItem>();
  let circle: BacklogItem[] | undefined;
  const place = (item: BacklogItem): void => {
    if (trail.has(item)) circle ??= [...trail].slice([...trail].indexOf(item)).sort((a, b) => a.line - b.line);
    if (placed.has(item) || trail.has(item)) return;
    trail.add(item);
    for (const earlier of edges.get(item) ?? []) if (typeof earlier !== 'string') place(earlier);
    trail.delete(item);
    placed.add(item);
  };
  for (const item of items) place(item);
  return { placed, circle };
}

/** Returns the first file that a title names, which is the one that it changes. Those of the specification are only read. */
const fileOf = ({ title }: BacklogItem): string | undefined =>
  pathsNamedIn(title).find((path) => /^\S*\/\S*\.\w+$/.test(path) && !/(?:^|\/)specs\//.test(path));

/** Neighbours with "[P]" under one heading share a step, unless they change one file. Any other item has its own. */
function oneAfterAnother(items: readonly BacklogItem[], among: readonly BacklogItem[]): Chain {
  const steps: Chain = [];
  const chosen = new Set(among);
  let files = new Set<string>();
  for (const [index, item] of items.entries()) {
    const before = items[index - 1];
    const isAlongside = before && isParallel(before) && isParallel(item) && before.headings.at(-1) === item.headings.at(-1);
    const file = isParallel(item) ? fileOf(item) : undefined;
    if (!isAlongside || (file && files.has(file))) {
      steps.push([]);
      files = new Set();
    }
    if (file) files.add(file);
    if (chosen.has(item)) steps.at(-1)?.push(item);
  }
  return steps.filter((step) => step.length > 0);
}

/** `itemsOf` returns those of `among` that an id means. */
export function chainsOf(
  { format, items, isInOrder, waves }: Backlog,
  among: readonly BacklogItem[],
  itemsOf: (id: string) => BacklogItem[],
): Chain[] {
  if (waves) return [stepsOfWaves(stepsOf(waves, itemsOf), among)];
  if (format === 'kiro' || format === 'spec-kit' || isInOrder) return [oneAfterAnother(items, among)];
  return format === 'phases' ? plansOf(among) : [];
}

/**
 * What a writer says counts before what the format implies. An item that is said to come after a later one is put off until that
 * one's step is over, since the later one may well need all that stands above it.
 */
export function rearranged(chain: Chain, edges: Edges): { steps: Chain; putOff: BacklogItem[] } {
  const stepOf = new Map(chain.flatMap((step, index) => step.map((item) => [item, index])));
  const turns = new Map<BacklogItem | string, number>();
  const { placed } = sorted(edges, stepOf.keys());
  for (const item of placed) {
    const latest = Math.max(-1, ...[...(edges.get(item) ?? [])].map((earlier) => turns.get(earlier) ?? -1));
    const own = stepOf.get(item);
    // Half a turn lies between one step and the next.
    turns.set(item, own === undefined ? latest : latest > own ? Math.floor(latest) + 0.5 : own);
  }
  const turnOf = (item: BacklogItem): number => turns.get(item) ?? 0;
  const inTurn = [...placed].filter((item) => stepOf.has(item)).sort((a, b) => turnOf(a) - turnOf(b));
  const steps: Chain = [];
  for (const [index, item] of inTurn.entries()) {
    const before = inTurn[index - 1];
    if (before && stepOf.get(before) === stepOf.get(item) && turnOf(before) === turnOf(item)) steps.at(-1)?.push(item);
    else steps.push([item]);
  }
  return { steps, putOff: inTurn.filter((item) => turnOf(item) !== stepOf.get(item)) };
}
