// Follows the turns of a Codex whose log is not known, by what its pane shows.
import { answerOf, type Turn } from '../../core/agent/transcript.ts';
import { unspaced } from '../../core/text.ts';
import type { PaneView } from '../cli.ts';
import { readAnswer, readEnding } from './screen.ts';

const COMPARED_CHARACTERS = 200;

/** A screen wraps an answer anew when it is resized, and its start may scroll away. */
const sameEnds = (a = '', b = ''): boolean => unspaced(a).slice(-COMPARED_CHARACTERS) === unspaced(b).slice(-COMPARED_CHARACTERS);

/** Returns the latest turn, given the one that was known before this look. */
export function nextPaneTurn(last: Turn | undefined, isBusy: boolean, { screen, pane, now }: PaneView): Turn | undefined {
  if (isBusy) return last?.outcome === 'open' ? last : { startedAt: now, outcome: 'open', isFromScreen: true };
  // A hidden cursor means that something covers the conversation.
  if (!screen?.cursor.visible) return last?.outcome === 'open' ? { ...last, outcome: 'done', endedAt: now } : last;
  const ending = readEnding(screen);
  const text = ending ? undefined : readAnswer(screen);
  if (!last && !ending && text === undefined) return undefined;
  if (last?.outcome === (ending?.outcome ?? 'done') && sameEnds(last.answer?.end, text)) return last;
  // A turn that was over before the first look ended when the pane last drew.
  const endedAt = last ? now : Math.min(now, pane.drawnAt);
  const startedAt = last && !last.answer ? last.startedAt : endedAt;
  return {
    startedAt,
    endedAt,
    outcome: 'done',
    ...ending,
    answer: text === undefined ? undefined : answerOf(text),
    isFromScreen: true,
  };
}
