// Finds paths into the person's checkout in a text, such as the value of a variable, and makes them lead into a worktree instead.
import { join, relative } from 'node:path';
import type { Repository } from '../git/repository.ts';
import { realPath } from '../storage/folder-record.ts';
import { isInside } from '../system/files.ts';

/** Returns the path with its first part made real, if that leads into the checkout through a link. */
function withRealStart(checkout: string, path: string): string {
  for (const { index } of `${path}/`.matchAll(/(?<=.)[/\s]/g)) {
    const real = realPath(path.slice(0, index));
    if (real !== undefined && isInside(checkout, real)) return real + path.slice(index);
  }
  return path;
}

function replaced({ checkout }: Repository, text: string, replace: (pathFromTop: string) => string | undefined): string {
  const spelledOut = text.replace(/\/[^\n:'"]*/g, (path) => withRealStart(checkout, path));
  const literal = checkout.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  const paths = new RegExp(String.raw`(?<![\w.-]{3})${literal}(?=$|[/\s:;,'"])(/[^\s:;,'"]*)?`, 'g');
  const result = spelledOut.replace(paths, (path) => replace(relative(checkout, path)) ?? path);
  return result === spelledOut ? text : result;
}

/** Returns the paths into the checkout that a text has, each from the checkout's top. The top itself is the empty path. */
export function checkoutPathsIn(repository: Repository, text: string): string[] {
  const paths: string[] = [];
  replaced(repository, text, (path) => void paths.push(path));
  return paths;
}

export const withPathsMoved = (
  repository: Repository,
  text: string,
  worktree: string,
  isMoved: (path: string) => boolean,
): string => replaced(repository, text, (path) => (isMoved(path) ? join(worktree, path) : undefined));
