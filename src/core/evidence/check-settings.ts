// Finds the changes to what a check runs or is configured by. A file that also lists dependencies is compared part by part.
import { isObject, type Json, parseObject } from '../json.ts';
import { addedLines, type ChangedText, folderOf, nameOf, removedLines } from './changed-text.ts';
import { isRecipeReached, type Reach } from './check-reach.ts';
import type { Weakness } from './findings.ts';
import { recipesIn } from './recipes.ts';
import { isTestPath } from './test-paths.ts';

/** A wrapper can hide which test runner a check uses, so their settings always count. */
const RUNNER_SETTINGS =
  /^((jest|vitest|playwright|cypress|karma|ava|wdio)\.(conf(ig)?|workspace)\.[\w.]+|\.(mocharc|nycrc|c8rc|taprc|rspec|coveragerc|simplecov)[\w.-]*|mocha\.opts|jasmine\.json|\.?pytest\.(ini|toml)|phpunit\.xml(\.dist)?|junit-platform\.properties|testng\.xml|nextest\.toml|(maven|jvm)\.config)$/;

/** The settings of other tools count if the check names the tool. */
const TOOL_SETTINGS: [tool: RegExp, file: RegExp][] = [
  [/^eslint$/, /^(\.eslint(rc[\w.]*|ignore)|eslint\.config\.\w+)$/],
  [/^prettier$/, /^(\.prettier(rc[\w.]*|ignore)|prettier\.config\.\w+)$/],
  [/^(biome|oxlint)$/, /^(biome\.jsonc?|\.oxlintrc\.json)$/],
  [/^(vue-)?tsc$/, /^tsconfig[\w.-]*\.json$/],
  [/^(turbo|nx|lerna|deno)$/, /^(turbo|nx|lerna|deno)\.jsonc?$/],
  [/^(ruff|flake8|mypy|pylint|pyright)$/, /^\.?(ruff\.toml|flake8|mypy\.ini|pylintrc|pyrightconfig\.json)$/],
  [/^(tox|nox)$/, /^(tox\.(ini|toml)|noxfile\.py)$/],
  [/^rubocop$/, /^\.rubocop(_todo)?\.yml$/],
  [/^(golangci-lint|clippy|task)$/, /^(\.golangci\.\w+|\.?clippy\.toml|Taskfile\.ya?ml)$/],
];

/** In these files only the lines that fit are settings of the check. */
const SETTING_LINES: [file: RegExp, line: RegExp][] = [
  [/(^|\/)\.(npmrc|yarnrc(\.yml)?)$/, /script-?shell|ignore-scripts|node-options|if-present|workspace|yarnPath/i],
  [/(^|\/)(Rakefile|[^/]+\.rake)$/, /test|spec|default|pattern|exit|abort|rescue/i],
  [/(^|\/)\.cargo\/config(\.toml)?$/, /runner|alias|rustc|^test\b/],
  [/(^|\/)Cargo\.toml$/, /^(test|doctest|harness|autotests|default-members|exclude|required-features)\s*=.*(false|\[)/],
  [
    /(^|\/)pom\.xml$/,
    /<(skip\w*|[\w.]*\.skip|testFailureIgnore|[\w.]*\.ignore|(in|ex)clude\w*|test|groups|testSourceDirectory)>/,
  ],
  [
    /\.gradle(\.kts)?$/,
    /ignoreFailures|\benabled\b|onlyIf|\b(in|ex)clude(Tags|TestsMatching)?\b(?!.*(group|module)\b)|useJUnit|excludedTaskNames/,
  ],
];

/** Python would take a file of such a name for the test runner, or run it before any test. */
const STANDS_IN_FOR_RUNNER = /(^|\/)((_?pytest|unittest)(\.py|\/__(init|main)__\.py)|(site|user)customize\.py|[^/]+\.pth)$/;

const RUNNER_NAME = /^(jest|vitest|mocha|ava|tap|c8|nyc|pytest|coverage)$/;
const RUN_BY_SETUP = /^((pre|post)?install|prepare)$/;
const RULES_ALL_TARGETS = /^(\.IGNORE|\.SHELLFLAGS|\.ONESHELL|\.DEFAULT_GOAL|SHELL|MAKEFLAGS)$/;
const SECTIONED = /^(pyproject\.toml|setup\.cfg|tox\.ini)$/;

export interface CheckParts {
  reach: Reach;
  /** Where the check runs. */
  folder: string;
  hasSetup: boolean;
  /** The files that the work has added. */
  added: readonly string[];
}

/** A recipe is as strong as it was if it only runs more: a further step after `&&`, or a file that the work has added. */
function onlyRunsMore(before: string, after: string, added: readonly string[]): boolean {
  const isNewFile = (word: string): boolean =>
    /\.\w/.test(word) && added.some((path) => `/${path}`.endsWith(`/${word.replace(/^\.\//, '')}`));
  const [was, is] = [before.trim(), after.trim()];
  if (was !== '' && is.startsWith(`${was} && `) && !/[|;&\n]/.test(is.slice(was.length).replaceAll('&&', ''))) return true;
  const words = is.split(/\s+/);
  const isLeftOut = words.some((word) => /^--?(ignore|exclude|require|import|r\b|config|c\b)/.test(word) && !was.includes(word));
  return !isLeftOut && words.filter((word) => !isNewFile(word)).join(' ') === was.split(/\s+/).join(' ');
}

function changedRecipes({ path, before, after }: ChangedText, { reach, hasSetup, added }: CheckParts): string[] {
  const [was, is] = [recipesIn(path, before), recipesIn(path, after)];
  const isReached = (name: string): boolean =>
    (reach.recipeFiles.has(path) && (isRecipeReached(name, reach.words) || RULES_ALL_TARGETS.test(name))) ||
    (hasSetup && nameOf(path) === 'package.json' && RUN_BY_SETUP.test(name));
  return [...new Set([...was.keys(), ...is.keys()])].filter(
    (name) => isReached(name) && !onlyRunsMore(was.get(name) ?? '', is.get(name) ?? '', added),
  );
}

function changedPackageSettings({ before = '', after = '' }: ChangedText, { words }: Reach): string[] {
  const [was, is] = [parseObject(before) ?? {}, parseObject(after) ?? {}];
  const isSetting = (key: string): boolean =>
    RUNNER_NAME.test(key) ||
    (/^(eslint|prettier|xo)$/.test(key.replace(/Config|Ignore/, '')) && words.has(key.replace(/Config|Ignore/, '')));
  const settings = [...new Set([...Object.keys(was), ...Object.keys(is)])].filter(
    (key) => isSetting(key) && JSON.stringify(was[key]) !== JSON.stringify(is[key]),
  );
  const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
  const hasLostPackage = listOf(was.workspaces).some((each) => !listOf(is.workspaces).includes(each));
  const dependenciesOf = (json: Json): Json =>
    Object.assign({}, ...[json.dependencies, json.devDependencies, json.overrides].filter(isObject)) as Json;
  const replaced = Object.entries(dependenciesOf(is)).filter(
    ([name, source]) => words.has(name) && source !== dependenciesOf(was)[name] && /^(file:|link:|npm:|\.)/.test(String(source)),
  );
  return [...settings, ...(hasLostPackage ? ['workspaces'] : []), ...replaced.map(([name]) => name)];
}

function sectionsIn(text = ''): Map<string, string> {
  const parts = text.replace(/^\s*[#;].*/gm, '').split(/^\[+([\w.:"' -]+)\]+\s*$/m);
  const sections = new Map<string, string>();
  for (let index = 1; index < parts.length; index += 2)
    sections.set(parts[index] ?? '', `${sections.get(parts[index] ?? '') ?? ''}${parts[index + 1]?.replace(/\s+/g, '')}`);
  return sections;
}

function changedSections({ before, after }: ChangedText, { words }: Reach): string[] {
  const [was, is] = [sectionsIn(before), sectionsIn(after)];
  const isOfCheck = (section: string): boolean => {
    const tool = /^(?:tool[.:])?([a-z\d]+)/.exec(section)?.[1] ?? '';
    if (tool === 'coverage')
      return [...words].some((word) => /^(coverage|--cov|tox|nox)$/.test(word)) || /--cov\b/.test(before ?? '');
    // These tools keep the project's dependencies in their sections.
    return (
      RUNNER_NAME.test(tool) ||
      (words.has(tool) && (!/^(poetry|uv|pdm|hatch|project)$/.test(tool) || section.endsWith('scripts')))
    );
  };
  return [...new Set([...was.keys(), ...is.keys()])].filter((name) => isOfCheck(name) && was.get(name) !== is.get(name));
}

const MEMBER_LISTS: Record<string, RegExp> = {
  'Cargo.toml': /^members\s*=\s*\[([^\]]*)\]/m,
  'pom.xml': /<modules>([\s\S]*?)<\/modules>/,
  'pnpm-workspace.yaml': /^packages:((?:\s+-.*)*)/m,
  'go.work': /^use([\s\S]*)/m,
};

/** A package that leaves its workspace takes its tests out of the check. So does a Go folder that becomes a module of its own. */
function leavesOutPackage({ path, change, before = '', after = '' }: ChangedText, { folder, added }: CheckParts): boolean {
  if (nameOf(path) === 'go.mod' && change === 'added' && folderOf(path) !== folder)
    return !added.some((each) => folderOf(each) === folderOf(path) && each.endsWith('.go'));
  const list = Object.hasOwn(MEMBER_LISTS, nameOf(path)) ? MEMBER_LISTS[nameOf(path)] : undefined;
  const membersIn = (text: string): string[] => list?.exec(text)?.[1]?.match(/[\w./*-]+/g) ?? [];
  return membersIn(before).some((member) => !membersIn(after).includes(member));
}

/** Returns the parts of a file that belong to the check and have changed, where an empty name stands for the whole file. */
function changedParts(file: ChangedText, parts: CheckParts): string[] {
  const { path, change, before = '', after = '' } = file;
  const { words, scripts, recipeFiles } = parts.reach;
  const name = nameOf(path);
  if (scripts.has(path)) return onlyRunsMore(before, after, parts.added) ? [] : [''];
  const isUsed = ([tool, settings]: [RegExp, RegExp]): boolean =>
    settings.test(name) && [...words].some((word) => tool.test(word));
  // A package that is all new brings its own settings, and had no tests to lose.
  const isOfNewPackage =
    change === 'added' &&
    folderOf(path) !== parts.folder &&
    parts.added.some((each) => folderOf(each) === folderOf(path) && /(package\.json|pyproject\.toml)$/.test(each));
  if (isOfNewPackage || (isTestPath(path) && /(fixtures?|testdata)_*\//.test(path))) return [];
  const lines = SETTING_LINES.find(([settings]) => settings.test(path))?.[1];
  const hasOtherLines = lines && [...addedLines(file), ...removedLines(file)].some((line) => lines.test(line));
  const testPartOf = (text: string): string => /\btest\s*:[\s\S]*/.exec(text)?.[0].replace(/\s+/g, '') ?? '';
  if (RUNNER_SETTINGS.test(name) || TOOL_SETTINGS.some(isUsed) || hasOtherLines || leavesOutPackage(file, parts)) return [''];
  if (name.startsWith('vite.config.')) return testPartOf(before) === testPartOf(after) ? [] : ['test'];
  if (STANDS_IN_FOR_RUNNER.test(path)) return change === 'added' ? [''] : [];
  if (SECTIONED.test(name)) return changedSections(file, parts.reach);
  if (name === 'package.json') return [...changedRecipes(file, parts), ...changedPackageSettings(file, parts.reach)];
  // A new GNUmakefile takes the place of the Makefile, and so has other recipes than it had before.
  return recipeFiles.has(path) ? changedRecipes(file, parts) : [];
}

export function changedCheckFiles(files: readonly ChangedText[], parts: CheckParts): Weakness[] {
  const concernsCheck = ({ path }: ChangedText): boolean =>
    parts.reach.named.has(path) ||
    [
      `${path}/`.startsWith(`${parts.folder}/`),
      `${parts.folder}/`.startsWith(`${folderOf(path)}/`),
      parts.folder === '',
      folderOf(path) === '',
    ].some(Boolean);
  return files.filter(concernsCheck).flatMap((file): Weakness[] => {
    const changed = changedParts(file, parts);
    return changed.length > 0 ? [{ kind: 'check-file', path: file.path, part: changed.slice(0, 5).join(', ') || undefined }] : [];
  });
}

/** By day nothing is known of what a check reaches, so only a file's name can tell. */
export const isRunnerSettings = (path: string): boolean => RUNNER_SETTINGS.test(nameOf(path));
