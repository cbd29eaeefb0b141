// Not string-width, whose emoji pattern and segmenter took a third of the time of `tx state`, and slowed every other command.
import { eastAsianWidth } from 'get-east-asian-width';

const PRINTABLE_ASCII = /^[ -~]*$/;
/** A character with whatever modifies it, or is joined to it. */
const CLUSTER = /[^\p{M}\p{Cf}](?:[\p{M}\u{1f3fb}-\u{1f3ff}]|\u200d[^\0-\u1fff])*/gu;
const AS_EMOJI = '\ufe0f';

/** How many columns of a terminal a line of text takes. */
export function widthOf(text: string): number {
  if (PRINTABLE_ASCII.test(text)) return text.length;
  const widths = text
    .match(CLUSTER)
    ?.map((cluster) => (cluster.includes(AS_EMOJI) ? 2 : eastAsianWidth(cluster.codePointAt(0) ?? 0)));
  return widths?.reduce((sum: number, width) => sum + width, 0) ?? 0;
}
