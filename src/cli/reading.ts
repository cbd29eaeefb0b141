import type { AgentView } from '../core/views/snapshot.ts';
import { identifyCaller } from './caller.ts';
import { ask, workspaceHere } from './session.ts';

/** An answer that only another agent has looked at is still unread. */
export async function markReadByPerson({ id, unread }: AgentView): Promise<void> {
  if (unread && !(await identifyCaller(workspaceHere())).isAgent) await ask((client) => client.call('markRead', { target: id }));
}
