// `npm run bench:night [-- SEED [SECONDS]]`: a run of 200 tasks on 10 stand-in agents, while the supervisor is killed 20 times.
// An agent waits for about SECONDS in each turn, as a real one waits for its model. With 0, the tasks queue for the processor.
import { LogReader } from '../../src/storage/log.ts';
import { nightRun } from '../support/night-run.mjs';
import { World } from '../support/world.mjs';

const TARGET_MS = 2000;
/** The last quarter may take this many times as long as the first, as the quarters of one run differ by chance too. */
const MOST_GROWTH = 1.15;
const [seed = 1, workSeconds = 20] = process.argv.slice(2).map(Number);
const plan = { seed, workSeconds, tasks: 200, agents: 10, kills: 20, reboots: 0 };

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/**
 * Returns the supervisor's own time for one task, by its log. That is from the start of its preparing to its end, without the
 * time in which its agent starts or works, in which a check runs, or in which it waits behind other tasks' merges.
 */
function timesOf(entries, id) {
  const own = entries.filter(({ message }) => message.startsWith(`${id}: `) || message.includes(`/${id}: `));
  const timeOf = (pattern) => Date.parse(own.find(({ message }) => pattern.test(message))?.timestamp);
  const tookMs = (pattern) => Number(own.map(({ message }) => pattern.exec(message)?.[1]).find(Boolean));
  const jobMs = (job) => tookMs(new RegExp(`: ${job} took (\\d+) ms`));
  const prepare = jobMs('locate') + jobMs('prepare');
  const merge = ['stack', 'check-merged', 'merge', 'land'].reduce((sum, job) => sum + jobMs(job), 0);
  const deliver = timeOf(/queued -> active/) - timeOf(/initializing -> ready/);
  const check = timeOf(/checking -> merging/) - timeOf(/active -> checking/) - tookMs(/: check took .* passed after (\d+) ms/);
  // Work that is merged onto its own base has passed that check already, and its result has the time of the first.
  const checkMs = tookMs(/: check-merged took .* passed after (\d+) ms/);
  const merging = merge - Math.min(checkMs, jobMs('check-merged'));
  const queue = timeOf(/merging -> done/) - timeOf(/checking -> merging/) - merge;
  return { prepare, deliver, check, merging, own: prepare + deliver + check + merging, queue };
}

const world = await World.open();
try {
  const { faults, wallMs, ids, records } = await nightRun(world, plan);
  const entries = await new LogReader(world.workspace).read();
  // A task that was sent back has waited for its agent in between, and a kill can cost a line of the log.
  const times = ids.flatMap((id) => (records[id].attempts === 1 ? timesOf(entries, id) : [])).filter(({ own }) => own >= 0);
  const mediansOf = (some) => Object.fromEntries(Object.keys(some[0]).map((key) => [key, median(some.map((each) => each[key]))]));
  const quarter = times.length >> 2;
  console.log(plan, faults, `${Math.round(wallMs / 1000)} s in all, or ${Math.round(wallMs / plan.tasks)} ms a task.`);
  console.log(`Medians in ms, of the ${times.length} tasks that took one attempt:`);
  const [all, first, last] = [times, times.slice(0, quarter), times.slice(-quarter)].map(mediansOf);
  console.table({ all, 'first quarter': first, 'last quarter': last });
  if (Object.values(faults).some(Boolean) || all.own >= TARGET_MS || last.own > first.own * MOST_GROWTH) process.exitCode = 1;
} finally {
  await world.close();
}
