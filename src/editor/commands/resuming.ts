// Shows how to get back the conversations of agents that have ended. We type nothing into a shell, so the person runs the commands.
import * as vscode from 'vscode';
import { resumingText } from '../../core/views/lost-agents.ts';
import type { Fleet } from '../fleet.ts';
import { forMessage } from '../safe-text.ts';
import type { Target } from '../target.ts';
import type { Documents } from '../views/documents.ts';
import { chooseAgents } from './targets.ts';

export async function resumeConversation(fleet: Fleet, documents: Documents, targets: Target[]): Promise<void> {
  const agents = await chooseAgents(
    fleet,
    targets,
    'Resume Conversation',
    ({ pid, host, terminal }) => !pid && !host && !terminal,
  );
  const [only] = agents.length === 1 ? agents : [];
  if (only?.resumeCommand === undefined) {
    if (agents.length > 0) await documents.show('resume.screen', resumingText(agents));
    return;
  }
  const { id, spawned, hasPane, resumeCommand } = only;
  const where = spawned ? 'a terminal' : hasPane ? 'its pane' : 'a tmux pane';
  // The command does not wait for this, as a notification may stay unanswered.
  void vscode.window
    .showInformationMessage(forMessage(`To resume ${id}, run this in ${where}: ${resumeCommand}`), 'Copy Command')
    .then((chosen) => chosen && vscode.env.clipboard.writeText(resumeCommand));
}
