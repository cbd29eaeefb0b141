// A made-up day of a large fleet, written as the supervisor would write it.
import { JournalWriter } from '../../src/storage/journal.ts';
import { seeded } from './seeded.mjs';

const DAY_MS = 86_400_000;

/** Each agent works for a few minutes and rests, and now and then asks or stops. Returns the number of entries. */
export function writeDay(workspace, { agents, until }) {
  const random = seeded(1);
  const entries = [];
  for (let index = 0; index < agents; index += 1) {
    const mesh = `team-${1 + Math.floor(index / 5)}`;
    const [id, next] = [index, index + 1].map((each) => `${mesh}/agent-${1 + (each % 5)}`);
    let at = until - DAY_MS;
    const stay = (state, reason, task, seconds) => {
      entries.push([at, 'state', id, state, reason, task, reason === 'permission' ? 'npm publish' : '']);
      at += Math.round(1000 * seconds * (0.3 + 1.4 * random()));
    };
    for (let count = 1; at < until; count += 1) {
      const [task, luck] = [`Port module ${count}`, random()];
      stay('working', '', task, 200);
      if (luck < 0.12) stay('blocked', 'permission', task, 90);
      else if (luck < 0.2) stay('distracted', 'dropped-task', task, 20);
      if (luck >= 0.12 && luck < 0.2) entries.push([at, 'nudge', id]);
      if (luck < 0.2) stay('working', '', task, 60);
      entries.push([at, 'doing', id, 'Bash: npm test'], [at, 'message', id, next, 'task-complete', `Module ${count} is ported`]);
      stay('ready', '', '', 120);
    }
  }
  const day = entries.filter(([at]) => at <= until).sort((a, b) => a[0] - b[0]);
  const writer = new JournalWriter(workspace);
  for (let start = 0; start < day.length; start += 2000) writer.append(day.slice(start, start + 2000), day[start][0], () => []);
  return day.length;
}
