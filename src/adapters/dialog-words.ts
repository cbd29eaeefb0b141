// Finds the first words of a dialog that we do not know, so that a person can be told what an agent waits at.
import { oneLine } from '../core/text.ts';
import type { Screen } from '../system/screen.ts';

const UPPER_EDGE = /^ ?[╭─▔][─▔]{2}/;
/** Codex draws no edge. Its dialog is indented, and the conversation above it is not. */
const UNINDENTED = /^[^\s│]/;
const SELECTED = /^([│ ]+[❯●] |› \d\. )/;
/** OpenCode draws a dialog over the conversation, with this key beside its title. */
const TITLE_BESIDE_KEY = /(?:^| {2})(\S(?: ?\S){0,80}) {8,}esc(?: {2}|$)/;
const DRAWING = /[\u2500-\u259f]/g;
const WORDS_LIMIT = 160;

export function firstWordsOfDialog({ lines }: Screen): string | undefined {
  const title = lines.map((line) => TITLE_BESIDE_KEY.exec(line)?.[1]).find(Boolean);
  if (title) return title;
  const selected = lines.findLastIndex((line) => SELECTED.test(line));
  const edge =
    selected < 0
      ? lines.findLastIndex((line) => UPPER_EDGE.test(line))
      : lines.slice(0, selected).findLastIndex((line) => UPPER_EDGE.test(line) || UNINDENTED.test(line));
  if (selected < 0 && edge < 0) return undefined;
  const words = lines.slice(edge + 1).join(' ');
  return oneLine(words.replace(DRAWING, ' '), WORDS_LIMIT) || undefined;
}
