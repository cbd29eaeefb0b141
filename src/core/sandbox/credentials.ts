// Where people keep credentials, and how to take them out of the settings that tools need.

/** These hold a credential. */
const SECRET_NAMES = [
  'SECRET|PASSW|PASSPHRASE|CREDENTIAL|API_?KEY|WEBHOOK|_PWD$',
  'TOKEN(_|$)|(^|_)(KEY|PAT|AUTH|PASS|DSN|COOKIE|HEADERS)(_|$)',
];
/** These lead to a program that acts for the person, or give it their settings. */
const SESSION_NAMES = [
  '^(TMUX|SSH_|GPG_|DBUS_|VSCODE_|GIT_CONFIG_|TX_TMUX_|TX_REDIS_)',
  '^(DISPLAY|WAYLAND_DISPLAY|GIT_ASKPASS|BASH_ENV)$|_CONFIG_CONTENT$',
];
/** Without these, a tool uses the sandbox's own home. */
const FOLDER_NAMES = ['^XDG_(CACHE_HOME|CONFIG_HOME|DATA_HOME|STATE_HOME|RUNTIME_DIR)$', '_CACHE(_DIR|_FOLDER)?$'];
const TOOL_NAMES = ['^(CARGO_HOME|GOPATH|GOCACHE|GOMODCACHE)$'];

/** It is matched against a variable's name in capitals, by JavaScript and by awk alike. */
export const DROPPED_VARIABLE = [...SECRET_NAMES, ...SESSION_NAMES, ...FOLDER_NAMES, ...TOOL_NAMES].join('|');

/**
 * These are matched against a variable's value in the same way. A URL for `localhost`, `127.0.0.1` or a container's name is left, since
 * that is how tests are given their database.
 */
export const URL_WITH_PASSWORD = '://[^/@: ]*:[^/@ ]+@[^/:@ ]*[.]';
export const LOOPBACK_URL = '@127[.]';

const hasPassword = (value: string): boolean =>
  new RegExp(URL_WITH_PASSWORD).test(value) && !new RegExp(LOOPBACK_URL).test(value);

export const droppedVariables = (env: Record<string, string>, kept: readonly string[]): string[] =>
  Object.entries(env)
    .filter(([name, value]) => new RegExp(DROPPED_VARIABLE).test(name.toUpperCase()) || hasPassword(value))
    .flatMap(([name]) => (kept.includes(name) ? [] : name));

/** Each of these moves credentials out of the home folder, where they would be hidden anyway. */
export const CREDENTIAL_PATH_VARIABLES = [
  'XDG_CONFIG_HOME',
  'XDG_DATA_HOME',
  'XDG_STATE_HOME',
  'XDG_CACHE_HOME',
  'XDG_RUNTIME_DIR',
  'SSH_AUTH_SOCK',
  'GNUPGHOME',
  'NETRC',
  'KUBECONFIG',
  'DOCKER_CONFIG',
  'GH_CONFIG_DIR',
  'AWS_SHARED_CREDENTIALS_FILE',
  'AZURE_CONFIG_DIR',
  'CLOUDSDK_CONFIG',
  'GOOGLE_APPLICATION_CREDENTIALS',
];

/** Programs keep their logins in the entries of the home folder that begin with a dot, and on macOS and under snap in these. */
export const isPrivateEntry = (name: string): boolean => name.startsWith('.') || name === 'Library' || name === 'snap';

/** A signature needs a key, so a test that makes a commit would fail with that setting. */
const SECRET_SETTING = /^(?!\s*\[)[^=]*(auth|token|passw|secret|api_?key|extraheader|gpgsign)[^=\s]*\s*(=|:\s)/i;

export const withoutCredentials = (settings: string): string =>
  settings
    .split('\n')
    .filter((line) => !SECRET_SETTING.test(line))
    .join('\n')
    .replace(/(https?:\/\/)[^\s/@]+@/g, '$1');
