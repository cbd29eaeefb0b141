// Chooses the set-up that a project most likely needs, and words the whole command that starts a run with it.
import { shellWord } from '../text.ts';
import { DEFAULT_RUN, type RunSettings } from './run.ts';

/** Each list is one language's, and the first of its files that a folder has decides. */
const INSTALLERS: [file: string, command: string][][] = [
  [
    ['pnpm-lock.yaml', 'pnpm install --frozen-lockfile'],
    ['.yarnrc.yml', 'yarn install --immutable'],
    ['yarn.lock', 'yarn install --frozen-lockfile'],
    ['bun.lock', 'bun install --frozen-lockfile'],
    ['bun.lockb', 'bun install --frozen-lockfile'],
    ['package-lock.json', 'npm ci'],
    ['npm-shrinkwrap.json', 'npm ci'],
    ['package.json', 'npm install'],
  ],
  [
    ['uv.lock', 'uv sync --locked'],
    ['poetry.lock', 'poetry install'],
    ['pdm.lock', 'pdm sync'],
    ['Pipfile.lock', 'pipenv sync --dev'],
    ['requirements.txt', 'pip install -r requirements.txt'],
    ['pyproject.toml', 'pip install -e .'],
    ['setup.py', 'pip install -e .'],
  ],
  [['Cargo.toml', 'cargo fetch']],
  [['go.mod', 'go mod download']],
  [['Gemfile.lock', 'bundle install']],
  [['composer.lock', 'composer install']],
  [['mix.lock', 'mix deps.get']],
];
/** A workspace has these in each package, and its lock file further up. */
const NO_LOCK = /^(package\.json|requirements\.txt|pyproject\.toml|setup\.py)$/;

const DEPENDENCY_LIST =
  /(^|\/)(package\.json|pyproject\.toml|setup\.(py|cfg)|Pipfile|requirements[^/]*\.txt|Cargo\.toml|go\.mod|Gemfile|[^/]+\.gemspec|composer\.json|mix\.exs|pom\.xml|build\.gradle(\.kts)?|[^/]*[.-]lock(\.\w+)?)$/;

export const isDependencyList = (path: string): boolean => DEPENDENCY_LIST.test(path);

/** An agent has no network with which to bring a lock file up to date, and these installers would refuse one that is not. */
export const withLockFileUpdated = (setup: string): string =>
  setup
    .replace(/\bnpm (ci|clean-install)\b/g, 'npm install')
    .replace(/\b(pnpm (?:i|install))\b/g, '$1 --no-frozen-lockfile')
    .replace(/ --(frozen-lockfile|immutable|locked|frozen)(?=\s|$|\))/g, '')
    .replace(/\bpoetry install\b/g, 'poetry lock && poetry install')
    .replace(/\bpdm sync\b/g, 'pdm install')
    .replace(/\bpipenv sync\b/g, 'pipenv install')
    .replace(/\bgo mod download\b/g, 'go mod tidy');

interface Candidate {
  path: string;
  command: string;
}

/** Returns, for each language, the files that would choose its installer, the surest first. `folder` is a path from the top. */
function candidatesFor(folder: string): Candidate[][] {
  const parts = folder.split('/').filter(Boolean);
  const upwards = (installers: [string, string][]): Candidate[] =>
    [...parts, ''].flatMap((_, up) =>
      installers.map(([file, command]) => ({
        path: [...parts.slice(0, parts.length - up), file].join('/'),
        command: up === 0 ? command : `(cd ${Array(up).fill('..').join('/')} && ${command})`,
      })),
    );
  const submodules = [{ path: '.gitmodules', command: `git submodule update --init --recursive${folder ? ' :/' : ''}` }];
  const ofLanguages = INSTALLERS.map((installers) => [
    ...upwards(installers.filter(([file]) => !NO_LOCK.test(file))),
    ...upwards(installers.filter(([file]) => NO_LOCK.test(file))),
  ]);
  return [submodules, ...ofLanguages];
}

export const filesThatChooseSetup = (folder: string): string[] =>
  candidatesFor(folder).flatMap((some) => some.map(({ path }) => path));

/** `present` has those of `filesThatChooseSetup` that the commit has. */
export function likelySetup(folder: string, present: readonly string[]): string | undefined {
  const commands = candidatesFor(folder).flatMap((some) => some.find(({ path }) => present.includes(path))?.command ?? []);
  return commands.join(' && ') || undefined;
}

const asTime = (ms: number | undefined): string | undefined =>
  ms === undefined ? undefined : `${Math.max(1, Math.ceil(ms / 1000))}s`;

/** Returns the command that starts a run with these settings, from the folder in which it was first given. */
export function runCommandOf(run: RunSettings, now: number): string {
  const unless = <T>(value: T, usual: T): T | undefined => (value === usual ? undefined : value);
  const each = (name: string, values: string[] = []) => values.map((value): [string, string] => [name, value]);
  const options: [string, string | number | undefined][] = [
    ['--agents', unless(run.agents, DEFAULT_RUN.agents)],
    ['--check', run.check.command],
    ['--setup', run.setup],
    ...each('--copy', run.copy),
    ['--into', unless(run.branch, DEFAULT_RUN.branch)],
    ['--cli', run.clis.join(',')],
    ['--model', run.model],
    ...each('--allow', run.allow),
    ...each('--writable', run.sandbox?.writable),
    ...each('--readable', run.sandbox?.readable),
    ...each('--keep-env', run.sandbox?.keptVariables),
    ['--review', run.review?.cli],
    ['--review-confidence', unless(run.review?.confidence, DEFAULT_RUN.reviewConfidence)],
    ['--until', run.endsAt && `${Math.max(1, Math.round((run.endsAt - now) / 60_000))}m`],
    ['--budget', run.tokenBudget],
    ['--task-budget', run.taskTokenBudget],
    ['--task-time', asTime(unless(run.taskTimeMs, DEFAULT_RUN.taskTimeMs))],
    ['--attempts', run.maxAttempts],
    ['--check-timeout', asTime(run.check.timeoutMs)],
  ];
  return [
    'tx run',
    ...(run.sandbox ? [] : ['--no-sandbox']),
    ...(run.mayChangeTests ? ['--may-change-tests'] : []),
    ...(run.sandbox?.network ? ['--network'] : []),
    ...options.flatMap(([name, value]) => (value === undefined ? [] : `${name} ${shellWord(String(value))}`)),
  ].join(' ');
}
