// Decides which ended tasks move from the ledger to the archive.
import { isBeingCounted, isDone, isOpen, needsPerson, statusOf, type Task } from './task.ts';

/** Every owner reads the ledger as it starts, so only the latest ended tasks stay there. */
const KEEP_COUNT = 200;
const KEEP_MS = 7 * 86_400_000;
/** Merged work that has not landed can still be rejected or revised, which needs its record. Its branch may be long gone by this age. */
const UNLANDED_KEEP_MS = 90 * 86_400_000;
/** An ended task stays at least this long, so that whoever waits for it, or has been given its files, still finds it. */
const GRACE_MS = 10 * 60_000;

/** `inUse` has the ids of the tasks that a coordinator or a review loop still reads. */
export function archivableTasks(tasks: readonly Task[], inUse: ReadonlySet<string>, now: number): Task[] {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const isLive = (task: Task): boolean =>
    isOpen(task) ||
    needsPerson(task) ||
    isBeingCounted(task) ||
    Boolean(task.isUnannounced ?? task.finishesMesh) ||
    (task.run?.merged !== undefined && !task.run.landedOn && now - task.since < UNLANDED_KEEP_MS) ||
    inUse.has(task.id);
  // A skipped task is queued again when a task that it waits for is retried.
  const mayComeBack = tasks.some(needsPerson);
  const ended = tasks
    .filter((task) => !isLive(task) && !(statusOf(task) === 'skipped' && mayComeBack))
    .sort((a, b) => b.since - a.since);
  const old = new Set(ended.filter(({ since }, index) => now - since > (index < KEEP_COUNT ? KEEP_MS : GRACE_MS)));

  // A set is iterated up to its latest entry, so what the kept tasks refer to is followed to its end.
  const kept = new Set(tasks.filter((task) => !old.has(task)));
  for (const task of kept) {
    const related = isDone(task) ? [] : [...task.after, task.parent, task.handOff?.first];
    for (const other of related.flatMap((id) => byId.get(id ?? '') ?? [])) kept.add(other);
  }
  return tasks.filter((task) => !kept.has(task));
}
