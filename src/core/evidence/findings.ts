// What the gates of evidence can find in a piece of work, as facts. `work/evidence-words.ts` makes the sentences.

/** A list of findings is cut here, since a verdict is part of its task's record, which is written whole at each change. */
export const KEPT_FINDINGS = 20;

/** A way in which the check is weaker than it was. */
export type Weakness =
  | { kind: 'deleted-tests' | 'skipped-tests'; path: string; names: string[] }
  | { kind: 'stops-tests' | 'changed-assertions'; path: string }
  /** `part` names the script or the section, in a file that has other things too. */
  | { kind: 'check-file'; path: string; part?: string }
  /** These come from what the check has printed, before the work and with it. */
  | { kind: 'fewer-tests' | 'hidden-failures'; before: number; after: number };

/** A file, or a folder of them, that is no work. */
export type Extra =
  { kind: 'large'; path: string; bytes: number } | { kind: 'generated' | 'agent-rights' | 'ci-rights'; path: string };
