// Finds what a tool call of Codex proposes, and the dialog that asks about it.
import { basename } from 'node:path';
import type { Review } from '../../core/agent/facts.ts';
import type { FileEdit, Proposal, Replacement } from '../../core/agent/proposals.ts';
import { unspaced } from '../../core/text.ts';
import { attempt } from '../../system/files.ts';
import type { Screen } from '../../system/screen.ts';
import { string } from '../json.ts';
import { onlyOne, readChoices, reviewOf, trimmedLines } from '../menu.ts';

/** A proposal from a longer call would be too large to keep. */
const INPUT_LIMIT = 1_000_000;
const PATCH_START = '*** Begin Patch';
/** A script is never run to see what it would do, so only a text that stands whole as an argument or a variable's value counts. */
const WHOLE_TEXT =
  /(apply_patch\(|=|\bcmd"?:)\s*(String\.raw)?("[^"\\]*(?:\\.[^"\\]*)*"|`[^`\\]*(?:\\[^][^`\\]*)*`)(?=\s*[),;}]|\s*\n\s*\w)/g;

function valueOf(literal: string, isRaw: boolean): string {
  if (literal.startsWith('"')) return string(attempt(() => JSON.parse(literal)));
  const inside = literal.slice(1, -1);
  const isComputed = inside.replace(/\\[^]/g, '').includes('${');
  if (isComputed || (!isRaw && /\\[^`$\\]/.test(inside.replaceAll('\\\\', '')))) return '';
  return isRaw ? inside : inside.replace(/\\([`$\\])/g, '$1');
}

function replacementsOf(lines: readonly string[]): Replacement[] {
  const replacements: Replacement[] = [];
  for (const line of lines.filter((each) => !each.startsWith('***'))) {
    if (line.startsWith('@@') || replacements.length === 0)
      replacements.push({ from: '', to: '', after: line.startsWith('@@') ? line.slice(2).trim() : '' });
    const last = replacements.at(-1);
    if (!last || line.startsWith('@@')) continue;
    if (!line.startsWith('+')) last.from += `${line.slice(1)}\n`;
    if (!line.startsWith('-')) last.to += `${line.slice(1)}\n`;
  }
  return replacements.filter(({ from, to }) => from !== '' || to !== '');
}

function parsePatch(patch: string): Proposal {
  const [content = ''] = patch.replaceAll('\r\n', '\n').split(/\n\*\*\* End Patch\s*$/);
  const files = content.split(/\n(?=\*\*\* (?:Add|Update|Delete) File: )/).flatMap((section): FileEdit[] => {
    const [head = '', ...lines] = section.split('\n');
    const [, verb, path] = /^\*\*\* (Add|Update|Delete) File: (.+)/.exec(head.trimEnd()) ?? [];
    if (path === undefined) return [];
    if (verb === 'Delete') return [{ path, isDeleted: true }];
    if (verb === 'Add') return [{ path, content: lines.map((line) => `${line.slice(1)}\n`).join('') }];
    const movedTo = /^\*\*\* Move to: (.+)/.exec(lines[0] ?? '')?.[1];
    return [{ path, replacements: replacementsOf(lines), ...(movedTo !== undefined && { movedTo }) }];
  });
  return { kind: 'edit', files };
}

/** `input` is a patch, the arguments of the shell tool, or a script that calls either. */
export function proposalsIn(input: string): Proposal[] {
  if (input.length > INPUT_LIMIT) return [];
  if (input.startsWith(PATCH_START)) return [parsePatch(input)];
  return [...input.matchAll(WHOLE_TEXT)].flatMap(([, lead = '', raw, literal = '']): Proposal[] => {
    const text = valueOf(literal, raw !== undefined);
    if (lead.startsWith('cmd')) return text ? [{ kind: 'command', text }] : [];
    return text.trimStart().startsWith(PATCH_START) ? [parsePatch(text)] : [];
  });
}

const PLAN_QUESTION = 'Implement this plan?';

/** Returns the plan above the dialog, if all of it shows. That is for a pane whose log is not known. */
function planOnScreen(lines: readonly string[]): Proposal | undefined {
  const top = lines.findLastIndex((line) => /^\S/.test(line));
  const plan = lines.slice(top + 1).filter((line) => !line.startsWith('  Worked for '));
  return lines[top]?.includes('Proposed Plan') ? { kind: 'plan', text: trimmedLines(plan).join('\n') } : undefined;
}

export function readReview({ lines }: Screen, proposals: readonly Proposal[]): Review | undefined {
  const found = readChoices(lines);
  if (!found) return undefined;
  const past = lines.findLastIndex((line, y) => y < found.top && /^\S/.test(line));
  const above = lines.findLastIndex((line, y) => y < found.top && line.trim() !== '');
  if (lines[above]?.trim() === PLAN_QUESTION) {
    const plan = proposals.find(({ kind }) => kind === 'plan') ?? planOnScreen(lines.slice(0, above));
    return reviewOf(plan, [PLAN_QUESTION], found.choices);
  }
  const heading = lines.findIndex((line, y) => y > past && y < found.top && line.startsWith('  Would you like to '));
  const text = heading < 0 ? [] : trimmedLines(lines.slice(heading, found.top));
  const shown = unspaced(text.join(''));
  if (text[0]?.includes('make the following edits')) {
    const agrees = (proposal: Proposal): boolean =>
      proposal.kind === 'edit' &&
      proposal.files.length > 0 &&
      proposal.files.every(({ path }) => shown.includes(unspaced(basename(path))));
    return reviewOf(onlyOne(proposals.filter(agrees)), text, found.choices);
  }
  // Of a command that is too long for the screen, the start shows, and then a line that counts the rest.
  const first = text.findIndex((line) => line.startsWith('$ '));
  const start = first < 0 ? '' : unspaced(text.slice(first, -1).join('').slice(2));
  const commands = proposals.filter(
    (proposal) => proposal.kind === 'command' && start !== '' && unspaced(proposal.text).startsWith(start),
  );
  return reviewOf(onlyOne(commands), text, found.choices);
}
