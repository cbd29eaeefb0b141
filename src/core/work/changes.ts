// What a task has changed.
export interface ChangedFile {
  path: string;
  change: 'added' | 'modified' | 'deleted';
}

/** What a task changed in its agent's worktree. `before` and `after` name git trees, or in a run commits. */
export interface Changes {
  branch: string;
  before: string;
  after?: string;
  /** Only the first files are listed, and `count` is that of all. */
  files?: ChangedFile[];
  count?: number;
  lines?: { added: number; removed: number };
}
