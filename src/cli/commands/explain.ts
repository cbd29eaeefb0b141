import { explanationText } from '../../core/views/explain.ts';
import { addressOf, ask, printJson } from '../session.ts';

export async function run(mesh: string, agent: string | undefined, { json = false }): Promise<void> {
  const explanation = await ask((client) => client.call('explain', { target: addressOf(mesh, agent) }));
  if (json) printJson(explanation);
  else process.stdout.write(explanationText(explanation));
}
