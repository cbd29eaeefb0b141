export type ErrorCode = 'failed' | 'usage' | 'not-found' | 'ambiguous' | 'refused' | 'confirm' | 'unreachable';

/** A failure that a person can mend. It is shown as its problem and its remedy, never with a stack trace. */
export class UserError extends Error {
  constructor(
    readonly code: ErrorCode,
    readonly problem: string,
    readonly remedy = '',
  ) {
    super(`${problem} ${remedy}`.trim());
  }
}

export const onWindows = (): UserError =>
  new UserError(
    'refused',
    'TX Squirrel does not run on Windows itself, because tmux does not.',
    'Install WSL with "wsl --install", and open your project there: in the editor, with "WSL: Reopen Folder in WSL".',
  );

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** Returns the `code` of a system error, such as `ENOENT`. */
export const codeOf = (error: unknown): unknown => (error instanceof Error && 'code' in error ? error.code : undefined);
