/**
 * Returns how many columns of a terminal a line of text takes. The library is slow to load and few commands need it, so it is
 * loaded at the first call. That takes `require`, as the readers of a screen are synchronous.
 */
export function widthOf(text: string): number {
  const { default: stringWidth } = require('string-width') as typeof import('string-width');
  return stringWidth(text);
}
