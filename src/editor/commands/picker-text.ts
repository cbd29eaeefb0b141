// Shows a text in a quick pick, a line to each item, since an item cuts off what does not fit.
import type * as vscode from 'vscode';
import { plain } from '../../core/text.ts';
import { forSpacedLabel } from '../safe-text.ts';

/** A line that is cut off could hide the part that matters, and the picker is as wide as about 45 of the widest letters. */
const LINE_WIDTH = 84;
const widthOf = (character: string): number => (/[\sa-ln-vx-z.,:;'"|/()[\]-]/.test(character) ? 1 : 1.9);

export function wrapped(line: string): string[] {
  const characters = Array.from(plain(line));
  let width = 0;
  const over = characters.findIndex((character) => {
    width += widthOf(character);
    return width > LINE_WIDTH;
  });
  if (over < 0) return [characters.join('')];
  const space = characters.lastIndexOf(' ', over) + 1;
  const cut = space > over / 3 ? space : over;
  return [characters.slice(0, cut).join(''), ...wrapped(characters.slice(cut).join(''))].filter(Boolean);
}

export const textItems = (lines: readonly string[]): vscode.QuickPickItem[] =>
  lines.flatMap(wrapped).map((line) => ({ label: forSpacedLabel(line), alwaysShow: true }));
