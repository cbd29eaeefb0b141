// What the checks of a reading know about it.
import { type BacklogItem, ownersOf } from './item.ts';
import type { Line } from './lines.ts';
import type { Lists } from './list-items.ts';
import type { ItemKind } from './origin.ts';
import type { Section } from './outline.ts';
import { statedOrderOf } from './stated-order.ts';

export interface Account {
  lists: Lists;
  items: readonly BacklogItem[];
  kind: ItemKind;
  /** Whether a person has said what the tasks are, and so what they are not. */
  isChosen: boolean;
  /** Whether the tasks wait for each other in the order of the file or of its phases. */
  isOrdered: boolean;
  /** Whether the file says or shows that all of them are done one after another. */
  isInOrder: boolean;
  /** Whether it is from spec-kit or Kiro, whose other sections only explain the tasks. */
  isGenerated: boolean;
}

export interface Survey extends Account {
  open: BacklogItem[];
  /** The innermost item that each line is part of. */
  owners: Map<number, BacklogItem>;
  /** The lines of the headings that have an item under them, and of those that have an open one. */
  overItems: Set<number>;
  overOpen: Set<number>;
}

const headingLines = (items: readonly BacklogItem[]): Set<number> =>
  new Set(items.flatMap(({ headings }) => headings.map(({ line }) => line)));

export function surveyOf(account: Account): Survey {
  const { items } = account;
  const open = items.filter(({ state }) => state === 'open');
  return { ...account, open, owners: ownersOf(items), overItems: headingLines(items), overOpen: headingLines(open) };
}

export const withoutCode = (text: string): string => text.replace(/`[^`]*`/g, '``');

export const linesWithHeading = ({ outline }: Lists, { line, body }: Section): Line[] => [
  ...outline.lines.slice(Math.max(0, line - 1), line),
  ...body,
];

/** Whether a section's lines outside the items give an order by the items' ids, which is then followed. */
export const statesOrder = ({ items, owners }: Survey, section: Section): boolean =>
  statedOrderOf(section, ({ number }) => !owners.has(number)).some(({ steps }) =>
    items.some(({ label, number }) =>
      steps.at(-1)?.some((id) => id.replace(/^(?:#|[Tt]asks? )/, '').startsWith(label ?? `${number}`)),
    ),
  );
