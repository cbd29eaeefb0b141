// Follows the person's git hooks to the scripts and settings that they run, so that a task's change to one is seen beforehand.
import { nameOf } from '../evidence/changed-text.ts';
import { isRecipeReached } from '../evidence/check-reach.ts';
import { RECIPE_FILES, recipesIn, runnersOf } from '../evidence/recipes.ts';
import { parseObject } from '../json.ts';

const INTERPRETER = /^(\.|source|(ba|z|da)?sh|node|tsx|ts-node|deno|bun|python[\d.]*|ruby|perl|php|run)$/;
/** A command's program comes after these. */
const BEFORE_PROGRAM = /^(if|then|else|elif|do|while|until|exec|env|time|command|xargs|[!{-]|[\w*.{},-]+:|\w+=.*)$/;

/** Returns the words of a script that stand where a program or a script is run. A path loses what a variable would begin it with. */
function programsIn(text: string): string[] {
  const substituted = Array.from(text.matchAll(/\$\(([^()]*)\)/g), ([, command = '']) => command);
  const steps = [text.replace(/\$\([^()]*\)|\$\{[^{}]*\}|\$\w+/g, ''), ...substituted].join('\n').split(/[;&|()`,[\]\n]/);
  return steps.flatMap((step) => {
    const words = step.replace(/["']/g, '').trim().split(/\s+/);
    const meant = words.filter((word) => !/^-[eux]+$/.test(word));
    const first = meant.findIndex((word) => !BEFORE_PROGRAM.test(word));
    const run = meant.filter((_, index) => index === first || INTERPRETER.test(nameOf(meant[index - 1] ?? '')));
    return run.map((word) => word.replace(/^@?(\.{0,2}\/)*/, ''));
  });
}

const asToolName = (word: string): string => nameOf(word).toLowerCase().replace(/[-_]/g, '');

/** Returns the tool that a file such as `.lintstagedrc.json`, `eslint.config.js` or `lefthook.yml` configures. */
const toolOf = (path: string): string | undefined =>
  /^\.?([\w-]+?)(rc(\.\w+)?|[.-]config\.\w+|(-local)?\.(ya?ml|toml))$/.exec(nameOf(path))?.[1];

export interface HookReach {
  words: Set<string>;
  /** The files that are run, or that say what is run. */
  files: Set<string>;
}

/** Returns what counts of a file. Of a package.json or a Makefile, that is only what these words name. */
export function reachedPartOf(path: string, text: string | undefined, words: ReadonlySet<string>): string {
  if (text === undefined || !RECIPE_FILES.includes(nameOf(path))) return text ?? '';
  const isRun = [...words].some((word) => runnersOf(path).test(word));
  const recipes = [...recipesIn(path, text)].flatMap(([name, recipe]) => (isRun && isRecipeReached(name, words) ? recipe : []));
  const settings = Object.entries(parseObject(text) ?? {}).filter(([key]) => words.has(key) && key !== 'scripts');
  return [...recipes, ...settings.flatMap(([, value]) => (typeof value === 'object' ? JSON.stringify(value, null, 1) : []))].join(
    '\n',
  );
}

/** `texts` are the hooks and all that they are known to reach so far. `paths` are the files of the project. */
export function hookReachOf(texts: readonly string[], paths: readonly string[]): HookReach {
  const text = texts.join('\n').replace(/^\s*#.*/gm, '');
  const words = new Set(text.split(/[\s'"`;&|()<>=,{}[\]$]+/).flatMap((word) => [word, nameOf(word)]));
  const tools = new Set([...words].map(asToolName));
  const programs = new Set(programsIn(text).filter(Boolean));
  const isRun = (path: string): boolean => path.split('/').some((_, index, parts) => programs.has(parts.slice(index).join('/')));
  const isSettings = (path: string): boolean => toolOf(path) !== undefined && tools.has(asToolName(toolOf(path) ?? ''));
  return { words, files: new Set(paths.filter((path) => isRun(path) || isSettings(path) || RECIPE_FILES.includes(path))) };
}
