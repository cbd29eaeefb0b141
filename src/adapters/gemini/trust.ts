// Reads whether the person has told Gemini CLI to trust a folder.
import { dirname, join } from 'node:path';
import { realPath } from '../../storage/folder-record.ts';
import { readJsonc } from '../../storage/jsonc.ts';
import { attempt, isInside } from '../../system/files.ts';
import { object } from '../json.ts';
import { homeOf } from './files.ts';

/** Of the rules for the folders around it, the one with the longest path decides. */
export function isTrusted(env: Record<string, string>, folder: string): boolean {
  const file = env.GEMINI_CLI_TRUSTED_FOLDERS_PATH || join(homeOf(env), 'trustedFolders.json');
  const rules = Object.entries(object(attempt(() => readJsonc(file, { follow: true })?.value)));
  const covers = ([path, level]: [string, unknown]): boolean => {
    const covered = level === 'TRUST_PARENT' ? dirname(path) : path;
    return isInside(realPath(covered) ?? covered, folder);
  };
  const [, level] = rules.filter(covers).sort(([one], [other]) => other.length - one.length)[0] ?? [];
  return level === 'TRUST_FOLDER' || level === 'TRUST_PARENT';
}
