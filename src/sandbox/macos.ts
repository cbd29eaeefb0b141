// Confines a command on macOS, with the profile that Anthropic's sandbox-runtime makes. There all commands share one loopback.
import type { Access, SandboxRules } from '../core/sandbox/rules.ts';
import { shellWord } from '../core/text.ts';

/** Returns the lines of a script that runs its arguments in the sandbox. */
export async function macosLines({ paths, hasNetwork, temporaryFolder }: SandboxRules): Promise<string[]> {
  const { wrapCommandWithSandboxMacOS } = await import('@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js');
  const those = (...wanted: Access[]): string[] => paths.flatMap(([path, access]) => (wanted.includes(access) ? path : []));
  const writable = those('write');
  const command = wrapCommandWithSandboxMacOS({
    // The library gives the command a TMPDIR that it does not make.
    command: `export TMPDIR=${shellWord(temporaryFolder)}; exec "$@"`,
    binShell: '/bin/sh',
    needsNetworkRestriction: !hasNetwork,
    allowLocalBinding: true,
    allowUnixSockets: writable,
    allowPty: true,
    allowGitConfig: true,
    readConfig: { denyOnly: those('hidden'), allowWithinDeny: those('read', 'write') },
    writeConfig: {
      allowOnly: ['/dev', ...writable],
      denyWithinAllow: those('hidden', 'read').filter((path) => writable.some((folder) => path.startsWith(`${folder}/`))),
    },
  });
  return [`exec ${command} sh "$@"`];
}
