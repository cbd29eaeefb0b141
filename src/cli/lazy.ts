/** Commander passes the arguments, then the options; each command's own signature names them. */
export const lazy =
  (load: () => Promise<{ run: (...args: never[]) => Promise<void> | void }>) =>
  async (...args: unknown[]): Promise<void> =>
    (await load()).run(...(args as never[]));
