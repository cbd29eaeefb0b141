// The engine is the supervisor, all else that needs a schema, and the rarer commands. It is five times the size of the
// rest, so it is loaded after activation.
export { openPort } from '../api/port.ts';
export { DEMO_LIMIT, startDemo } from '../demo/demo.ts';
export { startBackgroundOwner } from '../host/background.ts';
export { Host } from '../host/host.ts';
export { addFile, addItem } from './commands/backlogs.ts';
export { replaceCoordinator, signalComplete } from './commands/coordinators.ts';
export { land } from './commands/landing.ts';
export { createMesh, openConfig, spawn } from './commands/meshes.ts';
export { answerPrompt } from './commands/prompts.ts';
export { answer, reply } from './commands/replies.ts';
export { provideReportLinks, showReport } from './commands/report.ts';
export { checkSetup, explain, peek, showLog, showMessages } from './commands/reports.ts';
export { resumeConversation } from './commands/resuming.ts';
export {
  acceptTask,
  openChanges,
  openChangesSince,
  rejectTask,
  restoreTask,
  reviewNext,
  reviewTask,
  reviseTask,
  showReview,
} from './commands/review.ts';
export { pauseRun, resumeRun, runBacklog, stopRun } from './commands/runs.ts';
export { followDrafts, sendDocument, sendSelection, sendTask } from './commands/send-task.ts';
export { textOfTaskFile } from './commands/task-changes.ts';
export { answerTask, approveChecks, cancelTasks, dismissTask, openTask, retryTask } from './commands/tasks.ts';
export { followOtherRepositories } from './other-repositories.ts';
export { TerminalAgents } from './terminal-agents.ts';
export { offerTx } from './terminal-path.ts';
export { BacklogFiles } from './views/backlog-files.ts';
export { Review } from './views/review.ts';
