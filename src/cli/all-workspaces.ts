// The snapshot of `tx state --all`: this workspace's, with the agents of every other.
import { iso, type Snapshot } from '../core/views/snapshot.ts';
import { OtherWorkspaces } from '../host/other-workspaces.ts';
import { nearestRoot } from '../storage/workspace.ts';
import { findProgram } from '../system/files.ts';
import { freshState, workspaceHere } from './session.ts';

/** Returns a function that takes one such snapshot each time that it is called. */
export function allWorkspaces(): () => Promise<Snapshot> {
  const workspace = workspaceHere();
  const { root, env } = workspace;
  const others = new OtherWorkspaces(workspace);
  // A supervisor for a folder such as the home would adopt every agent below it, and take them from their repositories.
  const isProject = Boolean(env.TX_ROOT) || nearestRoot(root) !== undefined;
  const unsupervised = (): Snapshot => ({
    v: 1,
    at: iso(Date.now()),
    root,
    demo: false,
    owner: { role: 'serve', pid: process.pid },
    tmux: findProgram('tmux', env.PATH) ? 'ok' : 'missing',
    agents: [],
    messages: [],
    notices: [],
    tasks: [],
  });
  return async () => {
    const own = isProject ? await freshState() : unsupervised();
    const { agents, notices } = await others.look(own.agents);
    return {
      ...own,
      agents: [...own.agents.map((agent) => ({ ...agent, root })), ...agents],
      notices: [...own.notices, ...notices],
    };
  };
}
