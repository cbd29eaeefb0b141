// Finds the bullets that belong to a numbered step although they are not indented under it.
import { type Line, startsWithBox } from './lines.ts';

/** Numbers that run on past such bullets show that those are details. Boxes are tasks wherever they stand. */
export function indentStepDetails(lines: readonly Line[]): void {
  const steps: { number: number; details: Line[] }[] = [];
  let step: (typeof steps)[number] | undefined;
  for (const line of lines) {
    const { is, indent, ordinal, isBare } = line;
    if (is === 'blank') continue;
    if (indent === 0 && ordinal !== undefined) steps.push((step = { number: ordinal, details: [] }));
    else if (startsWithBox(line) || (indent === 0 && (is !== 'item' || isBare))) {
      step = undefined;
      steps.push({ number: NaN, details: [] });
    } else step?.details.push(line);
  }
  const hasLooseDetails = (index: number): boolean => steps[index]?.details[0]?.indent === 0;
  const runsOn = (index: number): boolean =>
    hasLooseDetails(index) && steps[index + 1]?.number === (steps[index]?.number ?? NaN) + 1;
  const found = steps.filter((_, index) => runsOn(index) || (runsOn(index - 1) && hasLooseDetails(index)));
  for (const line of found.flatMap(({ details }) => details)) line.indent += 2;
}
