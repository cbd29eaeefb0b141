// Notices are derived from the ledger, not stored, so that none outlives its cause.
import { type Agent, openQuestionOf, owesWork } from '../agent/agent.ts';
import { reasonWords, remedyFor } from '../agent/words.ts';
import { PERSON, templateOfAgent } from '../messages/address.ts';
import { type Delivery, isQuestion } from '../messages/message.ts';
import { holdRemedy, holdWords } from '../messages/outbox.ts';
import type { MeshLookup } from '../messages/recipients.ts';
import { counted, oneLine } from '../text.ts';
import { hasWorkLeft } from '../work/events.ts';
import { causeOf, hasPassedCheck, isOpen, needsPerson, succeeded, type Task, type TaskState } from '../work/task.ts';
import type { Notice } from './snapshot.ts';
import { taskRemedy } from './task-words.ts';
import { taskView } from './tasks.ts';

/** A person who is looking at the pane has answered a prompt within this time, and needs no notice. */
const PROMPT_NOTICE_MS = 3000;
const HELD_NOTICE_MS = 2 * 60_000;
/** These holds do not end while a person types or reads, so they are told of much sooner. */
const LASTING_HOLDS = new Set(['no-composer', 'no-submit-key', 'synchronized', 'input-off']);
const LASTING_HOLD_NOTICE_MS = 15_000;
const RESTART_NOTICE_MS = 10 * 60_000;
const UNREAD_KEPT = 50;
/** An unread message is shown for long enough to outlast a weekend. */
const UNREAD_KEPT_MS = 3 * 86_400_000;
/** This many messages are shown in each state. Every client is sent all that is on show, and a flood of files can leave tens of thousands open. */
const SHOWN_LIMIT = 200;
const HOLDS_THAT_PASS = new Set([
  'busy',
  'task-open',
  'starting',
  'suspended',
  'usage-limit',
  'person',
  'error',
  'dialog',
  'context-full',
]);

function aboutAgent(agent: Agent, records: TaskState, now: number): Notice | undefined {
  const { id, state, reason, task, since } = agent;
  if (agent.wasLostWithServer) return undefined;
  const question = openQuestionOf(agent);
  const remedy = remedyFor({ id, reason: reason ?? null, spawned: agent.launch !== undefined, question });
  const notice = (kind: Notice['kind'], key: number | string, text: string): Notice => ({
    id: `${kind}:${id}:${key}`,
    kind,
    text,
    remedy,
    agent: id,
  });
  const onTask = task ? ` Task: ${oneLine(task.headline, 80)}` : '';

  const announced = reason === 'unfinished' ? ` It said: ${agent.lastTurn?.gist}` : '';

  if (state === 'killed' && owesWork(agent)) return notice('stuck', since, `${id} exited with its task open.${onTask}`);
  // With a task, a question goes to the person only once the agent has been reminded how to ask.
  if (question && (task ? reason === 'question' : state === 'ready' || reason === 'sleeping'))
    return { ...notice('question', question.id, `${id} asks: ${question.gist}`), question: { from: id, text: question.gist } };
  if (!reason) return undefined;
  if (state === 'distracted') {
    return agent.episode === undefined
      ? undefined
      : notice(state, agent.episode, `${id} is distracted: ${reasonWords(reason)}.${onTask}${announced}`);
  }
  if (state === 'error') return notice(state, since, `${id} needs you: ${reasonWords(reason)}.${onTask}`);
  // A menu that a person opened needs no notice, unless it is in the way of work.
  const inTheWay = reason === 'dialog' && (task || agent.launch?.up === false || records.pendingFor(id).length > 0);
  const waitsForPerson = reason === 'permission' || reason === 'question' || reason === 'usage-limit' || inTheWay;
  return waitsForPerson && now - since >= PROMPT_NOTICE_MS
    ? notice('blocked', since, `${id} is blocked: ${reasonWords(reason)}.`)
    : undefined;
}

/** A run's agents are started again without a word, since nobody is there. */
function aboutRestart({ id, launch, ended }: Agent, now: number): Notice[] {
  const at = launch?.restarts.at(-1);
  if (at === undefined || now - at > RESTART_NOTICE_MS || ended || launch?.bounds || !launch?.up) return [];
  const how = launch.resumed ? 'on its own conversation' : 'with a fresh conversation';
  return [{ id: `restarted:${id}:${at}`, kind: 'message', text: `${id} crashed, and was started again ${how}.`, agent: id }];
}

function aboutDelivery(delivery: Delivery, records: TaskState, meshOf: MeshLookup, now: number): Notice | undefined {
  const { id, from, reason = '', since } = delivery;
  const sender = records.agent(from);
  const notice = (kind: Notice['kind'], text: string, remedy?: string, agent?: string): Notice => ({
    id: `${kind}:${id}:${since}`,
    kind,
    text,
    remedy,
    agent,
    message: id,
  });
  const news = (text: string): Notice => notice('message', text, undefined, sender?.id);
  const gist = oneLine(delivery.inline || delivery.headline, 300);
  const subject = `Message ${id}${delivery.to ? ` to ${oneLine(delivery.to, 80)}` : ''}`;

  if (delivery.state === 'failed') {
    return notice(
      'dead-letter',
      `${subject} ${delivery.wasRetried ? 'has failed again' : 'was not delivered'}. ${reason}`,
      `tx msg --retry ${id}, or tx msg --discard ${id}`,
    );
  }
  const patienceMs = LASTING_HOLDS.has(reason) ? LASTING_HOLD_NOTICE_MS : HELD_NOTICE_MS;
  if (delivery.state === 'held' && !HOLDS_THAT_PASS.has(reason) && now - since >= patienceMs) {
    const isToldOf = records.agent(delivery.recipient ?? '')?.wasLostWithServer;
    return isToldOf
      ? undefined
      : notice('held', `${subject} is held: ${holdWords(reason)}.`, holdRemedy(reason), delivery.recipient);
  }
  if (!delivery.unread) return undefined;
  if (isQuestion(delivery)) {
    const open = !sender || sender.awaits.some((wait) => wait.id === id);
    if (!open) return undefined;
    const remedy = `tx msg --reply-to ${id} "your answer"`;
    return { ...notice('question', `${from} asks: ${gist}`, remedy, sender?.id), question: { from, text: gist } };
  }
  if (delivery.type !== 'task-complete') return news(`${from} says: ${gist}`);
  // A failed task has a notice of its own, which stays until the person has dealt with it.
  const task = records.task(delivery.inReplyTo ?? '');
  if (task && (causeOf(task) === 'reported' || (isOpen(task) && !succeeded(delivery.status)))) return undefined;
  if (!succeeded(delivery.status)) return news(`${from} reports "${oneLine(delivery.status ?? '', 40)}": ${gist}`);
  const last = sender && meshOf(templateOfAgent(sender, meshOf))?.completionAgent === sender.name;
  const isCoordinating = (agent: Agent): boolean =>
    agent.mesh === sender?.mesh && agent.coordinating !== undefined && agent.ended !== 'stopped';
  if (sender && (last ? records.agents() : [sender]).some(isCoordinating)) return undefined;
  if (last && !hasWorkLeft(records, sender.mesh)) return news(`Mesh ${sender.mesh} has finished: ${gist}`);
  const finished = news(`${from} has finished${task && hasPassedCheck(task) ? ', and the check has passed' : ''}: ${gist}`);
  // The end of the whole mesh is news of its own, and so needs another id.
  return last ? { ...finished, id: `${finished.id}:early` } : finished;
}

/** A task whose message is a dead letter has that letter's notice. */
function aboutTask(task: Task): Notice[] {
  const { id, headline, since, agent } = task;
  const { status, reason: cause, detail, heldWith } = taskView(task);
  if (cause === 'undelivered') return [];
  const text = `Task "${oneLine(headline, 60)}" ${status === 'failed' ? 'has failed' : status === 'held' ? 'is held' : 'needs you'}. ${detail}`;
  return [
    { id: `task:${id}:${since}`, kind: 'task', text, remedy: taskRemedy({ id, reason: cause, heldWith }), agent, task: id },
  ];
}

/** Finds agents that each wait for the next, with nothing on its way that could free one of them. */
export function circles(records: TaskState): string[][] {
  const stuck = (agent: Agent | undefined): agent is Agent =>
    (agent?.reason === 'ask' || agent?.reason === 'delegated') &&
    records.pendingFor(agent.id).every((delivery) => delivery.opensTask && agent.task);
  const found: string[][] = [];
  const visited = new Set<string>();
  const visit = (agent: Agent, path: string[]): void => {
    if (path.includes(agent.id)) {
      found.push(path.slice(path.indexOf(agent.id)));
      return;
    }
    if (visited.has(agent.id)) return;
    visited.add(agent.id);
    for (const on of new Set(agent.awaits.map((wait) => records.delivery(wait.id)?.recipient ?? wait.on))) {
      const next = records.agent(on);
      if (stuck(next)) visit(next, [...path, agent.id]);
    }
  };
  for (const agent of records.agents()) if (stuck(agent)) visit(agent, []);
  return found;
}

/** Finds questions that an agent has received and left. That agent is idle, so no answer is coming. */
function unanswered(records: TaskState, now: number): Notice[] {
  return records.agents().flatMap((asker) =>
    asker.awaits.flatMap((wait): Notice[] => {
      const question = records.delivery(wait.id);
      const asked =
        question?.recipient === undefined || question.recipient === PERSON ? undefined : records.agent(question.recipient);
      const idle = asked?.state === 'ready' || asked?.state === 'killed';
      if (wait.kind !== 'ask' || !idle || question?.state !== 'delivered' || now - asked.since < HELD_NOTICE_MS) return [];
      if (records.pendingFor(asker.id).some((delivery) => delivery.answers === wait.id)) return [];
      const text = `${asker.id} waits for an answer that ${asked.id} has not given.`;
      return [
        { id: `stuck:${wait.id}`, kind: 'stuck', text, remedy: `tx msg --reply-to ${wait.id} "your answer"`, agent: asked.id },
      ];
    }),
  );
}

/** Returns the open deliveries that are listed one by one: the latest in each state, and all that an agent waits on or is next to get. */
export function shownDeliveries(records: TaskState, open: readonly Delivery[]): Delivery[] {
  const awaited = new Set(records.agents().flatMap(({ awaits }) => awaits.map(({ id }) => id)));
  const counts = new Map<Delivery['state'], number>();
  const isShown = ({ id, state, recipient, unread }: Delivery): boolean => {
    // What waits behind another message is only counted, on its recipient's row.
    if (state === 'queued') return false;
    if (unread ? awaited.has(id) : state !== 'failed' && recipient !== undefined) return true;
    const count = (counts.get(state) ?? 0) + 1;
    counts.set(state, count);
    return count <= SHOWN_LIMIT;
  };
  return open.toReversed().filter(isShown).reverse();
}

function aboutTheRest(open: readonly Delivery[], shown: readonly Delivery[]): Notice[] {
  const count = open.filter(({ state }) => state !== 'queued').length - shown.length;
  const text = `${counted(count, 'more message')} failed, are held or are unread. "tx msg --json" lists them all.`;
  return count > 0 ? [{ id: 'problem:more-messages', kind: 'problem', text }] : [];
}

/** `open` holds the deliveries that wait, have failed or are unread. */
export function noticesOf(records: TaskState, open: readonly Delivery[], meshOf: MeshLookup, now: number): Notice[] {
  const deadlocks = circles(records).map((circle): Notice => ({
    id: `stuck:${circle.join('>')}`,
    kind: 'stuck',
    text: `These agents wait for each other in a circle: ${[...circle, circle[0]].join(' → ')}.`,
    remedy: 'Send one of them an answer, or cancel its task.',
    agent: circle[0],
  }));
  const shown = shownDeliveries(records, open);
  return [
    ...records.agents().flatMap((agent) => aboutAgent(agent, records, now) ?? []),
    ...records.agents().flatMap((agent) => aboutRestart(agent, now)),
    ...shown.flatMap((delivery) => aboutDelivery(delivery, records, meshOf, now) ?? []),
    ...aboutTheRest(open, shown),
    ...records.tasks().filter(needsPerson).slice(-SHOWN_LIMIT).flatMap(aboutTask),
    ...deadlocks,
    ...unanswered(records, now),
  ];
}

/** Returns the messages that were for the person and need no longer be shown. A question stays for as long as its asker waits. */
export function expiredUnread(records: TaskState, open: readonly Delivery[], now: number): Delivery[] {
  const isAwaited = ({ id, from }: Delivery): boolean => records.agent(from)?.awaits.some((wait) => wait.id === id) ?? false;
  const unread = open.filter((delivery) => delivery.unread && !isAwaited(delivery));
  return unread.filter(({ since }, index) => index < unread.length - UNREAD_KEPT || now - since > UNREAD_KEPT_MS);
}
