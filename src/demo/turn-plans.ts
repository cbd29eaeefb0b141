// What a simulated agent does with a prompt. Its name decides which plan it follows.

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

export function planTurn(name: string, prompt: string): TurnPlan {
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
      return { steps: [], answer: 'I will get to it.', reports: false };
    default:
      return { steps: [], answer: 'Done.', reports: true };
  }
}
