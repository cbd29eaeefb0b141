// Says how alike two titles are, so that an item is still known after it has been edited.

/** Whether one letter is added, dropped or replaced, or two are swapped. Numbers and short words must be the same. */
function isSlip(a: string, b: string): boolean {
  if (/\d/.test(a + b)) return false;
  let start = 0;
  while (start < a.length && a[start] === b[start]) start += 1;
  const isSwap = a[start] === b[start + 1] && a[start + 1] === b[start] && a.slice(start + 2) === b.slice(start + 2);
  const isSameFrom = (inA: number, inB: number): boolean => a.slice(start + inA) === b.slice(start + inB);
  return (
    isSwap || (Math.max(a.length, b.length) > 3 && (isSameFrom(1, 0) || isSameFrom(0, 1) || (a.length > 4 && isSameFrom(1, 1))))
  );
}

/** Whether two titles, given as their words, differ only by slips of the keyboard. */
export const isTypo = (a: readonly string[], b: readonly string[]): boolean =>
  a.length === b.length && a.every((word, index) => word === b[index] || isSlip(word, b[index] ?? ''));

/** Returns the share of their words that two titles have in common, from 0 to 1. */
export const overlapOf = (a: readonly string[], b: readonly string[]): number =>
  (2 * a.filter((word) => b.includes(word)).length) / (a.length + b.length || 1);
