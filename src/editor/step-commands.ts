// The command behind each next step. package.json has the same on the rows, and a test holds it to this.
import { ACTIONS } from '../actions/table.ts';
import { type NextStep, nextSteps } from '../core/views/next-steps.ts';
import type { AgentView } from '../core/views/snapshot.ts';

export interface StepCommand {
  title: string;
  command: string;
  icon: string;
}

export const STEP_COMMANDS: Record<NextStep, StepCommand> = {
  answer: { title: 'Answer', command: 'answerPrompt', icon: 'reply' },
  reply: { title: 'Reply', command: 'reply', icon: 'reply' },
  send: { title: 'Send Task', command: 'sendTask', icon: 'send' },
  nudge: { ...ACTIONS.nudge.editor, icon: 'bell' },
  compact: { ...ACTIONS.compact.editor, icon: 'fold' },
  reset: { ...ACTIONS.reset.editor, icon: 'debug-restart' },
  restart: { ...ACTIONS.restart.editor, icon: 'debug-start' },
  resume: { ...ACTIONS.resume.editor, icon: 'debug-start' },
  dismiss: { ...ACTIONS.dismiss.editor, icon: 'bell-slash' },
  conversation: { title: 'Resume Conversation', command: 'resumeConversation', icon: 'history' },
};

export const stepCommandsFor = (agent: AgentView): StepCommand[] => nextSteps(agent).map((step) => STEP_COMMANDS[step]);
