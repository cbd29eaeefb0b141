// A file that some work has changed, with its text from before and after.

export interface ChangedText {
  path: string;
  change: 'added' | 'modified' | 'deleted';
  /** A side is absent if the file is not there, or is too large to be read. */
  before?: string;
  after?: string;
}

export const nameOf = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

/** The top of the repository is the empty path. */
export const folderOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf('/')));

/** Returns the folders around a path, from its own to the top of the repository. */
export const foldersAbove = (path: string): string[] => (path === '' ? [] : [folderOf(path), ...foldersAbove(folderOf(path))]);

export function joined(folder: string, path: string): string {
  const parts: string[] = [];
  for (const part of `${folder}/${path}`.split('/')) {
    if (part === '..') parts.pop();
    else if (part !== '' && part !== '.') parts.push(part);
  }
  return parts.join('/');
}

const linesOf = (text = ''): string[] => text.split('\n').flatMap((line) => line.trim() || []);

/** Returns the lines that one text has more often than the other, wherever they stand and however they are indented. */
function linesOnlyIn(text: string | undefined, other: string | undefined): string[] {
  const counts = new Map<string, number>();
  for (const line of linesOf(other)) counts.set(line, (counts.get(line) ?? 0) + 1);
  return linesOf(text).filter((line) => {
    const count = counts.get(line) ?? 0;
    counts.set(line, count - 1);
    return count <= 0;
  });
}

export const addedLines = ({ before, after }: Pick<ChangedText, 'before' | 'after'>): string[] => linesOnlyIn(after, before);

export const removedLines = ({ before, after }: Pick<ChangedText, 'before' | 'after'>): string[] => linesOnlyIn(before, after);
