// What a merge has left for an agent to decide, and when it has done so.

export const CONFLICT_KINDS = ['markers', 'both-changed', 'deleted-by-them', 'deleted-by-you', 'moved'] as const;
export const SIDES = ['theirs', 'yours'] as const;

/** Each side is the id under which git has that version: the common one, the other tasks', and this task's. */
export interface UnmergedPath {
  path: string;
  base?: string;
  theirs?: string;
  yours?: string;
  isSubmodule: boolean;
  hasMarkers: boolean;
}

export interface Conflict {
  /** A file that the two sides have renamed differently has several, and dealing with any of them resolves it. */
  paths: string[];
  kind: (typeof CONFLICT_KINDS)[number];
  /** Where the file itself cannot show both sides, these are put beside it. */
  theirs?: string;
  yours?: string;
  /** How its paths were when the agent was given them. */
  stamp?: string;
}

const MARKER = /^(<{7,}|>{7,}) /gm;

export const markerCount = (text: string): number => text.match(MARKER)?.length ?? 0;

export const hasMarkers = (text: string): boolean => markerCount(text) > 0;

/** The name under which one side of a conflict lies beside its file. */
export const sideFileOf = (path: string, side: (typeof SIDES)[number]): string => `${path}.tx-${side}`;

function conflictAt({ path, theirs, yours, isSubmodule, hasMarkers: isMarked }: UnmergedPath): Conflict {
  const paths = [path];
  if (theirs === undefined) return { paths, kind: 'deleted-by-them' };
  if (yours === undefined) return { paths, kind: 'deleted-by-you' };
  if (isMarked) return { paths, kind: 'markers' };
  return isSubmodule ? { paths, kind: 'both-changed' } : { paths, kind: 'both-changed', theirs, yours };
}

export function conflictsOf(unmerged: readonly UnmergedPath[]): Conflict[] {
  const isMoved = ({ base, theirs, yours }: UnmergedPath): boolean => [base, theirs, yours].filter(Boolean).length === 1;
  const moved = unmerged.filter(isMoved).map(({ path }) => path);
  const others = unmerged.filter((each) => !isMoved(each)).map(conflictAt);
  return moved.length > 0 ? [...others, { paths: moved, kind: 'moved' }] : others;
}

export const pathsOf = (conflicts: readonly Conflict[]): string[] => conflicts.flatMap(({ paths }) => paths);

const ADVICE: Record<Conflict['kind'], (names: string) => string> = {
  markers: (names) => `Resolve the conflict in ${names}: keep what both sides mean to do, and remove any <<<<<<< markers.`,
  'both-changed': (names) =>
    `Both sides changed ${names}, which cannot have markers. Write it as it should be: the two versions lie beside it, as .tx-theirs and .tx-yours.`,
  'deleted-by-them': (names) =>
    `The other work deleted ${names}, which you changed or renamed. Delete it, or save it again to keep it.`,
  'deleted-by-you': (names) =>
    `You deleted ${names}, which the other work changed or renamed. Delete it, or save it again to keep it.`,
  moved: (names) =>
    `A rename on one side is in conflict with the other side, in ${names}. Put each where it belongs, or save it again to leave it there.`,
};

/** Tells an agent what to do about each kind of conflict that it has. */
export function conflictAdvice(conflicts: readonly Conflict[], listed: (paths: string[]) => string): string {
  const kinds = new Set(conflicts.map(({ kind }) => kind));
  return Array.from(kinds, (kind) => ADVICE[kind](listed(pathsOf(conflicts.filter((each) => each.kind === kind))))).join(' ');
}
