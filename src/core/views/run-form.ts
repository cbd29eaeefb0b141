// The fields of the form that starts a run, and what passes between the editor and its page.
import { duration } from '../text.ts';
import { DEFAULT_RUN } from '../work/run.ts';
import { ITEM_KINDS } from '../backlog/origin.ts';

export interface RunField {
  label: string;
  /** The option of `tx run` that it stands for. It is shown beside the label, since messages and the manual name it. */
  flag: string;
  /** `lines` has one value on each line, and `clis` and `reviewer` offer the CLIs that are installed. */
  kind: 'text' | 'lines' | 'switch' | 'choice' | 'clis' | 'reviewer';
  group: 'Work' | 'Sandbox' | 'Limits' | 'More';
  hint?: string;
  choices?: readonly string[];
}

const field = (group: RunField['group'], kind: RunField['kind'], label: string, flag: string, hint?: string): RunField => ({
  label,
  flag,
  kind,
  group,
  hint,
});

export const RUN_FIELDS = {
  check: field('Work', 'text', 'Check', '--check', 'What must pass for a merge, such as npm test'),
  setup: field('Work', 'text', 'Set-up', '--setup', 'What makes a fresh checkout ready, such as npm ci'),
  branch: field('Work', 'text', 'Branch', '--into', DEFAULT_RUN.branch),
  agents: field('Work', 'text', 'Agents at once', '--agents', String(DEFAULT_RUN.agents)),
  clis: field('Work', 'clis', 'CLIs', '--cli'),
  model: field('Work', 'text', 'Model', '--model', "The CLI's own choice"),
  copy: field('Work', 'lines', 'Files to copy into each worktree', '--copy', 'Such as .env, one on each line'),
  network: field('Sandbox', 'switch', "Allow the network, and this machine's services", '--network'),
  writable: field('Sandbox', 'lines', 'Also writable', '--writable', 'One path on each line'),
  readable: field('Sandbox', 'lines', 'Also readable', '--readable', 'One path on each line'),
  keptVariables: field('Sandbox', 'lines', 'Variables to keep', '--keep-env', 'Such as NPM_TOKEN, one on each line'),
  allow: field('Sandbox', 'lines', 'Also allow', '--allow', 'Such as WebFetch, one rule on each line'),
  noSandbox: field('Sandbox', 'switch', 'No sandbox: checks can do all that you can', '--no-sandbox'),
  until: field('Limits', 'text', 'End at', '--until', 'Such as 07:00 or 8h'),
  tokenBudget: field('Limits', 'text', 'Tokens for the run', '--budget', 'Such as 50M'),
  taskTokenBudget: field('Limits', 'text', 'Tokens for a task', '--task-budget', 'Such as 2M'),
  taskTime: field('Limits', 'text', 'Time for a task', '--task-time', duration(DEFAULT_RUN.taskTimeMs).split(' ')[0]),
  attempts: field('Limits', 'text', 'Attempts at a task', '--attempts', '3'),
  checkTimeout: field('Limits', 'text', 'Time for the check', '--check-timeout', '10m'),
  reviewer: field('More', 'reviewer', 'A second agent reviews each task', '--review', 'No'),
  reviewConfidence: field('More', 'text', 'How sure it must be', '--review-confidence', '0.9'),
  mayChangeTests: field('More', 'switch', 'Merge work that changes its tests or its check', '--may-change-tests'),
  mayStartFailing: field('More', 'switch', 'Start although the check fails', '--even-if-failing'),
  cwd: field('More', 'text', 'Folder of the check and the set-up', '', "The project's own"),
  items: { ...field('More', 'choice', "What the list's tasks are", '--items', 'As it seems'), choices: ITEM_KINDS },
};

export type RunFieldName = keyof typeof RUN_FIELDS;

/** Each is kept as it was typed. A switch that is on has any text, and `file` is the list that Start adds to the backlog. */
export type RunFormValues = Partial<Record<RunFieldName | 'file', string>>;

export interface RunFormPage {
  fields: Record<RunFieldName, RunField>;
  values: RunFormValues;
  clis: { name: string; title: string }[];
}

/** It has either the plan, or the mistakes that are in its way. */
export interface RunFormStatus {
  text: string;
  state: 'busy' | 'starting' | 'ready' | 'mistaken';
  sections?: [title: string, lines: string[]][];
  /** The fields that the text is about. */
  marked?: RunFieldName[];
}

export type ToRunForm =
  { kind: 'page'; page: RunFormPage } | { kind: 'status'; status: RunFormStatus } | { kind: 'file'; file: string };

export type FromRunForm = { kind: 'ready' | 'browse' | 'cancel' } | { kind: 'change' | 'start'; values: RunFormValues };

/** Returns the fields whose options a message names. */
export function fieldsNamedIn(text: string): RunFieldName[] {
  const flags = new Set(text.match(/--[a-z-]+/g));
  return (Object.keys(RUN_FIELDS) as RunFieldName[]).filter((name) => flags.has(RUN_FIELDS[name].flag));
}
