// One request is one row, however often a mesh hands it on. It has not finished before all of its rounds have.
import { isOpenStatus } from '../work/task.ts';
import type { TaskView } from './tasks.ts';

/** A row has the id and the headline of the first task, and stands as the task does on which the request now depends. */
export type RequestRow<View extends TaskView = TaskView> = View & {
  /** All of its tasks, in order, if there is more than the first. */
  parts?: View[];
  /** The one of those that the row's buttons and remedies are for. */
  decisive?: View;
  /** What a review loop has handed out for it. Only a list of tasks has these. */
  assignments?: View[];
};

export function requestRowOf<View extends TaskView>(first: View, rounds: readonly View[]): RequestRow<View> {
  if (rounds.length === 0) return first;
  const parts = [first, ...rounds];
  const handedOn = new Set(parts.map(({ parent }) => parent));
  const ends = parts.filter(({ id }) => !handedOn.has(id));
  const decisive =
    parts.find(({ needsYou }) => needsYou) ??
    parts.find(({ status }) => isOpenStatus(status)) ??
    ends.find(({ status }) => status !== 'done') ??
    parts.at(-1) ??
    first;
  const sum = (key: 'input' | 'output'): number => parts.reduce((total, { tokens }) => total + tokens[key], 0);
  // Only the agent that does the work has the check, so the request has the evidence of that agent's last part.
  const { check, checkCommand, evidence } = parts.findLast((part) => part.check) ?? first;
  const { id, headline, createdAt } = first;
  return {
    ...decisive,
    id,
    headline,
    createdAt,
    check,
    checkCommand,
    evidence,
    tokens: { input: sum('input'), output: sum('output') },
    parts,
    decisive,
  };
}

/** A round whose first task is no longer listed is a row of its own. */
export function requestRows<View extends TaskView>(tasks: readonly View[]): RequestRow<View>[] {
  const ids = new Set(tasks.map(({ id }) => id));
  const rounds = new Map<string, View[]>();
  const firsts: View[] = [];
  for (const task of tasks) {
    const request = task.request?.id;
    if (request !== undefined && ids.has(request)) rounds.set(request, [...(rounds.get(request) ?? []), task]);
    else firsts.push(task);
  }
  return firsts.map((first) => requestRowOf(first, rounds.get(first.id) ?? []));
}

/**
 * Returns the rows of a list of tasks, in which a review loop's assignments stand under their task. One that needs a person
 * stays a row of its own, so that it is not overlooked, and so does one whose task is no longer listed.
 */
export function listedRows(tasks: readonly TaskView[]): RequestRow[] {
  const rows = requestRows(tasks);
  const assignments = rows.filter(({ from, needsYou, parts }) => from.startsWith('review:') && !needsYou && !parts);
  const withAssignments = (row: RequestRow): RequestRow => {
    const own = assignments.filter(({ parent }) => (row.parts ?? [row]).some(({ id }) => id === parent));
    return own.length > 0 ? { ...row, assignments: own } : row;
  };
  const grouped = rows.map(withAssignments);
  const placed = new Set(grouped.flatMap((row) => row.assignments ?? []).map(({ id }) => id));
  return grouped.filter(({ id }) => !placed.has(id));
}
