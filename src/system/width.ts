/** The library gives a column to format characters, which take none. Those that join an emoji are left for it to read. */
const ZERO_WIDTH = /(?![\u200d\u{e0020}-\u{e007f}])\p{Cf}/gu;

/**
 * Returns how many columns of a terminal a line of text takes. Few commands need the library, so it is loaded at the first call.
 * That takes `require`, as the readers of a screen are synchronous. The better-known string-width is not used, because it takes
 * longer to load than the rest of `tx state` takes to run.
 */
export function widthOf(text: string): number {
  const { default: stringWidth } = require('fast-string-width') as typeof import('fast-string-width');
  return stringWidth(text.replace(ZERO_WIDTH, ''));
}
