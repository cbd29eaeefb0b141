// Finds the headings that are written as lines in bold, as "**Task 1.2: Add a model**" is.
import { type Line, startsWithBox } from './lines.ts';
import { labelOf } from './marks.ts';
import { isPhase } from './phases.ts';

const IN_BOLD = /^[^\p{L}\p{N}*\s]{0,2} ?\*\*([^*]+)\*\*(?::| \(.*\))?$/u;

const hasLabel = (title: string): boolean => labelOf(title.replace(/^[^\p{L}\p{N}]+/u, '')).label !== undefined;

/** Only lines with numbers or ids count. Under a heading that has one itself they are its steps, and above boxes they sort those. */
export function markBoldHeadings(lines: readonly Line[]): void {
  if (lines.some((line) => line.is === 'item' && startsWithBox(line))) return;
  const found = new Map<Line, number>();
  let above: Line[] = [];
  for (const line of lines) {
    const { is, text, level = 0 } = line;
    if (is === 'heading') above = [...above.filter((each) => (each.level ?? 0) < level), line];
    if (is !== 'text' || !hasLabel(IN_BOLD.exec(text)?.[1] ?? '')) continue;
    const isStep = above.some(({ number, content = '' }) => hasLabel(content) && !isPhase({ line: number, title: content }));
    if (!isStep) found.set(line, (above.at(-1)?.level ?? 1) + 1);
  }
  for (const [line, level] of found.size > 1 ? found : []) Object.assign(line, { is: 'heading', level, content: line.text });
}
