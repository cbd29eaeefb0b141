// Keeps an agent starting until its new process has taken up the conversation that it was told to resume.
import type { Agent } from './agent.ts';
import type { Facts } from './facts.ts';

/** Past this time the CLI is taken to have begun afresh. */
const RESUME_LIMIT_MS = 30_000;

/**
 * On a busy machine a CLI can show its prompt box before it has opened that conversation. Taken as it is, such a look would
 * say that the agent has left the conversation, and a question that it had asked there would be forgotten and then nudged.
 */
export function withResumeAwaited(facts: Facts, { launch }: Agent, now: number): Facts {
  const isAwaited = launch?.resumed && !launch.up && facts.conversation === undefined && now < launch.at + RESUME_LIMIT_MS;
  return isAwaited ? { ...facts, started: false, turnOpen: false, turn: undefined } : facts;
}
