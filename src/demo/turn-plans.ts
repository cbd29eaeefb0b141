// What a simulated agent does with a prompt. A spawned one goes by its name, and one that was started by hand by its first prompt.

interface Step {
  command: string;
  ms: number;
  /** The command needs a person's permission first. */
  asks?: boolean;
}

interface TurnPlan {
  steps: Step[];
  answer: string;
  /** This is true if the agent then runs `tx done`. */
  reports: boolean;
}

const BUILD = [
  'git status',
  'grep -rn checkout src',
  'npm run build',
  'npm test -- cart',
  'npm test -- checkout',
  'npm run lint',
];

/** Each is a first prompt, the answer that it gets, and the answer to whatever is said next. */
export const HAND_STARTED = [
  {
    cli: 'claude',
    prompt: 'Fix the login test',
    command: 'npm test -- login',
    ms: 3000,
    answer: 'Fixed the login test. All 42 tests pass.',
    later: 'Nothing is left to do.',
  },
  {
    cli: 'codex',
    prompt: 'Tidy the users table',
    command: 'grep -rn fax_number src',
    ms: 5000,
    answer: 'Nothing reads fax_number any more.\n\nDrop the column?\n1. Drop it now\n2. Keep it for one release',
    later: 'The users table is tidy.',
  },
  {
    cli: 'claude',
    prompt: 'Rename the cart module',
    command: 'git mv cart basket',
    ms: 2000,
    answer: 'The files are moved. Now I will fix the imports.',
    later: 'The imports are fixed.',
  },
];

export function planTurn(name: string, prompt: string, firstPrompt?: string): TurnPlan {
  const story = HAND_STARTED.find((each) => each.prompt === firstPrompt);
  if (story) {
    const isFirst = prompt === firstPrompt;
    return {
      steps: [isFirst ? story : { command: 'npm test', ms: 3000 }],
      answer: isFirst ? story.answer : story.later,
      reports: true,
    };
  }
  const nudged = prompt.startsWith('[tx nudge-');
  switch (name) {
    case 'builder':
      return { steps: BUILD.map((command) => ({ command, ms: 7000 })), answer: 'The checkout page is built.', reports: true };
    case 'deployer': {
      const steps = [
        { command: 'git log -1', ms: 1000 },
        { command: './deploy.sh staging', ms: 4000, asks: true },
      ];
      return { steps, answer: 'Staging is up to date.', reports: true };
    }
    case 'writer':
      return nudged
        ? { steps: [{ command: 'tee RELEASE-NOTES.md', ms: 3000 }], answer: 'The release notes are written.', reports: true }
        : { steps: [{ command: 'git log --oneline', ms: 2000 }], answer: 'Next I will write the notes.', reports: false };
    case 'sleeper':
      return { steps: [], answer: 'Noted.', reports: false };
    default:
      return { steps: [], answer: 'Done.', reports: true };
  }
}
