// Tells of agents that have ended together with their tmux server, and of how to get each conversation back.
import type { Agent } from '../agent/agent.ts';
import { counted, oneLine, shellWord } from '../text.ts';
import type { AgentView, Notice } from './snapshot.ts';

/** Returns the command with which a person gets an ended agent's conversation back. `cliWords` is how its CLI resumes one. */
export function resumeCommandOf(agent: Agent, cliWords: ((conversation: string) => string[]) | undefined): string | undefined {
  const { id, ended, launch, conversation, folder } = agent;
  if (!ended || ended === 'stopped') return undefined;
  if (launch) return `tx restart ${shellWord(id)}`;
  const words = conversation === undefined ? undefined : cliWords?.(conversation);
  return words && [folder && `cd ${shellWord(folder)} &&`, ...words.map(shellWord)].filter(Boolean).join(' ');
}

const howToResume = ({ resumeCommand, cli }: AgentView): string =>
  resumeCommand ?? `start ${cli} again, and choose the conversation there`;

/** Returns a text that a person can paste commands from. */
export function resumingText(agents: readonly AgentView[]): string {
  const entries = agents.map((agent) => {
    const about = [agent.id, agent.taskHeadline && `with the task "${agent.taskHeadline}"`, agent.gist]
      .filter(Boolean)
      .join(', ');
    return `# ${oneLine(about, 200)}\n${agent.resumeCommand ?? `# Its conversation is not known: ${howToResume(agent)}.`}`;
  });
  return `${['# Run each command in a terminal. Those that start a CLI belong in a tmux pane.', ...entries].join('\n\n')}\n`;
}

export function lostServerNotices(agents: readonly AgentView[]): Notice[] {
  const lost = agents.filter(({ wasLostWithServer }) => wasLostWithServer);
  if (lost.length === 0) return [];
  const tasks = lost.filter(({ currentTask }) => currentTask !== null).length;
  const names = oneLine(lost.map(({ id }) => id).join(', '), 200);
  const open = tasks > 0 ? ` ${counted(tasks, 'task')} ${tasks === 1 ? 'is' : 'are'} still open.` : '';
  return [
    {
      // The server names it, so that it stays the same notice while its agents come back one by one.
      id: `stuck:server:${lost[0]?.wasLostWithServer}`,
      kind: 'stuck',
      text: `tmux has ended, and with it ${counted(lost.length, 'agent')}: ${names}.${open} Their conversations can be resumed.`,
      remedy: lost.map((agent) => `${agent.id}: ${howToResume(agent)}`).join('; '),
      lostAgents: lost.map(({ id }) => id),
    },
  ];
}
