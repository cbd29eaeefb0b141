// Works out what each item comes after: what it says itself, and what its file's format says.
import { counted, oneLine } from '../text.ts';
import { chainsOf, type Edges, rearranged, sorted } from './chains.ts';
import { type BacklogItem, grouped, linesIn, type Mention, mistake, type Remark, warning, warningOnAll } from './item.ts';
import { labelOf } from './marks.ts';
import { leadingIdOf, type Named, Names } from './names.ts';
import { goesOnFromAbove } from './order-words.ts';
import { statedPhaseOf } from './phases.ts';
import type { Backlog } from './reading.ts';
import { stepsOf } from './stated-order.ts';

export interface OrderContext {
  /** Whether an item has a task, or is to get one. Nothing waits for any other. */
  isListed: (item: BacklogItem) => boolean;
  /** Whether its work is also still to come. */
  isPending: (item: BacklogItem) => boolean;
  /** Returns the id of the task that a name means, where that is not an item of the file. */
  taskNamed: (name: string) => string | undefined;
}

export interface Order {
  /** The listed items, each behind those that it comes after and otherwise in the file's order, with items and tasks' ids. */
  earlierOf: Map<BacklogItem, (BacklogItem | string)[]>;
  /** These are not among them, since they wait for something that is no task, or for an item that does. */
  blocked: Set<BacklogItem>;
  understood: Set<Mention>;
  remarks: Remark[];
}

const NOTHING = /^(?:$|(?:none|nothing|n\/?a|nil|no dependenc\w+)\b|no$|[–—-]+$|\[\]$)/i;

const bare = (name: string): string =>
  name
    .replace(/\[([^\]]*)\]\([^)]*\)/g, '$1')
    .replace(/^[\s*_`"'“‘[]+|[\s*_`"'”’\].✅]+$/gu, '')
    .replace(/^(?:and|depends on|blocked by) /i, '');

type Meaning = Named | string | undefined;

/** Returns what each name in a mention means. */
function meaningsOf(names: Names, { taskNamed }: OrderContext, item: BacklogItem, mention: Mention): [string, Meaning][] {
  const byLeadingId = (name: string): Meaning => {
    const id = leadingIdOf(name);
    return id === undefined ? undefined : names.byLabel(id, item);
  };
  const meaningOf = (name: string): Meaning => {
    if (item.issue) {
      const key = name.startsWith('#') && item.issue.url ? item.issue.url.replace(/\d+$/, name.slice(1)) : name;
      return names.withId(key).length > 0 ? { items: names.withId(key) } : taskNamed(key);
    }
    if (mention.certainty === 'prose') return byLeadingId(name);
    const found = names.find(name, item);
    return found && !found.isAmbiguous ? found : (taskNamed(name) ?? found);
  };
  const whole = bare(mention.names);
  if (NOTHING.test(whole)) return [];
  // A title can have a comma or an "and" of its own, so the words are first tried whole.
  const meant = mention.certainty === 'prose' ? undefined : meaningOf(whole);
  if (typeof meant === 'string' || (meant && !meant.isAmbiguous)) return [[whole, meant]];
  const parts = whole
    .split(/(?:[,;&+]| and |(?<=\d) (?=#?[A-Z]*-?\d))(?![^(]*\))/)
    .map(bare)
    .filter(Boolean);
  const meanings = parts.map((name): [string, Meaning] => [
    name,
    meaningOf(name) ?? meaningOf(bare(name.replace(/\s(\(|[-–—] ).*/, ''))) ?? byLeadingId(name),
  ]);
  // In a sentence, the list of ids ends where other words begin.
  const end = mention.certainty === 'prose' ? meanings.findIndex(([, meaning]) => !meaning) : -1;
  return end < 0 ? meanings : meanings.slice(0, end);
}

function remarkOn({ line, written, certainty }: Mention, name: string, meaning: Named | undefined, item: BacklogItem): Remark {
  if (item.issue)
    return warning(
      line,
      `Issue #${item.issue.number} comes after ${name}, which is not in the list.`,
      'It does not wait for that.',
    );
  const quoted = oneLine(written.replace(/^[-*+] /, '').replace(/^[([](.*)[)\]]$/, '$1'), 80);
  const subject = quoted.endsWith(name) && !/[,;&]| and /.test(quoted) ? `"${quoted}"` : `In "${quoted}", "${oneLine(name, 60)}"`;
  const remedy = 'Give that task "(id: NAME)", and use NAME here.';
  const choices = `${subject} could mean the tasks on ${linesIn(meaning?.items ?? [])}`;
  if (meaning)
    return certainty === 'sure'
      ? mistake(line, `${choices}.`, remedy)
      : warning(line, `${choices}, so none is waited for.`, remedy);
  // With no colon, several words more often name a thing than a task that is misspelt, and they stay in the task's text.
  const isPhrase = !written.includes(':') && name.includes(' ') && !leadingIdOf(name);
  return certainty === 'sure' && !isPhrase
    ? mistake(line, `${subject} names no other task.`, `${remedy} If no task is meant, say it in other words.`)
    : warning(line, `${subject} names no other task, so nothing is waited for.`, 'If a task is meant, use its id or its title.');
}

/** Whether a name that means no task is an obstacle, as in "Blocked by: the vendor". What looks like an id is a slip. */
const isObstacle = ({ written, certainty }: Mention, name: string, { issue }: BacklogItem): boolean =>
  !issue && certainty === 'sure' && /^\W*blocked[ -](?:by|on)/i.test(written) && !/^\W*\d/.test(name) && !leadingIdOf(name);

function remarkOnBlocked({ line, names }: Mention, laterCount: number): Remark {
  const later = laterCount > 0 ? `, with ${counted(laterCount, 'later item')}` : '';
  const problem = `"${oneLine(names, 60)}" is no task, so the item that it blocks is left out${later}.`;
  return warning(line, problem, 'Take out those words once it can be done. If a task is meant, use its id or its title.');
}

const remarksOnPutOff = (items: Iterable<BacklogItem>): Remark[] =>
  warningOnAll(
    [...new Set(items)].sort((a, b) => a.line - b.line),
    'Since the file says so, work that stands further down is done before the item on',
    'If that is not meant, mend what it says of their order.',
  );

const ID_IN_TEXT = /(?<![\w-])(?:[Tt]ask \d+|[A-Z]{1,6}(?:-[A-Z]{1,6})?-?\d+)(?:\.\d+)*[a-z]?\b/g;

/** An item that has another's id in its text may come after it, in whatever words or language it says so. */
function remarksOnUnlinked(
  { format, isInOrder }: Backlog,
  pending: readonly BacklogItem[],
  names: Names,
  edges: Edges,
): Remark[] {
  if (['kiro', 'waves', 'issues'].includes(format) || isInOrder) return [];
  const phases = new Map(pending.map((item) => [item, statedPhaseOf(item)]));
  const waitsFor = (item: BacklogItem, other: BacklogItem): boolean => {
    const reached = new Set([item]);
    for (const each of reached) {
      if (edges.get(each)?.has(other)) return true;
      for (const earlier of edges.get(each) ?? [])
        if (typeof earlier !== 'string' && phases.get(earlier) === phases.get(item)) reached.add(earlier);
    }
    return false;
  };
  const unlinked = pending.filter((item) =>
    (item.text.match(ID_IN_TEXT) ?? [])
      .flatMap((id) => (labelOf(id).label === item.label ? [] : (names.byLabel(id, item)?.items ?? [])))
      .some(
        (other) =>
          phases.has(other) && phases.get(other) === phases.get(item) && !waitsFor(item, other) && !waitsFor(other, item),
      ),
  );
  const problem = `Another task is named, and not waited for, in the text of the item on ${linesIn(unlinked)}.`;
  return unlinked.slice(0, 1).map(({ line }) => warning(line, problem, 'If it comes after that, write "(after: NAME)".'));
}

export function orderOf(backlog: Backlog, context: OrderContext): Order {
  const items = backlog.items.filter(({ state }) => state !== 'note');
  const listed = items.filter(context.isListed);
  const edges: Edges = new Map(listed.map((item) => [item, new Set()]));
  const names = new Names(items);
  const children = grouped(items, ({ parent }) => parent);
  const listedIn = (item: BacklogItem): BacklogItem[] => [
    ...(edges.has(item) ? [item] : []),
    ...(children.get(item) ?? []).flatMap(listedIn),
  ];
  const understood = new Set<Mention>();
  const obstacles = new Map<BacklogItem, Mention>();
  const remarks = new Map<string, Remark>();
  const link = (later: readonly BacklogItem[], earlier: readonly (BacklogItem | string)[]): void => {
    for (const item of later) for (const each of earlier) if (each !== item) edges.get(item)?.add(each);
  };

  for (const item of items) {
    const own = item.mentions.length > 0 ? listedIn(item).filter(context.isPending) : [];
    for (const mention of own.length > 0 ? item.mentions : []) {
      for (const [name, meaning] of meaningsOf(names, context, item, mention)) {
        if (!meaning && isObstacle(mention, name, item)) {
          const obstacle = { ...mention, names: name };
          for (const each of own) obstacles.set(each, obstacle);
          continue;
        }
        if (typeof meaning !== 'string' && (!meaning || meaning.isAmbiguous)) {
          const remark = remarkOn(mention, name, meaning, item);
          remarks.set(`${remark.line} ${remark.problem}`, remark);
          continue;
        }
        understood.add(mention);
        const others = typeof meaning === 'string' ? [] : meaning.items.flatMap(listedIn).filter((each) => !own.includes(each));
        if (mention.isReversed) link(others, own);
        else link(own, typeof meaning === 'string' ? [meaning] : others);
      }
    }
  }
  const itemsAbove = (item: BacklogItem): BacklogItem[] => names.find('previous', item)?.items.flatMap(listedIn) ?? [];
  for (const item of items.filter(({ title, issue }) => !issue && goesOnFromAbove(title)))
    link(listedIn(item).filter(context.isPending), itemsAbove(item));
  const follow = (steps: readonly BacklogItem[][], isLinked: (item: BacklogItem) => boolean): void => {
    // A step that is done is still named, since a run sees to it that its work is on the branch. But it passes on no wait.
    const pending = steps.map((step) => step.filter(context.isPending)).filter((step) => step.length > 0);
    for (const chain of [steps, pending])
      for (const [index, step] of chain.entries()) link(step.filter(isLinked), chain[index - 1] ?? []);
  };
  const itemsOf = (id: string): BacklogItem[] => names.alone(id).flatMap(listedIn);
  for (const stated of backlog.statedOrder ?? []) follow(stepsOf(stated, itemsOf), context.isPending);
  const chains = chainsOf(backlog, listed, itemsOf).map((chain) => rearranged(chain, edges));
  for (const { steps } of chains) follow(steps, context.isListed);

  const { placed, circle = [] } = sorted(edges, edges.keys());
  const blockedBy = new Map(obstacles);
  for (const item of obstacles.size > 0 ? [...placed].filter(context.isPending) : []) {
    const earlier = [...(edges.get(item) ?? [])].flatMap((each) => (typeof each === 'string' ? [] : (blockedBy.get(each) ?? [])));
    if (earlier[0] && !blockedBy.has(item)) blockedBy.set(item, earlier[0]);
  }
  const onBlocked = [...grouped(blockedBy.keys(), (item) => blockedBy.get(item))].map(([obstacle, blocked]) =>
    remarkOnBlocked(obstacle, blocked.length - 1),
  );
  const isFree = (item: BacklogItem | string): boolean => typeof item === 'string' || !blockedBy.has(item);
  const places = circle[0]?.issue
    ? `Issues ${circle.map(({ issue }) => `#${issue?.number}`).join(', ')}`
    : `The tasks on ${linesIn(circle)}`;
  const inCircle = circle
    .slice(0, 1)
    .map(({ line }) => mistake(line, `${places} wait for each other in a circle.`, 'Take out what one of them comes after.'));
  return {
    earlierOf: new Map([...placed].filter(isFree).map((item) => [item, [...(edges.get(item) ?? [])].filter(isFree)])),
    blocked: new Set(blockedBy.keys()),
    understood,
    remarks: [
      ...remarks.values(),
      ...onBlocked,
      ...remarksOnPutOff(chains.flatMap(({ putOff }) => putOff).filter(context.isPending)),
      ...inCircle,
      ...remarksOnUnlinked(backlog, listed.filter(context.isPending), names, edges),
    ],
  };
}
