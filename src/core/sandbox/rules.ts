// What a command in a sandbox may read, write and reach. Every sandbox is made from these rules, be it ours or a CLI's own.

/** What the person has opened, beyond what every sandbox allows. */
export interface Openings {
  network: boolean;
  writable: string[];
  readable: string[];
  /** These are passed on although their names look like those of credentials. */
  keptVariables: string[];
}

export const NO_OPENINGS: Openings = { network: false, writable: [], readable: [], keptVariables: [] };

export type Access = 'hidden' | 'read' | 'write';

/** The rule for the nearest folder around a path decides, and without one the path can be read. No path has a link in it. */
export type PathRule = [path: string, access: Access];

export interface SandboxRules {
  paths: PathRule[];
  hasNetwork: boolean;
  temporaryFolder: string;
  /** These are set, after those that may be credentials have been taken out. */
  variables: Record<string, string>;
  keptVariables: string[];
}

export const isWithin = (folder: string, path: string): boolean => `${path}/`.startsWith(folder.replace(/\/?$/, '/'));

/** Of two rules for one path, the later decides. */
export function accessTo(rules: readonly PathRule[], path: string): Access {
  const around = rules.filter(([folder]) => isWithin(folder, path));
  return around.sort(([a], [b]) => a.length - b.length).at(-1)?.[1] ?? 'read';
}

/** Returns only the rules that change something, each after those of the folders around it. */
export function effectiveRules(rules: readonly PathRule[]): PathRule[] {
  const effective: PathRule[] = [];
  for (const [path, access] of [...new Map(rules)].sort(([a], [b]) => a.length - b.length))
    if (accessTo(effective, path) !== access) effective.push([path, access]);
  return effective;
}

/** A CLI's own tools run outside the sandbox, where these would show the CLI's environment and its open files. */
const PROCESS_FOLDERS = ['/proc', '/dev'];

/** Whether a CLI's own tool may use a path. A search reads all that lies below its folder, so nothing there may be hidden. */
export function toolMayUse(rules: readonly PathRule[], path: string, wanted: 'read' | 'write'): boolean {
  if (wanted === 'write') return accessTo(rules, path) === 'write';
  const all = [...rules, ...PROCESS_FOLDERS.map((folder): PathRule => [folder, 'hidden'])];
  return accessTo(all, path) !== 'hidden' && !all.some(([below, access]) => access === 'hidden' && isWithin(path, below));
}
