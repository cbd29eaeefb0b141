// Commands that only show something: the log, the facts behind a state, an agent's screen and messages, and the set-up.
import * as vscode from 'vscode';
import { fileStem } from '../../core/agent/agent.ts';
import { UserError } from '../../core/errors.ts';
import { explanationText } from '../../core/views/explain.ts';
import { peekText } from '../../core/views/peek.ts';
import type { AgentView } from '../../core/views/snapshot.ts';
import { messageTypeWords } from '../../core/agent/words.ts';
import { checkSetup as runChecks, checksText } from '../../host/doctor.ts';
import { logLine, LogReader } from '../../storage/log.ts';
import { digest, openWorkspace } from '../../storage/workspace.ts';
import type { Fleet, From } from '../fleet.ts';
import { forLabel } from '../safe-text.ts';
import type { Target } from '../target.ts';
import type { Documents } from '../views/documents.ts';
import { markRead, refuseOutside } from './agents.ts';
import { withTmuxPath } from './meshes.ts';
import { showMessage } from './messages.ts';
import { chooseAgents, chooseWorkspace } from './targets.ts';

const LOG_LINES = 2000;

async function chooseLocalAgent(fleet: Fleet, targets: Target[], title: string): Promise<From<AgentView> | undefined> {
  const agents = (await chooseAgents(fleet, targets, title, ({ host, terminal }) => !host && !terminal)).slice(0, 1);
  refuseOutside(agents);
  return agents[0];
}

/** Reads the log's file, and not this window's own output, since another process may be the one that supervises. */
export async function showLog(fleet: Fleet, documents: Documents, targets: Target[]): Promise<void> {
  const source = await chooseWorkspace(fleet, targets);
  if (!source) return;
  const subject = targets[0]?.mesh ?? targets[0]?.agent;
  const entries = (await new LogReader(source.host.workspace).read()).filter(({ message }) => message.includes(subject ?? ''));
  await documents.showLatest(
    `${subject ? fileStem(subject) : 'supervisor'}.log`,
    entries.slice(-LOG_LINES).map(logLine).join('\n') || 'Nothing has been logged yet.',
  );
}

export async function explain(fleet: Fleet, documents: Documents, targets: Target[]): Promise<void> {
  const agent = await chooseLocalAgent(fleet, targets, 'Explain State');
  if (agent)
    await documents.show(
      `${fileStem(agent.id)}.txt`,
      explanationText(await agent.source.host.client.call('explain', { target: agent.id })),
    );
}

export async function peek(fleet: Fleet, documents: Documents, targets: Target[]): Promise<void> {
  const chosen = await chooseLocalAgent(fleet, targets, 'Peek');
  if (!chosen) return;
  const { id, source } = chosen;
  const read = async (): Promise<string> => {
    const peeked = await source.host.client.call('peek', { target: id });
    return peekText(source.snapshot?.agents.find((each) => each.id === id) ?? chosen, peeked);
  };
  // Two workspaces can have agents with the same id, so the document's name includes the workspace.
  await documents.showLatest(`${digest(source.host.workspace.root, 6)}/${fileStem(id)}.screen`, await read(), read);
  await markRead(chosen);
}

export async function showMessages(fleet: Fleet, targets: Target[]): Promise<void> {
  const agent = await chooseLocalAgent(fleet, targets, 'Show Messages');
  if (!agent) return;
  const items = (await agent.source.host.client.call('mail', { target: agent.id })).toReversed().map((message) => ({
    label: `$(${message.from === agent.id ? 'arrow-up' : 'arrow-down'}) ${forLabel(message.headline)}`,
    description: forLabel(
      `${messageTypeWords(message.type)} · ${message.from} → ${message.to} · ${message.delivery} · ${new Date(message.at).toLocaleTimeString()}`,
    ),
    message,
  }));
  if (items.length === 0) throw new UserError('not-found', `${agent.id} has sent and received nothing lately.`);
  const picked = await vscode.window.showQuickPick(items, {
    title: forLabel(`Messages of ${agent.id}`),
    matchOnDescription: true,
  });
  if (picked) await showMessage({ ...picked.message, source: agent.source });
}

export async function checkSetup(fleet: Fleet, documents: Documents, targets: Target[]): Promise<void> {
  // With no folder open there is still tmux, the CLIs and the user's own config to check.
  const source = fleet.workspaces.length > 0 ? await chooseWorkspace(fleet, targets) : undefined;
  if (!source && fleet.workspaces.length > 0) return;
  const workspace = source?.host.workspace ?? openWorkspace(process.env.HOME ?? '/', process.env);
  const progress = { location: vscode.ProgressLocation.Notification, title: 'Checking the set-up' };
  await documents.show(
    'setup.txt',
    checksText(
      await vscode.window.withProgress(progress, async () =>
        runChecks(await withTmuxPath(workspace), { snapshot: source?.snapshot, error: source?.failure }),
      ),
    ),
  );
}
