// Writes the starter mesh of `tx init` and "TX: Create Mesh": a builder and a reviewer that pass work between them.
import { dirname, join } from 'node:path';
import { UserError } from '../core/errors.ts';
import { checkName } from '../core/messages/address.ts';
import { STARTER_CONFIG } from '../storage/config-format.ts';
import { meshConfigPath } from '../storage/mesh-config.ts';
import type { Workspace } from '../storage/workspace.ts';
import { lstatOf, makeFolder, writeAtomic } from '../system/files.ts';

const AGENTS = {
  builder: {
    description: 'Makes the change.',
    prompt: `You are the builder in {{mesh}}. You make changes, and the reviewer checks them.

Read the code that the task touches before you change it. Make the smallest change that does the whole job, and run
the project's own tests. If the task can be read in two ways that lead to different work, ask the user first.

When you report, say which files you changed and what you ran.
`,
  },
  reviewer: {
    description: 'Checks the change, and sends it back or reports it finished.',
    prompt: `You are the reviewer in {{mesh}}. You check the builder's changes, and change no files yourself.

Read the diff and run the tests. Look for behaviour that is wrong, cases that are missed and tests that cannot fail.
Send work back only for things that matter, each with its file, its line and what would mend it.

When the change is sound, report what was done and what you checked.
`,
  },
};

const meshConfig = (mesh: string) => ({
  version: 1,
  mesh,
  description: 'A builder makes a change, and a reviewer checks it.',
  agents: Object.keys(AGENTS).map((name) => `${mesh}/${name}`),
  entry_point: 'builder',
  completion_agent: 'reviewer',
  shared_worktree: true,
  routing: {
    builder: { complete: { reviewer: 'The change is ready for review' }, blocked: { core: 'The change cannot be made' } },
    reviewer: { complete: { core: 'The change is sound' }, 'needs-work': { builder: 'The change has faults to mend' } },
  },
});

const jsonText = (value: unknown): string => `${JSON.stringify(value, undefined, 2)}\n`;

/** Writes a file unless one is there already. Returns whether it wrote. */
function createIfMissing(workspace: Workspace, path: string, text: string): boolean {
  if (lstatOf(path)) return false;
  makeFolder(workspace.root, dirname(path));
  writeAtomic(path, text, { exclusive: true });
  return true;
}

export const ensureConfig = (workspace: Workspace): boolean => createIfMissing(workspace, workspace.config, STARTER_CONFIG);

/** Returns the files that it wrote, the mesh's config first. */
export function writeStarter(workspace: Workspace, mesh: string): string[] {
  checkName('mesh', mesh);
  const path = meshConfigPath(workspace, mesh);
  if (lstatOf(path)) throw new UserError('refused', `${path} already exists, and was left as it is.`, 'Choose another name.');
  const files: [string, string][] = [[path, jsonText(meshConfig(mesh))]];
  for (const [name, { description, prompt }] of Object.entries(AGENTS)) {
    const folder = join(workspace.meshes, 'agents', mesh, name);
    files.push(
      [join(folder, 'config.json'), jsonText({ version: 1, name, description, options: {} })],
      [join(folder, 'prompt.md'), prompt],
    );
  }
  files.push([workspace.config, STARTER_CONFIG]);
  const written: string[] = [];
  for (const [file, text] of files) {
    const created = createIfMissing(workspace, file, text);
    if (created) written.push(file);
  }
  return written;
}
