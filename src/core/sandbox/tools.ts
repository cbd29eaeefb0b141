// What compilers and package managers keep in the home folder, and need in a sandbox. Each path is from that folder.

/** These have installed programs and libraries, and no credentials. */
export const TOOL_FOLDERS = [
  ['.nvm', '.fnm', '.volta', '.nodenv', '.bun/bin', '.deno/bin', '.local/share/fnm', '.local/share/pnpm', 'Library/pnpm'],
  ['.pyenv', '.virtualenvs', '.conda/envs', '.local/share/uv/python', '.local/share/uv/tools', '.local/share/pipx'],
  ['.local/pipx', '.local/share/pypoetry/venv', '.local/lib', 'Library/Python'],
  ['.rustup', '.rbenv', '.rvm', '.gem/ruby', '.local/share/gem/ruby', '.sdkman', '.jenv', '.jdks', '.goenv', '.gvm'],
  ['.asdf', '.local/share/mise', '.ghcup', '.opam', '.nix-profile', '.linuxbrew'],
  ['miniconda3', 'anaconda3', 'miniforge3', 'mambaforge', 'micromamba', 'flutter', 'Android/Sdk'],
].flat();

/** These name programs, libraries or certificates, wherever those lie. */
export const TOOL_PATH_VARIABLES = [
  'NODE_PATH',
  'PYTHONPATH',
  'LD_LIBRARY_PATH',
  'JAVA_HOME',
  'ANDROID_HOME',
  'DOTNET_ROOT',
  'GOROOT',
  'RUSTUP_HOME',
  'PLAYWRIGHT_BROWSERS_PATH',
  'NODE_EXTRA_CA_CERTS',
  'SSL_CERT_FILE',
  'REQUESTS_CA_BUNDLE',
];

/** A copy of each is given to the sandbox, without its credentials. They name registries, versions and the git identity. */
export const SETTINGS_FILES = [
  ['.gitconfig', '.config/git/config', '.config/git/ignore', '.gitignore_global'],
  ['.npmrc', '.yarnrc', '.yarnrc.yml', '.nvmrc', '.tool-versions', '.config/mise/config.toml'],
  ['.config/pip/pip.conf', '.pip/pip.conf', '.config/uv/uv.toml', '.python-version'],
  ['.cargo/config.toml', '.config/go/env', '.gemrc'],
].flat();

/** A build reads packages straight from these. Every command may read them, and the set-up may add to them. */
export const PACKAGE_FOLDERS = [
  ['.cargo/registry', '.cargo/git', 'go/pkg/mod', 'go/pkg/sumdb', '.m2/repository', '.m2/wrapper', '.nuget/packages'],
  ['.yarn/berry', '.cache/node/corepack', '.cache/ms-playwright', '.cache/puppeteer'],
].flat();

/**
 * Only an install needs these, so only the set-up gets them, each by its variable. Of npm's folder it gets one entry, as another
 * has programs that `npx` runs for the person.
 */
export const DOWNLOAD_CACHES = [
  { variable: 'npm_config_cache', folder: '.npm', entry: '_cacache' },
  { variable: 'YARN_CACHE_FOLDER', folder: '.cache/yarn', entry: '' },
  { variable: 'PIP_CACHE_DIR', folder: '.cache/pip', entry: '' },
  { variable: 'UV_CACHE_DIR', folder: '.cache/uv', entry: '' },
];

/** A variable can move one of these folders. The first that is set decides. */
const MOVED_BY: [folder: string, variable: string][] = [
  ...DOWNLOAD_CACHES.map(({ folder, variable }): [string, string] => [folder, variable]),
  ['.npm', 'NPM_CONFIG_CACHE'],
  ['.cargo', 'CARGO_HOME'],
  ['go/pkg/mod', 'GOMODCACHE'],
  ['go', 'GOPATH'],
  ['.cache', 'XDG_CACHE_HOME'],
  ['.config', 'XDG_CONFIG_HOME'],
  ['.local/share', 'XDG_DATA_HOME'],
];

/** Returns where the person really has one of the paths above. */
export function placeOf(path: string, home: string, env: Record<string, string | undefined>): string {
  const moved = MOVED_BY.find(([folder, variable]) => `${path}/`.startsWith(`${folder}/`) && env[variable]?.startsWith('/'));
  return moved ? `${env[moved[1]]?.split(':')[0]}${path.slice(moved[0].length)}` : `${home}/${path}`;
}
