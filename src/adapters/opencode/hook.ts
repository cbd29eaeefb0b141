// Decides about a file tool of an OpenCode in a sandbox. Its own permissions go by a path's letters, and do not follow a link.
import type { Json } from '../../core/json.ts';
import { OUTSIDE_SANDBOX, pathsInPatch, sandboxAllows } from '../file-tools.ts';
import { object, string } from '../json.ts';

const READING_TOOLS = ['read', 'grep', 'glob', 'list', 'lsp'];
const WRITING_TOOLS = ['edit', 'multiedit', 'write', 'patch', 'apply_patch'];

/** Returns a plugin that asks `command` before each of those tools. OpenCode refuses the call if that throws. */
export const pluginThatAsks = (command: string): string => `import { execSync } from 'node:child_process';
export const TxSandbox = async () => ({
  'tool.execute.before': async ({ tool }, { args }) => {
    if (!${JSON.stringify([...READING_TOOLS, ...WRITING_TOOLS])}.includes(tool)) return;
    const { refusal } = JSON.parse(execSync(${JSON.stringify(command)}, { input: JSON.stringify({ tool, args }) }));
    if (refusal) throw new Error(refusal);
  },
});
`;

export function answerHook(input: Json, settings: Json): Json {
  const args = object(input.args);
  const paths = [...[args.filePath, args.path].map(string).filter(Boolean), ...pathsInPatch(string(args.patchText))];
  const wanted = READING_TOOLS.includes(string(input.tool)) ? 'read' : 'write';
  const isAllowed = sandboxAllows(string(settings.rulesFile), string(settings.cwd), paths, wanted, [
    [string(settings.longResults), 'read'],
  ]);
  return isAllowed ? {} : { refusal: OUTSIDE_SANDBOX };
}
