// Reads an option from the command line of a CLI that is running.

export const UUID = /[\da-f-]{36}/;

/** Returns the first value of this form that follows one of these options, after a space or an equals sign. */
export function optionValue(args: readonly string[], options: readonly string[], form: RegExp): string | undefined {
  return new RegExp(`(?:^| )(?:${options.join('|')})[ =](${form.source})(?: |$)`).exec(args.join(' '))?.[1];
}
