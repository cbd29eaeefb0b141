// What differs between the real CLIs, for tests that run on both.
import { join } from 'node:path';
import claude from '../rig/clis/claude.mjs';
import codex from '../rig/clis/codex.mjs';

export const REAL = [claude, codex];

/** A tool call that needs a person's permission, the file that it would make, and the dialog's text. */
export const RISKY = {
  claude: { step: { run: 'touch marker.txt' }, marker: (world) => join(world.root, 'marker.txt'), dialog: /Do you want to/ },
  codex: {
    step: { run: 'touch ../marker.txt', escalate: 'May I?' },
    marker: (world) => join(world.root, '../marker.txt'),
    dialog: /Yes, proceed/,
  },
};

/** A step of the scripted model that runs the command which the prompt gives in backticks. */
export const obey = (prompt) => ({ run: /`([^`]+)`/.exec(prompt)[1] });

/** A step of the scripted model that is held back until `wait` resolves, so that a test cannot miss the turn. */
export const heldUntil = (wait, step) => () => wait().then(() => step);

/** An adopted Claude Code has no pre-approved `tx`, so this stands for the person who allowed it. */
export const allowingTx = (world, cli) => (cli === claude ? ['--allowedTools', `Bash(${world.workspace.private}/bin/tx:*)`] : []);
