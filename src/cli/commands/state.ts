import { setTimeout as delay } from 'node:timers/promises';
import { SilentOwner } from '../../api/client.ts';
import { DEFAULT_AGENT } from '../../core/mesh/instances.ts';
import { matching, resolveAll } from '../../core/messages/address.ts';
import { oneLine } from '../../core/text.ts';
import type { AgentView, Snapshot } from '../../core/views/snapshot.ts';
import { briefText } from '../../core/views/summary.ts';
import { othersClaims } from '../../storage/claims.ts';
import { isInside, statOf } from '../../system/files.ts';
import { addressOf, ask, freshState, printJson, untilInterrupted, warnOfProblems, workspaceHere } from '../session.ts';
import { agentText, fleetText, liveView } from '../views/agents.ts';

/** Other workspaces have no stream to follow. */
const POLL_MS = 2000;

interface Options {
  watch?: boolean;
  distracted?: boolean;
  all?: boolean;
  brief?: boolean;
  json?: boolean;
}

/** Names the workspaces inside or around this one that have adopted agents, as those agents are not shown here. */
function neighboursText(root: string): string {
  const roots = othersClaims(workspaceHere()).map((claimant) => claimant.root);
  const near = roots.filter((other) => statOf(other) && (isInside(root, other) || isInside(other, root)));
  return near.length > 0 ? ` For those of another workspace, run "tx state" in ${oneLine(near.join(' or '), 500)}.` : '';
}

function emptyText({ root, tmux }: Snapshot, { distracted, all }: Options): string {
  if (distracted) return 'No agent is distracted.';
  if (all) return 'No agents are in this tmux server. Try "tx demo".';
  const cause = tmux === 'no-server' ? ' No tmux server is running.' : '';
  return `No agents in ${root}.${cause} Start one with "tx spawn", or try "tx demo".${neighboursText(root)}`;
}

/** A mesh's name gives the table, unless it is the name that a lone agent was spawned under. */
const namesOneAgent = (address: string | undefined, { name }: AgentView): boolean =>
  address !== undefined && (address.includes('/') || [address, DEFAULT_AGENT].includes(name));

export async function run(mesh: string | undefined, name: string | undefined, options: Options): Promise<void> {
  const address = mesh === undefined ? undefined : addressOf(mesh, name);
  const narrow = (snapshot: Snapshot): Snapshot => {
    const chosen = address === undefined ? snapshot.agents : matching(snapshot.agents, address);
    const agents = chosen.filter((agent) => !options.distracted || agent.state === 'distracted');
    if (address === undefined && !options.distracted) return snapshot;
    const isChosen = (id: string | undefined): boolean => agents.some((agent) => agent.id === id);
    const notices = snapshot.notices.filter((notice) => isChosen(notice.agent) || notice.kind === 'problem');
    return { ...snapshot, agents, notices, messages: snapshot.messages.filter(({ from, to }) => isChosen(from) || isChosen(to)) };
  };
  const render = (snapshot: Snapshot, now: number): string => {
    const [only] = snapshot.agents;
    return only && snapshot.agents.length === 1 && namesOneAgent(address, only)
      ? agentText(only, now)
      : fleetText(snapshot, snapshot.agents.length === 0 ? emptyText(snapshot, options) : '', now);
  };

  const takeSnapshot = options.all ? (await import('../all-workspaces.ts')).allWorkspaces() : freshState;
  const first = await takeSnapshot();
  // `resolveAll` throws the error that says whether the address is unknown or ambiguous.
  if ((address?.includes('/') && !options.all) || (address !== undefined && matching(first.agents, address).length === 0))
    resolveAll(first.agents, address);
  if (options.brief) return console.log(briefText(narrow(first).agents, narrow(first).notices));
  warnOfProblems(first);
  if (first.tmux === 'missing') process.exitCode = 1;
  if (!options.watch) return options.json ? printJson(narrow(first)) : console.log(render(narrow(first), Date.now()));

  const { signal } = untilInterrupted();
  // A problem can begin or end during the watch, so problems are drawn with the agents.
  const withProblems = (snapshot: Snapshot, now: number): string => {
    const problems = snapshot.notices.filter(({ kind }) => kind === 'problem').map(({ text }) => `⚠ ${oneLine(text, 900)}`);
    return [...problems, render(snapshot, now)].join('\n');
  };
  const view = liveView(
    options.json ? (snapshot) => JSON.stringify(snapshot) : withProblems,
    process.stdout.isTTY && !options.json,
  );
  let latest = first;
  const show = (snapshot: Snapshot): void => {
    latest = snapshot;
    view.show(narrow(snapshot));
  };
  const showSilence = (error: unknown): void => {
    if (!(error instanceof SilentOwner)) throw error;
    const agents = latest.agents.map((agent) => ({ ...agent, stale: true }));
    view.show(narrow({ ...latest, agents, notices: [{ id: 'problem:silent', kind: 'problem', text: error.message }] }));
  };
  const pollOnce = async (): Promise<void> => {
    show(await takeSnapshot());
    await delay(POLL_MS, undefined, { signal }).catch(() => {});
  };
  try {
    while (!signal.aborted) await (options.all ? pollOnce() : ask((client) => client.watch(show, signal))).catch(showSilence);
  } finally {
    view.close();
  }
}
