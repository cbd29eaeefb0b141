// Names what a reading does not account for, so that a file which is misread is not misread in silence.
import { doubtfulTasks } from './doubtful-tasks.ts';
import { grouped, type Remark } from './item.ts';
import { type Account, surveyOf } from './survey.ts';
import { unheededWords } from './unheeded-words.ts';
import { strayBoxes, strayHeadings, unreadText } from './unread-text.ts';

/** A line that one of the `earlier` remarks names is not named again. */
export function unaccountedFor(account: Account, earlier: readonly Remark[]): Remark[] {
  const survey = surveyOf(account);
  const found = [strayBoxes, strayHeadings, unheededWords, doubtfulTasks].flatMap((find) => find(survey));
  found.push(...unreadText(survey, new Set([...earlier, ...found].map(({ line }) => line))));
  const named = new Set(earlier.map(({ line }) => line));
  return [...grouped(found, ({ line }) => (named.has(line) ? undefined : line)).values()].flatMap((same) => same.slice(0, 1));
}
