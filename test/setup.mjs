// Installs what the project needs where it can, and otherwise says how. It runs before `npm ci`, so it imports only Node.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';

export const ROOT = resolve(import.meta.dirname, '..');
export const CLIS = join(ROOT, 'test/clis');
export const SEARCH_PATH = [process.env.PATH, '/usr/sbin', '/sbin'].join(delimiter);
const CACHE = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'tx-squirrel');

/** Something that a suite needs and that could not be installed. Its message says how to. */
export class Missing extends Error {}

export const which = (...names) =>
  names.flatMap((name) => SEARCH_PATH.split(delimiter).map((folder) => join(folder, name))).find((path) => existsSync(path));

export const run = (program, args, options) => spawnSync(program, args, { cwd: ROOT, stdio: 'inherit', ...options }).status === 0;

/** Runs npm, unless what is installed came from this same file. */
function installFrom(folder, file, args) {
  const stamp = join(folder, 'node_modules/.installed-from');
  const wanted = createHash('sha256')
    .update(readFileSync(join(folder, file)))
    .digest('hex');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === wanted) return;
  // An install by hand leaves no stamp of ours, and `npm ci` would begin by deleting it.
  const byHand = !existsSync(stamp) && run('npm', ['ls'], { cwd: folder, stdio: 'ignore' });
  if (!byHand) console.log(`Installing the packages of ${folder}`);
  if (!byHand && !run('npm', args, { cwd: folder })) throw new Missing(`its packages: cd ${folder} && npm ${args[0]}`);
  writeFileSync(stamp, wanted);
}

export const packages = () => installFrom(ROOT, 'package-lock.json', ['ci', '--ignore-scripts']);

/** These need their install scripts, which put the native programs in place. */
export const agentClis = () => installFrom(CLIS, 'package.json', ['install']);

let aptUpdated = false;

function install(debian, brew) {
  if (process.platform === 'darwin') return which('brew') && run('brew', ['install', ...brew]);
  const asRoot = (...args) => (process.getuid() === 0 ? run('env', args) : which('sudo') && run('sudo', ['-n', 'env', ...args]));
  if (!which('apt-get')) return false;
  aptUpdated ||= asRoot('apt-get', 'update', '-qq');
  return asRoot('DEBIAN_FRONTEND=noninteractive', 'apt-get', 'install', '-qqy', '--no-install-recommends', ...debian);
}

/** Returns the path of the first of `names`, installing it if need be. */
export function program(names, debian = [names[0]], brew = debian) {
  if (!which(...names)) install(debian, brew);
  const command = process.platform === 'darwin' ? `brew install ${brew.join(' ')}` : `sudo apt-get install ${debian.join(' ')}`;
  if (!which(...names)) throw new Missing(`${names[0]}: ${command}`);
  return which(...names);
}

export function chromium() {
  const path =
    process.env.CHROMIUM ?? program(['chromium', 'chromium-browser', 'google-chrome'], ['chromium'], ['--cask', 'chromium']);
  // The squirrel badge is an emoji.
  if (which('dpkg') && !run('dpkg', ['-s', 'fonts-noto-color-emoji'], { stdio: 'ignore' })) install(['fonts-noto-color-emoji']);
  return path;
}

/** Returns the path of conda-forge's build of a program, which it installs in a folder of its own if need be. */
function fromCondaForge(name, folder, specification, variable) {
  const path = process.env[variable] ?? join(CACHE, folder, 'bin', name);
  const args = ['create', '-y', '-q', '-p', join(CACHE, folder), '--override-channels', '-c', 'conda-forge', specification];
  const conda = which('micromamba', 'mamba', 'conda');
  if (!existsSync(path) && !(conda && run(conda, args)))
    throw new Missing(`${name}: micromamba ${args.join(' ')} (or set ${variable})`);
  return path;
}

export const codeServer = () =>
  process.env.CODE_SERVER ?? which('code-server') ?? fromCondaForge('code-server', 'code-server', 'code-server', 'CODE_SERVER');

/** This release is the first in which a setting can name a hook. */
export const newGit = () => fromCondaForge('git', 'git', 'git>=2.54', 'NEW_GIT');

/** The words that run a command with loopback as its only network. */
export function offline() {
  if (process.platform !== 'linux')
    throw new Missing('a Linux network namespace, to keep agents off the network: run it in a Linux VM');
  program(['ip'], ['iproute2']);
  const script = join(ROOT, 'test/rig/offline');
  if (run('sh', [script, 'true'], { env: { PATH: SEARCH_PATH } })) return ['sh', script];
  throw new Missing('user namespaces: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0');
}
