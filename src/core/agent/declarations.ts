// What another program may declare about an agent. It cannot make a state untrue: each declaration is a change to the
// record, and stands only if the facts then lead to the state that was declared.
import { UserError } from '../errors.ts';
import { type Json, jsonText } from '../json.ts';
import type { Clock, Policy } from '../policy.ts';
import { oneLine } from '../text.ts';
import { stateWords } from './words.ts';
import { type Agent, moveTo } from './agent.ts';
import type { Facts } from './facts.ts';
import { SETTLE_MS } from './judge.ts';
import { type State, TRANSITIONS } from './states.ts';
import { step } from './step.ts';
import { withCountCleared } from './transitions/recovery.ts';

/** The id of the wait that makes an agent `blocked` because a program has declared it so. */
const DECLARED_WAIT_ID = 'declared';
/** Metadata is kept small because it is in every line of the ledger that is about its agent. */
const METADATA_CHARACTERS = 4000;

export interface Remarks {
  note?: string;
  waitingFor?: string;
}

function withDeclaration(agent: Agent, state: State, { note, waitingFor }: Remarks, now: number): Agent {
  if (state === 'suspended') return { ...agent, paused: true };
  const awaits = agent.awaits.filter(({ id }) => id !== DECLARED_WAIT_ID);
  const released = { ...(agent.fault ? withCountCleared(agent) : agent), paused: false, awaits };
  if (state === 'error') return { ...released, fault: { reason: 'reported', at: now, detail: note } };
  if (state === 'blocked')
    return {
      ...released,
      awaits: [...awaits, { id: DECLARED_WAIT_ID, kind: 'ask', on: waitingFor ?? 'another program', since: now }],
    };
  if (state === 'distracted') return { ...released, quietSince: 0 };
  return state === 'completing' ? { ...released, completing: true } : { ...released, quietSince: now };
}

export function declareState(agent: Agent, facts: Facts, state: State, remarks: Remarks, { now }: Clock, policy: Policy): Agent {
  if (agent.state === state) return agent;
  const allowed = TRANSITIONS[agent.state];
  if (!allowed.includes(state))
    throw new UserError(
      'refused',
      `${agent.id} cannot go from ${agent.state} to ${state}.`,
      `It can go to ${allowed.join(', ')}.`,
    );
  const note = remarks.note === undefined ? undefined : oneLine(remarks.note, 200);
  const declared = withDeclaration(
    agent,
    state,
    { note, waitingFor: remarks.waitingFor && oneLine(remarks.waitingFor, 80) },
    now,
  );
  // A turn that has just closed is not given its moment to open again: the caller has said that it is over.
  const settled = {
    ...declared,
    closedAt: declared.closedAt === undefined ? undefined : Math.min(declared.closedAt, now - SETTLE_MS),
  };
  const outcome = step(settled, facts, { now, awakeSince: 0 }, policy).agent;
  if (outcome.state === state)
    return { ...outcome, history: moveTo(agent, state, now, { reason: outcome.reason, note }).history };
  const source = (facts.waiting ? facts.sources.waiting : facts.sources.turn) ?? facts.sources.life;
  const task = outcome.task ? `, with task ${outcome.task.id} open` : '';
  const remedy = state === 'killed' ? `To end it: tx stop ${agent.id}` : `"tx explain ${agent.id}" shows them.`;
  throw new UserError(
    'refused',
    `${agent.id} is not ${state}: the facts, from ${source}, make it ${stateWords(outcome)}${task}.`,
    remedy,
  );
}

/** Adds a program's own keys to those that it gave before. `null` removes one, and past the limit the oldest go. */
export function annotate(agent: Agent, additions: Json): Agent {
  const fits = ([key, value]: [string, unknown]): boolean =>
    value !== null && (jsonText({ [key]: value }).length || Infinity) <= METADATA_CHARACTERS;
  const earlier = Object.entries(agent.metadata ?? {}).filter(([key]) => !Object.hasOwn(additions, key));
  const kept: [string, unknown][] = [];
  let length = 0;
  for (const entry of [...earlier, ...Object.entries(additions).filter(fits)].toReversed()) {
    length += jsonText({ [entry[0]]: entry[1] }).length;
    if (length > METADATA_CHARACTERS) break;
    kept.unshift(entry);
  }
  return { ...agent, metadata: kept.length > 0 ? Object.fromEntries(kept) : undefined };
}
