import { createInterface } from 'node:readline/promises';
import { oneLine } from '../core/text.ts';

/** Asks the person at the terminal a question whose answer is no unless they say yes. */
export async function confirm(question: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(`${oneLine(question, 1000)} [y/N] `).catch(() => '');
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}
