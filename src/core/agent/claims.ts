// Which of two workspaces supervises an agent that a person started inside both. Each works out the same answer.
import type { Agent, Place } from './agent.ts';

/** How firmly a workspace can hold an agent, from the weakest to the strongest. */
const HOLDS = ['watched', 'enlisted', 'busy'] as const;
export type Hold = (typeof HOLDS)[number];

export interface Claim {
  id: string;
  pane: string;
  pid: number;
  birth: string;
  hold: Hold;
}

export interface Claimant {
  root: string;
  submodule: boolean;
  /** The pid of its supervisor, while that runs. */
  supervisor?: number;
  claims: Claim[];
}

export interface ClaimStrength extends Omit<Claimant, 'claims'> {
  hold: Hold;
}

export const paneKey = ({ socket, server, pane }: Place): string => `${socket} ${server} ${pane}`;

export function holdOn(agent: Agent | undefined, hasMessages: boolean): Hold {
  if (hasMessages || agent?.task || agent?.intent || agent?.coordinating || agent?.awaits.length) return 'busy';
  return agent?.enlisted ? 'enlisted' : 'watched';
}

/** The inner of two workspaces is nearer to the agent, except that a submodule is a part of the project around it. */
function isNearer(one: ClaimStrength, other: ClaimStrength): boolean {
  const isInner = one.root.length === other.root.length ? one.root < other.root : one.root.length > other.root.length;
  return isInner ? !one.submodule : other.submodule;
}

/**
 * Whether `theirs` gets the agent. With no supervisor running, only open work or a project's own enlisted agent is kept for
 * it.
 */
export function hasStrongerClaim(theirs: ClaimStrength, ours: ClaimStrength): boolean {
  const isValid =
    theirs.supervisor !== undefined || theirs.hold === 'busy' || (theirs.hold === 'enlisted' && isNearer(theirs, ours));
  if (!isValid) return false;
  return theirs.hold === ours.hold ? isNearer(theirs, ours) : HOLDS.indexOf(theirs.hold) > HOLDS.indexOf(ours.hold);
}
