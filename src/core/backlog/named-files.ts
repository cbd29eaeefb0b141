// Finds the words of a task that may be the path of a file.

const QUOTED = /`([^`\n]+)`|"([^"\n]+)"|'([^'\n]+)'/g;
const MOST_PATHS = 100;

/** A plain word is left out, or every task that speaks of a build would seem to name the folder `build`. */
export function pathsNamedIn(text: string): string[] {
  const quoted = [...text.matchAll(QUOTED)].map(([, ...groups]) => groups.find(Boolean) ?? '');
  const words = text.split(/[\s`"'()<>[\],;*]+/).map((word) => word.replace(/^@|(:\d+)*[.:!?]*$|#.*/g, ''));
  return [...new Set([...quoted, ...words])]
    .filter((word) => /[./]/.test(word) && /\w/.test(word) && !word.includes('://'))
    .slice(0, MOST_PATHS);
}
