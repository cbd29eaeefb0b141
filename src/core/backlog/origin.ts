// Where a task was taken from.

export interface Origin {
  file: string;
}
