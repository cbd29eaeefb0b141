// Confines a command on Linux. It gets its own processes, which end with it, and unless it has the network, its own loopback.
import { UserError } from '../core/errors.ts';
import type { SandboxRules } from '../core/sandbox/rules.ts';
import { shellWord } from '../core/text.ts';
import { findProgram } from '../system/files.ts';

/** A file or folder that the command finds in the place of another. */
export type StandIn = [path: string, source: string, access: 'read' | 'write'];

const BIND = { read: '--ro-bind-try', write: '--bind-try' };

export function findBubblewrap(path: string | undefined): string {
  const program = findProgram('bwrap', path) ?? findProgram('/usr/bin/bwrap');
  if (program) return program;
  throw new UserError('not-found', 'bubblewrap is not installed.', 'Install it, as with "sudo apt-get install bubblewrap".');
}

/** Returns the lines of a script that runs its arguments in the sandbox. */
export function bubblewrapLines(program: string, rules: SandboxRules, standIns: readonly StandIn[]): string[] {
  const tests: string[] = [];
  const mounts: string[] = [];
  const sealing: string[] = [];
  for (const [index, [path, access]] of rules.paths.entries()) {
    const word = shellWord(path);
    if (access !== 'hidden') mounts.push(`${BIND[access]} ${word} ${word}`);
    else if (path === '/tmp') mounts.push(`--bind ${shellWord(rules.temporaryFolder)} /tmp`);
    else {
      // A socket may have gone since the script was written, and nothing can be mounted on what is not there.
      tests.push(
        `folder${index}= file${index}=; if [ -d ${word} ]; then folder${index}=1; elif [ -e ${word} ]; then file${index}=1; fi`,
      );
      mounts.push(`\${folder${index}:+--tmpfs ${word}} \${file${index}:+--ro-bind /dev/null ${word}}`);
      // Otherwise a write there would seem to work.
      sealing.push(`\${folder${index}:+--remount-ro ${word}}`);
    }
  }
  const words = [
    `exec ${shellWord(program)} --unshare-all ${rules.hasNetwork ? '--share-net ' : ''}--die-with-parent --new-session --cap-drop ALL`,
    '--ro-bind / / --dev /dev --proc /proc',
    ...mounts,
    ...standIns.map(([path, source, access]) => `${BIND[access]} ${shellWord(source)} ${shellWord(path)}`),
    ...sealing,
    '-- "$@"',
  ];
  // The path of a socket is limited to about 100 bytes, and programs make theirs in the temporary folder.
  return [...tests, 'export TMPDIR=/tmp', words.join(' \\\n  ')];
}
