// Reads the named commands of a package.json, a Makefile or a justfile.
import { isObject, parseObject } from '../json.ts';
import { nameOf } from './changed-text.ts';

export const RECIPE_FILES = ['package.json', 'Makefile', 'GNUmakefile', 'makefile', 'justfile', 'Justfile'];

/** Returns the programs through which a check comes to the recipes of such a file. */
export function runnersOf(path: string): RegExp {
  if (nameOf(path) === 'package.json') return /^(npm|pnpm|yarn|bun|turbo|lerna|nx|--run)$/;
  return /justfile$/i.test(path) ? /^just$/ : /^(g?make|MAKE)$/;
}

function scriptsIn(text: string): Map<string, string> {
  const { scripts } = parseObject(text.replace(/^\uFEFF/, '')) ?? {};
  return new Map(Object.entries(isObject(scripts) ? scripts : {}).map(([name, script]) => [name, String(script)]));
}

/** A variable counts as a recipe, since it is reached by its name too. A target's prerequisites are its first line. */
function targetsIn(text: string): Map<string, string> {
  const recipes = new Map<string, string>();
  let names: string[] = [];
  for (const line of text.replace(/\\\r?\n/g, ' ').split(/\r?\n/)) {
    if (/^\s*(#|$)/.test(line)) continue;
    const [, variable, value] = /^(?:export |override )?([\w.]+)\s*[:?+!]*=(.*)/.exec(line) ?? [];
    const [, targets, rest] = /^([^\s:][^:]*):(.*)/.exec(line) ?? [];
    if (/^\S/.test(line)) names = variable ? [variable] : (targets?.trim().split(/\s+/) ?? []);
    for (const name of names) recipes.set(name, `${recipes.get(name) ?? ''}${(value ?? rest ?? line).trim()}\n`);
  }
  return recipes;
}

export const recipesIn = (path: string, text = ''): Map<string, string> =>
  nameOf(path) === 'package.json' ? scriptsIn(text) : targetsIn(text);
