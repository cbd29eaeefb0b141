// The life of a retry request: queued, leased, and then resolved, offered again or handed to a person.
import { UserError } from '../errors.ts';
import { PERSON } from '../messages/address.ts';
import type { Delivery } from '../messages/message.ts';
import { sendOwnMessage } from '../messages/own-messages.ts';
import { oneLine } from '../text.ts';
import {
  addressOf,
  changeBoard,
  type CoordinationContext,
  type Coordinator,
  coordinatorRecord,
  type FileHistory,
  type Lease,
  replacementOf,
  updateCoordinator,
} from './coordinator.ts';
import { ENTRY_LIMIT_BYTES, formatRequest, keyOf, parseRequest, type RetryRequest } from './retry-request.ts';
import { beginRetryTask, endRetryTask, requeueRetryTask } from './retry-tasks.ts';

/** A queue in a store is read only this far, so nothing further back could be restored. */
export const QUEUE_LIMIT = 1000;
const ITEMS_KEPT = 1000;
const SETTLED_KEPT = 500;
const HISTORY_KEPT = 10;
/** Codex cuts a command's output at about 10 KB. */
const BATCH_CHARACTERS = 6000;
const BATCH_REQUESTS = 20;

const historyOf = ({ items }: Coordinator, file: string): FileHistory =>
  items.find((item) => item.file === file) ?? { file, status: 'open', asked: 0, attempts: 0, history: [] };

export function putHistory(context: CoordinationContext, id: string, item: FileHistory): void {
  const items = [...coordinatorRecord(context, id).items.filter(({ file }) => file !== item.file), item];
  const droppable = items.length > ITEMS_KEPT ? items.findIndex(({ question }) => !question) : -1;
  updateCoordinator(context, id, { items: droppable < 0 ? items : items.toSpliced(droppable, 1) });
}

export const queued = ({ board }: Coordinator): { entry: string; request: RetryRequest }[] =>
  board.queue.flatMap((entry) => {
    const request = parseRequest(entry);
    return request ? { entry, request } : [];
  });

/** Returns which attempt an entry would be. Its writer's own count stands, unless we have seen more. */
export function attemptOf(coordinator: Coordinator, entry: string, request: RetryRequest): number {
  const { key, attempts } = historyOf(coordinator, request.file);
  return key === keyOf(entry) ? attempts : Math.max(request.retryCount ?? 0, attempts + 1);
}

function escalate(context: CoordinationContext, id: string, entry: string, { file, issues }: RetryRequest): void {
  const item = historyOf(coordinatorRecord(context, id), file);
  const asked = item.question?.id;
  const isAnswered = context.records.pendingFor(addressOf(id)).some(({ inReplyTo }) => inReplyTo === asked);
  if (asked !== undefined && (isAnswered || context.records.delivery(asked)?.unread)) return;
  const problem = `${oneLine(file, 120)} is still wrong after ${context.policy.maxAttempts} attempts by ${id}`;
  const body = `${problem}: ${oneLine(issues.join('; '), 300)}\nAnswer with advice to have it tried again, or dismiss this to give up.`;
  const question = sendOwnMessage(context, { from: addressOf(id), to: PERSON, type: 'ask-human', body });
  putHistory(context, id, { ...item, status: 'escalated', question: { id: question.id, entry } });
}

export interface Queued {
  coordinator: string;
  attempt: number;
  outcome: 'queued' | 'repeated' | 'escalated';
}

export function requestRetry(context: CoordinationContext, wanted: string, request: RetryRequest): Queued {
  const id = replacementOf(context.records, wanted);
  const coordinator = coordinatorRecord(context, id);
  const item = historyOf(coordinator, request.file);
  const waiting = queued(coordinator).flatMap((each) => (each.request.file === request.file ? each.request : []));
  // A request that has been taken does not count: the file may have been changed, and found wrong again, since.
  const same =
    waiting.find(({ issues }) => issues.join('\n') === request.issues.join('\n')) ??
    coordinator.leases
      .map(({ entry }) => parseRequest(entry))
      .find((taken) => taken?.id !== undefined && taken.id === request.id);
  if (same) return { coordinator: id, attempt: same.retryCount ?? 1, outcome: 'repeated' };

  const attempt = Math.max(item.asked, item.attempts + waiting.length) + 1;
  const entry = formatRequest({ ...request, retryCount: attempt }, context.now);
  if (new TextEncoder().encode(entry).length > ENTRY_LIMIT_BYTES)
    throw new UserError(
      'refused',
      `The request is over the limit of ${ENTRY_LIMIT_BYTES} bytes.`,
      'Put the details in a file, and name it.',
    );
  if (attempt > context.policy.maxAttempts) {
    escalate(context, id, entry, request);
    return { coordinator: id, attempt, outcome: 'escalated' };
  }
  if (coordinator.board.queue.length >= QUEUE_LIMIT)
    throw new UserError('refused', `${QUEUE_LIMIT} requests already wait for ${id}.`, 'Send it again later.');
  changeBoard(context, { kind: 'push', id, entry });
  putHistory(context, id, { ...item, status: 'open', asked: attempt });
  updateCoordinator(context, id, { quietSince: context.now });
  return { coordinator: id, attempt, outcome: 'queued' };
}

/**
 * Returns the first request for each file that has none leased, as two attempts on one file at once would overwrite each
 * other.
 */
export function offerable(coordinator: Coordinator): ReturnType<typeof queued> {
  const busy = new Set(coordinator.leases.map(({ file }) => file));
  const requests: ReturnType<typeof queued> = [];
  for (const each of queued(coordinator)) {
    if (busy.has(each.request.file)) continue;
    busy.add(each.request.file);
    requests.push(each);
  }
  return requests;
}

function settle(context: CoordinationContext, id: string, entry: string, fixed?: string): void {
  changeBoard(context, { kind: 'settle', id, entry, file: fixed });
  const { leases, settled } = coordinatorRecord(context, id);
  updateCoordinator(context, id, {
    leases: leases.filter((lease) => lease.entry !== entry),
    settled: [...settled, keyOf(entry)].slice(-SETTLED_KEPT),
  });
}

/** Asks the person about each queued request that is out of attempts. Another tool's requests are counted too. */
export function escalateSpent(context: CoordinationContext, id: string): void {
  for (const { entry, request } of offerable(coordinatorRecord(context, id))) {
    if (attemptOf(coordinatorRecord(context, id), entry, request) <= context.policy.maxAttempts) continue;
    escalate(context, id, entry, request);
    settle(context, id, entry);
    endRetryTask(context, entry, true, 'The file is out of attempts.');
  }
}

/** Leases as many requests as one wait can print, and returns their entries. */
export function leaseBatch(context: CoordinationContext, id: string, birth: string | undefined): string[] {
  const entries: string[] = [];
  for (const { entry, request } of offerable(coordinatorRecord(context, id)).slice(0, BATCH_REQUESTS)) {
    if (entries.length > 0 && entries.join('').length + entry.length > BATCH_CHARACTERS) break;
    const coordinator = coordinatorRecord(context, id);
    const lease = { entry, file: request.file, attempt: attemptOf(coordinator, entry, request), at: context.now, birth };
    updateCoordinator(context, id, { leases: [...coordinator.leases, lease] });
    putHistory(context, id, {
      ...historyOf(coordinator, lease.file),
      status: 'open',
      attempts: lease.attempt,
      key: keyOf(entry),
    });
    changeBoard(context, { kind: 'lease', id, entry });
    beginRetryTask(context, id, lease);
    entries.push(entry);
  }
  return entries;
}

/** Puts the leases that pass `test` back at the head of the queue, in the order in which they were taken. */
export function release(context: CoordinationContext, id: string, test: (lease: Lease) => boolean): void {
  const { leases } = coordinatorRecord(context, id);
  const released = leases.filter(test);
  if (released.length === 0) return;
  for (const { entry } of released.toReversed()) changeBoard(context, { kind: 'release', id, entry });
  for (const lease of released) requeueRetryTask(context, lease);
  updateCoordinator(context, id, { leases: leases.filter((lease) => !released.includes(lease)) });
}

export interface Resolution {
  file: string;
  failed: boolean;
  note?: string;
  by?: string;
}

/** Ends the present attempt on a file. One that failed is followed by the next. Returns false for a repeat. */
export function resolve(context: CoordinationContext, id: string, { file, failed, note, by }: Resolution): boolean {
  const coordinator = coordinatorRecord(context, id);
  const item = historyOf(coordinator, file);
  // Its lease may have run out while the work was being done.
  const entry =
    coordinator.leases.find((lease) => lease.file === file)?.entry ??
    coordinator.board.queue.find((each) => keyOf(each) === item.key);
  const request = entry === undefined ? undefined : parseRequest(entry);
  if (entry === undefined || !request) {
    if (item.history.at(-1)?.attempt === item.attempts) return false;
    throw new UserError('not-found', `${id} has taken no request for ${oneLine(file)}.`, '"tx coord status" lists its requests.');
  }

  const status = failed ? 'failed' : 'done';
  const last = { attempt: item.attempts, agent: by, status, error: failed && note ? oneLine(note, 200) : undefined };
  const history = [...item.history, last].slice(-HISTORY_KEPT);
  settle(context, id, entry, failed ? undefined : file);
  endRetryTask(context, entry, failed, note);
  putHistory(context, id, { ...item, status, history, key: undefined, untold: failed ? undefined : request.requester });
  changeBoard(context, { kind: 'note', file, history: JSON.stringify({ attempt: item.attempts, history }) });
  updateCoordinator(context, id, { wakes: 0, quietSince: context.now });
  if (failed) queueAgain(context, id, request, note ? `Attempt ${item.attempts} failed: ${oneLine(note, 300)}` : undefined);
  return true;
}

/** Queues a request once more. It had a place in the queue, so no limit may turn it away. */
function queueAgain(context: CoordinationContext, id: string, request: RetryRequest, issue: string | undefined): void {
  const item = historyOf(coordinatorRecord(context, id), request.file);
  const retryCount = Math.max(item.asked, item.attempts) + 1;
  const next = { ...request, id: `tx${context.records.nextSequence()}`, retryCount };
  const longer = formatRequest({ ...next, issues: issue === undefined ? next.issues : [...next.issues, issue] }, context.now);
  const entry = [longer, formatRequest(next, context.now)].find(
    (text) => new TextEncoder().encode(text).length <= ENTRY_LIMIT_BYTES,
  );
  if (entry === undefined || retryCount > context.policy.maxAttempts) {
    escalate(context, id, entry ?? longer, request);
    return;
  }
  changeBoard(context, { kind: 'push', id, entry });
  putHistory(context, id, { ...item, status: 'open', asked: retryCount });
}

/** Gives a file a new round of attempts on a person's answer. Returns false if it answers no question of ours. */
export function takeAdvice(context: CoordinationContext, id: string, answer: Delivery): boolean {
  const item = coordinatorRecord(context, id).items.find(
    ({ question }) => question !== undefined && question.id === answer.inReplyTo,
  );
  const request = item?.question && parseRequest(item.question.entry);
  if (!item || !request || !answer.vouched) return false;
  const replacement = replacementOf(context.records, id);
  for (const each of new Set([id, replacement]))
    putHistory(context, each, { ...item, status: 'open', asked: 0, attempts: 0, key: undefined, question: undefined });
  queueAgain(context, replacement, request, `Advice from the user: ${oneLine(context.readText(answer), 2000)}`);
  return true;
}

/** Makes the board agree with the ledger. After a loss, a store may have brought back any entry, not only ours. */
export function reconcile(context: CoordinationContext, id: string, afterLoss: boolean): void {
  const { board, leases, settled } = coordinatorRecord(context, id);
  const taken = new Set(leases.map(({ entry }) => entry));
  const isSettled = (entry: string): boolean =>
    !taken.has(entry) && (afterLoss || parseRequest(entry)?.id !== undefined) && settled.includes(keyOf(entry));
  for (const entry of [...board.leased, ...board.queue])
    if (isSettled(entry)) changeBoard(context, { kind: 'settle', id, entry });
  for (const entry of coordinatorRecord(context, id).board.leased.toReversed())
    if (!taken.has(entry)) changeBoard(context, { kind: 'release', id, entry });
}
