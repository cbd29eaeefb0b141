// Finds what a tool call of Claude Code proposes, and the dialog that asks about it.
import { basename } from 'node:path';
import type { Review } from '../../core/agent/facts.ts';
import { type Proposal, textsOf } from '../../core/agent/proposals.ts';
import type { Json } from '../../core/json.ts';
import type { Screen } from '../../system/screen.ts';
import { objects, string } from '../json.ts';
import { lettersOf, onlyOne, readChoices, reviewOf, trimmedLines } from '../menu.ts';
import { withoutPanel } from './panel.ts';

const EDIT_QUESTION = /^Do you want to (?:make this edit to|create|overwrite) (.+)\?$/;

export function proposalsIn(tool: string, input: Json): Proposal[] | undefined {
  const path = string(input.file_path);
  if (tool === 'ExitPlanMode') return input.plan ? [{ kind: 'plan', text: string(input.plan) }] : undefined;
  if (tool === 'Write') return [{ kind: 'edit', files: [{ path, content: string(input.content) }] }];
  if (tool === 'Edit' || tool === 'MultiEdit') {
    const replacements = (tool === 'Edit' ? [input] : objects(input.edits)).map((edit) => ({
      from: string(edit.old_string),
      to: string(edit.new_string),
      isForAll: edit.replace_all === true,
    }));
    return [{ kind: 'edit', files: [{ path, replacements }] }];
  }
  return string(input.command) ? [{ kind: 'command', text: string(input.command) }] : undefined;
}

/** Returns the lines of a diff that add something. Those of a new file have a number and no sign. */
function addedLines(body: readonly string[], isNewFile: boolean): string[] {
  return body.flatMap((line) => (isNewFile ? /^ *\d+ (.*)/ : /^ *\d+ \+(.*)/).exec(line)?.[1] ?? []);
}

function findEdit(
  name: string,
  body: readonly string[],
  isNewFile: boolean,
  proposals: readonly Proposal[],
): Proposal | undefined {
  const ofFile = proposals.filter(
    (proposal) => proposal.kind === 'edit' && basename(proposal.files[0]?.path ?? '') === basename(name),
  );
  const added = addedLines(body, isNewFile).map(lettersOf);
  const agrees = (proposal: Proposal): boolean => {
    const [file] = proposal.kind === 'edit' ? proposal.files : [];
    if (file?.content !== undefined) return added.every((line) => lettersOf(textsOf(proposal).join('')).includes(line));
    // A replacement can be a part of a line, and the screen shows the whole line.
    const newLines = (file?.replacements ?? []).flatMap(({ to }) => to.split('\n').map(lettersOf));
    const isOfEdit = (line: string): boolean =>
      newLines.some((part) => part === line || (part !== '' && line !== '' && (line.includes(part) || part.includes(line))));
    return newLines.every((part) => part === '') || added.length === 0 || added.some(isOfEdit);
  };
  return onlyOne(ofFile.filter(agrees));
}

export function readReview(screen: Screen, proposals: readonly Proposal[]): Review | undefined {
  const lines = withoutPanel(screen.lines);
  const found = readChoices(lines, ' ');
  if (!found) return undefined;
  // The last choice of a plan's dialog is a text field, in which a digit would be text.
  const choices = found.choices.filter(({ label }) => !/^(Tell Claude what|Type here)/.test(label));
  if (!choices.some(({ key }) => key === found.selected)) return undefined;
  const edge = lines.findLastIndex((line, y) => y < found.top && /^[─▔]{3}/.test(line));
  const body = lines.slice(edge + 1, found.top);
  const text = trimmedLines(body.filter((line) => !/^ *[╌─]{3}/.test(line)));
  const question = text.at(-1)?.trim() ?? '';

  const file = EDIT_QUESTION.exec(question)?.[1];
  if (file !== undefined) return reviewOf(findEdit(file, body, question.includes(' to create '), proposals), text, choices);
  if (body.some((line) => line.includes("Here is Claude's plan")) || question.endsWith('Would you like to proceed?'))
    return reviewOf(onlyOne(proposals.filter(({ kind }) => kind === 'plan')), text, choices);
  // Of a command that is too long for the screen, the end shows.
  const end = lettersOf(body.filter((line) => /^ *│/.test(line)).join(''));
  const commands = proposals.filter(
    (proposal) => proposal.kind === 'command' && end !== '' && lettersOf(proposal.text).endsWith(end),
  );
  return reviewOf(onlyOne(commands), text, choices);
}
