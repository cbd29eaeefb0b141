// Words what an agent should know about a task beyond its text: what it came from, and how it will be judged.
import { originWords } from '../backlog/origin.ts';
import { commandFromTop } from '../check.ts';
import { type AgentPaths, safeLine } from '../messages/prompts.ts';
import { pathsOf } from '../worktrees/conflicts.ts';
import { lastCheckOf } from './candidate.ts';
import { mayRun } from './checks.ts';
import { mayChangeTests, objectionsTo } from './gates.ts';
import { fileOf } from './queueing.ts';
import { isInRun } from './run.ts';
import type { Task, TaskState } from './task.ts';
import { objectionsWords } from './verdict-words.ts';

const FIRST_TEXT_CHARACTERS = 200;

/** Returns the task with which the work began, if this one came along a route. */
export const firstTaskOf = (records: TaskState, task: Task): Task | undefined => records.task(task.handOff?.first ?? '');

function whatWasAsked(records: TaskState, first: Task, { messages }: AgentPaths): string {
  const file = first.text.length > FIRST_TEXT_CHARACTERS ? fileOf(records, first) : undefined;
  if (file === undefined) return `What was first asked for: "${safeLine(first.text, FIRST_TEXT_CHARACTERS)}".`;
  return `What was first asked for is in ${messages}/${file} ("${safeLine(first.headline, 60)}").`;
}

/** An agent in a worktree of its own does not have the work that it is handed. */
function whereTheWorkIs(records: TaskState, task: Task): string {
  const theirs = records.agent(task.from)?.launch;
  const ours = records.agent(task.agent ?? '')?.launch;
  if (theirs?.branch === undefined || theirs.cwd === ours?.cwd) return '';
  return `The work of ${task.from} is not in your folder but in ${theirs.cwd}, and may be uncommitted.`;
}

function earlierFailure({ attempts }: Task, { messages }: AgentPaths): string {
  const check = lastCheckOf(attempts.at(-1));
  if (attempts.at(-1)?.endedAt === undefined || check?.outcome !== 'failed' || check.file === undefined) return '';
  return `The last attempt failed that check; the output is in ${messages}/${check.file}`;
}

function earlierObjections(task: Task): string {
  const objections = task.attempts.at(-1)?.endedAt === undefined ? [] : objectionsTo(task);
  return objections.length > 0
    ? `It was not merged: ${safeLine(objectionsWords(objections), 200)} Undo that, or say why it is needed.`
    : '';
}

/** A run goes on with the work that an earlier agent has left on the task's branch. */
function earlierWork(task: Task): string {
  if (!isInRun(task) || task.run.commit === undefined) return '';
  const { conflicts = [] } = task.run;
  return `Earlier work on it is in your folder${conflicts.length > 0 ? `, with conflicts to resolve in ${safeLine(pathsOf(conflicts).join(', '), 120)}` : ''}.`;
}

export function backgroundOf(records: TaskState, task: Task, paths: AgentPaths): string {
  const first = firstTaskOf(records, task);
  const sentences = [
    task.origin && originWords(task.origin, `${paths.messages}/${fileOf(records, task)}`),
    first && whatWasAsked(records, first, paths),
    first && whereTheWorkIs(records, task),
    // A command that nobody has approved is not suggested to the agent either.
    task.check &&
      mayRun(records, task) &&
      `It counts as done only if "${safeLine(commandFromTop(task.check), 140)}" then passes.`,
    mayChangeTests(task) && 'The user allows it to change tests, where it needs to.',
    task.check?.folder && `The user gave it in ${safeLine(task.check.folder, 80)}, so its paths may be from there.`,
    earlierWork(task),
    earlierFailure(task, paths),
    earlierObjections(task),
  ];
  return sentences.filter(Boolean).join(' ');
}
