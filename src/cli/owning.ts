// The commands that hold the whole supervisor, or its observers. They are a bundle of their own, which the others need not parse.
export { run as demo } from './commands/demo.ts';
export { run as replay } from './commands/replay.ts';
export { run as serve } from './commands/serve.ts';
export { allWorkspaces } from './all-workspaces.ts';
