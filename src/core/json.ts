// Reads and writes JSON that comes from others, and so may be anything.

export type Json = Readonly<Record<string, unknown>>;

/** Parsing costs by the value, not by the byte: a few megabytes of `[[],[],…]` take seconds. */
const VALUE_LIMIT = 100_000;

export const isObject = (value: unknown): value is Json => typeof value === 'object' && value !== null && !Array.isArray(value);

export function hasTooManyValues(text: string): boolean {
  if (text.length <= VALUE_LIMIT) return false;
  let values = 0;
  let inString = false;
  for (let at = 0; at < text.length && values <= VALUE_LIMIT; at += 1) {
    const character = text[at];
    if (character === '"') inString = !inString;
    else if (inString && character === '\\') at += 1;
    else if (!inString && (character === ',' || character === '[' || character === '{')) values += 1;
  }
  return values > VALUE_LIMIT;
}

export function parseObject(text: string): Json | undefined {
  try {
    const value: unknown = JSON.parse(text.trim());
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Returns an empty text for a value that is nested too deeply: `JSON.parse` takes any depth, but `JSON.stringify` runs out
 * of stack.
 */
export function jsonText(value: unknown): string {
  try {
    return JSON.stringify(value ?? '');
  } catch {
    return '';
  }
}
