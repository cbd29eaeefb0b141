// What the ledger keeps of a review loop that is under way.

/** One agent's part in the present phase. */
export interface Assignment {
  agent: string;
  task: string;
  tries: number;
  /** The score is set once the agent has given an answer that counts. */
  score?: number;
  note?: string;
}

export interface Review {
  mesh: string;
  /** The task that asked for the work. Each assignment is a task too. */
  task: string;
  phase: 'implement' | 'validate' | 'decide' | 'escalated';
  round: number;
  /** The assignments of the present phase, under the name that the ledger stores. */
  seats: Assignment[];
  /** What the implementers last said. */
  work?: string;
  /** What the validators last said. */
  feedback?: string;
  consensus?: number;
  question?: string;
}
