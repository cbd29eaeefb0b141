// Tells dependencies and caches from work, and bounds what is kept of the other files that git ignores.

const DEPENDENCY_FOLDER =
  /(^|\/)(node_modules|__pycache__|[^/]+\.egg-info|vendor\/bundle|\.(tox|nox|hypothesis|gradle|next|nuxt|svelte-kit|turbo|parcel-cache|nyc_output))$/;
/** Python puts the first in a virtual environment, and cargo, pytest and others put the second in their caches. */
const MARKER_FILES = ['pyvenv.cfg', 'CACHEDIR.TAG'];

/** Such a folder is passed over only if git ignores it or the set-up has made it, since tests have them as data too. */
export const isDependencyFolder = (path: string, names: readonly string[]): boolean =>
  DEPENDENCY_FOLDER.test(path) || MARKER_FILES.some((name) => names.includes(name));

export const isCacheFile = (path: string): boolean => /(\.tsbuildinfo|\.pyc|(^|\/)\.(eslintcache|coverage|DS_Store))$/.test(path);

export const KEPT_LIMIT = { files: 2000, bytes: 100 * 1024 * 1024 };

export interface IgnoredFile {
  path: string;
  size: number;
  /** The outermost folder around it that has no tracked file, or else the file itself. */
  group: string;
}

/** What is written by hand is small, and a build's output is large, so the smallest groups and their smallest files come first. */
export function withinKeptLimit(files: readonly IgnoredFile[]): IgnoredFile[] {
  const shareOf = (size: number): number => size / KEPT_LIMIT.bytes + 1 / KEPT_LIMIT.files;
  const shares = new Map<string, number>();
  for (const { group, size } of files) shares.set(group, (shares.get(group) ?? 0) + shareOf(size));
  const ordered = files.toSorted((a, b) => (shares.get(a.group) ?? 0) - (shares.get(b.group) ?? 0) || a.size - b.size);
  const kept: IgnoredFile[] = [];
  let bytes = 0;
  for (const file of ordered) {
    if (kept.length >= KEPT_LIMIT.files || bytes + file.size > KEPT_LIMIT.bytes) continue;
    kept.push(file);
    bytes += file.size;
  }
  return kept;
}
