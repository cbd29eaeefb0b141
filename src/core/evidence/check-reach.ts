// Follows a check's command through the recipes and scripts that it runs, as they were before the work.
import { folderOf, joined, nameOf } from './changed-text.ts';
import { RECIPE_FILES, recipesIn, runnersOf } from './recipes.ts';
import { isTestPath } from './test-paths.ts';

export interface Reach {
  /** Every word of the commands that are reached. They name the tools that the check uses, and its recipes. */
  words: Set<string>;
  /** The files that these commands name, whether or not they exist. */
  named: Set<string>;
  /** The scripts that make up the check. */
  scripts: Set<string>;
  /** The files whose recipes the check can run. */
  recipeFiles: Set<string>;
  /** The files that must be read before the reach is whole. */
  unread: Set<string>;
}

export interface ReachStart {
  commands: readonly string[];
  /** Where the commands run. */
  folder: string;
  /** The folders around the changed files, where a check of several packages could find further recipes. */
  otherFolders: readonly string[];
  /** The files that have been read. One that does not exist is undefined. */
  texts: ReadonlyMap<string, string | undefined>;
}

const INTERPRETER = /^(\.|source|exec|(ba|z|da)?sh|node|tsx|ts-node|deno|bun|python[\d.]*|ruby|perl|php|java|run)$/;
const RUNS_IN_OTHER_FOLDERS =
  /^(--workspaces?|-ws?|workspaces?|-r|--recursive|--filter|--prefix|--cwd|--dir|-C|cd|turbo|lerna|nx)$/;
const CHECK_NAME = /^(run[_-]?)?(check|verify|lint|ci|test|spec|all)s?([._-].*)?$|^run(ner)?(\.\w+)?$|^(gradlew|mvnw)$/i;
const PRODUCT = /(^|\/)(src|lib|app|cmd)\/|(^|\/)(main|index|app|cli|server)\.\w+$/;
const RUNS_TESTS =
  /\b(npm|pnpm|yarn|pytest|unittest|cargo|mvn|gradlew?|rspec|rake|jest|vitest|mocha|bats|go test)\b|--test\b|\b(tests?|spec)\/|[._]test\.\w/;
const CAN_FAIL = /\bassert|\bexit\W+[1-9]|\bset -\w*e/;

const wordsOf = (command: string): string[] =>
  command.split(/[\s'"`;&|()<>=,{}[\]$]+/).flatMap((word) => word.replace(/^[@+]/, '') || []);

const isShell = (path: string, text: string): boolean => /\.(sh|bash)$/.test(path) || /^#!.*\b(ba|z|da)?sh\b/.test(text);

/** A check also runs the product, as in `node cli.js --help`, and the tests themselves, which have a gate of their own. */
function isPartOfCheck(path: string, text: string, isRunDirectly: boolean): boolean {
  if (isTestPath(path)) return isShell(path, text) && RUNS_TESTS.test(text);
  if (PRODUCT.test(path)) return false;
  return CHECK_NAME.test(nameOf(path)) || (isRunDirectly && (RUNS_TESTS.test(text) || CAN_FAIL.test(text)));
}

/** `npm run lint:*` and the tools like it run every script that fits. npm also runs those that come before and after one. */
export function isRecipeReached(name: string, words: ReadonlySet<string>): boolean {
  const plain = name.replace(/^(pre|post)(?=.)/, '');
  const isTest = plain === 'test' && words.has('t');
  const fits = (word: string): boolean =>
    word.endsWith('*') && word.includes(':') && name.startsWith(word.replace(/^npm:|\*+$/g, ''));
  return words.has(name) || words.has(plain) || words.has(`npm:${name}`) || isTest || [...words].some(fits);
}

export function reachOf({ commands, folder, otherFolders, texts }: ReachStart): Reach {
  const reach: Reach = { words: new Set(), named: new Set(), scripts: new Set(), recipeFiles: new Set(), unread: new Set() };
  const followed = new Set<string>();
  const read = (path: string): string | undefined => {
    if (!texts.has(path)) reach.unread.add(path);
    return texts.get(path);
  };

  function followScript(path: string, from: string, isRunDirectly: boolean): void {
    const text = read(path);
    if (text === undefined || reach.scripts.has(path) || !isPartOfCheck(path, text, isRunDirectly)) return;
    reach.scripts.add(path);
    follow(text.replace(/^\s*#.*/gm, ''), [from, folderOf(path)], isShell(path, text));
  }

  /** A script's paths may be from its own folder, as in `"$(dirname "$0")/lint.sh"`. */
  function follow(text: string, folders: string[], isShellText: boolean): void {
    let [cwd = ''] = folders;
    for (const step of text.split(/&&|\|\||[;\n]/)) {
      const words = wordsOf(step);
      if (words[0] === 'cd') cwd = joined(cwd, words[1] ?? '');
      for (const [index, word] of words.entries()) {
        reach.words.add(word).add(nameOf(word));
        if (!/^[\w./-]*[./][\w./-]*\w$/.test(word) && !INTERPRETER.test(words[index - 1] ?? '')) continue;
        const isRun = index === 0 || words.slice(0, index).some((earlier) => INTERPRETER.test(earlier));
        for (const path of new Set([cwd, ...folders].map((each) => joined(each, word)))) {
          reach.named.add(path);
          // What a step pipes into another program is the product's output.
          if (isRun || !isShellText) followScript(path, cwd, isShellText && !step.includes('|'));
        }
      }
    }
  }

  function followRecipes(path: string): void {
    if (![...reach.words].some((word) => runnersOf(path).test(word))) return;
    reach.recipeFiles.add(path);
    const recipes = recipesIn(path, read(path));
    // Given no target, make and just run the first.
    const isBare = commands.some((command) => /\b(make|just)(\s+-\S+)*\s*($|[;&|])/.test(command));
    const first = [...recipes.keys()].find((name) => /^[a-z]/.test(name));
    if (isBare && first && nameOf(path) !== 'package.json') reach.words.add(first);
    for (const [name, recipe] of recipes) {
      if (followed.has(`${path} ${name}`) || !isRecipeReached(name, reach.words)) continue;
      followed.add(`${path} ${name}`);
      follow(recipe, [folderOf(path)], true);
    }
  }

  for (const command of commands) follow(command, [folder], true);
  for (let known = -1; known !== reach.words.size;) {
    known = reach.words.size;
    const spreads = [...reach.words].some((word) => RUNS_IN_OTHER_FOLDERS.test(word));
    for (const each of new Set([folder, ...(spreads ? otherFolders : [])]))
      for (const name of RECIPE_FILES) followRecipes(joined(each, name));
  }
  return reach;
}
