import { text } from 'node:stream/consumers';
import { builtInCli } from '../../adapters/registry.ts';
import { UserError } from '../../core/errors.ts';
import { parseObject } from '../../core/json.ts';

export async function run(name: string, settings: string): Promise<void> {
  const cli = builtInCli(name);
  if (!cli?.answerHook) throw new UserError('usage', `No hook is set up for ${name}.`);
  const input = parseObject(await text(process.stdin)) ?? {};
  console.log(JSON.stringify(cli.answerHook(input, parseObject(settings) ?? {})));
}
