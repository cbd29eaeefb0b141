// Decides whether a set-up would do the same after some files have changed, so that its worktree can be used again.
import { isWithin } from '../sandbox/rules.ts';
import type { ChangedFile } from './changes.ts';
import { isDependencyList } from './setup-advice.ts';

/** What a set-up was seen to use. All paths are from the top of the worktree. */
export interface SetupInputs {
  /** The tracked files that it has read. Without this, nobody knows which. */
  readFiles?: ReadonlySet<string>;
  /** Each folder that there was, with whether the set-up has listed it. The top is ".". */
  folders: ReadonlyMap<string, boolean>;
  /** The files and the outermost folders that were copied in, or that the set-up has made, changed or deleted. */
  made: readonly string[];
  /** Its command, and the start of each file that it has read. A run with no set-up has neither. */
  command?: string;
  scripts: string;
}

/** An installer looks for such files without listing their folder, and a search that finds nothing leaves no trace. */
const LOOKED_FOR = /(^|\/)(\.|pnpm-workspace\.)|\.(gyp|patch|prisma|toml|ini|cfg)$/;
/** These get a file, or the commit itself, from git and not from the worktree. */
const ASKS_GIT = /\bgit\b[^\n;|&]{0,40}\b(ls-files|ls-tree|show|archive|describe|rev-parse|rev-list|log|grep|cat-file|lfs)\b/;

export const isTouchedBySetup = ({ made }: SetupInputs, path: string): boolean =>
  made.some((each) => isWithin(each, path) || isWithin(path, each));

function changesListing({ folders }: SetupInputs, { path, change }: ChangedFile): boolean {
  const around = path.split('/').map((_, depth, names) => names.slice(0, depth).join('/') || '.');
  // A new file may bring new folders, and a deleted one may take its folders with it.
  const altered = change === 'added' ? around.filter((folder) => folders.has(folder)).slice(-1) : around;
  return altered.some((folder) => folders.get(folder));
}

/** A script may leave out a file's ending, as `require` does. */
function mentions(text: string, name: string): boolean {
  const words = new Set(text.split(/[^\w.+@-]+/));
  return words.has(name) || words.has(name.replace(/\.\w+$/, '')) || (/[^\w.+@-]/.test(name) && text.includes(name));
}

function isInput(inputs: SetupInputs, file: ChangedFile): boolean {
  const { readFiles, command, scripts } = inputs;
  const { path, change } = file;
  const name = path.slice(path.lastIndexOf('/') + 1);
  // Attributes change how the other files are checked out.
  if (name === '.gitattributes' || isTouchedBySetup(inputs, path)) return true;
  if (command === undefined) return false;
  if (!readFiles || readFiles.has(path) || isDependencyList(path) || mentions(command, name)) return true;
  if (change === 'modified') return false;
  return changesListing(inputs, file) || LOOKED_FOR.test(path) || mentions(`${command}\n${scripts}`, name);
}

export function needsNewSetup(inputs: SetupInputs, changed: readonly ChangedFile[]): boolean {
  if (changed.length > 0 && ASKS_GIT.test(`${inputs.command}\n${inputs.scripts}`)) return true;
  return changed.some((file) => isInput(inputs, file));
}
