// What an agent proposes when it asks for permission, as its log has it. A dialog on a screen may show only a part.

export interface Replacement {
  from: string;
  to: string;
  isForAll?: boolean;
  /** The text is looked for after the line that has this, and after the replacement before it. */
  after?: string;
}

/** An edit either gives the file's whole new `content`, or replaces parts of it, or deletes it. */
export interface FileEdit {
  path: string;
  content?: string;
  replacements?: Replacement[];
  isDeleted?: boolean;
  movedTo?: string;
}

export type Proposal = { kind: 'command'; text: string } | { kind: 'plan'; text: string } | { kind: 'edit'; files: FileEdit[] };

const textsOfEdit = ({ content = '', replacements = [] }: FileEdit): string[] => [
  content,
  ...replacements.flatMap(({ from, to }) => [from, to]),
];

export const textsOf = (proposal: Proposal): string[] =>
  proposal.kind === 'edit' ? proposal.files.flatMap(textsOfEdit) : [proposal.text];

/** Returns undefined if a replaced text is not there. */
function replaced(text: string, replacements: readonly Replacement[]): string | undefined {
  let result = text;
  let position = 0;
  for (const { from, to, isForAll, after } of replacements) {
    const start = after === undefined ? 0 : result.indexOf(after, position);
    // A patch that replaces nothing adds to the end of the file.
    const at = from === '' ? result.length : findLines(result, from, Math.max(start, 0), after !== undefined);
    if (start < 0 || at < 0) return undefined;
    result = isForAll && from !== '' ? result.split(from).join(to) : result.slice(0, at) + to + result.slice(at + from.length);
    position = at + to.length;
  }
  return result;
}

/** The parts of a patch are whole lines, so there a match must begin at the start of a line. */
const findLines = (text: string, wanted: string, start: number, isPatch: boolean): number =>
  isPatch ? `\n${text}`.indexOf(`\n${wanted}`, start) : text.indexOf(wanted);

/** Returns both sides of an edit. If it does not fit the file as that is now, they hold only the parts that it replaces. */
export function sidesOfEdit(edit: FileEdit, present: string): { before: string; after: string; isWhole: boolean } {
  const { content = '', replacements } = edit;
  if (!replacements) return { before: present, after: content, isWhole: true };
  // The CLIs match lines whatever their endings are.
  const before = present.replaceAll('\r\n', '\n');
  const after = replaced(before, replacements) ?? replaced(`${before}\n`, replacements);
  if (after !== undefined) return { before, after, isWhole: true };
  const parts = (side: 'from' | 'to'): string => replacements.map((replacement) => replacement[side]).join('\n⋯\n');
  return { before: parts('from'), after: parts('to'), isWhole: false };
}
