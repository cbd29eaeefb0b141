// Says why a candidate was refused: to the person, and to the agent that is to mend it.
import type { CheckResult } from '../check.ts';
import { type AgentPaths, INLINE_CHARACTERS, safeLine } from '../messages/prompts.ts';
import { oneLine, shellWord } from '../text.ts';
import { conflictAdvice, pathsOf } from '../worktrees/conflicts.ts';
import { strandedWords, type Withheld } from '../worktrees/kept.ts';
import type { Verdict } from './candidate.ts';
import { objectionWords } from './evidence-words.ts';
import { type AttemptCount, objectionsIn } from './gates.ts';
import type { Task } from './task.ts';

/** However long the paths are, this much of a check's output is typed. */
const LEAST_OUTPUT_CHARACTERS = 200;
/** The marker and the spaces around it take this much. */
const MARKER_CHARACTERS = 20;
/** Only this much of a reviewer's note is typed. The rest is in its report's file. */
const TYPED_NOTE_CHARACTERS = 220;

export const formatScore = (value: number): string => String(Math.round(value * 1000) / 1000);

export const checkWords = ({ command, summary }: CheckResult): string => `"${oneLine(command, 100)}" ${summary}`;

const listed = (paths: readonly string[]): string => oneLine(paths.join(', '), 120);

const scoreWords = ({ score, needed }: { score: number; needed: number }): string =>
  `Its reviewer is ${formatScore(score)} sure that it is right, short of ${needed}`;

function withheldWords(files: readonly Withheld[]): string {
  const secrets = files.filter((file) => file.why === 'secret');
  const links = files.filter(({ why }) => why === 'link');
  const names = (some: readonly Withheld[]): string => listed(some.map(({ path }) => path));
  const sources = listed([...new Set(secrets.map(({ source }) => source))]);
  const sentences = [
    secrets.length > 0 && `${names(secrets)} has a value from ${sources}, which must never be committed.`,
    links.length > 0 && `${names(links)} is a link that leads out of the repository, and would not work in another clone.`,
  ];
  return sentences.filter(Boolean).join(' ');
}

/** Returns why a run did not merge a candidate, where that was not the check of its work alone. */
export function refusalWords(verdict: Verdict | undefined): string | undefined {
  if (!verdict || verdict.outcome === 'passed') return undefined;
  switch (verdict.gate) {
    case 'check':
    case 'shows-change':
      return undefined;
    case 'stranded':
      return `It cannot be merged whole, because ${strandedWords(verdict.work)}. That work is kept in ${verdict.folder}.`;
    case 'any-work':
    case 'only-work':
    case 'check-strength':
    case 'earlier-tests':
      return objectionWords(verdict);
    case 'withheld':
      return withheldWords(verdict.files);
    case 'unresolved': {
      const areMarkers = verdict.conflicts.every(({ kind }) => kind === 'markers');
      return `${areMarkers ? 'The markers of a conflict are' : 'A merge conflict is'} still in ${listed(pathsOf(verdict.conflicts))}.`;
    }
    case 'review':
      return `${scoreWords(verdict)}. ${oneLine(`${verdict.reviewer} (${formatScore(verdict.score)}): ${verdict.note}`, 1000)}`;
    case 'merge':
      return `It conflicts with other work on ${verdict.branch}, in ${listed(pathsOf(verdict.conflicts))}.`;
    case 'merged-check': {
      const where = verdict.isAlone ? `on top of ${verdict.branch}` : `together with the other work on ${verdict.branch}`;
      return `It has passed its own check, but ${where} ${checkWords(verdict.result)}.`;
    }
    case 'recorded':
      return verdict.text;
  }
}

const WITHHELD_REMEDIES = { secret: 'Put a placeholder there.', link: 'Link by a relative path, or copy the file.' };

function adviceOn(verdict: Verdict, { messages }: AgentPaths): string {
  switch (verdict.gate) {
    case 'withheld':
      return [refusalWords(verdict), ...new Set(verdict.files.map(({ why }) => WITHHELD_REMEDIES[why]))].join(' ');
    case 'unresolved':
      return `${refusalWords(verdict)} ${conflictAdvice(verdict.conflicts, listed)}`;
    case 'merge':
      return `It has a merge conflict with other tasks' work, which is now in your folder too. ${conflictAdvice(verdict.conflicts, listed)}`;
    case 'review': {
      const isCut = verdict.note.length > TYPED_NOTE_CHARACTERS && verdict.file !== undefined;
      const where = isCut ? `, which is in full in ${messages}/${verdict.file}` : '';
      return `${scoreWords(verdict)}. Mend what it found${where}: «${oneLine(verdict.note, TYPED_NOTE_CHARACTERS)}»`;
    }
    default:
      return refusalWords(verdict) ?? '';
  }
}

function circumstanceOf(verdict: Verdict): string {
  if (verdict.gate === 'merged-check' && !verdict.isAlone)
    return "That was together with other tasks' work, which is now in your folder too.";
  return verdict.commit === undefined ? '' : 'That was in a clean checkout of your work, which has no file that git ignores.';
}

/** Text that quoted our marker could pass for the receipt of another message. */
export const withoutMarkers = (text: string): string => text.replaceAll('[tx ', '[tx-');

export const objectionsWords = (objections: readonly Verdict[]): string => objections.map(refusalWords).join(' ');

/** A model that is given a way to give up cheats far less often. */
const WAY_TO_GIVE_UP = 'If the task or a test is wrong, add --status blocked, and say why.';

/** Tells an agent that its claim did not hold. It names the task in full, as a reset may have come in between. */
export function sendBackText(task: Task, verdicts: readonly Verdict[], count: AttemptCount, paths: AgentPaths): string {
  const name = `${task.id} ("${safeLine(task.headline, 50)}")`;
  const attempt = `in attempt ${count.attempt} of ${count.limit}`;
  const again = `run \`${shellWord(paths.tx)} done --task ${task.id}\` again.`;
  const advice = withoutMarkers(verdicts.map((each) => adviceOn(each, paths)).join(' '));
  const [verdict] = verdicts;
  if (objectionsIn(verdicts).length > 0) {
    const text = (found: string): string =>
      `Task ${name} was not merged. ${found} Undo that, mend the code if it then fails, and ${again} If the task needs it, keep it and add your reason in quotes, for the user to decide. ${WAY_TO_GIVE_UP}`;
    return text(safeLine(advice, Math.max(INLINE_CHARACTERS - MARKER_CHARACTERS - text('').length, LEAST_OUTPUT_CHARACTERS)));
  }
  if (!verdict || !('result' in verdict))
    return `Task ${name} was not merged, ${attempt}. ${safeLine(advice, 450)} Then ${again}`;
  const { result } = verdict;
  const text = (output: string): string =>
    [
      `The check of task ${name} failed, ${attempt}:`,
      `"${safeLine(result.command, 80)}" ${result.summary}.`,
      circumstanceOf(verdict),
      output ? `Its output ends: «${output}»` : 'It printed nothing.',
      result.file && output ? `All of it is in ${paths.messages}/${result.file}` : '',
      `Do not weaken tests. Mend the cause, then ${again}`,
      WAY_TO_GIVE_UP,
    ]
      .filter(Boolean)
      .join(' ');
  const lines = withoutMarkers(result.tail).split('\n');
  const output = lines.flatMap((line) => safeLine(line, result.tail.length + 1) || []).join(' ⏎ ');
  const room = Math.max(INLINE_CHARACTERS - MARKER_CHARACTERS - text('…').length, LEAST_OUTPUT_CHARACTERS);
  // The cut may fall inside a character that takes two units.
  return text(output.length > room ? `…${output.slice(-room).replace(/^[\udc00-\udfff]/, '')}` : output);
}
