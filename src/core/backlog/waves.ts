// Finds the waves that Kiro writes behind its tasks, in a block of JSON. The tasks of one wave run side by side.
import { type BacklogItem, grouped, type Remark, warning } from './item.ts';
import type { Line } from './lines.ts';
import type { StatedOrder } from './stated-order.ts';

/** A wave is a list of ids, or has one as its `tasks`. */
type Wave = (string | number)[] | { tasks: (string | number)[] };

/** Throws if the text has another form. */
function stepsIn(json: string): string[][] {
  const { waves } = JSON.parse(json) as { waves: Wave[] };
  return waves.map((wave) => (Array.isArray(wave) ? wave : wave.tasks).map(String));
}

export function wavesOf(lines: readonly Line[]): { waves?: StatedOrder; remarks: Remark[] } {
  const named = lines.find(({ is, text }) => is === 'code' && /"waves"\s*:/.test(text));
  if (!named) return { remarks: [] };
  const isFence = ({ text }: Line): boolean => /^\s*(?:```|~~~)/.test(text);
  const start = lines.findLastIndex((line) => line.number < named.number && isFence(line));
  const end = lines.findIndex((line) => line.number > named.number && isFence(line));
  try {
    const block = lines.slice(start + 1, end).map(({ text }) => text);
    return { waves: { line: named.number, steps: stepsIn(block.join('\n')) }, remarks: [] };
  } catch {
    const problem = 'These waves cannot be read, so the tasks are done in the order of the file.';
    return { remarks: [warning(named.number, problem, 'Write them as {"waves": [{"tasks": ["1.1", "2.1"]}]}.')] };
  }
}

/** Kiro puts its checkpoints into no wave. Such an item gets a step of its own, behind the waves of all the items above it. */
export function stepsOfWaves(waves: readonly BacklogItem[][], items: readonly BacklogItem[]): BacklogItem[][] {
  const waveOf = new Map(waves.flatMap((wave, index) => wave.map((item) => [item, index])));
  let latest = -1;
  const others = grouped(items, (item) => {
    latest = Math.max(latest, waveOf.get(item) ?? -1);
    return waveOf.has(item) ? undefined : latest;
  });
  const behind = (index: number): BacklogItem[][] => (others.get(index) ?? []).map((item) => [item]);
  return [...behind(-1), ...waves.flatMap((wave, index) => [wave, ...behind(index)])];
}
